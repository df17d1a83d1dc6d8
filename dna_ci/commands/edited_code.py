"""Tells whether the code of a custom check is what it was in another commit."""

import os
from collections.abc import Iterable, Iterator, Sequence

from dna_ci.commands.history import HistoryContext
from dna_ci.comparison import custom_checks
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Report
from dna_ci.errors import Undecided
from dna_ci.files.workspace import is_inside, path_below
from dna_ci.model.diagnostic import Note
from dna_ci.sources.project import Project
from dna_ci.tables import load


def with_code_checked(
    report: Report, context: HistoryContext, *groups: list[Comparison]
) -> tuple[Report, list[list[Comparison]]]:
    """For `check`: adds the code that cannot run or was edited, and unpairs what rests on that."""
    every, runner = [each for group in groups for each in group], context.runner
    if not (names := _names(every)):
        return report, [*groups]
    report = report.noted(*custom_checks.faults(custom_checks.names_in(every, runner), runner))
    edited = dict(_edited(context, names, context.sides.base))
    scopes = filter(None, {context.sides.before(each.scope) for each in every})
    suites = (s for each in scopes for s in (*each.suites.values(), *each.experiments.values()))
    before = [name for suite in suites for case in suite.cases for name in case.code]
    report = report._replace(weakened=tuple(custom_checks.relaxed(every, edited, before)))
    return report, [[custom_checks.without_base(each, edited) for each in own] for own in groups]


def require_merged_code(context: HistoryContext, gated: Sequence[Comparison]) -> None:
    """Raises Undecided if a gate of the default branch would run on code that is not merged."""
    for message in unmerged_code(context, gated):
        raise Undecided(message, "merge the edit first, or restore that file")


def unmerged_code(context: HistoryContext, gated: Sequence[Comparison]) -> Iterator[str]:
    if names := _names(each for each in gated if each.merged):
        for name, path in _edited(context, names, context.sides.trusted):
            yield f"the code of the custom check {name!r} is not the default branch's, in {path}"


def _names(comparisons: Iterable[Comparison]) -> set[str]:
    return {name for each in comparisons for case in each.suite.cases for name in case.code}


def _edited(
    context: HistoryContext, names: set[str], other: Project | None
) -> Iterator[tuple[str, str]]:
    """Each of these checks whose code differs in the other commit, with a file that does."""
    if other is None:
        return
    trees, folders = (context.head.tree, other.tree), import_folders(context)
    for name, address in context.settings.live.check_code.items():
        if name not in names:
            continue
        files, differing = load("dna_ci.sources", "code_files.compared")(address, trees, folders)
        if differing:
            yield name, differing[0]
        elif not files:
            said = f"no tracked file was found for the custom check {name!r}, so edits go unseen"
            context.runner.note(Note("info", said, "name its script or module in --check"))


def import_folders(context: HistoryContext) -> list[str]:
    """The working folder, then where else Python may find the repository's modules."""
    cwd, root = os.path.realpath(context.host.cwd), context.workspace.root
    listed = context.host.env.get("PYTHONPATH", "").split(os.pathsep)
    paths = (os.path.realpath(os.path.join(cwd, each)) for each in ("", "src", *listed, root))
    return [path_below(path, root) for path in dict.fromkeys(paths) if is_inside(path, root)]
