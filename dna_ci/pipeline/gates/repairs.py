"""Lets a change replace a model that no longer answers, without letting it move the gate."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dna_ci.checks import JUDGE_KEYS, needs_model
from dna_ci.pipeline.experiments.definitions import Definition, define
from dna_ci.pipeline.experiments.runs import Runner, request
from dna_ci.pipeline.gates.origins import SUBJECT_KEYS, Placement
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.experiments import Experiment
from dna_ci.verdict.experiment_run import ExperimentRun

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context


def run_trusted(
    context: "Context", runner: Runner, view: ScopeView, placement: Placement
) -> tuple[ExperimentRun, Definition]:
    """The run, and the definition that gave it: the trusted one, but for models that are gone."""
    definition, written = placement.definition, placement.written
    run = runner.run(view, definition, "trusted")
    own = define(view, definition.experiment.name)
    options = context.settings.live
    if own is None or own.errors or options.offline or options.dry_run:
        return run, definition
    for swap, answered in ((_with_target, False), (_with_judges, True)):
        experiment = swap(definition.experiment, own.experiment, view)
        if experiment == definition.experiment or all(g.passed is not None for g in run.gates):
            continue
        if _is_gone(context, runner, written, run, answered=answered):
            role = "judge" if answered else "model"
            message = f"the {role} of {experiment.name!r} no longer answers, so the gate as merged"
            context.session.note("notice", f"{message} ran on the {role} that this change names")
            definition = replace(definition, experiment=experiment)
            written = replace(written, experiment=swap(written.experiment, own.experiment, view))
            run = runner.run(view, definition, "trusted")
    return run, definition


def _is_gone(
    context: "Context", runner: Runner, written: Definition, run: ExperimentRun, *, answered: bool
) -> bool:
    """Asks again with the trusted prompt, since a change's own prompt could cause the failure."""
    for position, item in enumerate(run.items):
        if any(r.unanswered and (r.reply is not None) == answered for r in item.samples):
            job = runner.jobs(written.view, written)[1][position]
            [[result]] = context.session.run([job], fresh=True)
            replied = result.reply is not None
            complete = result.reply is None or result.reply.ending == "complete"
            return result.unanswered and replied == answered and complete
    return False


def _with_target(old: Experiment, new: Experiment, view: ScopeView) -> Experiment:
    """A new model brings its own parameters, since it may reject those of the old one."""
    if not old.target.get("type") == new.target.get("type") == "llm":
        return old
    if _model(request(view, old).target) == _model(request(view, new).target):
        return old
    kept = (*SUBJECT_KEYS, "tools", "vars")
    target = {key: value for key, value in new.target.items() if key not in kept}
    return replace(old, target=target | {k: v for k, v in old.target.items() if k in kept})


def _with_judges(old: Experiment, new: Experiment, view: ScopeView) -> Experiment:
    still_used = {_model(check) for check in new.evaluators.values() if needs_model(check)}
    checks = dict(old.evaluators)
    for label, check in old.evaluators.items():
        successor = new.evaluators.get(label, check)
        if needs_model(check) and needs_model(successor) and _model(check) not in still_used:
            kept = {key: value for key, value in check.items() if key not in JUDGE_KEYS}
            checks[label] = kept | {k: v for k, v in successor.items() if k in JUDGE_KEYS}
    return replace(old, evaluators=checks)


def _model(settings: Mapping[str, Any]) -> tuple[str, str]:
    return str(settings.get("provider", "openai")), str(settings.get("model"))
