"""What a report says and in which order. The terminal, the comment and the page all show this."""

from collections.abc import Iterator, Sequence

from dna_ci.comparison.exit_code import Finding, blocks
from dna_ci.comparison.report import Commit, Report, Weakened
from dna_ci.comparison.unchecked import UNAFFECTED
from dna_ci.errors import Exit
from dna_ci.model.diagnostic import Note
from dna_ci.report import sentences, tables
from dna_ci.report.advice import ways_forward
from dna_ci.report.cases import OPEN, Cases, folded, opened
from dna_ci.report.changes import Changes
from dna_ci.report.headline import is_news, overridden
from dna_ci.report.tally import Tally, is_live, new_checks, scopes_in
from dna_ci.report.text import (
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


def sections(tally: Tally, *, news_only: bool = False, replies: bool = True) -> list[Section]:
    """With `news_only`, what was so before in scopes that the change left alone stays out.

    `replies` is for a format that does not have them elsewhere.
    """
    found = _sections(tally, Cases(tally, replies=replies), news_only)
    return [section for section in found if section.size]


def _sections(tally: Tally, cases: Cases, news_only: bool) -> Iterator[Section]:
    report, changes = tally.report, Changes(tally.report)
    yield _override(tally)
    yield _notes(report, "", ("invalid", "undecided"))
    new = sorted((d for d in report.diagnostics if d.new), key=lambda d: d.severity != "error")
    yield from opened("New in the documents", new, sentences.diagnostic_lines)
    told_gates = tally.gates if news_only else report.gates
    gates = list(tables.gate_sections(told_gates, sentences.base_name(report)))
    breach = tally.code == Exit.GATE_BREACH
    yield from cases.opened("Leaks", tally.leaks)
    yield from cases.opened("Critical items that broke", tally.critical_items)
    gates += cases.items(told_gates)
    yield from gates if breach else ()
    yield from cases.regressions(changes)
    yield from _other_findings(tally, cases)
    yield from () if breach else gates
    advice = [[Line((text,))] for text in ways_forward(tally)]
    yield Section("What to do", advice, len(advice))
    yield cases.rerun()
    old = [note for note in report.notes if news_only and _is_routine(note, tally)]
    yield _notes(report, "Notes", ("notice", "info"), old)
    told = (suite for suite in report.suites if not news_only or suite.scope in tally.touched)
    suites = list(tables.suite_sections(report, told)) if is_news(tally) else []
    yield from suites[:1]
    shown = cases.hunks_shown
    yield from changes.sections(shown, folded=tally.code != Exit.PASS and len(report.hunks) > 2)
    yield from _background(tally, cases, news_only)
    yield from suites[1:]


def _is_routine(note: Note, tally: Tally) -> bool:
    """Whether it tells of what the change left alone."""
    return note.scope in tally.idle or note.message.startswith(UNAFFECTED)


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


def _other_findings(tally: Tally, cases: Cases) -> Iterator[Section]:
    report = tally.report
    drops = [sentences.drop_text(report, s, s.drop) for s in report.suites if s.drop]
    yield from opened("Suite-wide drops", drops, lambda text: [Line(text)])
    title = "No baseline to compare with, so every failure counts"
    yield from cases.opened(title, tally.of("no-baseline"))
    outages = _outages(tally.of("unanswered"))
    yield from opened("No answer, so these decide nothing", outages, lambda text: [Line(text)])
    yield from cases.opened("New cases that fail", tally.of("new-failure"))
    yield from opened("Weakened", [w for w in report.weakened if w.how != "updated"], _weakened)
    yield from opened("Updated", [w for w in report.weakened if w.how == "updated"], _weakened)
    if blocks(report, "noise"):
        yield from cases.opened("Noisy failures", tally.of("noise"))
    if blocks(report, "old-failure"):
        yield from cases.opened("Old failures", tally.of("old-failure"))
    else:
        yield from cases.opened("Old failures that got worse", tally.worse)


def _outages(unanswered: Sequence[Finding]) -> list[Text]:
    """A sentence for each outage, however many cases it stopped."""
    by_error: dict[str, list[str]] = {}
    for found in unanswered:
        by_error.setdefault(found.case.error or "no answer", []).append(found.case.case)
    return [(*names(cases, OPEN), ": ", prose(why)) for why, cases in by_error.items()]


def _weakened(weak: Weakened) -> Paragraphs:
    # A link to a removed file would lead nowhere.
    place = () if weak.how == "removed" else sentences.place(weak.path, weak.line)
    return [Line((*sentences.weakened_text(weak), *place))]


def _background(tally: Tally, cases: Cases, news_only: bool) -> Iterator[Section]:
    """What is true, but asks nothing of the reader."""
    report = tally.report
    yield cases.folded(count(len(tally.improved), "improvement"), tally.improved)
    steadied = (f for f in tally.passed if f.case.evidence and f.case.evidence.noisy)
    noisy = [*(() if blocks(report, "noise") else tally.of("noise")), *steadied]
    noisy = tally.here(noisy) if news_only else noisy
    title = f"{count(len(noisy), 'noisy case')}, with too little evidence of a change"
    yield cases.folded(title, noisy)
    if not blocks(report, "old-failure"):
        old = [found for found in tally.of("old-failure") if not new_checks(found.case)]
        old = tally.here(old) if news_only else old
        yield cases.folded(f"{count(len(old), 'old failure')}, not blocking", old)
    known = [found for found in report.diagnostics if not found.new]
    if news_only:
        # An old error may be why a case did not run, unless it is in a scope that was left alone.
        idle = {*report.scopes} - tally.touched
        known = [d for d in known if d.severity == "error" and idle.isdisjoint(scopes_in(d.path))]
    title = f"{count(len(known), 'old diagnostic')}, not blocking"
    yield folded(title, known, sentences.diagnostic_lines)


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
