"""What was asked and what was answered, in the form that a report keeps for people to read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.report import Answer, Call, CaseReport, CheckResult, Utterance
from dna_ci.documents.typed_json import redacted
from dna_ci.model.case import Case
from dna_ci.model.sample import BROKEN, SPEAKERS, Sample, Turn
from dna_ci.model.turns import as_text
from dna_ci.run.runner import Runner

Mask = Callable[[str], str]


class Told(NamedTuple):
    input: str | None
    expected: tuple[str, ...]
    answers: tuple[Answer, ...]


def told(case: Case, samples: Iterable[Sample], mask: Mask) -> Told:
    """Equal samples count as one answer, and those that failed come first.

    Samples are masked already. `mask` is for what the case itself says, and is given some texts
    more than once.
    """
    scenario = case.scenario
    opening = _opening(case, mask)
    answers = (_answer(case, sample, opening, mask) for sample in samples)
    # The details that a simulated user makes up are no leak, but may be a real person's.
    counted = Counter(redacted(a, mask) if scenario.simulated_user else a for a in answers)
    ranked = sorted(counted, key=lambda answer: answer.status != "failed")
    return Told(
        asked_in(case, mask),
        tuple(map(mask, (*scenario.expected, *scenario.facts))),
        tuple(answer._replace(times=counted[answer]) for answer in ranked),
    )


def asked_in(case: Case, mask: Mask) -> str | None:
    """All that the user says, or sets out to do."""
    scenario = case.scenario
    goal = f"(goal) {scenario.simulated_user.goal}" if scenario.simulated_user else ""
    asked = "\n".join(filter(None, (_question(case), *scenario.script, goal)))
    return mask(asked) if asked else None


def with_answers(
    report: CaseReport, pair: Pair, heads: Sequence[Sample], bases: Sequence[Sample], runner: Runner
) -> CaseReport:
    case, before = pair.case, pair.before
    mask = cache(runner.caller.mask_for(case))
    asked, expected, here = told(case, heads, mask)
    there: tuple[Answer, ...] = ()
    if isinstance(before, Case) and bases:
        there = told(before, bases, mask).answers
        # The base's own checks may mask less than these do.
        there = there if before.checks == case.checks else redacted(there, mask)
    shown = (report.output, report.output and mask(report.output))
    here = _ranked(here, lambda a: (a.status != report.status, a.output not in shown))
    there = _ranked(there, lambda a: (a.status != (report.baseline_status or "passed"),))
    report = report._replace(input=asked, expected=expected, answers=here, base_answers=there)
    return _with_failure(report, _opening(case, mask))


def led_by(report: CaseReport, case: Case, sample: Sample, runner: Runner) -> CaseReport:
    """Has another sample stand for a case, which may have been drawn after all the others."""
    if not report.answers:
        return report
    mask = cache(runner.caller.mask_for(case))
    [first] = told(case, [sample], mask).answers
    first = next((each for each in report.answers if each._replace(times=1) == first), first)
    answers = (first, *(each for each in report.answers if each is not first))
    return _with_failure(report._replace(answers=answers), _opening(case, mask))


def _ranked(
    answers: Iterable[Answer], key: Callable[[Answer], tuple[bool, ...]]
) -> tuple[Answer, ...]:
    return tuple(sorted(answers, key=key))


def _with_failure(report: CaseReport, opening: tuple[Utterance, ...]) -> CaseReport:
    if report.status not in BROKEN:
        return report
    first = report.answers[0]
    reply = () if first.output is None else (Utterance("assistant", first.output),)
    base_output = report.base_answers[0].output if report.base_answers else None
    return report._replace(base_output=base_output, transcript=first.turns or (*opening, *reply))


def _question(case: Case) -> str:
    said = case.scenario.input
    is_one_turn = isinstance(said, tuple) and [turn.role for turn in said] == ["user"]
    return said[0].text if is_one_turn and isinstance(said, tuple) else case.scenario.conversation


def _opening(case: Case, mask: Mask) -> tuple[Utterance, ...]:
    return tuple(_messages(case.scenario.opening, mask))


def _answer(case: Case, sample: Sample, opening: tuple[Utterance, ...], mask: Mask) -> Answer:
    reply, checks = sample.transcript, tuple(_checks(case, sample, mask))
    if reply is None:
        return Answer(sample.status, error=sample.error, checks=checks)
    turns = (*opening, *_messages(reply.turns, str))
    is_plain = len(opening) <= 1 and len(turns) == len(opening) + 1 and not reply.tool_calls
    earlier = max(0, sum(turn.role == "user" for turn in turns) - len(reply.exchanges))
    told = () if is_plain else turns
    return Answer(sample.status, 1, reply.text, sample.error, checks, told, earlier)


def _checks(case: Case, sample: Sample, mask: Mask) -> Iterator[CheckResult]:
    for check, score in zip(case.checks, sample.scores, strict=False):
        # A sample that was drawn to look for a leak has that check alone.
        label = (check.type == score.type and check.own_label) or score.type
        value = None if score.value is None else mask(str(score.value))
        reason = score.detail and mask(score.detail)
        yield CheckResult(label, score.passed, score.score, value, reason, score.turn)


def _messages(turns: Iterable[Turn], mask: Mask) -> Iterator[Utterance]:
    for turn in (each for each in turns if each.role in (*SPEAKERS, "context")):
        calls = tuple(Call(call.name, mask(as_text(call.arguments))) for call in turn.tool_calls)
        tool = turn.answers.name if turn.answers else None
        yield Utterance(turn.role, mask(turn.text), calls, tool, turn.is_error)
