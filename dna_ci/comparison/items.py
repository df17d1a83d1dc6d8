"""Holds an experiment's items to their baseline, one by one, once its gates are measured."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from dna_ci.comparison import gates, metrics, rule
from dna_ci.comparison.baselines import Pair, is_unaffected
from dna_ci.comparison.exit_code import blocks_alone, standing
from dna_ci.comparison.hearing import Hearing, Plan, key_of
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.own_model import is_off_its_pin
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import CaseReport, Gate
from dna_ci.comparison.sampling import Sampling
from dna_ci.comparison.suspects import mark
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.recorded import PASS_RATE, Measured
from dna_ci.model.sample import Sample
from dna_ci.model.suite import Condition, Suite
from dna_ci.run.runner import Runner
from dna_ci.wording import listed


def heard(outcome: Outcome, runner: Runner, mode: Mode, part: float) -> Outcome:
    """Adds which items broke or leaked, and decides the gates that count them.

    `part` is each gate's part of the budget for false alarms.
    """
    suite = outcome.comparison.suite
    if mode.purpose == "scores" and not _counts_regressions(suite):
        return outcome
    silent = {
        case.name
        for case, samples in outcome.items
        if all(each.unanswered and not each.transcript for each in samples)
    }
    hearing = hearing_of(
        _worth_telling(outcome, runner, mode), outcome.rounds, silent, runner, mode
    )
    [report] = hearing.reports(part, partial(measured, suite=suite) if mode.record else None)
    found = [
        _counted(gate, report.cases) if gate.metric == "regressions" else gate
        for gate in outcome.gates
    ]
    lost = [item.case for item in report.cases if item.critical and item.unanswered]
    if lost and mode.purpose == "check" and runner.options.makes_calls:
        runner.note(Note("undecided", f"a critical item got no answer: {listed(lost, 5)}"))
    return outcome._replace(report=report, gates=tuple(found))


def _worth_telling(outcome: Outcome, runner: Runner, mode: Mode) -> Comparison:
    """Leaves out the offline items that passed, unless they are shown or counted."""
    whole = outcome.comparison
    if mode.shows_passes or whole.tenant or _counts_regressions(whole.suite):
        return whole
    both = zip(whole.pairs, map(metrics.status, outcome.items), strict=True)
    pairs = [pair for pair, status in both if status != "passed" or runner.is_live(pair.case)]
    return whole._replace(pairs=pairs)


def hearing_of(
    comparison: Comparison, rounds: int, silent: Collection[str], runner: Runner, mode: Mode
) -> Hearing:
    """The items have had so many samples, and the `silent` ones never answered."""
    suite, counts = comparison.suite, _counts_regressions(comparison.suite)
    least = rule.first_look(len(suite.cases)) if counts and comparison.has_baseline else 1
    # An item that can be replayed is compared with a record only by a scheduled run.
    if mode.record and not runner.can_replay(suite.target):
        least = rule.record_size(len(suite.cases))

    def plan(pair: Pair) -> Plan:
        is_lost = pair.case.name in silent
        compared = pair.before is not None and (counts or mode.purpose == "check")
        critical = pair.case.critical and mode.purpose != "scores"
        followed = (compared or critical) and not is_unaffected(pair, runner)
        suspect = followed and mark(comparison.scope.name, None, pair.case.name) in mode.suspects()
        size = rounds if is_lost else max(rounds, least)
        return Plan(pair, size, followed and not is_lost, suspect)

    plans = {key_of(pair): plan(pair) for pair in comparison.pairs if runner.is_live(pair.case)}
    # Items that are only named are not worth the end of the budget.
    decides = counts or any(case.critical for case in suite.cases) or mode.record
    return Hearing([comparison], plans, Sampling(runner, mode.fresh, optional=not decides))


def _counts_regressions(suite: Suite) -> bool:
    return any(gate.metric == "regressions" for gate in suite.gates)


def measured(case: Case, samples: Sequence[Sample], suite: Suite | None = None) -> Measured:
    """What each sample comes to: whether it passed, and its value for each of a suite's gates."""
    if is_off_its_pin(case):  # Later runs are on the pinned model again.
        return ()
    conditions = [gate for gate in suite.gates if gate.metric != "regressions"] if suite else []
    asked = [(gate.metric, gates.label_of(suite, gate)) for gate in conditions if suite]
    found = []
    for metric, label in dict.fromkeys([(PASS_RATE, None), *asked]):
        if metrics.applies(case, label):
            values = (metrics.value_of(metric, label, case, sample) for sample in samples)
            found.append((measure_name(metric, label), tuple(v for v in values if v is not None)))
    return tuple(found)


def measure_name(metric: str, label: str | None) -> str:
    return f"{metric} of {label}" if label else metric


def _counted(gate: Gate, items: Sequence[CaseReport]) -> Gate:
    """Decides a `regressions` gate. An item with no answer may be one more."""
    broke = tuple(item.case for item in items if item.change == "regression")
    lost = [item for item in items if item.unanswered or item.status == "skipped"]
    meets = {size <= gate.threshold for size in (len(broke), len(broke) + len(lost))}
    why = None
    if lost:
        error = lost[0].error or "no call was made"
        why = f"{len(lost):,} of {len(items):,} could not be run: {error}"
    elif all(item.baseline == "none" for item in items):
        why = "there is no baseline, so no item can have broken"
    return gate._replace(
        value=len(broke),
        passed=(meets.pop() if len(meets) == 1 else None) if items else False,
        items=len(items),
        failed_items=broke,
        reason=why if items else "the dataset has no approved item",
        unanswered=len(lost),
    )


def with_own_gates(outcome: Outcome) -> Outcome:
    """Where only gates decide, a leak and a critical item that broke each stand as a missed one."""
    items = outcome.report.cases if outcome.report else ()
    return (
        outcome._replace(gates=(*outcome.gates, *_unwritten(outcome, items))) if items else outcome
    )


def _unwritten(outcome: Outcome, items: Sequence[CaseReport]) -> Iterator[Gate]:
    unwritten = gates.open_gate(outcome.comparison, Condition("regressions", 0, None, ()))
    unwritten = unwritten._replace(items=len(outcome.items), samples=outcome.rounds)
    if leaking := [item for item in items if item.leaks]:
        kinds = ", ".join(dict.fromkeys(kind for item in leaking for kind in item.leaks))
        names = tuple(item.case for item in leaking)
        gate = unwritten._replace(metric="leaks", value=len(names), failed_items=names)
        yield gate._replace(passed=False, reason=f"a reply leaks {kinds}")
    critical = [item for item in items if item.critical and not item.leaks]
    # What the live version's record lacks never failed there.
    is_new = (item for item in critical if standing(item) == "new-failure")
    broke = tuple(item.case for item in (*filter(blocks_alone, critical), *is_new))
    unsure = (item for item in items if item.critical or item.may_leak)
    lost = next((item for item in unsure if standing(item) == "unanswered"), None)
    gate = unwritten._replace(metric="critical_failures", failed_items=broke)
    if broke:
        yield gate._replace(value=len(broke), passed=False)
    elif lost:
        yield gate._replace(reason=f"{lost.case} must not fail, and got no answer: {lost.error}")
