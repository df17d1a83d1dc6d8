"""Adds to a report how each prompt changed, and the cause of each new failure."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from dna_ci.compare.report import Report
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.evals.values import BROKEN
from dna_ci.model.prompt import Prompt
from dna_ci.pipeline.baselines import ScopeChange
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.subjects import PromptId, Versions, prompts_of
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.compose.entries import is_missing_agent


def explain(report: Report, context: Context) -> Report:
    base = context.base if report.base.sha else None
    changed = list(_changed(context.head, base, context.settings.scopes)) if base else []
    broken = any(case.status in BROKEN for suite in report.suites for case in suite.cases)
    if not changed and not broken:
        return report

    from dna_ci.pipeline.review import Review

    registered = context.settings.live.registered
    review = Review(context.head, base, changed, registered, cache(partial(ScopeChange, context)))
    suites = tuple(map(review.with_causes, report.suites)) if broken else report.suites
    hunks = review.hunks()
    watchers = review.watchers(hunks) if report.scopes else ()
    return report._replace(suites=suites, prompts=review.prompts, hunks=hunks, watchers=watchers)


def _changed(head: Snapshot, base: Snapshot, names: tuple[str, ...]) -> Iterator[Versions]:
    def wanted(snapshot: Snapshot) -> list[ScopeView]:
        return [view for view in snapshot.scopes.values() if not names or view.name in names]

    for view in wanted(head):
        # A scope that does not load has its own error, and has not lost its agents.
        with suppress(DnaCiError):
            if not view.base.fatal(view.name):
                yield from _compare(view, base)
    for old in wanted(base):
        if head.counterpart(old) is None:
            gone = (found for found in _old_prompts(old).items() if not found[0].is_file)
            yield from _listed([Versions(key, old, old, prompt, None) for key, prompt in gone])


def _compare(view: ScopeView, base: Snapshot) -> Iterator[Versions]:
    base_view = base.counterpart(view)
    now = prompts_of(view)
    then = (
        key if key.is_file else key._replace(scope=view.name, base_dir=view.base_dir)
        for key in _old_prompts(base_view)
    )
    found = []
    for key in dict.fromkeys([*now, *then]):
        if key.is_file:
            before, after = _file(base, view, key), _file(view.snapshot, view, key)
        elif key not in now and _is_broken(view, key):
            continue
        else:
            before, after = _agent(base_view, key), _agent(view, key)
        if (before and before.text) != (after and after.text):
            found.append(Versions(key, view, base_view, before, after))
    yield from _listed(found)


def _listed(found: list[Versions]) -> Iterator[Versions]:
    """An agent that comes or goes is listed for a tenant only where its prompt is another."""
    whole = {
        (v.key.name, v.before and v.before.text, v.after and v.after.text)
        for v in found
        if v.key.tenant is None and not (v.before and v.after)
    }
    for v in found:
        texts = (v.key.name, v.before and v.before.text, v.after and v.after.text)
        if v.key.tenant is None or texts not in whole:
            yield v


def _old_prompts(view: ScopeView | None) -> dict[PromptId, Prompt]:
    """A base that cannot be composed does not stand in the way of its repair."""
    with suppress(DnaCiError):
        return prompts_of(view) if view else {}
    return {}


def _agent(view: ScopeView | None, key: PromptId) -> Prompt | None:
    """A tenant that has no overlay, or none yet, gets the agent's own prompt."""
    with suppress(DnaCiError):
        return view.prompt(key.name, key.tenant) if view else None
    return None


def _file(snapshot: Snapshot, view: ScopeView, key: PromptId) -> Prompt | None:
    """A file has a past and a present whether or not a case targeted it at the time."""
    with suppress(Invalid):
        scope = snapshot.view(view.base_dir, view.name)
        return scope.source({"type": "file", "path": key.name})
    return None


def _is_broken(view: ScopeView, key: PromptId) -> bool:
    """Whether an agent with no prompt today is still there, and only fails to compose."""
    try:
        view.prompt(key.name, key.tenant)
    except Invalid as error:
        return not is_missing_agent(error)
    return False
