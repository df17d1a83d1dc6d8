"""`experiment run` and `eval gate`, and the gates that publishing runs."""

from collections.abc import Sequence
from functools import partial

from dna_ci.commands.context import Context
from dna_ci.commands.edited_code import unmerged_code
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.keeping import keeping
from dna_ci.comparison import narrowing
from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.own_model import on_model
from dna_ci.comparison.pairing import Comparison, gates_of, record_name
from dna_ci.comparison.settle import settle
from dna_ci.errors import BadField, Invalid
from dna_ci.model import chosen_cases
from dna_ci.model.diagnostic import Broken, Note, did_you_mean
from dna_ci.model.suite import Suite
from dna_ci.sources.named_scopes import several
from dna_ci.sources.project import Scope

GATE = Mode("gate", leaks_can_be_old=False, shows_passes=False)


def run_experiment(
    context: HistoryContext,
    name: str,
    repeat: int | None,
    model: str | None = None,
    scope_path: str | None = None,
) -> tuple[Outcome, KeptRun | None]:
    """Runs an experiment as the working tree defines it, and keeps the run."""
    scope, suite = find_experiment(context.scopes_at(scope_path), name)
    if (names := context.settings.cases) and not suite.errors:
        hint = f"`dna-ci dataset review {suite.dataset_name}` shows the drafts, which do not run"
        chosen_cases.require_named([suite], names, "approved item", hint)
        suite = chosen_cases.only(suite, names)
        context.runner.note(narrowing.NARROWED)
    alone = [Comparison.alone(scope, varied(context, suite, repeat, model))]
    run = partial(run_all, context, alone, Mode("scores"))
    [outcome], kept = keeping(context, "experiment run", alone, run)
    return outcome, next(iter(kept), None)


def varied(context: Context, suite: Suite, repeat: int | None, model: str | None) -> Suite:
    """An experiment with another number of samples, or on another model."""
    suite = suite._replace(repeat=repeat or suite.repeat)
    if model and not (suite.target.type == "llm" and context.runner.can_replay(suite.target)):
        message = f"{suite.name!r} has no model to replace: its target is {suite.target.type}"
        raise BadField("model", message, "name a model only for an llm target")
    return suite.mapped(partial(on_model, model=model)) if model else suite


def find_experiment(scopes: Sequence[Scope], name: str) -> tuple[Scope, Suite]:
    """The one experiment of that name, and its scope."""
    holders = _holders(scopes, name)
    if len(holders) > 1:
        raise several("experiment", name, holders)
    if not holders:
        raise _unknown(scopes, name)
    return holders[0], holders[0].experiments[name]


def run_gate(context: HistoryContext, name: str, scope_path: str | None = None) -> list[Outcome]:
    """Runs a gate, and keeps the run."""
    gated = gates_named(context, name, scope_path)
    return keeping(context, "eval gate", gated, partial(run_all, context, gated, GATE))[0]


def gates_named(context: HistoryContext, name: str, scope_path: str | None) -> list[Comparison]:
    """A gate in every scope that it reaches, whether or not the working tree still has it."""
    chosen = context.scopes_at(scope_path)
    holders = _holders(chosen, name)
    scopes = (scope for scope in chosen if scope.runs_suites or context.settings.scopes)
    gates = (gates_of(each, context.sides, lambda s: s.name == name, name) for each in scopes)
    if found := [each for own in gates for each in own]:
        for message in unmerged_code(context, found):
            context.runner.note(Note("notice", message))
        return [_with_base(each, context) for each in found]
    if holders:
        hint = f"add `gate`, or see its scores with `dna-ci experiment run {name}`"
        raise Invalid(f"the experiment {name!r} has no gate", hint)
    raise _unknown(context.scopes, name)


def run_all(context: HistoryContext, gated: Sequence[Comparison], mode: Mode) -> list[Outcome]:
    """Settles experiments, and raises for one that could not run."""
    outcomes, _ = settle(gated, context.runner, mode._replace(admit=context.admit))
    for stop in filter(None, (outcome.stop for outcome in outcomes)):
        raise stop
    return outcomes


def _with_base(gated: Comparison, context: HistoryContext) -> Comparison:
    """A gate stands on its own here, unless it counts the items that broke since the base."""
    suite, runner = gated.suite, context.runner
    if (trusted := context.sides.merged(gated.scope)) and not trusted.fatal():
        gated = gated.on_new_model(trusted, (gated.merged or suite).target)
    if all(gate.metric != "regressions" for gate in suite.gates):
        return gated
    if not runner.reaches_base(suite.target):
        gated = gated.against_record(context.last_run(gated.scope, record_name(suite.name)))
    elif base := context.sides.before(gated.scope):
        gated = gated.against(base, (gated.merged or suite).target)
    pairs = [Pair(pair.case, None, "none") if pair.case.critical else pair for pair in gated.pairs]
    return gated._replace(pairs=pairs)


def _holders(scopes: Sequence[Scope], name: str) -> list[Scope]:
    """The scopes that have an experiment and its agent."""
    found = []
    for scope in scopes:
        if errors := scope.invalid("Experiment").get(name):
            raise Broken(errors)
        if suite := scope.experiments.get(name):
            scope.refuse_if_broken()
            if suite.has_subject:
                found.append(scope)
            elif errors := scope.why_missing(suite):
                raise Broken(errors)
    return [scope for scope in found if scope.runs_suites] or found


def _unknown(scopes: Sequence[Scope], name: str) -> Invalid:
    known = {each for scope in scopes for each in scope.experiments}
    if name in known:
        return Invalid(f"no chosen scope has the agent of {name!r}", "choose another with --scope")
    hint = did_you_mean(name, known, "`dna-ci validate` shows whether a file failed to load")
    return Invalid(f"no experiment named {name!r}", hint)
