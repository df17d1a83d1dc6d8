"""The words for one case, diagnostic, gate or note. Every format uses these."""

import re
import shlex
from collections.abc import Iterable, Sequence

from dna_ci.comparison.exit_code import is_excused, standing
from dna_ci.comparison.report import (
    Answer,
    CaseReport,
    Drop,
    Failure,
    Gate,
    Report,
    SuiteReport,
    Utterance,
    Weakened,
)
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.suite import SCORES
from dna_ci.model.turns import Parting
from dna_ci.report.tally import is_live, new_checks
from dna_ci.report.text import Line, Styled, Text, join, name, names, plain, prose, shared_start
from dna_ci.wording import count, qualified

GATE_RESULTS = {
    True: Styled("good", "met"),
    False: Styled("bad", "missed"),
    None: Styled("warn", "undecided"),
}
_CHECKS_SHOWN = 5
_QUOTED_CHARS = 300
_LEAD_IN = 60
_RECORDED = {"pin": " in the pinned run", "ledger": " in the last recorded run"}
_HOW = {"removed": "was removed", "skipped": "is now skipped", "relaxed": "was relaxed"}
_BLAME = {
    "worse": "this change made it worse",
    "stricter": "this change adds the gate or raises its threshold",
    "no-baseline": "there is no baseline to compare it with",
    "old": "this is an old miss, which the base has too",
    "new-items": "the new or edited items cause the miss, and the others are no worse",
    "unclear": "whether this change made it worse is too close to call",
}


def base_name(report: Report) -> str | Styled:
    text = report.base.ref or (report.base.sha or "")[:7]
    return name(text) if text else "the base"


def place(path: str, line: int) -> Text:
    return (" (", Styled("file", path, line), ")") if path else ()


def source(path: str, line: int, deleted: bool) -> Text:
    """A place in the sources. A deleted file is only named, since a link would lead nowhere."""
    return (Styled("name", path, line), " (deleted)") if deleted else (Styled("place", path, line),)


def _before(report: Report, baseline: str) -> Text:
    return (_RECORDED[baseline],) if baseline in _RECORDED else (" on ", base_name(report))


def for_tenant(tenant: str | None) -> Text:
    return ("for tenant ", name(tenant), " ") if tenant else ()


def labelled(label: str, tenant: str | None) -> str:
    return f"{label} (tenant {tenant})" if tenant else label


def outcome(report: Report, case: CaseReport) -> Text:
    """How a case fared against its baseline. It follows the case's name."""
    kind, seen = standing(case), case.evidence
    before = (*_before(report, case.baseline), " in its old form" * case.edited)
    fails = "cannot run" if case.status == "error" else "fails"
    if kind == "leak":
        return (Styled("bad", "leaks"), " ", prose(", ".join(case.leaks)))
    if kind == "unanswered":
        return ("got no answer",)
    if seen and seen.base_total and case.change != "added":
        there = f"passed {seen.base_passed}/{seen.base_total}"
        return (there, *before, f", {seen.head_passed}/{seen.head_total} here")
    if seen and kind != "fine":
        new = "is new and " if kind == "new-failure" else ""
        return (
            f"{new}{fails} in {seen.head_total - seen.head_passed} of {seen.head_total} samples",
        )
    if kind == "old-failure" and new_checks(case):
        more = Styled("warn", f"now fails {count(new_checks(case), 'more check')}")
        return ("already failed", *before, " and ", more)
    if kind == "old-failure":
        return (f"{fails}, as", *before)
    if kind == "regression":
        return ("passed", *before, f" and now {fails}")
    if case.change == "improvement":
        return ("failed", *before, " and now passes")
    return (f"is new and {fails}" if kind == "new-failure" else fails,)


def parting(report: Report, calls: Parting) -> Text:
    where = f"in turn {calls.turn}, " if calls.turn else ""
    return (where, base_name(report), ": ", prose(calls.base), "; here: ", prose(calls.head))


def reason(case: CaseReport, failure: Failure) -> Text:
    """Why one check failed, after its label if it has one."""
    if failure.label:
        return (name(failure.label), ": ", *_reason(case, failure))
    return _reason(case, failure)


def _reason(case: CaseReport, failure: Failure) -> Text:
    subject = (
        "the reply" if is_live(case) else "the file" if case.target_type == "file" else "the prompt"
    )
    subject = f"in turn {failure.turn}, {subject}" if failure.turn else subject
    value = Styled("quote", str(failure.value))
    changed = failure.cause is not None and failure.cause.hunk is not None and not is_live(case)
    if failure.type == "contains":
        return (subject, " no longer contains " if changed else " does not contain ", value)
    if failure.type == "not_contains":
        return (subject, " now contains" if changed else " contains", " the forbidden ", value)
    if failure.type == "regex":
        return (subject, " no longer matches " if changed else " does not match ", value)
    kind = () if failure.label else (name(failure.type), ": ")
    return (*kind, prose(failure.detail))


def ranked(case: CaseReport) -> list[Failure]:
    """A case's failed checks, with those that this change broke first."""
    return sorted(case.failures, key=lambda failure: not failure.new)


def reasons(case: CaseReport) -> list[tuple[Text, int]]:
    """Everything that went wrong, each with its line in the case's file."""
    again = ", as before" if new_checks(case) else ""
    found = [((*reason(case, f), "" if f.new else again), f.line) for f in ranked(case)]
    return [((prose(case.error),), case.line), *found] if case.error else found


def case_lines(report: Report, case: CaseReport, scope: str | None = None) -> list[Line]:
    opening = (Styled("subject", case.case), *((" in ", name(scope)) if scope else ()), " ")
    opening += (*for_tenant(case.tenant), *outcome(report, case))
    why = [(*text, *place(case.path, line)) for text, line in reasons(case)]
    if len(why) == 1:
        return [Line((*opening, ": ", *why[0]))]
    if len(why) > _CHECKS_SHOWN + 1:
        why[_CHECKS_SHOWN:] = [(f"and {len(why) - _CHECKS_SHOWN:,} more checks",)]
    return [Line((*opening, ":" if why else "")), *(Line(text, 2) for text in why)]


def exchange(report: Report, case: CaseReport) -> list[Line]:
    """The question and each side's reply. Of a conversation, it takes the turn that went wrong."""
    if lines := _faulty_turn(report, case):
        return lines
    users = [turn.content for turn in case.transcript if turn.role == "user"]
    # Of a long conversation, the replies answer the last turn.
    asked = users[-1] if users[1:] and len(case.input or "") > _QUOTED_CHARS else case.input
    lines = [Line(("question: ", Styled("quote", asked)), 2)] if asked else []
    if case.base_output is None or case.output is None:
        return [*lines, *reply(case)]
    was, now = _where_they_differ(case.base_output, case.output)
    there = _said(was, case.base_answers[0].turns if case.base_answers else ())
    lines.append(Line(("reply on ", base_name(report), ": ", *there), 2))
    return [*lines, Line(("reply here: ", *_said(now, case.transcript)), 2)]


def _faulty_turn(report: Report, case: CaseReport) -> list[Line]:
    """The first whose own check failed, or else the one in which the tool calls part."""
    failed = [failure.turn for failure in ranked(case) if failure.turn]
    number = next(iter(failed), case.parting.turn if case.parting else None)
    if not (number and case.answers and (here := _turn(case.answers[0], number))):
        return []
    lines = [Line((f"question in turn {number}: ", Styled("quote", here[0].content)), 2)]
    there = _turn(case.base_answers[0], number) if case.base_answers else []
    if not there:
        return [*lines, Line(("reply: ", *_said(here[-1].content, here)), 2)]
    was, now = _where_they_differ(there[-1].content, here[-1].content)
    lines.append(Line(("reply on ", base_name(report), ": ", *_said(was, there)), 2))
    return [*lines, Line(("reply here: ", *_said(now, here)), 2)]


def _turn(answer: Answer, number: int) -> Sequence[Utterance]:
    """What the user said in a turn, and what the agent said to that. Empty if it said nothing."""
    spoken = [each for each in answer.turns if each.role in ("user", "assistant")]
    starts = [at for at, each in enumerate(spoken) if each.role == "user"]
    bounds = [*starts[answer.earlier_turns :], len(spoken)][number - 1 : number + 1]
    found = spoken[slice(*bounds)] if bounds[1:] else []
    return found if found[1:] else []


def reply(case: CaseReport) -> list[Line]:
    if case.output is None:
        return []
    return [Line(("reply: ", *_said(case.output, case.transcript)), 2)]


def _where_they_differ(was: str, now: str) -> tuple[str, str]:
    """Two long replies that start alike would look the same once they are cut short."""
    shared = shared_start(was, now)
    if was == now or shared < _QUOTED_CHARS - _LEAD_IN:
        return was, now
    return f"…{was[shared - _LEAD_IN :]}", f"…{now[shared - _LEAD_IN :]}"


def _said(output: str, turns: Sequence[Utterance]) -> Text:
    calls = [call.name for call in turns[-1].tool_calls] if turns and not output.strip() else []
    return ("a call to ", *names(calls, _CHECKS_SHOWN)) if calls else (Styled("quote", output),)


def command_for(report: Report, case: CaseReport) -> str:
    """The command that runs one case or item. Empty where it could not be shown as it is typed."""
    start, named = "dna-ci check", case.case
    # Shells differ in what can end a quotation, and a stranger may have chosen the name.
    is_plain = named.isprintable() and not re.search(r"""['"`\\‘-‟]""", named)
    if report.only_cases or not (report.reproduce.startswith(start) and is_plain):
        return ""
    option = f"--case{'=' if named.startswith('-') else ' '}{shlex.quote(named)}"
    rest = re.sub(r" --shard \d+/\d+$", "", report.reproduce.removeprefix(start))
    return f"{start} {option}{rest}"


def case_summary(report: Report, case: CaseReport) -> Text:
    """One sentence, for formats that show the case's name and file apart."""
    why = join("; ", [text for text, _ in reasons(case)[:_CHECKS_SHOWN]])
    steps = parting(report, case.parting) if case.parting else ()
    return join(
        "; ",
        [
            join(
                ": ",
                [(name(case.case), " ", *for_tenant(case.tenant), *outcome(report, case)), why],
            ),
            steps,
        ],
    )


def drop_text(report: Report, suite: SuiteReport, drop: Drop) -> Text:
    before = _before(report, next((case.baseline for case in suite.cases if case.evidence), "base"))
    return (
        "Suite ",
        Styled("subject", labelled(suite.suite, suite.tenant)),
        " got worse as a whole: ",
        f"of the {count(drop.cases, 'case')} that were sampled again, " if drop.cases else "",
        f"{drop.base_passed:,}/{drop.base_samples or drop.samples:,} samples passed",
        *before,
        f", {drop.head_passed:,}/{drop.samples:,} here (p = {drop.p_value:.2g})",
    )


def weakened_text(weak: Weakened) -> Text:
    kind = "" if weak.kind == "case" else f"{weak.kind.capitalize()} "
    what = (kind, Styled("subject", weak.case), " in ", name(weak.scope), " ")
    if weak.custom_check and weak.how != "updated":
        return (*what, _HOW[weak.how], ": ", prose(weak.detail or ""))
    if weak.how == "updated":
        changes = (
            ("from ", Styled("quote", was), " to ", Styled("quote", now))
            for was, now in weak.updates
        )
        return (*what, *join(", ", [("was updated",), join(" and ", changes)]))
    why = ": " if weak.kind in ("experiment", "tenant") else ", and its old version would fail: "
    return (*what, _HOW[weak.how], *((why, prose(weak.detail)) if weak.detail else ()))


def diagnostic_lines(found: Diagnostic) -> list[Line]:
    severity = Styled("bad" if found.severity == "error" else "warn", found.severity)
    where = Styled("place", found.path, found.line)
    said = (where, ": ", severity, "[", name(found.code), "]: ", prose(found.message))
    return [Line(said), *_hint(found.hint)]


def note_lines(note: Note) -> list[Line]:
    return [Line((prose(note.message),)), *_hint(note.hint)]


def _hint(hint: str | None) -> list[Line]:
    return [Line(("hint: ", prose(hint)), 2)] if hint else []


def measure(gate: Gate, value: float | None) -> str:
    """A value of the gate's metric, in its unit."""
    if value is None:
        return "–"
    # Rounding must not make a miss look like the threshold itself.
    digits = 3 if value == gate.threshold or f"{value:.3g}" != f"{gate.threshold:.3g}" else 8
    scale, form = {"pass_rate": (100, "{}%"), "p95_latency": (1, "{} s"), "cost": (1, "${}")}.get(
        gate.metric, (1, "{}")
    )
    return form.format(f"{float(f'{value * scale:.{digits}g}'):.10g}")


def gate_name(gate: Gate) -> str:
    """The experiment and its scope, after their `.dna` folder unless that is the root's."""
    above, folder, _ = gate.path.partition("/.dna/")
    return labelled(
        (above + folder if folder else "") + qualified(gate.scope, gate.experiment), gate.tenant
    )


def unanswered_items(gates: Iterable[Gate]) -> dict[str, int]:
    """The items with no answer under each experiment's met gates, which share those items."""
    met = sorted((gate.unanswered, gate_name(gate)) for gate in gates if gate.passed)
    return {experiment: number for number, experiment in met if number}


def gate_metric(gate: Gate) -> Text:
    return (name(gate.metric), *((" of ", name(gate.evaluator)) if gate.evaluator else ()))


def is_out_of_range(gate: Gate) -> bool:
    return gate.metric in SCORES and not 0 <= gate.threshold <= 1


def gate_need(gate: Gate) -> str:
    if is_out_of_range(gate):
        return f"{gate.bound} {gate.threshold:g} (invalid: it must be from 0 to 1)"
    return f"{gate.bound} {measure(gate, gate.threshold)}"


def gate_condition(gate: Gate) -> str:
    """Its metric and what it needs, as plain text."""
    return f"{plain(gate_metric(gate))} {gate_need(gate)}"


def gate_definition(gate: Gate) -> str:
    return " as this change defines it" if gate.defined_by == "change" else ""


def gate_summary(gate: Gate) -> Text:
    state = {True: "met its gate", False: "missed its gate", None: "left its gate undecided"}
    samples = f"{count(gate.samples, 'sample')} of each item"
    value = "unknown" if gate.value is None else measure(gate, gate.value)
    return (
        Styled("subject", gate_name(gate)),
        f" {state[gate.passed]}{gate_definition(gate)}: ",
        *gate_metric(gate),
        f" is {value} and must be {gate_need(gate)}",
        f"; after {samples} it is too close to call, so it goes by the mean" if gate.close else "",
        f"; {_BLAME[gate.blame]}" if gate.blame else "",
        *(("; ", prose(gate.reason)) if gate.reason else ()),
    )


def gate_result(gate: Gate) -> Styled:
    if is_excused(gate):
        return Styled(
            "warn",
            {"old": "old miss", "unclear": "too close to call"}.get(str(gate.blame), "missed"),
        )
    return GATE_RESULTS[gate.passed]
