"""What can be wrong with an experiment's evaluators, its gates and its quality bar."""

from collections.abc import Iterator

from dna_ci.model.case import Check, Problem, Scenario
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.suite import SCORES, Condition, Suite, unmeasurable
from dna_ci.sources import conversations, written_checks

# An evaluator is linted apart from any item by holding it to one that has everything.
_FULL_ITEM = Scenario("text", ("text",))
_LARGEST_LIMIT = 1e9


def lint_experiment(suite: Suite, *, timed: bool) -> Iterator[Diagnostic]:
    yield from (*_lint_evaluators(suite), *_lint_labels(suite))
    yield from conversations.lint_experiment(suite)
    yield from unmeasurable(suite, timed=timed, priced=suite.target.type == "llm")
    yield from (found for gate in suite.gates for found in _lint_gate(suite, gate))
    yield from lint_bar(suite)


def _is_own(check: Check) -> bool:
    return bool(check.at) and check.at[0] != "evaluators"


def _lint_evaluators(suite: Suite) -> Iterator[Diagnostic]:
    common, dataset = suite.common, suite.dataset
    kinds = {id(case.checks): case for case in suite.cases}  # Most items share their checks.
    # One that has variables is linted in each item that fills it.
    filled = {check.at for case in kinds.values() for check in case.checks}
    found = written_checks.check_faults(common.checks, _FULL_ITEM)
    faults = [(problem, at) for problem, at in found if at[:2] not in filled]
    unlabelled = (check.label for check in common.checks if not check.own_label)
    faults += written_checks.label_faults(common.checks, unlabelled)
    yield from conversations.placed(common.place, faults)
    if not dataset or dataset.errors or any(each.severity == "error" for each, _ in faults):
        return
    for at, check in written_checks.located(common.checks):
        if check.parts or at[:2] in filled or written_checks.applying([check], Scenario("text")):
            continue
        having = {key for key, case in kinds.items() if any(e is check for e in case.leaves)}
        cases = [case for case in suite.cases if id(case.checks) in having]
        if suite.cases and not cases:
            message = f"{check.label} applies to no approved item of {dataset.name!r}"
            hint = (
                "give the items a column named expected or expected_facts, or remove the evaluator"
            )
            problem = Problem(message, hint, "unused-evaluator")
            yield common.place.diagnostic(problem, *at, subject=check.label)
        for case in cases:
            for each in check.problems(case.scenario):
                yield case.place.diagnostic(each, subject=case.name)


def _lint_labels(suite: Suite) -> Iterator[Diagnostic]:
    """Finds the checks of items that take the name of an evaluator, or of one with no label."""
    shared = [check.label for check in suite.common.checks]
    for case in suite.cases:
        if own := [check for check in case.checks if check.own_label and _is_own(check)]:
            taken = (*shared, *(check.label for check in case.checks if not check.own_label))
            for problem, at in written_checks.label_faults(own, taken):
                yield case.place.diagnostic(problem, *at, subject=case.name)


def _lint_gate(suite: Suite, gate: Condition) -> Iterator[Diagnostic]:
    def fault(key: str, message: str, hint: str, code: str = "bad-experiment") -> Diagnostic:
        problem = Problem(message, hint, code)
        return suite.common.place.diagnostic(problem, *gate.at, key, subject=message)

    metric, word, is_score = gate.metric, gate.evaluator, gate.metric in SCORES
    if not 0 <= gate.threshold <= (1 if is_score else _LARGEST_LIMIT):
        hint = "give a number from 0 to 1, such as 0.8" if is_score else "give a real limit"
        yield fault("threshold", f"{metric} cannot have the threshold {gate.threshold}", hint)
    if word and not is_score:
        message = f"{metric} is not measured for one evaluator"
        yield fault("evaluator", message, "remove `evaluator`")
    elif word and len(matches := suite.labels_for(word)) != 1:
        message = f"{'several evaluators are' if matches else 'no evaluator is'} called {word!r}"
        listed = ", ".join(matches or suite.labels)
        hint = f"use one of: {listed}" if listed else "add it to `evaluators`"
        yield fault("evaluator", message, hint, "unknown-evaluator")


def lint_bar(suite: Suite) -> Iterator[Diagnostic]:
    place, ref = suite.common.place, suite.target.ref
    if suite.agent and not ref.path and ref.agent != suite.agent:
        message = f"the experiment is on {suite.agent!r}, but its target tests {ref.agent!r}"
        code = "bad-quality-bar" if suite.quality_bar else "bad-experiment"
        problem = Problem(message, "remove target.agent", code)
        yield place.diagnostic(problem, "target", "agent", subject="target")
    faults = {
        ("has no gate", "add `gate: {metric: pass_rate, threshold: 0.8}`"): not suite.gates,
        ("names no agent", "add `agent`"): not suite.agent,
        ("has target.path, so it tests another prompt", "remove target.path"): (
            ref.path and suite.target.type in ("llm", "file")
        ),
        ("has target.scope, so it tests another prompt", "remove target.scope"): ref.scope,
    }
    for fault, hint in (each for each, holds in faults.items() if holds and suite.quality_bar):
        problem = Problem(f"the quality bar {fault}", hint, "bad-quality-bar")
        yield place.diagnostic(problem, "quality_bar", subject=fault)


def unchecked(suite: Suite) -> Iterator[Diagnostic]:
    reads_scores = not suite.gates or any(gate.metric in SCORES for gate in suite.gates)
    idle = [case for case in suite.cases if not case.checks]
    if idle and reads_scores and not suite.errors:
        more = f" and {len(idle) - 1:,} more" if idle[1:] else ""
        message = f"{suite.name!r} checks nothing on {idle[0].name!r}{more}, which cannot pass"
        hint = "fill in expected or expected_facts, or add an evaluator that needs neither"
        problem = Problem(message, hint, "unchecked-item", "warning")
        yield idle[0].place.diagnostic(problem, subject=idle[0].name)
