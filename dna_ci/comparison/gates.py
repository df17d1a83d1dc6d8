"""Measures an experiment's gates on its samples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dna_ci.checks import parse_check
from dna_ci.checks.llm_judge import JUDGE_KEYS
from dna_ci.comparison import metrics
from dna_ci.comparison.metrics import Sampled
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate, SuiteReport
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case, Check
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Broken, Note
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import Sample
from dna_ci.model.settings import model_of
from dna_ci.model.suite import SCORES, Condition, Suite, unmeasurable
from dna_ci.run.runner import Draw, Runner

Rewrite = Callable[[Case], Case]


class Outcome(NamedTuple):
    """What came of one comparison."""

    comparison: Comparison
    report: SuiteReport | None = None  # How each case of a suite changed.
    items: Sequence[Sampled] = ()
    gates: tuple[Gate, ...] = ()
    stop: DnaCiError | None = None  # Why an experiment did not run.

    @property
    def dataset(self) -> Dataset:
        assert self.comparison.suite.dataset, "an experiment with no dataset does not run"
        return self.comparison.suite.dataset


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
    comparison: Comparison, stop: DnaCiError | None, runner: Runner, fresh: bool
) -> Outcome | None:
    """None when a trusted definition turns out broken, and gives way to the change's own."""
    own = comparison.scope.experiments.get(comparison.suite.name)
    try:
        if stop:
            raise stop
        outcome = _outcome(comparison, runner, fresh)
        if comparison.merged and own and not own.errors and runner.options.makes_calls:
            outcome = _with_successors(outcome, own, runner, fresh)
    except DnaCiError as error:
        edited = not own or own.criteria != comparison.suite.criteria
        if isinstance(error, Broken) and edited and _is_broken(comparison.merged, runner, fresh):
            return None
        size, why = len(comparison.suite.cases), f"it was not run: {error.message}"
        opened = (open_gate(comparison, each) for each in comparison.suite.gates)
        gates = tuple(gate._replace(items=size, reason=why) for gate in opened)
        return Outcome(comparison, gates=gates, stop=error)
    return outcome


def with_base(outcome: Outcome, runner: Runner, fresh: bool) -> Outcome:
    """Adds the base's value to each gate. It only gives context, so it may be left out."""
    comparison, suite = outcome.comparison, outcome.comparison.suite
    before = tuple(pair.before for pair in comparison.pairs if isinstance(pair.before, Case))
    has_value = runner.options.dry_run or any(gate.value is not None for gate in outcome.gates)
    if outcome.stop or not (before and has_value and _can_afford(suite, runner)):
        return outcome
    try:
        base = _outcome(comparison._replace(suite=suite._replace(cases=before)), runner, fresh)
    except Broken:
        return outcome
    if any(each.unanswered or not each.transcript for item in base.items for each in item.samples):
        return outcome
    gates = zip(outcome.gates, base.gates, strict=True)
    return outcome._replace(gates=tuple(now._replace(base_value=old.value) for now, old in gates))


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


def _outcome(comparison: Comparison, runner: Runner, fresh: bool) -> Outcome:
    suite, gates = comparison.suite, []
    items = _sampled(suite, runner, fresh)
    for condition in suite.gates:
        label = suite.labels_for(condition.evaluator)[0] if condition.evaluator else None
        gate = open_gate(comparison, condition)._replace(drafts=drafts(comparison))
        gates.append(metrics.decide(gate, items, condition.metric, label))
    return Outcome(comparison, items=items, gates=tuple(gates))


def _sampled(suite: Suite, runner: Runner, fresh: bool) -> list[Sampled]:
    """Raises Broken for a check that cannot be applied, which says nothing about the agent."""
    samples, size = runner.sample(draws(suite, runner), fresh), suite.repeat
    if not runner.options.makes_calls and any(map(runner.is_live, suite.cases)):
        flag = "--offline" if runner.options.offline else "--dry-run"
        return [
            Sampled(case, [Sample.lost(f"{flag} makes no call")] * size) for case in suite.cases
        ]
    items = [Sampled(c, samples[at * size : (at + 1) * size]) for at, c in enumerate(suite.cases)]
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
            _sampled(merged, runner, fresh)
    except Broken:
        return True
    return False


def _can_afford(suite: Suite, runner: Runner) -> bool:
    options, used = runner.options, runner.usage
    each = 1 + sum(check.needs_model for check in suite.common.checks)
    fits = used.calls + len(suite.cases) * suite.repeat * each <= options.max_calls
    cheap = options.max_cost is None or 2 * (used.cost or 0) <= options.max_cost
    return (fits and cheap) or not any(map(runner.is_live, suite.cases))


def _with_successors(outcome: Outcome, own: Suite, runner: Runner, fresh: bool) -> Outcome:
    """Lets a change replace a model that no longer answers, without letting it move the gate."""
    for role, successor in (("model", _new_target), ("judge", _new_judges)):
        undecided = any(gate.passed is None for gate in outcome.gates)
        edit = undecided and successor(outcome.comparison.suite.common, own.common)
        if edit and _is_gone(outcome, runner, replied=role == "judge"):
            message = f"the {role} of {own.name!r} no longer answers, so the gate as merged"
            runner.note(Note("notice", f"{message} ran on the {role} that this change names"))
            outcome = _outcome(outcome.comparison.mapped(edit), runner, fresh)
    return outcome


def _is_gone(outcome: Outcome, runner: Runner, *, replied: bool) -> bool:
    """Asks again with the trusted prompt, since a change's own prompt could cause the failure."""

    def is_lost(sample: Sample) -> bool:
        return sample.unanswered and (sample.transcript is not None) == replied

    merged = outcome.comparison.merged
    for item, trusted in zip(outcome.items, merged.cases if merged else (), strict=False):
        if any(map(is_lost, item.samples)):
            again = runner.once(trusted, fresh=True)
            return is_lost(again) and again.is_complete == replied
    return False


def _new_target(old: Case, new: Case) -> Rewrite | None:
    """A new model brings its own parameters, since it may reject those of the old one."""
    same = model_of(old.subject.settings) == model_of(new.subject.settings)
    if same or not old.target.type == new.target.type == "llm":
        return None
    kept = ("tools", "mocks")
    settings = Frozen((k, v) for k, v in new.target.settings.items() if k not in kept)
    settings |= {key: value for key, value in old.target.settings.items() if key in kept}
    return lambda case: case.aimed(case.scope, case.target._replace(settings=settings))


def _new_judges(old: Case, new: Case) -> Rewrite | None:
    judges = {check.label: check for check in new.checks if check.needs_model}
    still_used = {model_of(check.written) for check in judges.values()}
    successors: dict[str, Check] = {}
    for check in (check for check in old.checks if check.needs_model and check.label in judges):
        if model_of(check.written) not in still_used:
            kept = {k: v for k, v in check.written.items() if k not in JUDGE_KEYS}
            named = {k: v for k, v in judges[check.label].written.items() if k in JUDGE_KEYS}
            successors[check.label] = parse_check(kept | named, check.label)

    def edit(case: Case) -> Case:
        return case._replace(checks=tuple(successors.get(c.label, c) for c in case.checks))

    return edit if successors else None
