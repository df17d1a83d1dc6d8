"""Draws the samples that a comparison needs, and says what they come to."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

from dna_ci.comparison import gates, items, rule
from dna_ci.comparison.baselines import Pair, is_unaffected
from dna_ci.comparison.custom_checks import gates_unless_faulty
from dna_ci.comparison.gate_edits import with_updates
from dna_ci.comparison.hearing import Hearing, Plan, key_of
from dna_ci.comparison.leaking import with_leaks
from dna_ci.comparison.misses import base_samples, with_blame
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Weakened
from dna_ci.comparison.sampling import Sampling, depth
from dna_ci.comparison.suspects import mark
from dna_ci.comparison.tenants import regressions_only
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.run.runner import Runner
from dna_ci.tables import load

_SUSPECT_SUITE = 3  # So many times the usual first look, for a suite that dropped before.
_ROOM_FOR_DEPTH = 0.5  # The share of the budget that deeper first looks may take.
# The calls of a harmless change for each in its first look, as in the simulation's typical rows.
_GROWTH_OF_SUITES, _GROWTH_OF_GATES = 1.4, 2.5
# With fewer cases and items, drawing ahead would add too large a share to the calls. With more, the
# workers are idle for too small a share of the time.
LEAST_TO_DRAW_AHEAD, _MOST_FOR_A_WORKER = 100, 64


def settle(
    comparisons: Sequence[Comparison], runner: Runner, mode: Mode
) -> tuple[list[Outcome], list[Weakened]]:
    """Gives an outcome for each suite and gated experiment that ran, and the weakened items.

    One leg of a matrix is given all of them, and runs its share.
    """
    if runner.options.base_targets and not runner.options.offline:
        runner.caller.require_two_sides(_on_both_apps(comparisons, runner))
    suites = [each for each in comparisons if each.suite.criteria_from == "change"]
    gated = [each for each in comparisons if each.suite.criteria_from == "trusted"]
    for_a_gate = 1 / max(1, sum(len(each.suite.gates) for each in gated))
    gated = [each for each in gated if _is_mine(mode, each.scope.name, each.suite.name)]
    stops = [_stop(each, runner, mode) for each in gated]
    ready = [each for each, stop in zip(gated, stops, strict=True) if not stop]
    hearing, part = _hearing(suites, runner, mode)
    # One batch, so that no thread idles and the budget is held to the whole first round.
    of_suites = len(opening := hearing.opening())
    opening += (draw for each in ready for draw in gates.draws(each.suite, runner))
    growth = _growth(of_suites, len(opening) - of_suites, mode)
    ahead: AbstractContextManager[Callable[[Sequence[Comparison]], None]]
    ahead = nullcontext(lambda _: None)
    if _draws_ahead(hearing, ready, runner, mode):
        opening = load(__package__, "courses.telling_first")(opening, hearing)
        looking_ahead = load(__package__, "courses.looking_ahead")
        ahead = looking_ahead(hearing, part, ready, for_a_gate, runner, mode)
    with ahead as expect:
        runner.sample(opening, mode.fresh, growth)
        del opening  # It has an entry for each item.
        reports = hearing.reports(part, items.measured if mode.record else None)
        outcomes = [Outcome(each, report) for each, report in zip(suites, reports, strict=True)]

        weakened: list[Weakened] = []
        if mode.purpose == "check":
            ready, weakened = with_updates(ready, runner, blocks=mode.weakening_blocks)
        expect(ready)
        pending = [*((each, None) for each in ready), *filter(all, zip(gated, stops, strict=True))]
        measured = [*filter(None, (gates.measure(*each, runner, mode) for each in pending))]
        runner.note_cut_short(item for each in measured for item in each.items)
        # The base runs last, so that a budget is spent first on what the gates rest on.
        for at, each in enumerate(measured):
            expect([later.comparison for later in measured[at:] if not later.stop])
            outcomes.append(gates_unless_faulty(_compared(each, runner, mode, for_a_gate)))
    outcomes = with_leaks(outcomes, runner, mode) if mode.purpose != "scores" else outcomes
    outcomes = list(map(items.with_own_gates, outcomes)) if mode.purpose == "gate" else outcomes
    return regressions_only(outcomes), weakened


def _on_both_apps(comparisons: Sequence[Comparison], runner: Runner) -> Iterator[tuple[Case, Case]]:
    """Each case with its own form on the base's app, since an edited question compares nothing."""
    for pair in (pair for each in comparisons for pair in each.pairs if pair.case.runs):
        case, before = pair[:2]
        if (
            isinstance(before, Case)
            and before.subject.on_base_app
            and not is_unaffected(pair, runner)
        ):
            yield case, case.aimed(before.scope, before.target)


def _growth(of_suites: int, of_gates: int, mode: Mode) -> float:
    """How many calls a run is likely to make for each in its first round."""
    likely = of_suites * _GROWTH_OF_SUITES + of_gates * _GROWTH_OF_GATES
    return likely / (of_suites + of_gates) if likely and mode.purpose != "scores" else 1.0


def _draws_ahead(hearing: Hearing, gated: Sequence[Comparison], runner: Runner, mode: Mode) -> bool:
    if not runner.options.makes_calls or mode.purpose == "scores":
        return False
    cases = [hearing.sides(trial)[0] for trial in hearing.trials]
    cases += (
        c for each in gated if runner.makes_calls(each.suite.target) for c in each.suite.cases
    )
    size = sum(map(runner.may_draw_ahead, cases))
    return LEAST_TO_DRAW_AHEAD <= size <= _MOST_FOR_A_WORKER * runner.options.concurrency


def _compared(outcome: Outcome, runner: Runner, mode: Mode, part: float) -> Outcome:
    if outcome.stop:
        return outcome
    if mode.purpose != "check" and not outcome.comparison.tenant:
        return items.heard(outcome, runner, mode, part)
    bases = base_samples(outcome, runner, mode.fresh)
    # Half of a gate's part goes to its items, since one that broke can decide it.
    outcome = items.heard(outcome, runner, mode, part / 2)
    return with_blame(outcome, bases, runner, mode.fresh, rule.FALSE_ALARMS * part)


def _stop(comparison: Comparison, runner: Runner, mode: Mode) -> DnaCiError | None:
    suite = comparison.suite
    try:
        gates.require_sound(suite, runner)
        as_user = suite.common.scenario.end_user and not runner.options.offline
        if mode.admit and as_user and any(map(runner.is_live, suite.cases)):
            mode.admit(comparison)
    except DnaCiError as error:
        return error
    return None


def _hearing(suites: Sequence[Comparison], runner: Runner, mode: Mode) -> tuple[Hearing, float]:
    """Plans the live cases of suites. Gives this leg's part of the budget for false alarms too."""
    plans: dict[Hashable, Plan] = {}
    for each in suites:
        for plan in _plans(each, runner, mode):
            key = key_of(plan.pair)
            plans[key] = max(plans.get(key, plan), plan, key=lambda plan: plan.depth)

    def is_mine(pair: Pair) -> bool:
        case = pair.case
        return not runner.is_live(case) or _is_mine(mode, case.scope.name, case.name)

    mine = {key: plan for key, plan in plans.items() if is_mine(plan.pair)}
    part = len(mine) / len(plans) if mine else 1.0
    if mode.is_mine:
        suites = [each._replace(pairs=[*filter(is_mine, each.pairs)]) for each in suites]
    return Hearing(suites, _affordable(mine, runner), Sampling(runner, mode.fresh)), part


def _plans(suite: Comparison, runner: Runner, mode: Mode) -> list[Plan]:
    """Every leg of a matrix plans alike."""
    live = [pair for pair in suite.pairs if runner.is_live(pair.case)]
    same = [is_unaffected(pair, runner) and not pair.case.subject.error for pair in live]
    suspects, scope = () if all(same) else mode.suspects(), suite.scope.name
    size = rule.first_look(same.count(False), in_legs=bool(mode.is_mine))
    size *= _SUSPECT_SUITE if mark(scope, suite.suite.name, None) in suspects else 1
    least = rule.record_size(len(live)) if mode.record else 1

    def plan(pair: Pair, is_same: bool) -> Plan:
        if is_same:
            return Plan(pair, depth(pair.case, least) if mode.record else 1, followed=False)
        # Samples of a case that has no baseline could show nothing but that it passes.
        is_alone = not pair.before or is_unaffected(pair._replace(is_new=False), runner)
        suspect = bool(suspects) and mark(scope, None, pair.case.name) in suspects
        return Plan(pair, least if is_alone else max(size, least), suspect=suspect)

    running = ((p, s) for p, s in zip(live, same, strict=True) if mode.everything or not s)
    return [plan(*each) for each in running]


def _affordable(plans: dict[Hashable, Plan], runner: Runner) -> dict[Hashable, Plan]:
    """A budget that is too small for a deep first look gets a single sample of each case."""
    draws = ((plan.pair.case, n) for plan in plans.values() for n in range(plan.depth + 1))
    if all(p.depth == 1 for p in plans.values()) or runner.fits(draws, False, _ROOM_FOR_DEPTH):
        return plans
    message = (
        "--max-calls leaves room to sample each case only once, so a partial break may go unseen"
    )
    runner.note(Note("notice", message, "raise --max-calls"))
    return {key: plan._replace(depth=1) for key, plan in plans.items()}


def _is_mine(mode: Mode, scope: str, name: str) -> bool:
    return not mode.is_mine or mode.is_mine(f"{scope}/{name}")
