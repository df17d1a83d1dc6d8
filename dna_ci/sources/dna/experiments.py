"""Experiment and Dataset documents as suites, and what can be wrong with them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from dna_ci.documents.document import Document
from dna_ci.files.tree import Unreadable
from dna_ci.model.case import Problem, PromptRef, TargetSpec
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.suite import Suite
from dna_ci.sources.cases import KNOWN_TARGETS, lint_prompt, lint_subject, lint_target
from dna_ci.sources.dna.cases import place_of
from dna_ci.sources.dna.folder import LIBRARY, DnaFolder
from dna_ci.sources.experiments import Experiment
from dna_ci.sources.gate_lint import unchecked
from dna_ci.sources.holdings import LostGate
from dna_ci.sources.items import dataset_in, lint_items
from dna_ci.sources.project import Scope

_THE_AGENT = {"type": "llm"}


class Experiments:
    """Those of one scope."""

    def __init__(self, scope: Scope, folder: DnaFolder) -> None:
        self._scope, self._folder = scope, folder
        self._documents = folder.records(scope.name, "Experiment")

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        documents = self._folder.records(self._scope.name, "Dataset")
        return {name: dataset_in(self._scope, each, each) for name, each in documents.items()}

    @cached_property
    def suites(self) -> dict[str, Suite]:
        return {name: each.stopped_by(self._faults[name]) for name, each in self._written.items()}

    @cached_property
    def _faults(self) -> dict[str, list[Diagnostic]]:
        return {name: [*self._lint(name)] for name in self._written}

    def diagnostics(self) -> Iterator[Diagnostic]:
        for name, document in self._folder.records(self._scope.name, "Dataset").items():
            yield from (
                *self.datasets[name].diagnostics,
                *lint_items(self._scope, self.datasets[name]),
            )
            if agent := self.datasets[name].agent:
                yield from self._missing(document, TargetSpec(ref=PromptRef(agent)))
        bars: dict[str, str] = {}
        for suite in self.suites.values():
            if not (suite.has_subject or (missing := self.why_missing(suite))):
                continue
            yield from () if suite.has_subject else missing
            yield from (*self._faults[suite.name], *unchecked(suite))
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

    @cached_property
    def _written(self) -> dict[str, Experiment]:
        return {name: self._experiment(document) for name, document in self._documents.items()}

    def _experiment(self, document: Document) -> Experiment:
        spec = document.spec
        dataset = self.datasets.get(spec["dataset"])
        target = TargetSpec.parse(spec.get("target") or _THE_AGENT)
        agent = spec.get("agent") or target.ref.agent
        if not target.ref.path:
            agent = agent or (dataset and dataset.agent)
            target = target._replace(ref=target.ref._replace(agent=target.ref.agent or agent))
        place = place_of(document)
        return Experiment(self._scope, document.name, place, spec, target, agent, dataset)

    def _lint(self, name: str) -> Iterator[Diagnostic]:
        scope, suite = self._scope, self._written[name].draft
        place, subject = suite.common.place, suite.common.subject
        written = self._documents[name].spec.get("target") or _THE_AGENT
        yield from lint_target(written, place)
        if written is _THE_AGENT and not subject.error and "model" not in subject.settings:
            message = "with no `target` the experiment runs its agent, which has no model"
            hint = "give the agent a `model`; to check the prompt, add `target: {type: prompt}`"
            yield place.diagnostic(Problem(message, hint, "missing-value"), subject="model")
        # Items that have variables tell for themselves what the target's `vars` lack.
        is_filled = any(case.subject.is_filled or case.subject.problem for case in suite.cases)
        if suite.has_subject and suite.target.type in KNOWN_TARGETS and not is_filled:
            found = lint_subject(scope, suite.target, place)
            # The tenants that count for an experiment of `_lib` are those of its heirs.
            yield from (d for d in found if scope.name != LIBRARY or d.code != "unknown-tenant")
        # Whether an app stands in for a type that the target names is known only when it runs.
        yield from self._written[name].lint(timed="type" in written)
        if suite.dataset is None:
            name = suite.dataset_name
            fault = "is invalid" if name in scope.invalid("Dataset") else "does not exist"
            hint = did_you_mean(name, self.datasets, "mend or add it, or correct `dataset`")
            problem = Problem(f"the dataset {name!r} {fault}", hint, "unknown-dataset")
            yield place.diagnostic(problem, "dataset", subject=name)

    def _missing(self, document: Document, target: TargetSpec) -> list[Diagnostic]:
        """An inherited document is at fault only when no scope that has it has its agent."""
        scope, folder = self._scope, self._folder
        heirs = (
            scope.beside(name) for name in folder.scope_names if scope.name in folder.chain(name)
        )
        is_own = document.path.startswith(f"{scope.path}/")
        if not is_own or any(heir.subject(target).fault != "missing" for heir in heirs):
            return []
        found = lint_subject(scope, target, place_of(document))
        at_agent = "agent" in document.spec and not target.ref.path
        return [d._replace(line=document.line("spec", "agent")) if at_agent else d for d in found]


def _second_bar(suite: Suite, first: str) -> Diagnostic:
    message = f"the agent {suite.agent!r} has two quality bars: {first!r} and {suite.name!r}"
    problem = Problem(message, "keep quality_bar on one; a gate may be a list", "bad-quality-bar")
    return suite.common.place.diagnostic(problem, "quality_bar", subject=first)


def _values(key: str, text: str) -> list[str]:
    return re.findall(rf"""\b{key}["']? *: *["']?([\w.-]+)""", text)
