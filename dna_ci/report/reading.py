"""A case or an item as a person reads it. `templates/reading.html` lays it out."""

from collections.abc import Sequence
from typing import NamedTuple

from dna_ci.comparison.exit_code import standing
from dna_ci.comparison.report import Answer, CaseReport, Report, SuiteReport
from dna_ci.model.sample import BROKEN
from dna_ci.report import sentences
from dna_ci.report.text import Styled, Text, plain
from dna_ci.wording import qualified

# Each result's tone, in the order in which cases are listed.
TONES = {
    **dict.fromkeys(("leak", "regression", "no baseline", "failed"), "bad"),
    **dict.fromkeys(("unanswered", "new failure", "old failure", "noise"), "warn"),
    **dict.fromkeys(("improvement", "passed"), "good"),
    **dict.fromkeys(("dropped", "skipped", "unaffected"), "muted"),
}
_RANKS = {result: rank for rank, result in enumerate(TONES)}


class Side(NamedTuple):
    """What one commit, run or model answered. The first answer stands for it."""

    title: str
    answers: Sequence[Answer] = ()
    note: str = ""  # Why there is no answer.

    @property
    def passed(self) -> int:
        return sum(answer.times for answer in self.answers if answer.status == "passed")

    @property
    def total(self) -> int:
        return sum(answer.times for answer in self.answers)


class Readout(NamedTuple):
    name: str
    result: str
    tone: str
    question: str | None = None
    sides: Sequence[Side] = ()
    expected: Sequence[str] = ()
    tags: Sequence[str] = ()
    where: str = ""  # Its suite or experiment.
    remarks: Sequence[Text] = ()
    command: str = ""  # The one that runs it alone.
    is_failure: bool = False


def readings(report: Report) -> list[Readout]:
    """Every case and item of a report, with the failures first."""
    found = (
        _of_case(report, suite, case)
        for suite in (*report.suites, *report.experiments)
        for case in suite.cases
    )
    return sorted(found, key=lambda each: _RANKS[each.result])


def of_sides(
    name: str,
    question: str | None,
    *sides: Side,
    expected: Sequence[str] = (),
    tags: Sequence[str] = (),
    where: str = "",
) -> Readout:
    """An item of one run, or of several, of which the last is held to the first."""
    before, now = (side.answers[0].status if side.answers else "" for side in (sides[0], sides[-1]))
    changed = {("passed", "failed"): "regression", ("failed", "passed"): "improvement"}
    result = changed.get((before, now)) or {"error": "unanswered", "": "skipped"}.get(now, now)
    found = Readout(name, result, TONES[result], question, sides, expected, tags, where)
    return found._replace(is_failure=now in BROKEN)


def _of_case(report: Report, suite: SuiteReport, case: CaseReport) -> Readout:
    result, sides = _result(case), _sides(report, case)
    return Readout(
        case.case,
        result,
        TONES[result],
        case.input,
        sides,
        case.expected,
        case.tags,
        sentences.labelled(qualified(suite.scope, suite.suite), suite.tenant),
        _remarks(report, case),
        sentences.command_for(report, case) if standing(case) != "fine" else "",
        standing(case) != "fine",
    )


def _result(case: CaseReport) -> str:
    kind = standing(case)
    if kind != "fine":
        return kind.replace("-", " ")
    changed = {("improvement", "passed"): "improvement", ("removed", "skipped"): "dropped"}
    return changed.get((case.change, case.status), case.status)


def _sides(report: Report, case: CaseReport) -> tuple[Side, ...]:
    here = case.answers
    if not here and case.output is not None:
        here = (Answer(case.status, output=case.output),)
    if not here:
        return ()
    change = Side("This change", here)
    if case.base_answers:
        base = plain((sentences.base_name(report),))
        return Side("Base" if base == "the base" else f"Base ({base})", case.base_answers), change
    if case.baseline in ("pin", "ledger") and case.baseline_status:
        title = "Pinned run" if case.baseline == "pin" else "Last recorded run"
        said = "passed" if case.baseline_status == "passed" else "did not pass"
        return Side(title, note=f"It {said} there. That reply is not in this report."), change
    return (change,)


def _remarks(report: Report, case: CaseReport) -> list[Text]:
    """What its answers do not say for themselves."""
    said = []
    if standing(case) != "fine" or case.change == "improvement":
        said.append(("It ", *sentences.outcome(report, case), "."))
    shown = case.answers[0] if case.answers else None
    if not shown or shown.error != case.error:
        said += (text for text, _ in sentences.reasons(case))
    if case.parting:
        said.append(("The tool calls differ: ", *sentences.parting(report, case.parting)))
    target: Text = ("Target: ", Styled("name", case.target_type))
    target += (" of ", Styled("name", case.agent)) if case.agent else ()
    return [*said, (*target, *sentences.place(case.path, case.line * (case.status in BROKEN)))]
