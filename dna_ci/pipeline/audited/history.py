"""The audit log, and the default branch's runs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from dna_ci.compare.exit_code import exit_before_override, standing
from dna_ci.compare.history import CaseScore, Logged, RunRecord, SuiteCases, SuiteScore
from dna_ci.compare.report import CaseReport, Gate, Report, SuiteReport
from dna_ci.documents.decoding import decode
from dna_ci.documents.typed_json import encode
from dna_ci.errors import DnaCiError, Exit, Invalid, Undecided
from dna_ci.evals.values import BROKEN
from dna_ci.ledger.entry import Damaged, Draft, Entry
from dna_ci.model.diagnostic import Note
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.view import ScopeView
from dna_ci.verdict.compare import Recorded
from dna_ci.wording import count

T = TypeVar("T")

_SHARD = "it is one shard, and `merge --record` adds the whole run"


def actor(context: Context) -> str:
    """Who the environment says is acting. It is for the record, and grants nothing."""
    repository = context.workspace.repository
    settings = dict(repository.settings) if repository else {}
    variables = ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "GIT_AUTHOR_NAME")
    names = (*map(context.env.get, variables), *map(settings.get, ("user.name", "user.email")))
    return next(filter(None, names), context.env.get("USER") or "unknown")


def audit(
    context: Context, action: str, *, scope: str | None, agent: str | None, data: Mapping[str, Any]
) -> None:
    """Raises when the entry cannot be written, so that the action does not happen."""
    context.ledger.append(Draft(action, actor(context), scope, agent, head_commit(context), data))


def head_commit(context: Context) -> str | None:
    repository = context.workspace.repository
    return repository.commit("HEAD") if repository else None


def logged(entry: Entry) -> Logged:
    summary = entry.data.get("summary")
    if not isinstance(summary, str):
        summary = ", ".join(_facts(entry.data))
    where = (entry.scope, entry.agent, entry.commit)
    return Logged(entry.number, entry.time, entry.action, entry.actor, *where, summary)


def typed(kind: type[T], entry: Entry, stored: object) -> T:
    """Anyone who can push can write an entry, so its shape is checked."""
    try:
        return decode(kind, stored)
    except Invalid as error:
        raise Damaged(f"in entry {entry.number}, {error.message}") from None


def brief_gates(gates: tuple[Gate, ...]) -> tuple[Gate, ...]:
    """Without the lists of items, which would make every later append carry them."""
    return tuple(gate._replace(failed_items=()) for gate in gates)


def recorded_baseline(
    context: Context, view: ScopeView, suite: str
) -> Mapping[str, Recorded] | None:
    """A suite's results in the last run that was recorded for the default branch."""
    found = _last_scores(context, _key(view.base_dir, view.name, suite))
    baseline = {
        name: Recorded(score.status, score.passed, score.total, frozenset(score.failed_checks))
        for name, score in found.items()
    }
    return baseline or None


def note_drift(report: Report, context: Context) -> Report:
    """On a schedule, say which recorded run each live suite was held against, and what moved."""
    notes = []
    for suite in report.suites:
        compared = [case for case in suite.cases if case.baseline == "ledger"]
        key = _key(suite.base_dir, suite.scope, suite.suite)
        if entry := compared and context.ledger.latest(key):
            notes.append(_drift(suite, compared, entry, entry.commit == report.head.sha))
    return report._replace(notes=(*report.notes, *notes))


def record(report: Report, context: Context) -> Report:
    """The report, with a note on whether the run was added to the ledger."""
    if obstacle := _obstacle(report, context):
        note = _not_recorded(obstacle)
    else:
        try:
            [entry] = context.ledger.append(_run_draft(report, context))
            note = Note("info", f"Recorded as entry {entry.number} of the ledger.")
        except DnaCiError as error:
            note = Note("undecided", f"the run was not recorded: {error.message}", error.hint)
    return report._replace(notes=(*report.notes, note))


def record_merged(report: Report, context: Context) -> Report:
    """For every shard of one run. Their note shows that they ran all that `--record` asks for."""
    others = tuple(note for note in report.notes if note != _not_recorded(_SHARD))
    if others == report.notes:
        note = _not_recorded("its shards did not run with --record on the default branch")
    elif report.head.sha != head_commit(context):
        message = "the run was not recorded: its commit is not the one that is checked out"
        note = Note("undecided", message, "check out the shards' commit before `merge`")
    else:
        return record(report._replace(notes=others), context)
    return report._replace(notes=(*others, note))


def _not_recorded(why: str) -> Note:
    return Note("info", f"The run was not recorded: {why}.")


def _drift(suite: SuiteReport, cases: list[CaseReport], entry: Entry, same_commit: bool) -> Note:
    since = f"in suite {suite.suite!r} of {suite.scope!r} since the run recorded at {entry.time}"
    changes = [case.change for case in cases]
    worse, better = changes.count("regression"), changes.count("improvement")
    if not (worse or better or suite.drop):
        answered = count(sum(not case.unanswered for case in cases), "case")
        return Note("info", f"Nothing moved {since}, in the {answered} that gave an answer.")
    moved = f"{count(worse, 'case')} got worse and {better:,} better"
    moved += ", and the suite dropped as a whole" if suite.drop else ""
    if same_commit:
        return Note("notice", f"Model drift {since}: {moved}, on the same commit.")
    hint = f"that run was of commit {(entry.commit or '')[:7]}, so a later commit may be the cause"
    return Note("notice", f"Possible model drift {since}: {moved}.", hint)


def _obstacle(report: Report, context: Context) -> str | None:
    if not context.commits.on_default_branch:
        return "--record applies only on the default branch"
    if report.shard or context.settings.live.dry_run:
        return "it is a dry run" if context.settings.live.dry_run else _SHARD
    if exit_before_override(report) == Exit.INVALID:
        return "its documents are invalid"
    if not context.event and _uncommitted(context):
        return "a prompt has uncommitted changes"
    return "a later commit is recorded already" if _superseded(report, context) else None


def _superseded(report: Report, context: Context) -> bool:
    """A slow or restarted job must not take the baseline back to an older commit."""
    head, repository = report.head.sha, context.workspace.repository
    if not (head and repository and report.suites) or head == report.trusted.sha:
        return False
    suite, objects = report.suites[0], repository.objects
    last = context.ledger.latest(_key(suite.base_dir, suite.scope, suite.suite))
    with suppress(Undecided):  # A force push may have taken that commit away.
        if last and last.commit and last.commit != head:
            return objects.merge_base(head, objects.require(last.commit)) == head
    return False


def _uncommitted(context: Context) -> bool:
    committed = context.at(head_commit(context))
    return committed is None or _prompts(committed) != _prompts(context.head)


def _prompts(snapshot: Snapshot) -> object:
    return {scope: view.prompts() for scope, view in snapshot.scopes.items()}


def _run_draft(report: Report, context: Context) -> Draft:
    scores = tuple(map(_suite_score, report.suites))
    verdict = exit_before_override(report).name.lower()
    gates = brief_gates(report.gates)
    summary = f"{verdict.replace('_', ' ')}: {_tally(scores, gates)}"
    run = RunRecord(summary, verdict, context.commits.scheduled, scores, gates, report.usage)
    results = {}
    for suite in report.suites:
        key = _key(suite.base_dir, suite.scope, suite.suite)
        results[key] = encode(SuiteCases(tuple(_case_scores(context, key, suite))))
    scope = report.scopes[0] if len(report.scopes) == 1 else None
    who = actor(context)
    return Draft("run", who, scope, None, report.head.sha, encode(run), tuple(results), results)


def _tally(scores: tuple[SuiteScore, ...], gates: tuple[Gate, ...]) -> str:
    passed, total = sum(score.passed for score in scores), sum(score.total for score in scores)
    silent = sum(score.unanswered or 0 for score in scores)
    met = sum(bool(gate.passed) for gate in gates)
    parts = [f"{passed:,} of {count(total, 'case')} passed"] if total else []
    parts += [f"{silent:,} got no answer"] if silent else []
    decided = sum(gate.passed is not None for gate in gates)
    parts += [f"{met:,} of {count(decided, 'gate')} met"] if decided else []
    parts += [f"{count(len(gates) - decided, 'gate')} undecided"] if decided < len(gates) else []
    return ", ".join(parts) or "validation alone"


def _suite_score(suite: SuiteReport) -> SuiteScore:
    statuses = [case.status for case in suite.cases if not case.unanswered]
    passed = statuses.count("passed")
    total = passed + sum(status in BROKEN for status in statuses)
    unanswered = len(suite.cases) - len(statuses)
    return SuiteScore(suite.scope, suite.base_dir, suite.suite, passed, total, unanswered)


def _case_scores(context: Context, key: str, suite: SuiteReport) -> Iterator[CaseScore]:
    cases = [case for case in suite.cases if case.change != "removed"]
    # An outage or an offline run says nothing about a case, so its last result stands.
    silent = {c.case for c in cases if c.unanswered or c.status in ("skipped", "unaffected")}
    earlier = _last_scores(context, key) if silent else {}
    yield from (_case_score(case) for case in cases if case.case not in silent)
    yield from (earlier[name] for name in sorted(silent & earlier.keys()))


def _case_score(case: CaseReport) -> CaseScore:
    # One unlucky sample must not turn the next real regression into an old failure.
    passes = case.status == "passed" or standing(case) == "noise"
    seen = case.evidence
    passed, total = (seen.head_passed, seen.head_total) if seen else (int(passes), 1)
    if passes:
        return CaseScore(case.case, "passed", passed, total)
    failed = tuple((failure.type, str(failure.value)) for failure in case.failures)
    return CaseScore(case.case, case.status, passed, total, failed)


def _last_scores(context: Context, key: str) -> dict[str, CaseScore]:
    entry = context.ledger.latest(key) if context.workspace.repository else None
    if entry is None:
        return {}
    stored = context.ledger.attachment(entry, key)
    return {score.case: score for score in typed(SuiteCases, entry, stored).cases}


def _key(base_dir: str, scope: str, suite: str) -> str:
    return f"run {base_dir}/{scope} {suite}"


def _facts(data: Mapping[str, Any]) -> Iterator[str]:
    for name, value in data.items():
        parts = value if isinstance(value, dict) else {name: value}
        yield from (f"{key} {part}" for key, part in parts.items())
