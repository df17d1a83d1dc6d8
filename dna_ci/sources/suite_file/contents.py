"""What a suite file's suite runs: its cases and its experiment, and what is wrong with them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from dna_ci.files.tree import Unreadable
from dna_ci.model.case import (
    BUILT_IN_TARGETS,
    OFFLINE_TARGETS,
    Case,
    Keys,
    Place,
    Problem,
    PromptRef,
    TargetSpec,
)
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Diagnostic, respell
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import Suite
from dna_ci.sources import cases, conversations, gate_lint
from dna_ci.sources.experiments import Experiment
from dna_ci.sources.items import lint_items
from dna_ci.sources.project import READS_A_FILE, Scope
from dna_ci.sources.prompt_files import merge_conflicts
from dna_ci.sources.suite_file import cases as written
from dna_ci.sources.suite_file.agent import SuiteAgent
from dna_ci.sources.suite_file.reading import SuiteDocument
from dna_ci.sources.templates.syntax import BadTemplate


class SuiteContents:
    def __init__(self, scope: Scope, suite: SuiteDocument, agent: SuiteAgent) -> None:
        self._scope, self._suite, self._agent = scope, suite, agent
        self._spec, self._place = suite.spec, written.suite_place(suite)
        self._is_gated = "gate" in suite.spec or bool(suite.spec.get("quality_bar"))
        self._faults: list[Diagnostic] = []  # Of single cases, once `suites` has read them.

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        if "dataset" not in self._spec:
            return {}
        names, needs_input = written.variables_in(self._spec.get("checks")), False
        with suppress(Unreadable):
            names |= self._agent.template.names
            needs_input = self._agent.kind == "llm" and not self._agent.template.has_user
        read = written.read_own_dataset(
            self._suite, self._scope, frozenset(names), needs_input=needs_input
        )
        return {self._suite.name: read}

    @cached_property
    def variables(self) -> dict[str, Mapping[str, Any]]:
        """Those of each case and item, by its name."""
        found: dict[str, Mapping[str, Any]] = {}
        for dataset in self.datasets.values():
            for item in dataset.items:
                named = {head: item.values.get(key) for head, key in dataset.headings.items()}
                found[item.name] = {**named, **item.others, **item.own_vars}
        own = enumerate(written.named_cases(self._suite))
        sound = (each for index, each in own if index not in self._suite.bad_cases)
        return found | {name: case.get("vars", {}) for name, case, _ in sound}

    @cached_property
    def experiments(self) -> dict[str, Suite]:
        if not (experiment := self._experiment):
            return {}
        faults = [*self._lint_target(), *self._lint_experiment(experiment)]
        return {self._suite.name: experiment.stopped_by(faults)}

    @cached_property
    def suites(self) -> dict[str, Suite]:
        """Items that no gate decides on are cases of the suite, or nothing would run them."""
        scope, target = self._scope, self._target
        common = Case(self._suite.name, self._place, Frozen(), scope, target, scope.subject(target))
        own = enumerate(written.named_cases(self._suite))
        found = [self._case(common, index, *each) for index, each in own]
        for suite in () if self._is_gated else self.experiments.values():
            items = (case.aimed(scope, target) for case in suite.cases if case.checks)
            found += (c._replace(state="invalid") if suite.errors else c for c in items)
        firsts: dict[str, Case] = {}
        for case in found:
            if firsts.setdefault(case.name, case) is not case:
                problem = Problem(f"two cases are named {case.name!r}", "rename one of them")
                fault = problem._replace(code="duplicate-name")
                self._faults.append(case.place.diagnostic(fault, subject=case.name))
                firsts[case.name] = case._replace(state="invalid")
        return {common.name: Suite(common, tuple(firsts.values()))} if found else {}

    def lint(self) -> Iterator[Diagnostic]:
        yield from (*self._lint_agent(), *self._lint_target())
        for suite in self.suites.values():
            specs = {name: spec for name, spec, _ in written.named_cases(self._suite)}
            for case in (case for case in suite.cases if case.runs and case.name in specs):
                yield from self._lint_case(suite, case)
                yield from self._lint_unread(case, specs[case.name])
            if all(case.state == "skipped" for case in suite.cases) and not self.datasets:
                message, hint = f"suite {suite.name!r} runs no case", "remove `skip` from one"
                yield self._place.diagnostic(Problem(message, hint, "empty-suite", "warning"))
        yield from self._faults
        for dataset in self.datasets.values():
            yield from (*dataset.diagnostics, *lint_items(self._scope, dataset))
        if experiment := self._experiment:
            yield from self._lint_experiment(experiment)
            yield from gate_lint.unchecked(self.experiments[self._suite.name])

    @cached_property
    def _target(self) -> TargetSpec:
        """The agent holds the model and the prompt, so to edit them is to edit no case."""
        given, kind = self._spec.get("target", {}), self._agent.kind
        if kind not in BUILT_IN_TARGETS:
            return TargetSpec.parse(self._with_path(given))
        kept = {key: given[key] for key in ("mocks", "agent", "scope", "tenant") if key in given}
        return TargetSpec.parse({"type": "llm" if kind == "llm" else "prompt", **kept})

    @cached_property
    def _experiment(self) -> Experiment | None:
        suite, spec, target = self._suite, self._spec, self._target
        if not (self.datasets or self._is_gated):
            return None
        dataset = self.datasets.get(suite.name) or written.dataset_of_cases(suite)
        keys = {key: spec[key] for key in ("gate", "repeat", "quality_bar") if key in spec}
        keys |= {"dataset": suite.name, "evaluators": spec.get("checks", [])}
        target = target._replace(ref=target.ref._replace(agent=target.ref.agent or suite.name))
        return Experiment(self._scope, suite.name, self._place, keys, target, suite.name, dataset)

    def _case(
        self, common: Case, index: int, name: str, spec: Mapping[str, Any], place: Place
    ) -> Case:
        if index in self._suite.bad_cases:
            return common._replace(name=name, place=place, state="invalid")
        spec, target, scope = {**spec, "name": name}, common.target, self._scope
        if spec.get("target"):
            spec["target"] = self._with_path(spec["target"])
            target = TargetSpec.parse(spec["target"])
        elif shared := self._spec.get("checks"):
            spec["evaluators"] = shared
        # Such a case reads the template, and its checks may quote placeholders.
        is_data = target.type in OFFLINE_TARGETS and not spec.get("vars")
        fill = partial(scope.filler(target).case, is_data=is_data)
        found = cases.written_case(spec, place, scope.project.tree, fill)
        self._faults += () if spec.get("skip") else found.lint
        if spec.get("skip") and not found.is_valid:
            return common._replace(name=name, place=place, state="skipped")
        return cases.in_suite(common, name, found)._replace(place=place)

    def _with_path(self, target: Mapping[str, Any]) -> Mapping[str, Any]:
        path = target.get("path") and self._agent.beside(target["path"])
        tree = self._scope.project.tree
        if path and tree.kind(path) == "file":
            return {**target, "path": tree.resolve(path)}
        return {**target, "path": path} if path and target.get("type") in READS_A_FILE else target

    def _lint_agent(self) -> Iterator[Diagnostic]:
        agent = self._agent
        try:
            prompt = agent.template.prompt
            for offset, found in merge_conflicts(prompt.text, self._place.path):
                span = prompt.span_at(offset)
                yield found._replace(path=span.path, line=span.line)
        except Unreadable as error:
            yield self._placed(error, self._place, agent.prompt_at)
        try:
            _ = agent.tools
        except Unreadable as error:
            yield self._placed(error, self._place, agent.tools_at)

    def _lint_target(self) -> Iterator[Diagnostic]:
        given = self._spec.get("target")
        yield from cases.lint_target(given and {**given, "type": self._agent.kind}, self._place)
        yield from self._lint_aim(self._target, self._place)

    def _lint_aim(self, target: TargetSpec, place: Place) -> Iterator[Diagnostic]:
        subject, ref = self._scope.subject(target), target.ref
        if ref.path and subject.error and target.type in READS_A_FILE:
            try:
                self._scope.project.templates.file(ref.path, self._scope.engine(target))
            except Unreadable as error:
                yield self._placed(error, place, ("target", "path"))
        elif ref.tenant or subject.fault == "missing":
            yield from cases.lint_subject(
                self._scope, target._replace(ref=PromptRef(*ref[:3])), place
            )
        elif target.type == "llm" and not (subject.error or "model" in subject.settings):
            problem = Problem("the target has no model", "add `model`", "missing-value")
            yield place.diagnostic(problem, "target", subject="model")

    def _lint_case(self, suite: Suite, case: Case) -> Iterator[Diagnostic]:
        if case.written.get("target"):
            yield from self._lint_aim(case.target, case.place)
        if case.subject.problem or not case.subject.error:
            yield from (*cases.lint_prompt(self._scope, suite, case), *cases.lint_input(case))
            yield from conversations.lint_case(suite, case)
            yield from (*self._lint_offline(case), *self._lint_unasked(case))

    def _lint_unasked(self, case: Case) -> Iterator[Diagnostic]:
        """Checks that were meant for a reply may well pass on the prompt."""
        is_aimed = self._spec.keys() & {"model", "target"} or case.written.get("target")
        if case.asked.input and not is_aimed and "input" not in self._agent.template.names:
            message = "no model is asked this input, so the checks read the prompt"
            hint = "add `model` to the suite, or remove `input`"
            problem = Problem(message, hint, "unused-input", "warning")
            yield case.place.diagnostic(problem, "input", subject="input")

    def _lint_unread(self, case: Case, spec: Mapping[str, Any]) -> Iterator[Diagnostic]:
        """A case passes without the answer that nothing reads, or the variable that is misspelt."""
        has_values = spec.keys() & {"expected", "expected_facts", "vars"}
        is_own = case.target.type in BUILT_IN_TARGETS and not (case.target.ref.path or case.code)
        if not (has_values and is_own) or case.subject.error:
            return  # An app or a custom check may read anything, and another file other names.
        used = self._agent.template.names | written.variables_in([spec, self._spec.get("checks")])
        if not any(check.reads_reference for check in case.leaves):
            for key in ("expected", "expected_facts"):
                if spec.get(key) and key not in used:
                    hint = "add the check `{type: reference_match}`, or remove it"
                    problem = Problem(f"no check reads `{key}`", hint, "unused-value", "warning")
                    yield case.place.diagnostic(problem, key, subject=key)
        own = [*map(str, spec.get("vars") or ())]
        for name in (name for name in own if name not in used):
            if hint := respell(name, sorted(used.difference(own))):
                message = f"nothing uses the variable {name!r}"
                problem = Problem(message, hint, "unused-value", "warning")
                yield case.place.diagnostic(problem, "vars", name, subject=name)

    def _lint_experiment(self, experiment: Experiment) -> Iterator[Diagnostic]:
        suite = experiment.draft
        yield from experiment.lint(timed=self._agent.kind not in OFFLINE_TARGETS)
        is_idle = suite.cases and not any(case.checks for case in suite.cases)
        if is_idle and not (self._is_gated or self._spec.get("checks")):
            hint = 'add `checks`, such as [{type: contains, value: "{{expected}}"}]'
            problem = Problem("nothing is checked on the dataset's items", hint, "missing-key")
            yield self._place.diagnostic(problem, "dataset", subject="checks")
        for case in suite.cases if not suite.common.subject.error else ():
            if faults := [*cases.lint_input(case), *self._lint_offline(case)]:
                yield from faults  # The items share one target, so the first speaks for all.
                break

    def _lint_offline(self, case: Case) -> Iterator[Diagnostic]:
        """An empty text would pass every negative check."""
        is_bare = not (case.target.ref.path or self._agent.prompt_path or "messages" in self._spec)
        if case.target.type in OFFLINE_TARGETS and is_bare:
            message = "the checks read the prompt, and the suite has none"
            problem = Problem(message, "add `prompt`, or `model` to ask one", "missing-key")
            yield self._place.diagnostic(problem, subject="prompt")

    def _placed(self, error: Unreadable, place: Place, at: Keys) -> Diagnostic:
        """A fault in a file is told there, and a file that cannot be read where it is named."""
        found = place.diagnostic(Problem(error.message, error.hint or "", error.code), *at)
        if not isinstance(error, BadTemplate):
            return found._replace(subject=error.message)
        said = error.message.replace(f"{error.file}:{error.line}", "the file", 1)
        return found._replace(path=error.file, line=error.line, message=said, subject=said)
