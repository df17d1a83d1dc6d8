"""The sections that tell of cases and items: what failed, why, and what was said."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from dna_ci.comparison.exit_code import Finding, gate_blocks
from dna_ci.comparison.report import Cause, Gate
from dna_ci.errors import Exit
from dna_ci.model.sample import BROKEN
from dna_ci.report import sentences
from dna_ci.report.changes import Changes
from dna_ci.report.tally import Tally
from dna_ci.report.text import Block, Line, Paragraphs, Section, Styled, Text, join, name
from dna_ci.wording import count

T = TypeVar("T")

# A reader takes in about this many findings. The rest of a long list is folded.
OPEN = 10
_OPEN_CAUSES = 5
_OPEN_PER_CAUSE = 3
_OPEN_ITEMS = 5
_FOLDED_IN_FULL = 30  # Past these, a folded list leaves room for more names.
_LONGEST_COMMAND = 500


def opened(title: str, items: Sequence[T], entry: Callable[[T], Paragraphs]) -> Iterator[Section]:
    first, rest = items[:OPEN], items[OPEN:]
    yield Section(title, map(entry, first), len(first))
    yield folded(f"{len(rest):,} more like these", rest, entry)


def folded(title: str, items: Sequence[T], entry: Callable[[T], Paragraphs]) -> Section:
    return Section(title, map(entry, items), len(items), folded=True)


class Cases:
    def __init__(self, tally: Tally, *, replies: bool) -> None:
        self._tally, self._report, self._replies = tally, tally.report, replies
        self._groups = _open_groups(tally.of("regression"))
        self.hunks_shown = {position for position in self._groups if position is not None}
        self._open: list[Finding] = []

    def opened(self, title: str, found: Sequence[Finding], most: int = OPEN) -> Iterator[Section]:
        first, rest = found[:most], found[most:]
        self._open += first
        yield Section(title, map(self._entry, first), len(first))
        yield self.folded(f"{len(rest):,} more like these", rest)

    def folded(self, title: str, found: Sequence[Finding], hunk: int | None = None) -> Section:
        entries = (self._entry(f, hunk, at < _FOLDED_IN_FULL) for at, f in enumerate(found))
        return Section(title, entries, len(found), folded=True, of_cases=True)

    def items(self, gates: Sequence[Gate]) -> Iterator[Section]:
        """Those that broke, and then the others that count against a gate which is not met."""
        tally = self._tally
        yield from self.opened("Items that broke", tally.broken_items, _OPEN_ITEMS)
        told = {_key(f) for f in (*tally.leaks, *tally.critical_items, *tally.broken_items)}
        missed = [gate for gate in gates if gate.passed is False]
        named = {(g.scope, g.experiment, g.tenant, item) for g in missed for item in g.failed_items}
        every = (Finding(each, item) for each in self._report.experiments for item in each.cases)
        failing = {_key(f): f for f in every if f.case.status in BROKEN and not f.case.unanswered}
        rest = [found for key, found in failing.items() if key in named and key not in told]
        if not told and any(gate_blocks(self._report, gate) for gate in missed):
            yield from self.opened("Items that fail", rest, _OPEN_ITEMS)
        else:
            noun = "other failing item" if told else "failing item"
            yield self.folded(count(len(rest), noun), rest)

    def regressions(self, changes: Changes) -> Iterator[Section]:
        report, groups, every = self._report, self._groups, self._tally.of("regression")
        each = OPEN if len(every) <= OPEN or list(groups) == [None] else _OPEN_PER_CAUSE
        entries: list[Paragraphs] = []
        for position, group in groups.items():
            self._open += group[:each]
            entries += [self._entry(found, position) for found in group[:each]]
            if position is not None:
                more = f"These and {len(group) - each:,} more are caused by "
                first = _cause(group[0])
                line = first.line if first.path == report.hunks[position].path else None
                entries.append(changes.hunk(position, more if group[each:] else "Caused by ", line))
        alone = self._tally.code == Exit.REGRESSION and not any(d.new for d in report.diagnostics)
        yield Section("" if alone else "Regressions", entries, len(entries))
        shown = {id(found) for group in groups.values() for found in group[:each]}
        rest = [found for found in every if id(found) not in shown]
        # When one hunk caused them all, it has been shown, and each needs only its own line.
        causes = {_cause(found).hunk for found in every}
        hunk = causes.pop() if len(causes) == 1 else None
        yield self.folded(count(len(rest), "more regression"), rest, hunk)

    def rerun(self) -> Section:
        """The command for the first live one of those that were opened so far."""
        live = (found.case for found in self._open if found.case.answers and self._replies)
        commands = (sentences.command_for(self._report, case) for case in live)
        command = next((each for each in commands if 0 < len(each) <= _LONGEST_COMMAND), "")
        return Section("", [[Line(("To run one alone: ", name(command)), 0)]], int(bool(command)))

    def _entry(
        self, found: Finding, hunk_shown: int | None = None, in_full: bool = True
    ) -> list[Block]:
        tally, report, case, cause = self._tally, self._report, found.case, _cause(found)
        scope = found.suite.scope if tally.many_scopes else None
        lines: list[Block] = [*sentences.case_lines(report, case, scope)]
        beside = report.hunks[hunk_shown].lines if hunk_shown is not None else ()
        said: list[Text] = []
        if cause.nearest and not any(n.op == "+" and cause.nearest in n.text for n in beside):
            said.append(("nearest text now: ", Styled("quote", cause.nearest)))
        if cause.path and hunk_shown is None:
            source = sentences.source(cause.path, cause.line or 0, cause.path in tally.deleted)
            said.append(("see " if cause.hunk is None else "caused by ", *source))
        if said:
            lines.append(Line(join(" · ", said), 2))
        if case.parting:
            lines.append(Line(sentences.parting(report, case.parting), 2))
        if self._replies and case.status in BROKEN:
            lines += sentences.exchange(report, case) if in_full else sentences.reply(case)
        return lines


def _key(found: Finding) -> tuple[str, str, str | None, str]:
    return found.suite.scope, found.suite.suite, found.suite.tenant, found.case.case


def _cause(found: Finding) -> Cause:
    causes = [failure.cause for failure in sentences.ranked(found.case) if failure.cause]
    return min(causes, key=lambda cause: cause.hunk is None, default=Cause())


def _open_groups(regressions: Sequence[Finding]) -> dict[int | None, list[Finding]]:
    """The regressions by the hunk that caused them, for the hunks that broke most."""
    groups: dict[int | None, list[Finding]] = {}
    for found in regressions:
        groups.setdefault(_cause(found).hunk, []).append(found)
    # Those with no known cause go last, or they would seem to share the next group's.
    ranked = sorted(groups.items(), key=lambda group: (group[0] is None, -len(group[1])))
    return dict(ranked if len(regressions) <= OPEN else ranked[:_OPEN_CAUSES])
