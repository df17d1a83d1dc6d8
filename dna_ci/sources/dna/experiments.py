"""Experiment and Dataset documents as suites, and what can be wrong with them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from dna_ci.datasets.items import read_dataset
from dna_ci.documents.document import OWN_API, Document
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.case import Case, Check, Fault, Problem, PromptRef, Scenario, TargetSpec
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import SCORES, Condition, Suite, unmeasurable
from dna_ci.sources import conversations, written_checks
from dna_ci.sources.dna import schemas
from dna_ci.sources.dna.cases import (
    KNOWN_TARGETS,
    lint_prompt,
    lint_subject,
    lint_target,
    place_of,
)
from dna_ci.sources.dna.folder import LIBRARY, DnaFolder
from dna_ci.sources.project import LostGate, Scope, ScopeId
from dna_ci.sources.rubrics import with_rubrics

# An evaluator is linted apart from any item by holding it to one that has everything.
_FULL_ITEM = Scenario("text", ("text",))
_THE_AGENT = {"type": "llm"}
_LARGEST_LIMIT = 1e9


class Experiments:
    """Those of one scope. `read` holds the datasets of its commit, so that each is read once."""

    def __init__(self, scope: Scope, folder: DnaFolder, read: dict[Document, Dataset]) -> None:
        self._scope, self._folder, self._read = scope, folder, read
        self._documents = folder.records(scope.name, "Experiment")
        self._item_lint = cache(self._lint_items)

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        documents = self._folder.records(self._scope.name, "Dataset")
        for document in (each for each in documents.values() if each not in self._read):
            self._read[document] = read_dataset(document, self._scope.project.tree, fits)
        return {name: self._read[document] for name, document in documents.items()}

    @cached_property
    def suites(self) -> dict[str, Suite]:
        return {name: self._suite(document) for name, document in self._documents.items()}

    def diagnostics(self) -> Iterator[Diagnostic]:
        for name, document in self._folder.records(self._scope.name, "Dataset").items():
            yield from (*self.datasets[name].diagnostics, *self._item_lint(name))
            if agent := self.datasets[name].agent:
                yield from self._missing(document, TargetSpec(ref=PromptRef(agent)))
        bars: dict[str, str] = {}
        for suite in self.suites.values():
            if not (suite.has_subject or (missing := self.why_missing(suite))):
                continue
            yield from () if suite.has_subject else missing
            yield from (*self._lint(suite), *_unchecked(suite))
            # The items share one target, so the first that is at fault speaks for them all.
            faults = ([*lint_prompt(self._scope, suite, case)] for case in suite.cases)
            yield from next(filter(None, faults), ()) if self._scope.runs_suites else ()
            if suite.quality_bar and suite.agent:
                first = bars.setdefault(suite.agent, suite.name)
                yield from () if first == suite.name else [_second_bar(suite, first)]

    def why_missing(self, suite: Suite) -> list[Diagnostic]:
        return self._missing(self._documents[suite.name], suite.target)

    def lost_gates(self) -> Iterator[LostGate]:
        loaded = [document.path for document in self._documents.values()]
        errors = {each.path: each for each in reversed(self._folder.eval_errors(self._scope.name))}
        for path, error in errors.items():
            with suppress(Unreadable):
                text = self._scope.project.tree.read(path).decode(errors="replace")
                gated = re.search(r"\b(gate|quality_bar)\b", text)
                if gated and _values("kind", text).count("Experiment") > loaded.count(path):
                    agents = frozenset(_values("agent", text))
                    yield LostGate(error, agents.intersection(self._scope.all_agents()))

    def _suite(self, document: Document) -> Suite:
        scope, tree = self._scope, self._scope.project.tree
        spec = self._filled(document)[0]
        dataset = self.datasets.get(spec["dataset"])
        target = TargetSpec.parse(spec.get("target") or _THE_AGENT)
        agent = spec.get("agent") or target.ref.agent
        if not target.ref.path:
            agent = agent or (dataset and dataset.agent)
            target = target._replace(ref=target.ref._replace(agent=target.ref.agent or agent))
        gates = _conditions(spec.get("gate", []))
        common = Case(
            document.name,
            place_of(document),
            Frozen(),
            scope,
            target,
            scope.subject(target),
            Scenario(end_user=Frozen(spec["test_end_user"]) if "test_end_user" in spec else None),
            written_checks.evaluators(spec.get("evaluators", ())),
            scores_count=any(gate.metric == "mean_score" for gate in gates),
        )
        cases = tuple(_cases(common, dataset.having("approved") if dataset else (), tree))
        repeat, is_bar = int(spec.get("repeat", 1)), spec.get("quality_bar", False)
        suite = Suite(
            common, cases, "trusted", gates, repeat, agent, is_bar, spec["dataset"], dataset
        ).with_gates_aimed()
        found = [*self._lint(suite)]
        found += (*dataset.errors, *self._item_lint(dataset.name)) if dataset else ()
        return suite._replace(errors=tuple(each for each in found if each.severity == "error"))

    def _filled(self, document: Document) -> tuple[Mapping[str, Any], list[Fault]]:
        return with_rubrics(document.spec, self._scope.project.tree, document.path)

    def _lint_items(self, name: str) -> list[Diagnostic]:
        """Finds the faults in items' own checks and turns. They stop a run, but not an edit."""
        found: list[Diagnostic] = []
        for item in self.datasets[name].having("approved"):
            checks, faults = _own_checks(item, self._scope.project.tree)
            faults += conversations.written_faults(item.spec, Scenario.parse(item.spec), checks)
            found += (item.place.diagnostic(each, *at, subject=item.name) for each, at in faults)
        return found

    def _lint(self, suite: Suite) -> Iterator[Diagnostic]:
        scope, place = self._scope, suite.common.place
        written = self._documents[suite.name].spec.get("target") or _THE_AGENT
        yield from lint_target(written, place)
        if written is _THE_AGENT and _lacks_a_model(suite):
            message = "with no `target` the experiment runs its agent, which has no model"
            hint = "give the agent a `model`; to check the prompt, add `target: {type: prompt}`"
            yield place.diagnostic(Problem(message, hint, "missing-value"), subject="model")
        if suite.has_subject and suite.target.type in KNOWN_TARGETS:
            found = lint_subject(scope, suite.target, place)
            # The tenants that count for an experiment of `_lib` are those of its heirs.
            yield from (d for d in found if scope.name != LIBRARY or d.code != "unknown-tenant")
        yield from conversations.placed(place, self._filled(self._documents[suite.name])[1])
        yield from (*_lint_evaluators(suite), *_lint_labels(suite))
        yield from conversations.lint_experiment(suite)
        # Whether an app stands in for a type that the target names is known only when it runs.
        yield from unmeasurable(suite, timed="type" in written, priced=suite.target.type == "llm")
        yield from (found for gate in suite.gates for found in _lint_gate(suite, gate))
        yield from _lint_bar(suite)
        if suite.dataset is None:
            name = suite.dataset_name
            fault = "is invalid" if name in scope.invalid("Dataset") else "does not exist"
            hint = did_you_mean(name, self.datasets, "mend or add it, or correct `dataset`")
            problem = Problem(f"the dataset {name!r} {fault}", hint, "unknown-dataset")
            yield place.diagnostic(problem, "dataset", subject=name)
        if (user := suite.common.scenario.end_user) and user not in scope.access().test_users:
            name = user["end_user_id"]
            message = f"Access does not list the test user {name!r} with these same values"
            hint = "add it to `test_users` in an Access document, and merge that first"
            problem = Problem(message, hint, "unknown-test-user")
            yield place.diagnostic(problem, "test_end_user", subject=name)

    def _missing(self, document: Document, target: TargetSpec) -> list[Diagnostic]:
        """An inherited document is at fault only when no scope that has it has its agent."""
        scope, folder = self._scope, self._folder
        heirs = (
            scope.project.load(scope.source, ScopeId(scope.folder, name))
            for name in folder.scope_names
            if scope.name in folder.chain(name)
        )
        is_own = document.path.startswith(f"{scope.path}/")
        if not is_own or any(heir.subject(target).fault != "missing" for heir in heirs):
            return []
        found = lint_subject(scope, target, place_of(document))
        at_agent = "agent" in document.spec and not target.ref.path
        return [d._replace(line=document.line("spec", "agent")) if at_agent else d for d in found]


def fits(item: Mapping[str, Any]) -> bool:
    """Whether an item from a file would be valid in a Dataset document."""
    envelope = {"apiVersion": OWN_API, "kind": "Dataset", "metadata": {"name": "file"}}
    return schemas.is_valid("Dataset", {**envelope, "spec": {"items": [item]}})


def _lacks_a_model(suite: Suite) -> bool:
    subject = suite.common.subject
    return not subject.error and "model" not in subject.settings


def _conditions(gate: Any) -> tuple[Condition, ...]:
    placed: list[tuple[tuple[int, ...], Any]] = [((), gate)]
    if isinstance(gate, list):
        placed = [((index,), each) for index, each in enumerate(gate)]
    return tuple(
        Condition(g["metric"], g["threshold"], g.get("evaluator"), ("gate", *at))
        for at, g in placed
    )


def _cases(common: Case, items: Sequence[Item], tree: Tree) -> Iterator[Case]:
    """Makes a case of each item. An evaluator that compares with a blank cell is left out."""

    @cache
    def applying(has_reference: bool, has_context: bool) -> tuple[Check, ...]:
        scenario = Scenario("text", ("text",) * has_reference, (), "text" * has_context)
        return written_checks.applying(common.checks, scenario)

    for item in items:
        scenario = Scenario.parse(item.spec, common.scenario.end_user)
        checks = applying(bool(scenario.expected or scenario.facts), bool(scenario.context))
        checks += _own_checks(item, tree)[0]
        written, flags = Frozen(item.spec), (common.scores_count, bool(item.spec.get("critical")))
        written |= {"tags": item.values["tags"]} if "tags" in item.values else {}
        case = Case(item.name, item.place, written, *common[3:6], scenario, checks, "runs", *flags)
        yield case.aimed(case.scope) if scenario.context else case


def _own_checks(item: Item, tree: Tree) -> tuple[tuple[Check, ...], list[Fault]]:
    """An item's checks, and what is wrong with the files that they name."""
    filled, faults = with_rubrics(item.spec, tree, item.place.path)
    return written_checks.own_checks(filled, numbered=True), faults


def _lint_evaluators(suite: Suite) -> Iterator[Diagnostic]:
    common, dataset = suite.common, suite.dataset
    faults = [*written_checks.check_faults(common.checks, _FULL_ITEM)]
    unlabelled = (check.label for check in common.checks if not check.own_label)
    faults += written_checks.label_faults(common.checks, unlabelled)
    yield from conversations.placed(common.place, faults)
    if not dataset or dataset.errors or any(each.severity == "error" for each, _ in faults):
        return
    for at, check in written_checks.located(common.checks):
        if check.parts or written_checks.applying([check], Scenario("text")):
            continue
        cases = [case for case in suite.cases if any(each is check for each in case.leaves)]
        if suite.cases and not cases:
            message = f"{check.label} applies to no approved item of {dataset.name!r}"
            hint = (
                "give the items a column named expected or expected_facts, or remove the evaluator"
            )
            problem = Problem(message, hint, "unused-evaluator")
            yield common.place.diagnostic(problem, *at, subject=check.label)
        for case in cases:
            problems = check.problems(case.scenario)
            yield from (case.place.diagnostic(each, subject=case.name) for each in problems)


def _lint_labels(suite: Suite) -> Iterator[Diagnostic]:
    """Finds the checks of items that take the name of an evaluator, or of one with no label."""
    shared = [check.label for check in suite.common.checks]
    for case in suite.cases:
        if own := [check for check in case.checks if check.at and check.own_label]:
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


def _lint_bar(suite: Suite) -> Iterator[Diagnostic]:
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


def _second_bar(suite: Suite, first: str) -> Diagnostic:
    message = f"the agent {suite.agent!r} has two quality bars: {first!r} and {suite.name!r}"
    problem = Problem(message, "keep quality_bar on one; a gate may be a list", "bad-quality-bar")
    return suite.common.place.diagnostic(problem, "quality_bar", subject=first)


def _unchecked(suite: Suite) -> Iterator[Diagnostic]:
    reads_scores = not suite.gates or any(gate.metric in SCORES for gate in suite.gates)
    idle = [case for case in suite.cases if not case.checks]
    if idle and reads_scores and not suite.errors:
        more = f" and {len(idle) - 1:,} more" if idle[1:] else ""
        message = f"{suite.name!r} checks nothing on {idle[0].name!r}{more}, which cannot pass"
        hint = "fill in expected or expected_facts, or add an evaluator that needs neither"
        problem = Problem(message, hint, "unchecked-item", "warning")
        yield idle[0].place.diagnostic(problem, subject=idle[0].name)


def _values(key: str, text: str) -> list[str]:
    return re.findall(rf"""\b{key}["']? *: *["']?([\w.-]+)""", text)
