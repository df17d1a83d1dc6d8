"""`dna-ci experiment create`, `set-gate`, `list`, `estimate` and `compare`. None calls a model."""

import re
from argparse import Namespace
from typing import Any

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.experiments import MODEL, NAME, REPEAT
from dna_ci.cli.options import WHERE
from dna_ci.commands.context import Context
from dna_ci.commands.estimates import estimate
from dna_ci.commands.experiment_edits import (
    NewExperiment,
    Written,
    create_experiment,
    read_condition,
    read_evaluators,
    save_gate,
)
from dna_ci.commands.experiment_list import list_experiments, listed
from dna_ci.commands.experiment_runs import RunLog, compare_runs
from dna_ci.commands.experiments import find_experiment, varied
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.kept import KeptRun
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.model.diagnostic import Broken
from dna_ci.report import runs

_INTERNAL = ("basis", "code", "base", "guards")


def _condition(text: str) -> Written:
    if not (found := re.fullmatch(r"\s*(\w+)(?::(.+))?=(.*)", text)):
        raise Invalid(f"{text!r} is not METRIC=THRESHOLD", "write it as in pass_rate=0.8")
    return read_condition(found[1], found[3], found[2])


@command(
    Context,
    argument("experiment", "NAME", "The new experiment."),
    argument(
        "--dataset",
        "D",
        "A dataset's name. For a suite file, also a file's path from there.",
        required=True,
    ),
    argument("--agent", "A", "Default: the dataset's, else the only one."),
    argument(
        "--evaluator",
        "E",
        "A type such as safety, or YAML such as '{type: contains, value: 30 days}'. Repeatable.",
        action="append",
        required=True,
    ),
    argument("--model", "M", "Default: the agent's own."),
    *WHERE,
    "json",
)
def experiment_create(args: Namespace, context: Context) -> int:
    evaluators = [each for text in args.evaluator for each in read_evaluators(text)]
    new = NewExperiment(args.experiment, args.agent, args.dataset, evaluators, args.model)
    scope, path = create_experiment(context, new)
    text = f"Created {new.name} in {path}. Next: dna-ci experiment run {new.name}"
    data = {"experiment": new.name, "scope": scope.name, "path": path}
    console.show(args, lambda: data, lambda: text)
    return Exit.PASS


@command(
    Context,
    NAME,
    argument(
        "gate",
        "CONDITION",
        "METRIC=THRESHOLD or METRIC:EVALUATOR=THRESHOLD. Together they replace the gate.",
        nargs="*",
    ),
    flag("--remove", "Take the gate away."),
    *WHERE,
    "json",
)
def experiment_set_gate(args: Namespace, context: Context) -> int:
    if bool(args.gate) == args.remove:
        raise Invalid("give the conditions, or --remove", "a condition is such as pass_rate=0.8")
    name, gate = args.experiment, [*map(_condition, args.gate)]
    paths = save_gate(context, name, gate)
    done = "Removed the gate from" if args.remove else "Saved the gate in"
    text = f"{done} {paths[0]}." if paths else "Nothing to change."
    text += "" if args.remove else f" Next: dna-ci eval gate {name} --last"
    console.show(args, lambda: {"experiment": name, "gate": gate, "changed": paths}, lambda: text)
    return Exit.PASS


@command(
    HistoryContext,
    argument("experiment", "NAME", "List the runs of this experiment.", nargs="?"),
    *WHERE,
    "json",
)
def experiment_list(args: Namespace, context: HistoryContext) -> int:
    if args.experiment:
        found = [listed(context, *find_experiment(context.scopes, args.experiment))]
        text = runs.render_runs(found[0])
    else:
        found = [*list_experiments(context)]
        text = runs.render_experiments(found)
    console.warn(dict.fromkeys(error for each in found for error in each.errors))
    console.notes(context.runner.notes)
    data = [{**encode(each), "runs": [*map(_run_json, each.runs)]} for each in found]
    console.show(args, lambda: {"experiments": data}, lambda: text)
    return Exit.PASS


@command(Context, NAME, REPEAT, MODEL, *WHERE, "json", "target", "price", "max_calls")
def experiment_estimate(args: Namespace, context: Context) -> int:
    _, suite = find_experiment(context.scopes, args.experiment)
    if suite.errors:
        raise Broken(suite.errors)
    found = estimate(context, varied(context, suite, args.repeat, args.model))
    data = {"experiment": suite.name, "calls": found.calls, "cost": found.cost, **encode(found)}
    console.show(args, lambda: data, lambda: runs.render_estimate(found))
    return Exit.PASS


@command(
    HistoryContext,
    NAME,
    argument("runs", "RUN", "Two runs or models. Default: the last two runs.", nargs="*"),
    *WHERE,
    "json",
)
def experiment_compare(args: Namespace, context: HistoryContext) -> int:
    if args.runs[2:]:
        raise Invalid("a comparison is of two runs", "name at most two")
    scope, suite = find_experiment(context.scopes, args.experiment)
    pair = compare_runs(RunLog(context, scope, suite.name), args.runs)
    sides = {"first": _run_json(pair.first), "second": _run_json(pair.second)}
    data = {"experiment": suite.name, **sides, "changed": pair.changes, "items": encode(pair.rows)}
    console.show(args, lambda: data, lambda: runs.render_pair(pair))
    return Exit.PASS


def _run_json(run: KeptRun) -> dict[str, Any]:
    return {key: value for key, value in encode(run).items() if key not in _INTERNAL}
