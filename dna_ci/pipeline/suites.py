"""Runs suites against their baselines, and reports each case."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.compare.report import CaseReport, Failure, SuiteReport
from dna_ci.evals.cases import Entry, Suite
from dna_ci.evals.scoring import is_live
from dna_ci.evals.values import BROKEN, Result
from dna_ci.pipeline.baselines import Baseline, ScopeChange
from dna_ci.pipeline.context import Context
from dna_ci.verdict.compare import Judged, Pairing, Recorded, Settled, judge


class _Plan(NamedTuple):
    """One suite, with its offline cases judged and its live ones waiting."""

    change: ScopeChange
    suite: Suite
    entries: dict[str, Entry]
    judged: dict[str, Judged]
    live: list[Pairing]


def run_suites(context: Context, work: Sequence[tuple[ScopeChange, Suite]]) -> list[SuiteReport]:
    plans = [_plan(change, suite) for change, suite in work]
    settled = [Settled(())] * len(plans)
    if any(plan.live for plan in plans):
        from dna_ci.pipeline.live import settle

        # All suites at once, so that the calls of one fill the gaps of another.
        settled = settle([plan.live for plan in plans], context)
    return [_report(plan, live) for plan, live in zip(plans, settled, strict=True)]


def _plan(change: ScopeChange, suite: Suite) -> _Plan:
    view, baseline = change.head, Baseline(change, suite)
    plan = _Plan(change, suite, {entry.name: entry for entry in suite.entries}, {}, [])
    registered = change.context.settings.live.registered
    for name, entry in plan.entries.items():
        if not entry.runs:
            plan.judged[name] = judge(view.not_run(entry), *baseline.of_idle(entry))
            continue
        job = view.job(name, entry.spec, entry.target)
        pairing = baseline.pair(entry, job)
        if is_live(job, registered):
            plan.live.append(pairing)
        else:
            before = pairing.before if isinstance(pairing.before, Recorded) else None
            plan.judged[name] = judge(view.snapshot.runner.run(job), before, pairing.baseline)
    for name in baseline.names():
        if name not in plan.entries and change.new_names.get(name) not in plan.entries:
            gone = plan.entries[name] = Entry(name, None, {})
            plan.judged[name] = judge(Result("skipped"), *baseline.of_idle(gone))
    return plan


def _report(plan: _Plan, live: Settled) -> SuiteReport:
    answered = {p.head.case: j for p, j in zip(plan.live, live.cases, strict=True) if j}
    cases = tuple(
        _case(plan, entry, judged, name in answered)
        for name, entry in plan.entries.items()
        if (judged := plan.judged.get(name) or answered.get(name))
    )
    view = plan.change.head
    return SuiteReport(view.name, view.base_dir, plan.suite.name, cases, live.drop)


def _case(plan: _Plan, entry: Entry, judged: Judged, live: bool) -> CaseReport:
    result, document = judged.result, entry.document or plan.suite.document
    broken = result.status in BROKEN
    return CaseReport(
        case=entry.name,
        status=result.status,
        baseline_status=judged.baseline_status,
        change=judged.change,
        baseline=judged.baseline,
        path=document.path,
        # Finding a line means parsing the file again, so only for cases that someone will open.
        line=document.line("metadata", "name") if broken else 1,
        target_type=entry.target.get("type") or "prompt",
        agent=entry.target.get("agent"),
        failures=tuple(_failures(entry, judged)) if broken else (),
        error=result.error,
        unanswered=result.unanswered,
        output=result.reply.text if live and broken and result.reply else None,
        evidence=judged.evidence,
    )


def _failures(entry: Entry, judged: Judged) -> Iterator[Failure]:
    for index, check in enumerate(judged.result.checks):
        if not check.passed and entry.document:
            line = entry.document.line("spec", "checks", index, "value")
            # An error in the baseline ran no check, so none of today's can be called new.
            compared = judged.baseline_status not in BROKEN or bool(judged.failed_before)
            new = compared and (check.type, str(check.value)) not in judged.failed_before
            yield Failure(check.type, check.value, check.detail or "", line, new)
