"""The experiments of a scope, each joined with its dataset, and what can be wrong with them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from dna_ci.compose.entries import is_missing_agent
from dna_ci.diagnostics import Diagnostic, did_you_mean
from dna_ci.errors import Invalid
from dna_ci.evals import evaluators
from dna_ci.evals.lint import lint_check, lint_target
from dna_ci.evals.values import Check
from dna_ci.pipeline.view import ScopeView
from dna_ci.scope.access import Access, read_access
from dna_ci.scope.datasets.items import Dataset, Item, read_dataset
from dna_ci.scope.documents import Document
from dna_ci.scope.experiments import SCORES, Condition, Experiment, read_experiment
from dna_ci.tree import Tree, Unreadable

# An evaluator is judged apart from any item by holding it to one that has everything.
_FULL_ITEM = {"input": "text", "expected": "text"}
_DATASETS: WeakKeyDictionary[Tree, dict[Document, Dataset]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Definition:
    """An experiment as one commit defines it."""

    view: ScopeView
    experiment: Experiment
    dataset: Dataset | None

    @cached_property
    def items(self) -> list[Item]:
        return self.dataset.having("approved") if self.dataset else []

    @cached_property
    def errors(self) -> list[Diagnostic]:
        """What stops it from running."""
        found = [*_problems(self), *(self.dataset.errors if self.dataset else ())]
        return [each for each in found if each.severity == "error"]

    def checks_for(self, item: Item) -> dict[str, Check]:
        """By label. A blank cell is no check, so an evaluator that compares with it is left out."""
        has_reference = "expected" in item.values or "expected_facts" in item.values
        shared = self.experiment.evaluators if has_reference else self._without_reference
        own = enumerate(item.values.get("checks", ()), 1)
        return {**shared, **{f"checks#{number}": check for number, check in own}}

    def same_as(self, other: "Definition | None") -> bool:
        if other is None or self.experiment != other.experiment:
            return False
        return self._content == other._content

    @cached_property
    def _content(self) -> object:
        return self.dataset.content() if self.dataset else None

    @cached_property
    def _without_reference(self) -> dict[str, Check]:
        checks = self.experiment.evaluators.items()
        return {label: c for label, c in checks if not evaluators.problems(c, {"input": "text"})}


def experiments_of(view: ScopeView) -> dict[str, Experiment]:
    datasets = view.records("Dataset")
    return {name: read_experiment(d, datasets) for name, d in view.records("Experiment").items()}


def datasets_of(view: ScopeView) -> dict[str, Dataset]:
    return {name: dataset_of(view, document) for name, document in view.records("Dataset").items()}


def dataset_of(view: ScopeView, document: Document) -> Dataset:
    tree = view.snapshot.tree
    known = _DATASETS.setdefault(tree, {})
    if document not in known:
        known[document] = read_dataset(document, tree)
    return known[document]


def access_of(view: ScopeView) -> Access:
    return read_access(view.records("Access").values())


def define(view: ScopeView | None, name: str) -> Definition | None:
    if view is None or name not in view.records("Experiment"):
        return None
    datasets = view.records("Dataset")
    experiment = read_experiment(view.records("Experiment")[name], datasets)
    document = datasets.get(experiment.dataset)
    return Definition(view, experiment, dataset_of(view, document) if document else None)


def definitions(view: ScopeView) -> list[Definition]:
    return [found for name in view.records("Experiment") if (found := define(view, name))]


def has_subject(view: ScopeView, target: Mapping[str, object]) -> bool:
    """Whether the agent or file is there to be tested, even if it does not compose."""
    try:
        view.source(target)
    except Unreadable:
        return view.snapshot.tree.kind(str(target.get("path"))) == "file"
    except Invalid as error:
        return not is_missing_agent(error)
    return True


def refusal(errors: Iterable[Diagnostic]) -> Invalid:
    """For a command that cannot go on with a document."""
    first, *rest = errors
    more = f" (`dna-ci validate` shows {len(rest)} more)" if rest else ""
    return Invalid(f"{first.path}:{first.line}: {first.message}{more}", first.hint)


def refuse_if_invalid(view: ScopeView, kind: str, name: str) -> None:
    """A document that is written but did not load must not be taken for a missing one."""
    if name in view.base.rejected(view.name, kind):
        label = f"{kind}/{name}"
        raise refusal(d for d in view.base.diagnostics(view.name) if d.document == label)


def diagnostics(view: ScopeView) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for dataset in datasets_of(view).values():
        found += dataset.diagnostics
        found += _dataset_problems(view, dataset)
    bars: dict[str, str] = {}
    for definition in definitions(view):
        experiment = definition.experiment
        if not has_subject(view, experiment.target):
            found += missing_subject(view, experiment.document, experiment.target)
            if not view.owns(experiment.document) or _heir_has(view, experiment.target):
                continue
        found += [*_problems(definition), *_unchecked(definition)]
        if experiment.quality_bar and experiment.agent:
            first = bars.setdefault(experiment.agent, experiment.name)
            found += [] if first == experiment.name else [_second_bar(experiment, first)]
    return found


def missing_subject(
    view: ScopeView, document: Document, target: Mapping[str, object]
) -> list[Diagnostic]:
    """An inherited document is at fault only when no scope has its agent."""
    if not view.owns(document) or _heir_has(view, target):
        return []
    if path := target.get("path"):
        message, hint = f"{path} is not a file in the repository", "correct target.path"
        at = ("spec", "target", "path")
        return [document.diagnostic("missing-file", message, hint, at=at, subject=str(path))]
    agent, scope = str(target.get("agent") or ""), str(target.get("scope") or view.name)
    known = [found.name for found in view.composer.agents(scope)]
    message = f"no agent named {agent!r}" if agent else "no agent is named, and there is no default"
    hint = did_you_mean(agent, known, "add the agent, or correct `agent`")
    place = ("spec", "agent") if "agent" in document.spec else ("spec", "target", "agent")
    message += f" in scope {scope!r}"
    return [document.diagnostic("unknown-agent", message, hint, at=place, subject=agent)]


def _heir_has(view: ScopeView, target: Mapping[str, object]) -> bool:
    others = (view.snapshot.view(view.base_dir, name) for name in view.base.scope_names)
    return any(_inherits(other, view) and has_subject(other, target) for other in others)


def _inherits(heir: ScopeView, owner: ScopeView) -> bool:
    documents = (*heir.records("Experiment").values(), *heir.records("Dataset").values())
    return heir.name != owner.name and any(map(owner.owns, documents))


def _dataset_problems(view: ScopeView, dataset: Dataset) -> Iterator[Diagnostic]:
    document = dataset.document
    if (agent := document.spec.get("agent")) and not has_subject(view, {"agent": agent}):
        yield from missing_subject(view, document, {"agent": agent})
    for item in dataset.having("approved"):
        for check in item.values.get("checks", ()):
            for found in lint_check(document, check, (), item.values):
                yield dataset.diagnostic(
                    item, found.code, found.message, found.hint, found.severity
                )


def _problems(definition: Definition) -> Iterator[Diagnostic]:
    view, experiment = definition.view, definition.experiment
    document = experiment.document
    yield from lint_target(document)
    for position, check in enumerate(experiment.evaluators.values()):
        yield from lint_check(document, check, ("spec", "evaluators", position), _FULL_ITEM)
    for condition in experiment.gate:
        yield from _condition_problems(experiment, condition)
    yield from _subject_problems(experiment)
    if definition.dataset is None:
        name = experiment.dataset
        fault = (
            "is invalid" if name in view.base.rejected(view.name, "Dataset") else "does not exist"
        )
        hint = did_you_mean(name, view.records("Dataset"), "mend or add it, or correct `dataset`")
        message, at = f"the dataset {name!r} {fault}", ("spec", "dataset")
        yield document.diagnostic("unknown-dataset", message, hint, at=at, subject=name)
    user = experiment.test_end_user
    if user and user not in access_of(view).test_users:
        yield document.diagnostic(
            "unknown-test-user",
            f"Access does not list the test user {user['end_user_id']!r} with these same values",
            "add it to `test_users` in an Access document, and merge that first",
            at=("spec", "test_end_user"),
            subject=user["end_user_id"],
        )


def _subject_problems(experiment: Experiment) -> Iterator[Diagnostic]:
    document, agent, target = experiment.document, experiment.agent, experiment.target
    bar = experiment.quality_bar
    if agent and not target.get("path") and target["agent"] != agent:
        message = f"the experiment is on {agent!r}, but its target tests {target['agent']!r}"
        code, at = "bad-quality-bar" if bar else "bad-experiment", ("spec", "target", "agent")
        yield document.diagnostic(code, message, "remove target.agent", at=at, subject="target")
    if not bar:
        return
    faults = []
    if not experiment.gate:
        faults.append(("has no gate", "add `gate: {metric: pass_rate, threshold: 0.8}`"))
    if not agent:
        faults.append(("names no agent", "add `agent`"))
    for key in ("path", "scope"):
        if target.get(key) and (key == "scope" or target.get("type") in ("llm", "file")):
            faults.append((f"has target.{key}, so it tests another prompt", f"remove target.{key}"))
    for fault, hint in faults:
        message, place = f"the quality bar {fault}", ("spec", "quality_bar")
        yield document.diagnostic("bad-quality-bar", message, hint, at=place, subject=fault)


def _second_bar(experiment: Experiment, first: str) -> Diagnostic:
    return experiment.document.diagnostic(
        "bad-quality-bar",
        f"the agent {experiment.agent!r} has two quality bars: {first!r} and {experiment.name!r}",
        "keep quality_bar on one; a gate may be a list",
        at=("spec", "quality_bar"),
        subject=first,
    )


def _condition_problems(experiment: Experiment, condition: Condition) -> Iterator[Diagnostic]:
    def problem(code: str, key: str, message: str, hint: str) -> Diagnostic:
        at = (*condition.at, key)
        return experiment.document.diagnostic(code, message, hint, at=at, subject=message)

    metric, word, most = condition.metric, condition.evaluator, 1e9
    if not 0 <= condition.threshold <= (1 if metric in SCORES else most):
        message = f"{metric} cannot have the threshold {condition.threshold}"
        hint = "give a number from 0 to 1, such as 0.8" if metric in SCORES else "give a real limit"
        yield problem("bad-experiment", "threshold", message, hint)
    if word and metric not in SCORES:
        message = f"{metric} is not measured for one evaluator"
        yield problem("bad-experiment", "evaluator", message, "remove `evaluator`")
    elif word and len(matches := experiment.labels_for(word)) != 1:
        message = f"{'several evaluators are' if matches else 'no evaluator is'} called {word!r}"
        listed = ", ".join(matches or experiment.evaluators)
        hint = f"use one of: {listed}" if listed else "add it to `evaluators`"
        yield problem("unknown-evaluator", "evaluator", message, hint)


def _unchecked(definition: Definition) -> Iterator[Diagnostic]:
    experiment, dataset = definition.experiment, definition.dataset
    if experiment.gate and not any(condition.metric in SCORES for condition in experiment.gate):
        return
    items = [item for item in definition.items if not definition.checks_for(item)]
    if dataset and items and not definition.errors:
        more = f" and {len(items) - 1:,} more" if items[1:] else ""
        message = (
            f"{experiment.name!r} checks nothing on {items[0].name!r}{more}, which cannot pass"
        )
        hint = "fill in expected or expected_facts, or add an evaluator that needs neither"
        yield dataset.diagnostic(items[0], "unchecked-item", message, hint, "warning")
