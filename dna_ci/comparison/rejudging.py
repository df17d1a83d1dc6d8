"""Holds today's gates to the scores of an earlier run. What that run did not measure stays open."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dna_ci.comparison import gates, metrics, rule
from dna_ci.comparison.baselines import is_unaffected
from dna_ci.comparison.basis import Hashes, basis_of, guards_of
from dna_ci.comparison.custom_checks import gates_unless_faulty
from dna_ci.comparison.history import whole_value
from dna_ci.comparison.kept import KeptItem, KeptRun, Results
from dna_ci.comparison.metrics import Sampled
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate
from dna_ci.model.case import Case
from dna_ci.model.sample import Sample
from dna_ci.model.suite import SCORES, UNWRITTEN, Condition
from dna_ci.run.runner import Runner
from dna_ci.wording import count, listed

_OTHER = "the default branch has other items or evaluators than that run"


def left_open(gated: Comparison, why: str) -> tuple[Gate, ...]:
    opened = (gates.open_gate(gated, condition) for condition in gated.suite.gates)
    return tuple(gate._replace(items=len(gated.suite.cases), reason=why) for gate in opened)


def rejudged(
    gated: Comparison, run: KeptRun, results: Results, runner: Runner, base: str | None
) -> tuple[Gate, ...]:
    """`run` is known to be of today's files. `gated` may be the default branch's definition."""
    suite = gated.suite
    if run.is_recorded:
        by_name = {item.name: [mark.sample for mark in item.marks] for item in results.items}
        items = [Sampled(c, by_name[c.name]) for c in suite.cases if c.name in by_name]
        if basis_of(suite) != run.basis:
            return left_open(gated, _OTHER)
    elif len(items := [*_found(suite.cases, results)]) < len(suite.cases):
        return left_open(gated, _OTHER)
    is_live = any(map(runner.is_live, suite.cases))
    if is_live and not items:
        return left_open(gated, "some items got no answer in that run")
    if (drawn := min((len(i.samples) for i in items), default=0)) < suite.repeat * is_live:
        why = f"that run drew {count(drawn, 'sample')} of an item, and `repeat` is {suite.repeat}"
        return left_open(gated, why)

    def decided(condition: Condition) -> Gate:
        gate = gates.open_gate(gated, condition)._replace(drafts=gates.drafts(gated), samples=drawn)
        label = gates.label_of(suite, condition)
        if condition.metric == "regressions":
            return _regressions(gate, gated, run, items, runner, base)
        if run.is_recorded and suite.cases:
            return _as_recorded(gate, label, gated, run, items)
        return metrics.decide(gate, items, condition.metric, label, suite.repeat)

    found = (*map(decided, suite.gates), *_unwritten(gated, run, items, runner))
    return gates_unless_faulty(Outcome(gated, items=items, gates=found)).gates


def _found(cases: Sequence[Case], results: Results) -> Iterator[Sampled]:
    """The kept samples of each case that was asked just so, and held to all of its checks."""
    hashes, kept = Hashes(), dict[object, list[KeptItem]]()
    for item in (*results.items, *results.merged):
        kept.setdefault((item.name, item.key), []).append(item)
    for case in cases:
        wanted = hashes.checks(case)
        able = (
            i for i in kept.get((case.name, hashes.reply(case)), ()) if {*wanted} <= {*i.checks}
        )
        if best := min(able, key=lambda item: len(item.checks), default=None):
            places = [*map(best.checks.index, wanted)]
            yield Sampled(case, [_with_scores(mark.sample, places) for mark in best.marks])


def _with_scores(sample: Sample, places: Sequence[int]) -> Sample:
    if not sample.scores:
        return sample
    scores = tuple(sample.scores[at] for at in places)
    if len(scores) == len(sample.scores) or sample.error:
        return sample._replace(scores=scores)
    passed = bool(scores) and all(score.passed for score in scores)
    return sample._replace(status="passed" if passed else "failed", scores=scores)


def _as_recorded(
    gate: Gate, label: str | None, gated: Comparison, run: KeptRun, items: Sequence[Sampled]
) -> Gate:
    """The ledger has the value of each gate of the day, and how often each item passed."""
    suite = gated.suite
    for then in (each for each in run.gates if each.metric == gate.metric):
        if label in (suite.labels_for(then.evaluator) if then.evaluator else [None]):
            value = whole_value(then)
            passed = then.passed if then.threshold == gate.threshold else _meets(gate, value)
            kept = ("value", "interval", "items", "unanswered", "reason", "samples")
            failed = (i.case.name for i in items if not label and metrics.status(i) == "failed")
            found = gate._replace(passed=passed, **{key: getattr(then, key) for key in kept})
            return found._replace(failed_items=tuple(failed) if gate.metric in SCORES else ())
    if (gate.metric, label) == ("pass_rate", None) and len(items) == len(suite.cases):
        return metrics.decide(gate, items, "pass_rate", None, suite.repeat)
    return gate._replace(items=len(suite.cases), reason="the recorded run did not measure this")


def _meets(gate: Gate, value: float | None) -> bool | None:
    if value is None:
        return None
    return value >= gate.threshold if gate.metric in SCORES else value <= gate.threshold


def _regressions(
    gate: Gate,
    gated: Comparison,
    run: KeptRun,
    items: Sequence[Sampled],
    runner: Runner,
    base: str | None,
) -> Gate:
    gate = gate._replace(items=len(gated.suite.cases))
    if not gated.suite.cases:
        return gate._replace(passed=False, reason="the dataset has no approved item")
    counted = [each for each in run.gates if each.metric == "regressions"]
    if run.origin == "eval gate" and run.base == base and counted:
        then = next((e for e in counted if e.defined_by == gate.defined_by), counted[0])
        ends = {_meets(gate, (then.value or 0) + lost) for lost in (0, then.unanswered)}
        kept = ("value", "failed_items", "unanswered", "reason")
        gate = gate._replace(**{key: getattr(then, key) for key in kept})
        return gate._replace(passed=ends.pop() if len(ends) == 1 else None)
    if not all(pair.before is None or is_unaffected(pair, runner) for pair in gated.pairs):
        return gate._replace(reason="that run was not compared with today's base")
    if why := metrics.why_unanswered(items):
        return gate._replace(reason=why)
    return gate._replace(value=0, passed=True)


def _unwritten(
    gated: Comparison, run: KeptRun, items: Sequence[Sampled], runner: Runner
) -> Iterator[Gate]:
    """A leak and a critical item stand as gates. Only `eval gate` draws the samples they need."""
    if run.origin == "eval gate" and (by := dict(run.guards).get(guards_of(gated.suite))):
        own = (g for g in run.gates if g.defined_by == by)
        yield from (g._replace(defined_by=gated.defined_by) for g in own if g.metric in UNWRITTEN)
        return
    cases, blank = gated.suite.cases, Condition("regressions", 0, None, ())
    gate = gates.open_gate(gated, blank)._replace(items=len(cases))
    critical = [item for item in items if item.case.critical]

    def verdict(metric: str, sure: Sequence[str], unsure: Sequence[str], why: str) -> list[Gate]:
        named = gate._replace(metric=metric, failed_items=tuple(sure))
        if sure:
            return [named._replace(value=len(sure), passed=False)]
        return [named._replace(reason=f"{listed(unsure, 5)} {why}")] if unsure else []

    leaks = {i.case.name: Counter(leak for s in i.samples for leak in s.leaks) for i in items}
    sure = [name for name, seen in leaks.items() if any(k.is_grave or seen[k] > 1 for k in seen)]
    once = [name for name, seen in leaks.items() if seen]
    yield from verdict("leaks", sure, once, "leaked once, which further samples must confirm")
    unseen = [c.name for c in cases if not items and any(e.type == "safety" for e in c.leaves)]
    yield from verdict("leaks", (), unseen, "may have leaked, which the ledger does not say")
    broke = [item.case.name for item in critical if _has_broken(item, runner)]
    cleared = {item.case.name for item in critical if _is_cleared(item, runner)}
    unsure = [case.name for case in cases if case.critical and case.name not in cleared]
    why = f"must pass {rule.CRITICAL_SAMPLES} samples as a critical item, and did not in that run"
    yield from verdict("critical_failures", broke, unsure, why)


def _has_broken(item: Sampled, runner: Runner) -> bool:
    return sum(sample.status == "failed" for sample in item.samples) > runner.is_live(item.case)


def _is_cleared(item: Sampled, runner: Runner) -> bool:
    is_enough = len(item.samples) >= rule.CRITICAL_SAMPLES or not runner.is_live(item.case)
    return is_enough and metrics.status(item) == "passed"
