"""The default branch's recorded runs, which are the baseline of what cannot be replayed."""

from collections.abc import Iterator
from contextlib import suppress

from dna_ci.comparison.baselines import PastResults
from dna_ci.comparison.exit_code import exit_before_override, standing
from dna_ci.comparison.history import CaseScore, RunRecord, SuiteCases, SuiteScore, brief_gates
from dna_ci.comparison.pairing import record_name
from dna_ci.comparison.report import CaseReport, ForRecord, Gate, Report, SuiteReport
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Undecided
from dna_ci.files.objects import Objects
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.ledger.store import Ledger
from dna_ci.ledger.typed import typed
from dna_ci.model.diagnostic import Note
from dna_ci.model.recorded import PASS_RATE, Recorded
from dna_ci.model.sample import BROKEN
from dna_ci.sources.project import Scope, ScopeId
from dna_ci.wording import count

UNLIKE = "unlike_commit"  # In an entry's data, the experiments that did not run as committed.


def experiment_key(scope: ScopeId, experiment: str) -> str:
    """What an entry has an experiment's items under, if it has them."""
    return _key(SuiteReport(scope.name, scope.folder, record_name(experiment), ()))


def suite_of(key: str) -> str:
    """The suite or experiment that a key of an entry names, for people to read."""
    said = key.removeprefix("run ").removeprefix("./").replace(f" {record_name('')}", " ")
    scope, _, name = said.rpartition(" ")
    return scope if scope.rpartition("/")[2] == name else said


def last_run(
    ledger: Ledger, scope: Scope, suite: str, but: str | None = None
) -> PastResults | None:
    """A suite's results in the last run that was recorded, unless that was of the commit `but`."""
    key = _key(SuiteReport(scope.name, scope.folder, suite, ()))
    scores = _last_scores(ledger, key, but).items()
    return {name: _recorded(score) for name, score in scores} or None


def _recorded(score: CaseScore) -> Recorded:
    # Counts with no values are of samples that were drawn until one passed. Only the first is fair.
    values = score.values or ((PASS_RATE, (float(0 < score.passed == score.total),)),)
    return Recorded(score.status, frozenset(score.failed_checks), values, score.leaks)


def drift(report: Report, ledger: Ledger) -> Iterator[Note]:
    """Says which recorded run each live suite was held against, and what moved since."""
    for suite in report.suites:
        cases = [case for case in suite.cases if case.baseline == "ledger"]
        if not (entry := cases and ledger.latest(_key(suite))):
            continue
        since = (
            f"in suite {suite.suite!r} of {suite.scope!r} since the run recorded at {entry.time}"
        )
        changes = [case.change for case in cases]
        worse, better = changes.count("regression"), changes.count("improvement")
        moved = f"{count(worse, 'case')} got worse and {better:,} better"
        moved += ", and the suite dropped as a whole" if suite.drop else ""
        if not (worse or better or suite.drop):
            answered = count(sum(not case.unanswered for case in cases), "case")
            message = f"Nothing moved {since}, in the {answered} that gave an answer."
            yield Note("info", message, scope=suite.scope)
        elif entry.commit == report.head.sha:
            message = f"Model drift {since}: {moved}, on the same commit."
            yield Note("notice", message, scope=suite.scope)
        else:
            commit = (entry.commit or "")[:7]
            hint = f"that run was of commit {commit}, so a later commit may be the cause"
            yield Note("notice", f"Possible model drift {since}: {moved}.", hint, suite.scope)


def is_superseded(report: Report, ledger: Ledger, objects: Objects) -> bool:
    """Whether a later commit is recorded, which a slow or restarted job must not take back."""
    experiments = (each._replace(suite=record_name(each.suite)) for each in report.experiments)
    if report.head.sha == report.trusted.sha or not (suites := [*report.suites, *experiments]):
        return False
    return is_later(ledger.latest(_key(suites[0])), report.head.sha, objects)


def is_later(entry: Entry | None, head: str | None, objects: Objects) -> bool:
    """Whether an entry was written at a commit that descends from `head`."""
    with suppress(Undecided):  # A force push may have taken that commit away.
        if head and entry and entry.commit and entry.commit != head:
            return objects.merge_base(head, objects.require(entry.commit)) == head
    return False


def run_draft(
    report: Report, ledger: Ledger, actor: str, scheduled: bool, option_hashes: tuple[str, ...]
) -> Draft:
    scores, gates = (
        tuple(_suite_score(s) for s in report.suites if not s.tenant),
        brief_gates(report.gates),
    )
    verdict = exit_before_override(report).name.lower()
    is_excused = verdict == "pass" and any(gate.passed is False for gate in gates)
    opening = "nothing blocks" if is_excused else verdict.replace("_", " ")
    summary = f"{opening}: {_tally(scores, gates)}"
    run = RunRecord(summary, verdict, scheduled, scores, gates, report.usage, option_hashes)
    # Of two definitions of one experiment, the last is the commit's own.
    live = [e for e in report.experiments if not e.tenant and any(i.for_record for i in e.cases)]
    suites = [
        *(s for s in report.suites if not s.tenant),
        *(each._replace(suite=record_name(each.suite)) for each in live),
    ]
    results = {_key(s): encode(SuiteCases((*_case_scores(ledger, s),))) for s in suites}
    scope = report.scopes[0] if len(report.scopes) == 1 else None
    return Draft("run", actor, scope, None, report.head.sha, encode(run), tuple(results), results)


def _tally(scores: tuple[SuiteScore, ...], gates: tuple[Gate, ...]) -> str:
    passed, total = sum(score.passed for score in scores), sum(score.total for score in scores)
    silent = sum(score.unanswered or 0 for score in scores)
    decided = [gate.passed for gate in gates if gate.passed is not None]
    parts = {
        f"{passed:,} of {count(total, 'case')} passed": total,
        f"{silent:,} got no answer": silent,
        f"{sum(decided):,} of {count(len(decided), 'gate')} met": len(decided),
        f"{count(len(gates) - len(decided), 'gate')} undecided": len(gates) - len(decided),
    }
    return ", ".join(part for part, number in parts.items() if number) or "validation alone"


def _suite_score(suite: SuiteReport) -> SuiteScore:
    statuses = [case.status for case in suite.cases if not case.unanswered]
    passed, unanswered = statuses.count("passed"), len(suite.cases) - len(statuses)
    total = passed + sum(status in BROKEN for status in statuses)
    return SuiteScore(suite.scope, suite.base_dir, suite.suite, passed, total, unanswered)


def _case_scores(ledger: Ledger, suite: SuiteReport) -> Iterator[CaseScore]:
    cases = [case for case in suite.cases if case.change != "removed"]
    # An outage or an offline run says nothing about a case, so its last result stands.
    silent = {c.case for c in cases if c.unanswered or c.status in ("skipped", "unaffected")}
    silent |= {case.case for case in cases if case.for_record and not case.for_record.values}
    earlier = _last_scores(ledger, _key(suite)) if silent else {}
    yield from (_case_score(case) for case in cases if case.case not in silent)
    yield from (earlier[name] for name in sorted(silent & earlier.keys()))


def _case_score(case: CaseReport) -> CaseScore:
    # One unlucky sample must not turn the next real regression into an old failure.
    passes, (values, leaks) = case.status == "passed", case.for_record or ForRecord(())
    samples = dict(values).get(PASS_RATE) or (float(passes),)
    if len(samples) > 2 and not case.leaks:
        passes = 2 * sum(samples) > len(samples)
    elif standing(case) == "noise":
        passes = True
    failed = (
        () if passes else tuple((failure.type, str(failure.value)) for failure in case.failures)
    )
    status = "passed" if passes else case.status if case.status in BROKEN else "failed"
    return CaseScore(case.case, status, int(sum(samples)), len(samples), failed, values, leaks)


def _last_scores(ledger: Ledger, key: str, but: str | None = None) -> dict[str, CaseScore]:
    entry = ledger.latest(key)
    if entry and but and entry.commit == but:
        earlier = (each for each in reversed(ledger.entries()) if key in each.keys)
        entry = next((each for each in earlier if each.commit != but), None)
    stored = typed(SuiteCases, entry, ledger.attachment(entry, key)).cases if entry else ()
    return {score.case: score for score in stored}


def _key(suite: SuiteReport) -> str:
    return f"run {suite.base_dir}/{suite.scope} {suite.suite}"
