"""What a report says and in which order. The terminal, the comment and the page all show this."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from dna_ci.comparison.exit_code import Finding, blocks
from dna_ci.comparison.report import Cause, Commit, Report, Weakened
from dna_ci.comparison.unchecked import UNAFFECTED
from dna_ci.errors import Exit
from dna_ci.model.diagnostic import Note
from dna_ci.report import sentences, tables
from dna_ci.report.advice import ways_forward
from dna_ci.report.changes import Changes
from dna_ci.report.headline import is_news, overridden
from dna_ci.report.tally import Tally, is_live, new_checks
from dna_ci.report.text import (
    Block,
    Line,
    Paragraphs,
    Section,
    Styled,
    Text,
    join,
    name,
    names,
    prose,
)
from dna_ci.wording import count, spending

T = TypeVar("T")

# A reader takes in about this many findings. The rest of a long list is folded.
_OPEN = 10
_OPEN_CAUSES = 5
_OPEN_PER_CAUSE = 3


def sections(tally: Tally, *, news_only: bool = False) -> list[Section]:
    """With `news_only`, what was so before in scopes that the change left alone stays out."""
    return [section for section in _sections(tally, news_only) if section.size]


def _sections(tally: Tally, news_only: bool) -> Iterator[Section]:
    report, changes = tally.report, Changes(tally.report)
    yield _override(tally)
    yield _notes(report, "", ("invalid", "undecided"))
    new = sorted((d for d in report.diagnostics if d.new), key=lambda d: d.severity != "error")
    yield from _open("New in the documents", new, sentences.diagnostic_lines)
    gates = list(tables.gate_sections(report.gates, sentences.base_name(report)))
    breach = tally.code == Exit.GATE_BREACH
    yield from _open("Leaks", tally.leaks, partial(_case, tally))
    yield from _open("Critical items that broke", tally.critical_items, partial(_case, tally))
    gates += _open("Items that broke", tally.broken_items, partial(_case, tally))
    yield from gates if breach else ()
    groups = _open_groups(tally.of("regression"))
    yield from _regressions(tally, groups, changes)
    yield from _other_findings(tally)
    yield from () if breach else gates
    advice = [[Line((text,))] for text in ways_forward(tally)]
    yield Section("What to do", advice, len(advice))
    idle = [note for note in report.notes if news_only and note.message.startswith(UNAFFECTED)]
    yield _notes(report, "Notes", ("notice", "info"), idle)
    told = (suite for suite in report.suites if not news_only or suite.scope in tally.touched)
    suites = list(tables.suite_sections(report, told)) if is_news(tally) else []
    yield from suites[:1]
    shown = {position for position in groups if position is not None}
    yield from changes.sections(shown, folded=tally.code != Exit.PASS and len(report.hunks) > 2)
    yield from _background(tally, news_only)
    yield from suites[1:]


def _override(tally: Tally) -> Section:
    override = tally.report.override
    if not (override and overridden(tally)):
        return Section("", (), 0)
    verdict = tally.code.name.lower().replace("_", " ")
    said: Text = (
        Styled("subject", override.user),
        f" overrode exit {tally.code:d} ({verdict}) for ",
        name(override.sha[:7]),
        ": ",
        Styled("quote", override.reason),
        *((" · ", Styled("link", override.url)) if override.url else ()),
    )
    return Section("", [[Line(said, 0)]], 1)


def _notes(
    report: Report, title: str, levels: tuple[str, ...], but: Sequence[Note] = ()
) -> Section:
    notes = [n for n in dict.fromkeys(report.notes) if n.level in levels and n not in but]
    return Section(title, map(sentences.note_lines, notes), len(notes))


def _open(title: str, items: Sequence[T], entry: Callable[[T], Paragraphs]) -> Iterator[Section]:
    first, rest = items[:_OPEN], items[_OPEN:]
    yield Section(title, map(entry, first), len(first))
    yield _folded(f"{len(rest):,} more like these", rest, entry)


def _folded(title: str, items: Sequence[T], entry: Callable[[T], Paragraphs]) -> Section:
    return Section(title, map(entry, items), len(items), folded=True)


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
    return dict(ranked if len(regressions) <= _OPEN else ranked[:_OPEN_CAUSES])


def _regressions(
    tally: Tally, groups: dict[int | None, list[Finding]], changes: Changes
) -> Iterator[Section]:
    every = tally.of("regression")
    each = _OPEN if len(every) <= _OPEN or list(groups) == [None] else _OPEN_PER_CAUSE
    entries: list[Paragraphs] = []
    for position, group in groups.items():
        entries += [_case(tally, found, position) for found in group[:each]]
        if position is not None:
            more = f"These and {len(group) - each:,} more are caused by " if group[each:] else ""
            first = _cause(group[0])
            line = first.line if first.path == tally.report.hunks[position].path else None
            entries.append(changes.hunk(position, more or "Caused by ", line))
    alone = tally.code == Exit.REGRESSION and not any(d.new for d in tally.report.diagnostics)
    yield Section("" if alone else "Regressions", entries, len(entries))
    shown = {id(found) for group in groups.values() for found in group[:each]}
    rest = [found for found in every if id(found) not in shown]
    # When one hunk caused them all, it has been shown, and each needs only its own line.
    causes = {_cause(found).hunk for found in every}
    entry = partial(_case, tally, hunk_shown=causes.pop() if len(causes) == 1 else None)
    yield _folded(count(len(rest), "more regression"), rest, entry)


def _case(tally: Tally, found: Finding, hunk_shown: int | None = None) -> list[Block]:
    report, case, cause = tally.report, found.case, _cause(found)
    scope = found.suite.scope if tally.many_scopes else None
    lines: list[Block] = [*sentences.case_lines(report, case, scope)]
    beside = report.hunks[hunk_shown].lines if hunk_shown is not None else ()
    said: list[Text] = []
    if cause.nearest and not any(line.op == "+" and cause.nearest in line.text for line in beside):
        said.append(("nearest text now: ", Styled("quote", cause.nearest)))
    if cause.path and hunk_shown is None:
        source = sentences.source(cause.path, cause.line or 0, cause.path in tally.deleted)
        said.append(("see " if cause.hunk is None else "caused by ", *source))
    if said:
        lines.append(Line(join(" · ", said), 2))
    if case.parting:
        lines.append(Line(sentences.parting(report, case.parting), 2))
    if case.output is not None and case.status != "passed":
        lines.append(Line(("reply: ", Styled("quote", case.output)), 2))
    return lines


def _other_findings(tally: Tally) -> Iterator[Section]:
    report, case = tally.report, partial(_case, tally)
    drops = [sentences.drop_text(report, s, s.drop) for s in report.suites if s.drop]
    yield from _open("Suite-wide drops", drops, lambda text: [Line(text)])
    title = "No baseline to compare with, so every failure counts"
    yield from _open(title, tally.of("no-baseline"), case)
    outages = _outages(tally.of("unanswered"))
    yield from _open("No answer, so these decide nothing", outages, lambda text: [Line(text)])
    yield from _open("New cases that fail", tally.of("new-failure"), case)
    yield from _open("Weakened", [w for w in report.weakened if w.how != "updated"], _weakened)
    yield from _open("Updated", [w for w in report.weakened if w.how == "updated"], _weakened)
    if blocks(report, "noise"):
        yield from _open("Noisy failures", tally.of("noise"), case)
    if blocks(report, "old-failure"):
        yield from _open("Old failures", tally.of("old-failure"), case)
    else:
        yield from _open("Old failures that got worse", tally.worse, case)


def _outages(unanswered: Sequence[Finding]) -> list[Text]:
    """A sentence for each outage, however many cases it stopped."""
    by_error: dict[str, list[str]] = {}
    for found in unanswered:
        by_error.setdefault(found.case.error or "no answer", []).append(found.case.case)
    return [(*names(cases, _OPEN), ": ", prose(why)) for why, cases in by_error.items()]


def _weakened(weak: Weakened) -> Paragraphs:
    # A link to a removed file would lead nowhere.
    place = () if weak.how == "removed" else sentences.place(weak.path, weak.line)
    return [Line((*sentences.weakened_text(weak), *place))]


def _background(tally: Tally, news_only: bool) -> Iterator[Section]:
    """What is true, but asks nothing of the reader."""
    report, case = tally.report, partial(_case, tally)
    yield _folded(count(len(tally.improved), "improvement"), tally.improved, case)
    steadied = (f for f in tally.passed if f.case.evidence and f.case.evidence.noisy)
    noisy = [*(() if blocks(report, "noise") else tally.of("noise")), *steadied]
    title = f"{count(len(noisy), 'noisy case')}, with too little evidence of a change"
    yield _folded(title, noisy, case)
    if not blocks(report, "old-failure"):
        old = [found for found in tally.of("old-failure") if not new_checks(found.case)]
        old = tally.here(old) if news_only else old
        yield _folded(f"{count(len(old), 'old failure')}, not blocking", old, case)
    known = [found for found in report.diagnostics if not found.new]
    if news_only:
        # An old error may be why a case did not run, unless it is in a scope that was left alone.
        idle = {*report.scopes} - tally.touched
        known = [d for d in known if d.severity == "error" and idle.isdisjoint(d.path.split("/"))]
    title = f"{count(len(known), 'old diagnostic')}, not blocking"
    yield _folded(title, known, sentences.diagnostic_lines)


def override_command(tally: Tally) -> str | None:
    """The comment that would lift the block, when one can."""
    report = tally.report
    can_be_lifted = report.pull_request and report.head.sha and not report.override
    if tally.code in (Exit.PASS, Exit.INVALID) or not can_be_lifted:
        return None
    return f"/dna-ci override {report.head.sha} REASON"


def footer(tally: Tally) -> Text:
    """What was compared and what it cost."""
    report = tally.report
    # With no commit of its own, a change is whatever has not been committed yet.
    commits: Text = ("checked the working folder",)
    if report.head.sha not in (None, report.base.sha):
        head = _commit(report.head)
        commits = head if report.event else (*commits, " (on ", *head, ")")
    if report.base.sha:
        commits += (" against ", *_commit(report.base))
    trusted: Text = ()
    if report.trusted.sha and report.trusted.sha != report.base.sha:
        trusted = ("pins and gates from ", *_commit(report.trusted))
    return join(" · ", [commits, trusted, usage(report)])


def reproduce(report: Report) -> Text:
    return ("reproduce: ", name(report.reproduce))


def _commit(commit: Commit) -> Text:
    short = (commit.sha or "")[:7]
    if not commit.ref or commit.ref in (commit.sha, short):
        return (name(short),)
    return (name(commit.ref), " at ", name(short))


def usage(report: Report) -> Text:
    """Calls, tokens and cost. Empty when nothing live is involved."""
    used = report.usage
    live = any(is_live(case) for suite in report.suites for case in suite.cases)
    return (spending(*used),) if used.calls or used.cached or report.gates or live else ()
