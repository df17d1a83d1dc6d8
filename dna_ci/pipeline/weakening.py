"""Runs the base's version of each edited, skipped or removed case on the new prompts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from dna_ci.compare.report import SuiteReport, Weakened
from dna_ci.errors import DnaCiError
from dna_ci.evals.cases import Entry
from dna_ci.evals.scoring import BUILT_IN_TARGETS, is_live
from dna_ci.evals.values import BROKEN, Job, Result
from dna_ci.pipeline.baselines import ScopeChange
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.view import ScopeView, Target
from dna_ci.verdict.weakened import CRITERIA, by_name, weakened

_SUBJECT = ("agent", "scope", "tenant", "path", "vars")  # These say whose prompt a target tests.
_ROUNDS = (range(1), range(1, 3), range(3, 10))  # The numbers of the samples in each.


class _Edit(NamedTuple):
    """The two forms of a case, both on today's prompts."""

    old: Job
    new: Job


def ran_at_base(base: ScopeView, suites: Collection[str]) -> dict[str, list[Entry]]:
    return by_name(entry for entry in base.entries(suites) if entry.runs)


def keeps_a_case(change: ScopeChange) -> bool:
    """Whether any case that ran at the base still does, or has a diagnostic to say why not."""
    suites = change.context.settings.suites
    now = {entry.name for entry in change.head.entries(suites) if entry.runs or entry.invalid}
    before = ran_at_base(change.base, suites) if change.base else {}
    fatal = change.head.base.fatal(change.head.name)
    return any(fatal or change.new_names.get(name, name) in now for name in before)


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

    edits: dict[int, _Edit] = {}  # The live ones, by the id of the base's entry.
    results: dict[int, Result] = {}

    def passes(entry: Entry) -> bool:
        job = view.job(entry.name, entry.spec, entry.target)
        if is_live(job, registered):
            # Under --offline, to make a case live is a way to skip it.
            return offline or entry.name in passed
        return view.snapshot.runner.run(job).status == "passed"

    def would_fail(old: Entry, new: Entry | None) -> str | None:
        job = _old_job(base, view, old, new, registered)
        if not is_live(job, registered):
            return _why(view.snapshot.runner.run(job))
        if new is None or offline:
            return None
        edits[id(old)] = _Edit(job, view.job(new.name, new.spec, new.target))
        return _why_answered(job, results[id(old)], context) if id(old) in results else None

    now = {**change.now, **{old: change.now[new] for old, new in change.new_names.items()}}
    before = ran_at_base(base, context.settings.suites)
    found = list(weakened(view.name, before, now, passes, would_fail))
    if edits:
        # The first pass only gathered the live cases, so that their calls can be made together.
        results.update(_run_old_forms(edits, context))
        found = list(weakened(view.name, before, now, passes, would_fail))
    yield from found


def _old_job(
    base: ScopeView, view: ScopeView, old: Entry, new: Entry | None, registered: Collection[str]
) -> Job:
    """The base's version of a case, with its own target, on today's prompt."""
    job = view.job(old.name, old.spec, old.target)
    if new and job.target_type not in (*BUILT_IN_TARGETS, *registered):
        return view.job(old.name, old.spec, new.target)
    if new is None or not job.error or _are_two_prompts(base, old, new):
        return job
    # The agent or file was renamed, so the old checks go where the new ones do.
    same_type = old.target.get("type") == new.target.get("type")
    settings = _settings(old.target if same_type else new.target)
    subject = {key: new.target[key] for key in _SUBJECT if key in new.target}
    return view.job(old.name, old.spec, {**settings, **subject})


def _settings(target: Target) -> dict[str, object]:
    return {key: value for key, value in target.items() if key not in _SUBJECT}


def _are_two_prompts(base: ScopeView, old: Entry, new: Entry) -> bool:
    """If the base had both, the case was pointed at something else, and nothing was renamed."""
    try:
        was, now = base.source(old.target), base.source(new.target)
    except DnaCiError:
        return False
    return bool(was and now and was.name != now.name)


def _criteria(job: Job) -> list[object]:
    return [job.prompt, *(job.spec.get(key) for key in ("checks", *CRITERIA))]


def _run_old_forms(edits: Mapping[int, _Edit], context: Context) -> dict[int, Result]:
    """The result of each old form that differs from its new one."""
    session = context.session
    moved = {
        k: e.old for k, e in edits.items() if _settings(e.old.target) != _settings(e.new.target)
    }
    results = _best_samples(moved, context)
    rest = {}
    for key, (old, new) in edits.items():
        # A model that was shut down must not block its own replacement.
        retired = key in results and results[key].unanswered and not session.out_of_budget
        if retired and old.target_type == new.target_type:
            why = results.pop(key).error
            session.note("notice", f"a target that this change replaces gave no answer: {why}")
        if key not in results and _criteria(old) != _criteria(new):
            rest[key] = old._replace(target=new.target), 0
    return results | dict(zip(rest, session.sample([*rest.values()]), strict=True))


def _best_samples(jobs: Mapping[int, Job], context: Context) -> dict[int, Result]:
    """A new model meets every case at once, so one that fails only now and then must not count."""
    best: dict[int, Result] = {}
    for numbers in _ROUNDS:
        draws = [(key, n) for key in jobs if key not in best or _why(best[key]) for n in numbers]
        results = context.session.sample([(jobs[key], number) for key, number in draws])
        for (key, _), result in zip(draws, results, strict=True):
            if key not in best or result.status == "passed":
                best[key] = result
    return best


def _why_answered(job: Job, result: Result, context: Context) -> str | None:
    if result.unanswered:
        message = f"whether the edit weakens {job.case} is unknown: {result.error}"
        blocks = "weakened" in context.settings.fail_on
        context.session.note("undecided" if blocks else "notice", message)
    return _why(result)


def _why(result: Result) -> str | None:
    if result.status not in BROKEN or result.unanswered:
        return None
    return result.error or next(check.detail for check in result.checks if not check.passed)
