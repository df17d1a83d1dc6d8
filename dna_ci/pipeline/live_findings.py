"""What the samples of one live case come to in a report."""

from dna_ci.checks import needs_model
from dna_ci.checks.llm_judge import judge_target
from dna_ci.compare.rule import Finding, Trial
from dna_ci.evals.values import Change, Job, Result
from dna_ci.pipeline.live_samples import Samples, passed
from dna_ci.run.fingerprint import request_fingerprint
from dna_ci.verdict.compare import Judged, Pairing, Recorded, judge, recorded

_CHANGES: dict[Finding, Change] = {"broken": "regression", "improved": "improvement"}


def conclude(pairing: Pairing, trial: Trial | None, same: bool, samples: Samples) -> Judged:
    """Without a trial, the case has no baseline or is the `same` as it."""
    heads = samples.drawn(pairing.head)
    if trial is None:
        return judge(heads[0], recorded(heads[0]) if same else None, pairing.baseline)
    if isinstance(pairing.before, Job) and trial.base[0] is None and trial.head[0] is not None:
        return _without_base(pairing, pairing.before, samples)
    before = _before(pairing, trial, samples)
    change = _CHANGES.get(trial.finding, "unchanged")
    result = _shown(pairing, trial, samples)
    evidence = trial.evidence if trial.head[0] is not None else None
    status = before.status if trial.base[0] is not None else None
    return Judged(result, status, change, pairing.baseline, before.failed_checks, evidence)


def _before(pairing: Pairing, trial: Trial, samples: Samples) -> Recorded:
    """The first sample, as at the head, so that the totals of the two sides can be compared."""
    if not isinstance(pairing.before, Job):
        assert pairing.before
        return pairing.before
    if trial.finding == "broken":
        return Recorded("passed")
    return recorded(samples.drawn(pairing.before)[0])


def _shown(pairing: Pairing, trial: Trial, samples: Samples) -> Result:
    """The first sample stands for the case, unless the rule could not be followed to its end."""
    heads = samples.drawn(pairing.head)
    if trial.finding == "unanswered":
        bases = samples.drawn(pairing.before) if isinstance(pairing.before, Job) else []
        lost = next(each for each in (*heads, *bases) if passed(each) is None)
        return lost._replace(status="error", unanswered=True)
    # A refusal or a cut-off reply decides something only beside samples that were answered.
    if trial.finding == "broken" or not all(each.unanswered for each in heads):
        return heads[0]._replace(unanswered=False)
    return heads[0]


def _without_base(pairing: Pairing, base: Job, samples: Samples) -> Judged:
    head, why = samples.drawn(pairing.head)[0], samples.drawn(base)[0].error
    if why and _models(base) != _models(pairing.head) and not samples.session.out_of_budget:
        message = f"the base cannot run with a model or setting that this change replaces: {why}"
        samples.session.note("notice", message)
        return judge(head, None, "none")
    if head.status == "passed":
        if why:
            samples.session.note("notice", f"a passing case got no answer at the base: {why}")
        return Judged(head, None, "unchanged", pairing.baseline)
    lost = head._replace(status="error", error=f"the base got no answer: {why}", unanswered=True)
    return Judged(lost, None, "unchanged", pairing.baseline)


def _models(job: Job) -> list[object]:
    judges = (judge_target(check, job) for check in job.spec["checks"] if needs_model(check))
    return [request_fingerprint(job._replace(prompt=None, spec={})), *judges]
