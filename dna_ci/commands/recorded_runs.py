"""The runs that `check --record` put in the ledger, as runs of one experiment."""

from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean

from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.answers import Told
from dna_ci.comparison.basis import basis_of
from dna_ci.comparison.history import CaseScore, RunRecord, SuiteCases, lacks_answers, whole_value
from dna_ci.comparison.kept import RECORDED, Graded, ItemRow, KeptItem, KeptRun, Rated, Results
from dna_ci.comparison.report import Answer, CheckResult
from dna_ci.errors import DnaCiError
from dna_ci.files.tree import within
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.typed import typed
from dna_ci.model.recorded import PASS_RATE
from dna_ci.model.sample import BROKEN, Leak
from dna_ci.release import runs
from dna_ci.sources.project import Scope


def entries_of(context: HistoryContext, scope: Scope, experiment: str) -> Iterator[Entry]:
    """Those that measured a gate of the experiment, newest first."""
    for entry in (each for each in reversed(context.entries) if each.action == "run"):
        gates = entry.data.get("gates")
        if isinstance(gates, list) and any(_is_of(gate, scope, experiment) for gate in gates):
            yield entry


def summary(entry: Entry, scope: Scope, experiment: str) -> KeptRun:
    """What the entry itself says. Of two definitions, the last is the commit's own."""
    record = typed(RunRecord, entry)
    own = [g for g in record.gates if _is_of(g._asdict(), scope, experiment)]
    gates = tuple(gate for gate in own if gate.defined_by == own[-1].defined_by)
    whole = {gate.metric: gate for gate in gates if not gate.evaluator}
    value = {metric: whole_value(gate) for metric, gate in whole.items()}
    interval = whole[PASS_RATE].interval if PASS_RATE in whole else None
    size = max(gate.items for gate in gates)
    return KeptRun(
        f"{RECORDED}{entry.number}",
        entry.time,
        "check --record",
        "",
        entry.commit,
        unfinished=None,
        repeat=max(gate.samples for gate in gates) or 1,
        overall=Rated("all", size, value.get(PASS_RATE), interval, value.get("mean_score")),
        p95_latency=value.get("p95_latency"),
        cost=value.get("cost"),
        gates=gates,
        option_hashes=record.option_hashes,
    )


def with_basis(
    context: HistoryContext, entry: Entry, run: KeptRun, scope: Scope, experiment: str
) -> KeptRun:
    """Reads what a run rests on from its commit. It has no basis if that cannot vouch for it."""
    repository = context.workspace.repository
    if runs.experiment_key(scope.id, experiment) in (entry.data.get(runs.UNLIKE) or ()):
        return run
    with suppress(DnaCiError):
        sha = repository.objects.require(entry.commit) if repository and entry.commit else None
        project = context.at(sha)
        then = project.counterpart(scope) if project else None
        if suite := then.experiments.get(experiment) if then else None:
            basis = basis_of(suite)
            return run._replace(basis=basis, model=basis.model)
    return run


def results(context: HistoryContext, entry: Entry, scope: Scope, experiment: str) -> Results:
    """No item, after an outage: the ledger then holds earlier results in place of those lost."""
    key, gates = runs.experiment_key(scope.id, experiment), summary(entry, scope, experiment).gates
    if key not in entry.attachments or any(g.passed is None or lacks_answers(g) for g in gates):
        return Results((), ())
    return _stored(context, entry, key)


def failures(context: HistoryContext, entry: Entry) -> Iterator[tuple[ItemRow, KeptItem, str]]:
    """The cases and items of a recorded check that failed, each with its suite or experiment."""
    for key in (each for each in entry.keys if each in entry.attachments):
        scores = typed(SuiteCases, entry, context.ledger.attachment(entry, key)).cases
        where = runs.suite_of(key)
        yield from ((_row(s), _item(s), where) for s in scores if s.status in BROKEN or s.leaks)


def _stored(context: HistoryContext, entry: Entry, key: str) -> Results:
    scores = typed(SuiteCases, entry, context.ledger.attachment(entry, key)).cases
    return Results([*map(_row, scores)], [*map(_item, scores)])


def _is_of(gate: object, scope: Scope, experiment: str) -> bool:
    if not isinstance(gate, dict) or gate.get("experiment") != experiment or gate.get("tenant"):
        return False
    path = str(gate.get("path"))
    is_here = path == scope.path or (scope.folder != "." and within(path, scope.folder))
    return gate.get("scope") == scope.name and is_here


def _row(score: CaseScore) -> ItemRow:
    mean = dict(score.values).get("mean_score")
    status = "passed" if score.passed == score.total else "failed"
    return ItemRow(score.case, status, score.passed, score.total, fmean(mean) if mean else None)


def _item(score: CaseScore) -> KeptItem:
    failed = (
        CheckResult(kind, False, 0, None if v == "None" else v) for kind, v in score.failed_checks
    )
    error = f"A reply leaked {', '.join(score.leaks)}." if score.leaks else None
    answers = (
        Answer("failed", score.total - score.passed, error=error, checks=tuple(failed)),
        Answer("passed", score.passed),
    )
    leaks, values = tuple(Leak(kind, True) for kind in score.leaks), dict(score.values)
    passes = values.get(PASS_RATE) or (float(score.status == "passed"),)
    marks = tuple(Graded("passed" if each else "failed", leaks=leaks) for each in passes)
    return KeptItem(score.case, Told(None, (), tuple(a for a in answers if a.times > 0)), marks)
