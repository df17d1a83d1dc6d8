"""`validate`: the diagnostics alone, as a Report."""

from dna_ci.commands.context import Context
from dna_ci.comparison.report import Report
from dna_ci.errors import DnaCiError
from dna_ci.model.diagnostic import note_of
from dna_ci.sources.validity import diagnose


def validate(context: Context) -> Report:
    try:
        scopes = context.scopes
        report = Report(scopes=tuple(s.name for s in scopes), diagnostics=tuple(diagnose(scopes)))
    except DnaCiError as error:
        return Report(notes=(note_of(error),))
    guesses = (note for s in scopes for dataset in s.datasets.values() for note in dataset.notes)
    return report.noted(
        *guesses, *(note_of(why) for scope in scopes if (why := scope.unavailable()))
    )
