"""Creates an experiment and saves its gate, in a DNA scope or a suite file."""

import re
from collections.abc import Mapping, Sequence
from posixpath import dirname, relpath
from typing import Any, NamedTuple, get_args

from dna_ci.commands.context import Context
from dna_ci.commands.editing import turn
from dna_ci.commands.experiments import find_experiment
from dna_ci.documents.document import OWN_API, enveloped
from dna_ci.documents.rewriting import YamlFile
from dna_ci.documents.yaml_text import block
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.errors import BadField, Invalid
from dna_ci.files.edits import save
from dna_ci.files.memory import with_texts
from dna_ci.files.tree import join
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.suite import SCORES, Metric
from dna_ci.report.text import clip
from dna_ci.sources.named_scopes import several
from dna_ci.sources.project import Scope
from dna_ci.sources.suite_file.agent import AGENT_KEYS
from dna_ci.sources.suite_file.scope import SuiteScope

Written = Mapping[str, Any]
_FIELDS = {"unknown-dataset": "dataset", "bad-dataset": "dataset", "missing-file": "dataset"}


class NewExperiment(NamedTuple):
    name: str
    agent: str | None  # None is the dataset's, or the scope's only one.
    dataset: str  # Its name or, for a suite file, also the path of a file from there.
    evaluators: Sequence[Written]
    model: str | None = None  # None is the agent's own.


def create_experiment(
    context: Context, new: NewExperiment, scope_path: str | None = None, seen: str | None = None
) -> tuple[Scope, str]:
    """Gives the experiment's scope, and the path that was written."""
    if not new.name[:1].isalnum() or not all(c.isalnum() or c in "-_." for c in new.name):
        raise BadField("name", f"{new.name!r} cannot name a file", "use letters, digits, - and _")
    if not new.evaluators:
        raise BadField("evaluators", "an experiment needs an evaluator", "choose at least one")
    with turn(context) as now:
        scope, agent = _agent_of(now.scopes_at(scope_path), new)
        # A suite that has only its agent so far is mended by its first experiment.
        if not (scope.name == new.name and (fatal := scope.fatal()) and fatal.subject == "cases"):
            scope.refuse_if_broken()
        if isinstance(scope, SuiteScope):
            path, text, name = scope.path, _in_suite_file(scope, new), new.name
        else:
            (path, text), name = _as_document(scope, agent, new), scope.name
        after = now.project_of(with_texts(now.head.tree, {path: text}))
        found = after.scopes.get(scope.id._replace(name=name), scope)
        for error in _errors(found, new.name)[:1]:
            field = "model" if error.subject == "model" else _FIELDS.get(error.code, "evaluators")
            raise BadField(field, error.message, error.hint)
        save(now.workspace, {path: text}, seen)
    return found, path


def read_evaluators(text: str) -> list[Written]:
    """A type alone, or the YAML of one evaluator or of a list of them."""
    try:
        [value] = Yaml(text).documents
    except (YamlError, ValueError):
        value = None
    found = value if isinstance(value, list) else [value]
    found = [{"type": each} if isinstance(each, str) else each for each in found]
    if not all(isinstance(each, dict) and "type" in each for each in found):
        hint = "write a type such as safety, or YAML such as {type: contains, value: 30 days}"
        raise BadField("evaluators", f"{clip(text, 80)!r} is not an evaluator", hint)
    return found


def read_condition(metric: str, threshold: str, evaluator: str | None = None) -> Written:
    """A rate or a score may be typed as a percentage, and any number with a decimal comma."""
    if metric not in get_args(Metric):
        raise BadField(
            "metric", f"{metric!r} is not a metric", f"use {', '.join(get_args(Metric))}"
        )
    found = re.fullmatch(r"\s*([0-9]{0,12}[.,][0-9]+|[0-9]{1,12})\s*(%?)\s*", threshold)
    if not found or (found[2] and metric not in SCORES) or re.fullmatch(r"[1-9].*,...", found[1]):
        example = "0.8 or 80%" if metric in SCORES else "2"
        raise BadField(
            "threshold", f"{threshold!r} is not a threshold", f"write one like {example}"
        )
    number = round(float(found[1].replace(",", ".")) / (100 if found[2] else 1), 12)
    if metric in SCORES and number > 1:
        message = f"{metric} cannot have the threshold {threshold.strip()}"
        raise BadField("threshold", message, "write 0.8, or 80% with its sign")
    named = {"evaluator": evaluator.strip()} if evaluator else {}
    return {"metric": metric, **named, "threshold": int(number) if number % 1 == 0 else number}


def save_gate(
    context: Context,
    name: str,
    conditions: Sequence[Written],
    seen: str | None = None,
    scope_path: str | None = None,
) -> list[str]:
    """Replaces the gate. With no condition, it removes it. Gives the paths that changed."""
    with turn(context) as now:
        scope, suite = find_experiment(now.scopes_at(scope_path), name)
        file = _file(scope, path := suite.common.place.path)
        at = keys_of(scope, file, name)
        held, keys = file.value(at), (*at, "gate")
        # A list stays one, and so keeps its comments.
        is_list = conditions[1:] or isinstance(held.get("gate"), list)
        if conditions:
            texts = {path: file.edited({keys: [*conditions] if is_list else conditions[0]})}
        else:
            texts = {path: file.edited(removed=[keys] if "gate" in held else [])}
        after = now.project_of(with_texts(now.head.tree, texts)).scopes[scope.id]
        old = {error.message for error in suite.errors}
        for error in (each for each in _errors(after, name) if each.message not in old):
            raise Invalid(error.message, error.hint)
        return save(now.workspace, texts, seen)


def keys_of(scope: Scope, file: YamlFile, name: str) -> Keys:
    """Where an experiment's own keys stand in its file."""
    if isinstance(scope, SuiteScope):
        return (scope.written.position,)
    return file.position("Experiment", name), "spec"


def _errors(scope: Scope, name: str) -> Sequence[Diagnostic]:
    if fatal := scope.fatal():
        return [fatal]
    suite = scope.experiments.get(name)
    return scope.invalid("Experiment").get(name) or (suite.errors if suite else ())


def _file(scope: Scope, path: str) -> YamlFile:
    return YamlFile(path, scope.project.tree.read(path).decode())


def _agent_of(scopes: Sequence[Scope], new: NewExperiment) -> tuple[Scope, str]:
    running = [scope for scope in scopes if scope.runs_suites]
    every = [(scope, agent) for scope in running for agent in scope.agents()]
    having = [scope for scope in running if new.dataset in scope.datasets]
    agent = new.agent or next((scope.datasets[new.dataset].agent for scope in having), None)
    found = [each for each in every if agent in (None, each[1])]
    found = [each for each in found if each[0] in having] or found
    if not found:
        hint = did_you_mean(agent or "", {name for _, name in every}, "correct --agent")
        raise BadField("agent", f"no agent named {agent!r}" if agent else "there is no agent", hint)
    if found[1:] and agent:
        raise several("agent", agent, [scope for scope, _ in found])
    if found[1:]:
        raise BadField("agent", "there are several agents", "choose one with --agent")
    return found[0]


def _as_document(scope: Scope, agent: str, new: NewExperiment) -> tuple[str, str]:
    path = join(scope.path, "experiments", f"{new.name}.yaml")
    if new.name in (*scope.experiments, *scope.invalid("Experiment")):
        raise _taken(new.name)
    if scope.project.tree.kind(path):
        raise BadField("name", f"{path} is there already", "choose another name")
    spec: dict[str, Any] = {"agent": agent, "dataset": new.dataset}
    spec |= {"target": {"type": "llm", "model": new.model}} if new.model else {}
    spec["evaluators"] = [*new.evaluators]
    return path, block(enveloped(OWN_API, "Experiment", new.name, spec))


def _in_suite_file(scope: SuiteScope, new: NewExperiment) -> str:
    """A suite is its own experiment, so one of another name is a second suite on the same agent."""
    file, at = _file(scope, scope.path), scope.written.position
    suite, values = file.value((at,)), dict[str, Any]()
    if new.model and "target" in suite:
        raise BadField("model", f"{scope.path} names its model in `target`", "leave this empty")
    if new.name == scope.name:
        if scope.experiments and (suite.get("checks") or "gate" in suite):
            raise _taken(new.name)
        if new.model and suite.get("model", new.model) != new.model:
            hint = "leave this empty, or give the experiment a name of its own"
            raise BadField("model", f"the suite runs on {suite['model']}", hint)
        if "dataset" in suite and new.dataset != scope.name:
            raise BadField("dataset", "the suite has a dataset already", f"use {scope.name}")
        values |= {} if "dataset" in suite else {"dataset": _dataset_file(scope, new.dataset)}
        values |= {"model": new.model} if new.model else {}
        added = [each for each in new.evaluators if each not in (suite.get("checks") or ())]
        keys: dict[Keys, Any] = {(at, key): value for key, value in values.items()}
        return file.edited(keys, added={(at, "checks"): added} if added else {})
    if scope.id._replace(name=new.name) in scope.project.scopes:
        raise _taken(new.name)
    values = {"name": new.name, **{key: suite[key] for key in AGENT_KEYS if key in suite}}
    values |= {"model": new.model} if new.model else {}
    values |= {"dataset": _dataset_file(scope, new.dataset), "checks": [*new.evaluators]}
    return file.extended({}, [block(values)])


def _dataset_file(scope: SuiteScope, name: str) -> Any:
    """What `dataset` says to read a file, or the file of another suite in the way that it does."""
    suites = (each for each in scope.project.scopes.values() if isinstance(each, SuiteScope))
    owner = next((each for each in (scope, *suites) if name in each.datasets), None)
    if owner is None:
        return name
    written, file = owner.written.spec["dataset"], owner.datasets[name].file
    if not file or (isinstance(written, Mapping) and written.get("items")):
        message = f"{owner.path} holds items of {name!r} itself, so no other suite can use them"
        raise BadField("dataset", message, "move them to a file, or edit that suite's `checks`")
    path = relpath(f"/{file}", f"/{dirname(scope.path)}")
    return {**written, "file": path} if isinstance(written, Mapping) else path


def _taken(name: str) -> BadField:
    return BadField("name", f"there is already an experiment named {name!r}", "choose another name")
