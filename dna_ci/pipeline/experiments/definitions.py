"""The experiments of a scope, each joined with its dataset, and what can be wrong with them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from dna_ci import checks as evaluators
from dna_ci.datasets.items import Dataset, Item, read_dataset
from dna_ci.documents.document import Document
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.evals.lint import lint_check, lint_target
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.evals.values import Check
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.access import Access, read_access
from dna_ci.sources.dna.base import LIBRARY
from dna_ci.sources.dna.compose.entries import is_missing_agent
from dna_ci.sources.dna.experiments import SCORES, Condition, Experiment, read_experiment

# An evaluator is judged apart from any item by holding it to one that has everything.
_FULL_ITEM = {"input": "text", "expected": "text"}
_REFERENCES = ("expected", "expected_facts", "context")
_DATASETS: WeakKeyDictionary[Tree, dict[Document, Dataset]] = WeakKeyDictionary()


class Broken(Invalid):
    """A document that a command cannot go on with."""

    def __init__(self, errors: Iterable[Diagnostic]) -> None:
        first, *rest = errors
        more = f" (`dna-ci validate` shows {len(rest)} more)" if rest else ""
        super().__init__(f"{first.path}:{first.line}: {first.message}{more}", first.hint)
        self.diagnostic = first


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
        found += self.dataset.lint if self.dataset else ()
        return [each for each in found if each.severity == "error"]

    def checks_for(self, item: Item) -> dict[str, Check]:
        """By label. A blank cell is no check, so an evaluator that compares with it is left out."""
        given = tuple(column for column in _REFERENCES if column in item.values)
        own = enumerate(item.values.get("checks", ()), 1)
        return {**self.applying(given), **{f"checks#{number}": check for number, check in own}}

    def applying(self, columns: tuple[str, ...]) -> dict[str, Check]:
        """The evaluators that apply to an item which has these columns beside its input."""
        if columns not in self._applying:
            item, checks = dict.fromkeys(("input", *columns), "text"), self.experiment.evaluators
            self._applying[columns] = {
                label: check
                for label, check in checks.items()
                if not evaluators.problems(check, item)
            }
        return self._applying[columns]

    def fault(self, item: Item, label: str, code: str, message: str, hint: str) -> Diagnostic:
        """An error where one of an item's checks is written."""
        labels = list(self.experiment.evaluators)
        if self.dataset and label not in labels:
            return self.dataset.diagnostic(item, code, message, hint)
        at = ("spec", "evaluators", labels.index(label))
        return self.experiment.document.diagnostic(code, message, hint, at=at, subject=label)

    def same_as(self, other: "Definition | None") -> bool:
        if other is None or self.experiment != other.experiment:
            return False
        return self._content == other._content

    @cached_property
    def _content(self) -> object:
        return self.dataset.content() if self.dataset else None

    @cached_property
    def _applying(self) -> dict[tuple[str, ...], dict[str, Check]]:
        return {}


def experiments_of(view: ScopeView) -> dict[str, Experiment]:
    datasets = view.records("Dataset")
    return {name: read_experiment(d, datasets) for name, d in view.records("Experiment").items()}


def datasets_of(view: ScopeView) -> dict[str, Dataset]:
    return {name: dataset_of(view, document) for name, document in view.records("Dataset").items()}


def dataset_of(view: ScopeView, document: Document) -> Dataset:
    tree = view.snapshot.tree
    known = _DATASETS.setdefault(tree, {})
    if document not in known:
        dataset = read_dataset(document, tree)
        known[document] = replace(dataset, lint=tuple(_lint_items(dataset)))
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


def refuse_if_invalid(view: ScopeView, kind: str, name: str) -> None:
    """A document that is written but did not load must not be taken for a missing one."""
    if name in view.base.rejected(view.name, kind):
        label = f"{kind}/{name}"
        raise Broken(d for d in view.base.diagnostics(view.name) if d.document == label)


def diagnostics(view: ScopeView) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for dataset in datasets_of(view).values():
        found += [*dataset.diagnostics, *dataset.lint]
        if (agent := dataset.document.spec.get("agent")) and not has_subject(
            view, {"agent": agent}
        ):
            found += missing_subject(view, dataset.document, {"agent": agent})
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


def _lint_items(dataset: Dataset) -> Iterator[Diagnostic]:
    for item in dataset.having("approved"):
        for check in item.values.get("checks", ()):
            for found in lint_check(dataset.document, check, (), item.values):
                yield dataset.diagnostic(
                    item, found.code, found.message, found.hint, found.severity
                )


def _problems(definition: Definition) -> Iterator[Diagnostic]:
    view, experiment = definition.view, definition.experiment
    document = experiment.document
    yield from lint_target(document)
    yield from _target_problems(view, experiment)
    yield from _evaluator_problems(definition)
    # Whether an app stands in for a type that the target names is known only when it runs.
    kind = experiment.target.get("type")
    yield from unmeasurable(definition, timed=bool(kind), priced=kind == "llm")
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


def _target_problems(view: ScopeView, experiment: Experiment) -> Iterator[Diagnostic]:
    document, target = experiment.document, experiment.target
    if (target.get("type") or "prompt") not in BUILT_IN_TARGETS:
        return
    try:
        view.source(target)
    except Unreadable as error:
        if has_subject(view, target):
            at, path = ("spec", "target", "path"), str(target.get("path"))
            yield document.diagnostic(
                error.code, error.message, error.hint or "", at=at, subject=path
            )
    except DnaCiError:
        return  # The agent or the dependency has its own diagnostic.
    else:
        # The tenants that count for an experiment of `_lib` are those of its heirs.
        if view.name != LIBRARY and (tenant := target.get("tenant")):
            known = view.base.tenants(target.get("scope") or view.name)
            if tenant not in known:
                message = f"tenant {tenant!r} has no overlay, so the prompt is tested without one"
                hint = did_you_mean(tenant, known, "add the overlay, or remove target.tenant")
                at = ("spec", "target", "tenant")
                yield document.diagnostic("unknown-tenant", message, hint, at=at, subject=tenant)


def _evaluator_problems(definition: Definition) -> Iterator[Diagnostic]:
    document, dataset = definition.experiment.document, definition.dataset
    for position, (label, check) in enumerate(definition.experiment.evaluators.items()):
        own = lint_check(document, check, ("spec", "evaluators", position), _FULL_ITEM)
        yield from own
        if not own and dataset and not dataset.errors and label not in definition.applying(()):
            yield from _reference_problems(definition, dataset, label)


def _reference_problems(
    definition: Definition, dataset: Dataset, label: str
) -> Iterator[Diagnostic]:
    """Holds an evaluator that compares with a column to what the items have in it."""
    items = [item for item in definition.items if label in definition.checks_for(item)]
    if definition.items and not items:
        message = f"{label} applies to no approved item of {dataset.name!r}"
        hint = "give the items a column named expected or expected_facts, or remove the evaluator"
        yield definition.fault(definition.items[0], label, "unused-evaluator", message, hint)
    for item in items:
        for problem in evaluators.problems(definition.experiment.evaluators[label], item.values):
            yield dataset.diagnostic(item, "bad-check", *problem)


def unmeasurable(definition: Definition, *, timed: bool, priced: bool) -> Iterator[Diagnostic]:
    """The limits on time and cost that have nothing to measure, on a target that lacks them."""
    experiment, code = definition.experiment, "nothing-to-measure"
    live = "give `target` the type llm or that of your own app"
    lacks = {} if priced else {"cost": ("only a call to a model has a cost", "use an llm target")}
    lacks |= {} if timed else {"p95_latency": ("the target makes no call", live)}
    for condition in experiment.gate:
        if condition.metric in lacks:
            metric, (why, hint) = condition.metric, lacks[condition.metric]
            message, hint = (
                f"{metric} has nothing to measure: {why}",
                f"{hint}, or remove this gate",
            )
            yield experiment.document.diagnostic(
                code, message, hint, at=condition.at, subject=metric
            )
    for item in () if timed else definition.items:
        for label, check in definition.checks_for(item).items():
            if check["type"] == "max_latency":
                message = "max_latency has nothing to measure: the target makes no call"
                yield definition.fault(item, label, code, message, f"{live}, or remove the check")
                return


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
