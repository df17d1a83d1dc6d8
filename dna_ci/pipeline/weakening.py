"""Runs the base's version of each edited, skipped or removed case on the new prompts."""

from collections.abc import Collection, Iterator, Sequence

from dna_ci.errors import DnaCiError
from dna_ci.evals.cases import Entry
from dna_ci.evals.scoring import BUILT_IN_TARGETS, is_live
from dna_ci.evals.values import BROKEN, Job, Result
from dna_ci.pipeline.baselines import ScopeChange
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.view import ScopeView
from dna_ci.verdict.values import SuiteReport, Weakened
from dna_ci.verdict.weakened import CRITERIA, by_name, weakened


def ran_at_base(base: ScopeView, suites: Collection[str]) -> dict[str, list[Entry]]:
    return by_name(entry for entry in _chosen(base, suites) if entry.runs)


def keeps_a_case(change: ScopeChange) -> bool:
    """Whether any case that ran at the base still does, or has a diagnostic to say why not."""
    suites = change.context.settings.suites
    now = {entry.name for entry in _chosen(change.head, suites) if entry.runs or entry.invalid}
    before = ran_at_base(change.base, suites) if change.base else {}
    fatal = change.head.base.fatal(change.head.name)
    return any(fatal or change.new_names.get(name, name) in now for name in before)


def _chosen(view: ScopeView, suites: Collection[str]) -> Iterator[Entry]:
    chosen = (suite for name, suite in view.suites.items() if not suites or name in suites)
    return (entry for suite in chosen for entry in suite.entries)


def removed_with(base: ScopeView, suites: Collection[str]) -> Iterator[Weakened]:
    """The cases of a scope that the change deleted."""
    return weakened(base.name, ran_at_base(base, suites), {}, lambda _: False, lambda *_: None)


def weakened_in(change: ScopeChange, reports: Sequence[SuiteReport]) -> Iterator[Weakened]:
    if change.base is None or change.head.base.fatal(change.head.name):
        return
    base, view, context = change.base, change.head, change.context
    registered = context.settings.live.registered
    offline = context.settings.live.offline
    passed = {
        case.case
        for report in reports
        if (report.base_dir, report.scope) == (view.base_dir, view.name)
        for case in report.cases
        if case.status == "passed"
    }

    def passes(entry: Entry) -> bool:
        job = view.job(entry.name, entry.spec, entry.target)
        if is_live(job, registered):
            # Under --offline, to make a case live is a way to skip it.
            return offline or entry.name in passed
        return view.snapshot.runner.run(job).status == "passed"

    def would_fail(old: Entry, new: Entry | None) -> str | None:
        job = view.job(old.name, old.spec, old.target)
        unknown = job.target_type not in (*BUILT_IN_TARGETS, *registered)
        if new and (unknown or (job.error and not _are_two_prompts(base, old, new))):
            # The agent or file was renamed, so the old checks go where the new ones do.
            job = view.job(old.name, old.spec, new.target)
        if not is_live(job, registered):
            return _why(view.snapshot.runner.run(job))
        if new is None or offline:
            return None
        # Another model is a change to what is tested, which the comparison judges.
        now = view.job(new.name, new.spec, new.target)
        if now.target_type == job.target_type:
            job = job._replace(target=now.target)
        if (job.prompt, *_criteria(old)) == (now.prompt, *_criteria(new)):
            return None
        return _why_live(job, context)

    now = {**change.now, **{old: change.now[new] for old, new in change.new_names.items()}}
    before = ran_at_base(base, context.settings.suites)
    yield from weakened(view.name, before, now, passes, would_fail)


def _are_two_prompts(base: ScopeView, old: Entry, new: Entry) -> bool:
    """If the base had both, the case was pointed at something else, and nothing was renamed."""
    try:
        was, now = base.source(old.target), base.source(new.target)
    except DnaCiError:
        return False
    return bool(was and now and was.name != now.name)


def _criteria(entry: Entry) -> list[object]:
    return [entry.spec.get(key) for key in ("checks", *CRITERIA)]


def _why_live(job: Job, context: Context) -> str | None:
    [[result]] = context.session.run([job])
    if result.unanswered:
        message = f"whether the edit weakens {job.case} is unknown: {result.error}"
        blocks = "weakened" in context.settings.fail_on
        context.session.note("undecided" if blocks else "notice", message)
    return _why(result)


def _why(result: Result) -> str | None:
    if result.status not in BROKEN or result.unanswered:
        return None
    return result.error or next(check.detail for check in result.checks if not check.passed)
