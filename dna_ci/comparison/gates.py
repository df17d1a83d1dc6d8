"""Measures an experiment's gates on its samples."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from dna_ci.comparison import metrics, thresholds
from dna_ci.comparison.baselines import is_unaffected
from dna_ci.comparison.metrics import Sampled
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate
from dna_ci.comparison.sampling import Sampling
from dna_ci.comparison.successors import with_successors
from dna_ci.comparison.suspects import mark
from dna_ci.comparison.thresholds import Limit
from dna_ci.comparison.trials import Trial, Value
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Broken
from dna_ci.model.sample import Sample
from dna_ci.model.suite import SCORES, Condition, Suite, unmeasurable
from dna_ci.run.runner import Draw, Runner

_WITHIN_P95 = 0.95


def require_sound(suite: Suite, runner: Runner) -> None:
    """Raises Broken for an experiment that cannot run, or has nothing to measure in this run."""
    timed = runner.makes_calls(suite.target)
    priced = timed and runner.can_replay(suite.target)
    if errors := suite.errors or [*unmeasurable(suite, timed=timed, priced=priced)][:1]:
        raise Broken(errors)


def draws(suite: Suite, runner: Runner) -> list[Draw]:
    held_back = runner.options.offline and any(map(runner.is_live, suite.cases))
    return [] if held_back else [(case, n) for case in suite.cases for n in range(suite.repeat)]


def measure(
    comparison: Comparison, stop: DnaCiError | None, runner: Runner, mode: Mode
) -> Outcome | None:
    """None when a trusted definition turns out broken, and gives way to the change's own."""
    own, fresh = comparison.scope.experiments.get(comparison.suite.name), mode.fresh
    try:
        if stop:
            raise stop
        outcome = _outcome(runner, mode, comparison)
        if comparison.merged and own and not own.errors and runner.options.makes_calls:
            outcome = with_successors(outcome, own, runner, partial(_outcome, runner, mode))
    except DnaCiError as error:
        edited = not comparison.suite.has_criteria_of(own)
        if isinstance(error, Broken) and edited and _is_broken(comparison.merged, runner, fresh):
            return None
        size, why = len(comparison.suite.cases), f"it was not run: {error.message}"
        opened = (open_gate(comparison, each) for each in comparison.suite.gates)
        gates = tuple(gate._replace(items=size, reason=why) for gate in opened)
        return Outcome(comparison, gates=gates, stop=error)
    return outcome


def open_gate(comparison: Comparison, condition: Condition) -> Gate:
    """A gate that nothing has decided yet."""
    suite, place = comparison.suite, comparison.suite.common.place
    return Gate(
        comparison.scope.name,
        suite.name,
        condition.metric,
        condition.threshold,
        None,
        None,
        bound="at least" if condition.metric in SCORES else "at most",
        evaluator=condition.evaluator,
        defined_by=comparison.defined_by,
        path=place.path,
        line=place.line(*condition.at),
    )


def drafts(comparison: Comparison) -> int:
    """The items that wait for review in the tree under test, whichever commit gave the suite."""
    suite = comparison.suite
    dataset = comparison.scope.datasets.get(suite.dataset_name) or suite.dataset
    return len(dataset.having("draft")) if dataset else 0


def label_of(suite: Suite, condition: Condition) -> str | None:
    return suite.labels_for(condition.evaluator)[0] if condition.evaluator else None


def limits_of(suite: Suite, runner: Runner, fresh: bool) -> dict[Condition, tuple[Limit, Sampling]]:
    return {g: _limit_of(suite, g, runner, fresh) for g in suite.gates if g.metric != "regressions"}


def _limit_of(
    suite: Suite, condition: Condition, runner: Runner, fresh: bool
) -> tuple[Limit, Sampling]:
    """A condition as the least mean of some values."""
    metric, threshold, label = *condition[:2], label_of(suite, condition)

    def read(case: Case, sample: Sample) -> Value:
        value = metrics.value_of(metric, label, case, sample)
        if value is None or metric in SCORES:
            return value
        return float(value <= threshold) if metric == "p95_latency" else -value

    sampling, cases = (
        Sampling(runner, fresh, read),
        [c for c in suite.cases if metrics.applies(c, label)],
    )
    trials, size = [sampling.add(Trial(), case) for case in cases], max(len(cases), 1)
    sharing = sum(items**2 for items in Counter(map(runner.reply_of, cases)).values()) / size
    if metric == "cost":
        return Limit(trials, -threshold / suite.repeat / size, False, sharing), sampling
    return Limit(trials, threshold if metric in SCORES else _WITHIN_P95, True, sharing), sampling


def rounds_until_clear(
    suite: Suite, least: int, runner: Runner, fresh: bool, *, sparing: bool
) -> tuple[int, list[bool]]:
    """How often the items were sampled in the end, and which gates that leaves too close.

    `sparing` leaves room in the budget to compare them with the other side.
    """

    def fits(number: int) -> bool:
        share = 1 / (2 * number + 1) if sparing else 1
        return runner.fits(((case, number) for case in suite.cases), fresh, share)

    if not (runner.options.makes_calls and any(map(runner.is_live, suite.cases))):
        return suite.repeat, [False] * len(suite.gates)
    limits = limits_of(suite, runner, fresh)
    rounds = thresholds.sample_until_clear([*limits.values()], least, suite.repeat, fits)
    return rounds, [g in limits and not thresholds.is_clear(limits[g][0]) for g in suite.gates]


def is_compared(comparison: Comparison, runner: Runner, mode: Mode) -> bool:
    """Whether a miss would be held against the base."""
    can_compare = any(pair.before and not is_unaffected(pair, runner) for pair in comparison.pairs)
    return can_compare and (mode.purpose == "check" or bool(comparison.tenant))


def least_rounds(comparison: Comparison, mode: Mode) -> int:
    suite = comparison.suite
    was_missed = mode.thorough or mark(comparison.scope.name, suite.name, None) in mode.suspects()
    return thresholds.MOST_ROUNDS if was_missed else suite.repeat


def _outcome(runner: Runner, mode: Mode, comparison: Comparison) -> Outcome:
    suite = comparison.suite
    if mode.purpose == "scores" or not any(map(runner.is_live, suite.cases)):
        return _measured(comparison, suite.repeat, [False] * len(suite.gates), runner, mode.fresh)
    sampled(suite, suite.repeat, runner, mode.fresh)
    compared = is_compared(comparison, runner, mode)

    def after(least: int) -> Outcome:
        found = rounds_until_clear(suite, least, runner, mode.fresh, sparing=compared)
        return _measured(comparison, *found, runner, mode.fresh)

    outcome = after(least_rounds(comparison, mode))
    if mode.thorough:
        return _unless_short(outcome)
    is_missed = any(gate.passed is False for gate in outcome.gates)
    is_thin = outcome.rounds < thresholds.ROUNDS_TO_COMPARE
    return after(thresholds.ROUNDS_TO_COMPARE) if compared and is_missed and is_thin else outcome


def _unless_short(outcome: Outcome) -> Outcome:
    """After a refusal, a small budget must not be a way to get lucky."""
    why = (
        f"after a refusal it takes {thresholds.MOST_ROUNDS} samples of each item; raise the budget"
    )
    is_short = outcome.rounds < thresholds.MOST_ROUNDS
    gates = (
        g._replace(passed=None, reason=why) if g.passed and is_short else g for g in outcome.gates
    )
    return outcome._replace(gates=tuple(gates))


def _measured(
    comparison: Comparison, rounds: int, close: Sequence[bool], runner: Runner, fresh: bool
) -> Outcome:
    suite, gates = comparison.suite, []
    items = sampled(suite, rounds, runner, fresh)
    for condition, is_close in zip(suite.gates, close, strict=True):
        gate = open_gate(comparison, condition)._replace(drafts=drafts(comparison), samples=rounds)
        if condition.metric != "regressions":
            label = label_of(suite, condition)
            gate = metrics.decide(gate, items, condition.metric, label, suite.repeat)
        gates.append(gate._replace(close=is_close and gate.passed is not None))
    return Outcome(comparison, items=items, gates=tuple(gates), rounds=rounds)


def sampled(suite: Suite, rounds: int, runner: Runner, fresh: bool) -> list[Sampled]:
    """Raises Broken for a check that cannot be applied, which says nothing about the agent."""
    samples, size = runner.sample(draws(suite, runner), fresh), suite.repeat
    if not runner.options.makes_calls and any(map(runner.is_live, suite.cases)):
        flag = "--offline" if runner.options.offline else "--dry-run"
        return [
            Sampled(case, [Sample.lost(f"{flag} makes no call")] * size) for case in suite.cases
        ]
    items = [Sampled(c, samples[at * size : (at + 1) * size]) for at, c in enumerate(suite.cases)]
    for number in range(size, rounds):
        asked = [
            i
            for i in items
            if thresholds.is_asked([None if s.unanswered else s for s in i.samples])
        ]
        more = runner.sample([(item.case, number) for item in asked], fresh)
        for item, sample in zip(asked, more, strict=True):
            item.samples.append(sample)
    for item in items if rounds > size else ():
        # An item that never answered was given up, and must still weigh as much as the rest.
        item.samples.extend(item.samples[:1] * (rounds - len(item.samples)))
    for case, own in items if runner.scorer.faults else ():
        for check in (check for check in case.checks if check in runner.scorer.faults):
            if any(each.error and each.transcript and not each.unanswered for each in own):
                raise Broken([suite.fault(case, check, runner.scorer.faults[check])])
    return items


def _is_broken(merged: Suite | None, runner: Runner, fresh: bool) -> bool:
    """Tries the trusted prompt, since a change's own prompt could be what breaks a check."""
    try:
        if merged:
            require_sound(merged, runner)
            sampled(merged, merged.repeat, runner, fresh)
    except Broken:
        return True
    return False
