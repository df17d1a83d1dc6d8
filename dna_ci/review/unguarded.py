"""Marks the changed lines of each hunk that no case would miss."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from dna_ci.comparison.exit_code import is_excused, standing
from dna_ci.comparison.report import DiffLine, Gate, Hunk, Report
from dna_ci.model.case import Case
from dna_ci.review.blame import NEW, OLD
from dna_ci.review.diff import Edit, PromptDiff
from dna_ci.review.guards import Guards
from dna_ci.review.rows import Cut, Rows
from dna_ci.run.runner import Runner


def mark_unguarded(
    hunks: Sequence[Hunk],
    diffs: Iterable[tuple[PromptDiff, Callable[[], list[Case]]]],
    runner: Runner,
    noticed: Mapping[int, Collection[str | None]],
) -> tuple[Hunk, ...]:
    """A line is guarded when a case on any prompt that it reaches would fail without it.

    `noticed` holds, by hunk, the lines that made a case fail; None stands for all of the hunk.
    """
    # For each hunk, the positions of its lines that no case has missed so far.
    doubtful = [set(_unnoticed(hunk, noticed.get(at, ()))) for at, hunk in enumerate(hunks)]
    for diff, cases in diffs:
        guards: dict[int, Guards] = {}
        for edit in diff.edits:
            if doubtful[edit.hunk] and (testing := cases()):
                hunk = hunks[edit.hunk]
                side = NEW if _adds_text(hunk) else OLD
                if side not in guards:
                    guards[side] = Guards(diff.sides[side].prompt, testing, runner)
                _strike(
                    doubtful[edit.hunk], hunk, _by_line(diff.sides[side], edit, side), guards[side]
                )
    return tuple(map(_marked, hunks, doubtful))


def without_caught(report: Report) -> Report:
    """Takes the marks off the hunks on which a live case, a live suite or a gate got worse."""
    caught = set(_caught(report))
    hunks = (_marked(hunk, ()) if at in caught else hunk for at, hunk in enumerate(report.hunks))
    return report._replace(hunks=tuple(hunks))


def _caught(report: Report) -> Iterator[int]:
    """Where no hunk is known to be the cause, any of the prompt's may be."""
    seen = {(w.scope, w.base_dir, w.suite, w.name): w.hunks for w in report.watchers}
    for suite in report.suites:
        for case in suite.cases:
            hunks = seen.get((suite.scope, suite.base_dir, suite.suite, case.case))
            is_caught = suite.drop or standing(case) in ("leak", "regression", "no-baseline")
            if is_caught and (hunks or (case.tenant and case.evidence)):
                causes = (failure.cause for failure in case.failures if failure.cause)
                yield from [cause.hunk for cause in causes if cause.hunk is not None] or hunks or ()
    # An updated case or item fails on the base, so it guards the edit that it came with.
    updated = {(weak.scope, weak.case) for weak in report.weakened if weak.how == "updated"}
    yield from (at for w in report.watchers if (w.scope, w.name) in updated for at in w.hunks)
    missed = {(gate.scope, None, gate.experiment) for gate in report.gates if _fell(gate)}
    for each in report.experiments:
        caught = (standing(item) in ("leak", "regression") for item in each.cases)
        if any(caught) or any((each.scope, item.case) in updated for item in each.cases):
            missed.add((each.scope, None, each.suite))
    yield from (
        at for w in report.watchers if (w.scope, w.suite, w.name) in missed for at in w.hunks
    )


def _fell(gate: Gate) -> bool:
    """Whether a gate is missed, and the base is not known to do as badly."""
    if gate.passed is not False or gate.value is None or is_excused(gate):
        return False
    before = gate.threshold if gate.base_value is None else gate.base_value
    return gate.value < before if gate.bound == "at least" else gate.value > before


def _adds_text(hunk: Hunk) -> bool:
    return any(line.op == "+" and line.text.strip() for line in hunk.lines)


def _judged(hunk: Hunk) -> list[int]:
    """The text that a hunk adds or, if it adds none, the text that it takes away."""
    op = "+" if _adds_text(hunk) else "-"
    return [at for at, line in enumerate(hunk.lines) if line.op == op and line.text.strip()]


def _unnoticed(hunk: Hunk, noticed: Collection[str | None]) -> Iterator[int]:
    for _, run in groupby(enumerate(_judged(hunk)), key=lambda pair: pair[1] - pair[0]):
        paragraph = [at for _, at in run]
        if None not in noticed and not any(
            hunk.lines[at].text.strip() in noticed for at in paragraph
        ):
            yield from paragraph


def _by_line(rows: Rows, edit: Edit, side: int) -> list[list[tuple[int, Cut]]]:
    """An edit's rows of text, numbered. A row and a description derived from it go together."""
    groups: dict[tuple[str, int], list[tuple[int, Cut]]] = {}
    for number, row in enumerate(rows.filled(edit.rows[side])):
        owner = rows.owner(row)
        groups.setdefault((owner.path, owner.line), []).append((number, rows.cut(row)))
    return list(groups.values())


def _strike(
    doubtful: set[int], hunk: Hunk, groups: list[list[tuple[int, Cut]]], guards: Guards
) -> None:
    judged = _judged(hunk)
    for group in groups:
        positions = {judged[number] for number, _ in group}
        if not doubtful.isdisjoint(positions) and guards.notice([cut for _, cut in group]):
            doubtful -= positions


def _marked(hunk: Hunk, unguarded: Collection[int]) -> Hunk:
    lines = (DiffLine(line.op, line.text, at in unguarded) for at, line in enumerate(hunk.lines))
    return hunk._replace(lines=tuple(lines))
