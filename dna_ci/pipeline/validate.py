"""Diagnostics alone, as a Report."""

from collections.abc import Sequence

from dna_ci.compare.report import Report
from dna_ci.errors import DnaCiError, Exit, Undecided, full_disk_hint
from dna_ci.model.diagnostic import Note
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import diagnose_all
from dna_ci.pipeline.view import ScopeView


def validate(context: Context) -> Report:
    try:
        views = context.head.select(context.settings.scopes)
        _, notes = loadable(views)
        diagnostics = tuple(diagnose_all(views, partly=True))
    except DnaCiError as error:
        return Report(notes=(note_of(error),))
    return Report(scopes=tuple(view.name for view in views), diagnostics=diagnostics, notes=notes)


def loadable(views: Sequence[ScopeView]) -> tuple[list[ScopeView], tuple[Note, ...]]:
    """The scopes whose dependencies can be had, and a note for each of the others."""
    ready, notes = [], []
    for view in views:
        try:
            view.composer.diagnostics(view.name)
        except Undecided as error:
            notes.append(note_of(error))
        else:
            ready.append(view)
    return ready, tuple(notes)


def note_of(error: DnaCiError) -> Note:
    invalid = error.exit_code == Exit.INVALID
    hint = full_disk_hint(error.message) or error.hint
    return Note("invalid" if invalid else "undecided", error.message, hint)
