"""Turns a case's samples, and what the rule made of them, into its line of the report."""

from collections.abc import Iterator, Sequence

from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.drops import Fall
from dna_ci.comparison.report import CaseReport, Drop, Evidence, Failure
from dna_ci.comparison.sampling import passed
from dna_ci.comparison.trials import Trial
from dna_ci.model.case import Case
from dna_ci.model.recorded import Change, Recorded, change_between
from dna_ci.model.sample import BROKEN, Sample
from dna_ci.model.turns import where_they_part

_CHANGES: dict[str, Change] = {"broken": "regression", "improved": "improvement"}


def case_report(
    pair: Pair, sample: Sample, before: Recorded | None, change: Change | None = None, *, live: bool
) -> CaseReport:
    """With no `change`, the two statuses decide it."""
    case, broken = pair.case, sample.status in BROKEN
    change = change or change_between(before and before.status, sample.status)
    if pair.is_new and change != "regression" and sample.status != "skipped":
        before, change = None, "added"
    return CaseReport(
        case.name,
        sample.status,
        before and before.status,
        change,
        baseline=pair.baseline,
        path=case.place.path,
        line=case.place.line() if broken else 1,  # Only for the cases that someone will open.
        target_type=case.target.type,
        agent=case.target.ref.agent,
        failures=tuple(_failures(case, sample, before)) if broken else (),
        error=sample.error,
        unanswered=sample.unanswered,
        output=sample.transcript.text if live and broken and sample.transcript else None,
        critical=case.critical,
        edited=isinstance(old := pair.before, Case) and case.runs and _form(old) != _form(case),
    )


def _form(case: Case) -> object:
    return case.asked, case.checks


def concluded(
    pair: Pair,
    trial: Trial,
    heads: Sequence[Sample],
    bases: Sequence[Sample],
    known: Recorded | None,
) -> CaseReport:
    """The first sample stands for a case, unless it hides what the rule found."""
    case, shown, finding = pair.case, heads[0], trial.finding
    if finding == "unanswered":
        lost = next(each for each in (*heads, *bases) if passed(case, each) is None)
        shown = lost._replace(status="error", unanswered=True)
    elif finding == "broken":
        shown = next(each for each in heads if passed(case, each) == 0)
    # A refusal or a cut-off reply decides something only beside samples that were answered.
    is_proof = finding == "broken" and trial.against != "nothing"
    if finding != "unanswered" and (is_proof or not all(each.unanswered for each in heads)):
        shown = shown._replace(unanswered=False)
    if trial.against == "nothing":
        report = case_report(pair, shown, None, live=True)
    else:
        before = Recorded("passed") if is_proof and not known else known or _usual(case, bases)
        report = case_report(pair, shown, before, _CHANGES.get(finding, "unchanged"), live=True)
    mostly_passes = finding != "broken" and 2 * sum(trial.head) >= len(trial.head)
    fluke = shown.status in BROKEN and report.baseline_status is None and mostly_passes
    is_telling = trial.head and (trial.base or len(trial.head) > 1)
    good = next((each.transcript for each in bases if each.status == "passed"), None)
    if good and shown.transcript and shown.status == "failed":
        report = report._replace(parting=where_they_part(good, shown.transcript))
    return report._replace(evidence=evidence(trial) if is_telling else None, fluke=fluke)


def evidence(trial: Trial) -> Evidence:
    base, head = trial.base, trial.head
    noisy = len(set(base)) > 1 or len(set(head)) > 1
    return Evidence(int(sum(base)), len(base), int(sum(head)), len(head), noisy)


def drop_of(fall: Fall) -> Drop:
    base, head = (
        [value for side in sides for value in side] for sides in zip(*fall.sides, strict=True)
    )
    return Drop(int(sum(base)), int(sum(head)), len(head), fall.p_value, len(base), len(fall.sides))


def _usual(case: Case, bases: Sequence[Sample]) -> Recorded | None:
    """What the base does more often than not or, in a tie, did first."""
    answered = [(value, each) for each in bases if (value := passed(case, each)) is not None]
    if not answered:
        return None
    ahead = 2 * sum(value for value, _ in answered) - len(answered)
    return Recorded.of(next(each for value, each in answered if not ahead or value == (ahead > 0)))


def _failures(case: Case, sample: Sample, before: Recorded | None) -> Iterator[Failure]:
    old = before.failed_checks if before else frozenset()
    # An error in the baseline ran no check, so none of today's can be called new.
    compared = not (before and before.status in BROKEN) or bool(old)
    for index, score in enumerate(sample.scores):
        if not score.passed:
            new = compared and (score.type, str(score.value)) not in old
            line = case.place.line(*case.keys_to(index))
            label, turn = case.checks[index].own_label, score.turn or case.checks[index].turn
            yield Failure(score.type, score.value, score.detail or "", line, new, None, label, turn)
