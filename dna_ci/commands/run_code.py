"""Tells whether the team's own code, an app or a custom check, is what an earlier run had."""

from collections.abc import Iterable
from contextlib import suppress

from dna_ci.commands.edited_code import import_folders
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.pairing import Comparison
from dna_ci.files.changes import differing
from dna_ci.files.tree import Unreadable
from dna_ci.model.digests import sha256
from dna_ci.model.settings import is_code
from dna_ci.sources.code_files import compared


def runs_code(context: HistoryContext, gated: Comparison) -> bool:
    suite = gated.suite
    return not context.runner.can_replay(suite.target) or any(case.code for case in suite.cases)


def code_now(context: HistoryContext, gated: Comparison) -> tuple[tuple[str, str], ...] | None:
    """The hash of each file that is registered as code, or that differs from the commit."""
    if not runs_code(context, gated):
        return None
    live, trees, folders = context.settings.live, [context.head.tree], import_folders(context)
    addresses = (text.partition("=")[2] for text in (*live.targets, *live.checks))
    local = filter(is_code, addresses)
    paths = {path for address in local for path in compared(address, trees, folders)[0]}
    paths.update(_differing(context, context.commit))
    return tuple((path, _hash(context, path)) for path in sorted(paths))


def changed_code(context: HistoryContext, gated: Comparison, run: KeptRun) -> list[str]:
    """Code may read any file, so each that git tracks counts, but for the scope's documents."""
    if run.code is None and not runs_code(context, gated):
        return []
    known, own = dict(run.code or ()), gated.suite.common.place.path
    paths = {*known, *_differing(context, run.commit)}
    others = (p for p in paths if p != own and not (gated.scope.holds(p) and p.endswith(".yaml")))
    return sorted(path for path in others if known.get(path) != _hash(context, path))


def _differing(context: HistoryContext, commit: str | None) -> Iterable[str]:
    repository = context.workspace.repository
    return differing(repository, commit) if repository and commit else ()


def _hash(context: HistoryContext, path: str) -> str:
    with suppress(Unreadable):
        return sha256(context.head.tree.read(path, needed=False))
    return ""
