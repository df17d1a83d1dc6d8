"""Each experiment with its runs, for `experiment list` and the dashboard."""

from collections.abc import Iterator, Sequence

from dna_ci.commands.experiment_runs import RunLog
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.basis import model_name
from dna_ci.comparison.gates import open_gate
from dna_ci.comparison.overview import Outlined
from dna_ci.comparison.pairing import Comparison
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.suite import Suite
from dna_ci.sources.project import Scope


def list_experiments(context: HistoryContext) -> Iterator[Outlined]:
    """One that did not load is listed too, with its errors."""
    for scope in context.running_scopes:
        for suite in scope.experiments.values():
            if suite.has_subject or scope.why_missing(suite):
                yield listed(context, scope, suite)
        for name, errors in scope.invalid("Experiment").items():
            yield unloaded(scope, name, errors)


def unloaded(scope: Scope, name: str, errors: Sequence[Diagnostic]) -> Outlined:
    return Outlined(scope.name, scope.path, name, errors[0].path, errors=tuple(errors))


def listed(context: HistoryContext, scope: Scope, suite: Suite) -> Outlined:
    dataset, alone = suite.dataset, Comparison(scope, suite, (), suite)
    return Outlined(
        scope.name,
        scope.path,
        suite.name,
        suite.common.place.path,
        suite.agent,
        model_name(suite.common),
        suite.dataset_name,
        len(suite.cases),
        len(dataset.having("draft")) if dataset else 0,
        tuple(suite.labels),
        tuple(open_gate(alone, condition) for condition in suite.gates),
        suite.quality_bar,
        (*suite.errors, *(() if suite.has_subject else scope.why_missing(suite))),
        tuple(RunLog(context, scope, suite.name).runs),
    )
