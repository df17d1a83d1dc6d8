"""Finds the experiment that a command names, or says why it cannot be run."""

from typing import TYPE_CHECKING

from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.pipeline.diagnose import runs_suites
from dna_ci.pipeline.experiments.datasets import several
from dna_ci.pipeline.experiments.definitions import (
    Broken,
    Definition,
    define,
    has_subject,
    missing_subject,
    refuse_if_invalid,
)
from dna_ci.pipeline.gates.run import run_gates
from dna_ci.verdict.experiment_run import ExperimentRun

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context


def find(context: "Context", name: str) -> Definition:
    """As the working tree defines it."""
    found = _defined(context, name)
    if len(found) > 1:
        raise several("experiment", name, [each.view for each in found])
    if not found:
        raise _unknown(context, name)
    return found[0]


def run_named_gates(context: "Context", name: str) -> list[ExperimentRun]:
    """In every scope that the experiment reaches, whether or not the working tree still has it."""
    found = _defined(context, name)
    views = context.head.select(context.settings.scopes)
    views = [view for view in views if runs_suites(view) or context.settings.scopes]
    runs = [run for view in views for run in run_gates(context, view, name=name)]
    if runs:
        return runs
    if found:
        hint = f"add `gate`, or see its scores with `dna-ci experiment run {name}`"
        raise Invalid(f"the experiment {name!r} has no gate", hint)
    raise _unknown(context, name)


def _defined(context: "Context", name: str) -> list[Definition]:
    found = []
    for view in context.head.select(context.settings.scopes):
        refuse_if_invalid(view, "Experiment", name)
        if definition := define(view, name):
            view.refuse_if_fatal()
            experiment = definition.experiment
            if has_subject(view, experiment.target):
                found.append(definition)
            elif errors := missing_subject(view, experiment.document, experiment.target):
                raise Broken(errors)
    return [each for each in found if runs_suites(each.view)] or found


def _unknown(context: "Context", name: str) -> Invalid:
    views = context.head.select(context.settings.scopes)
    known = {each for view in views for each in view.records("Experiment")}
    if name in known:
        return Invalid(f"no chosen scope has the agent of {name!r}", "choose another with --scope")
    hint = did_you_mean(name, known, "`dna-ci validate` shows whether a file failed to load")
    return Invalid(f"no experiment named {name!r}", hint)
