"""The prompts of a snapshot, and which cases test each, across scopes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dna_ci.errors import DnaCiError, Invalid
from dna_ci.evals.scoring import is_live
from dna_ci.evals.values import Job
from dna_ci.model.prompt import Prompt
from dna_ci.pipeline.diagnose import runs_suites
from dna_ci.pipeline.snapshot import Snapshot
from dna_ci.pipeline.view import ScopeView, Target


class PromptId(NamedTuple):
    """A plain file is the same prompt in every scope, so it has a name alone."""

    name: str
    tenant: str | None = None
    scope: str = ""
    base_dir: str = ""

    @property
    def is_file(self) -> bool:
        return not self.scope


class Subject(NamedTuple):
    prompt: Prompt  # A file's variables are not filled in.
    jobs: list[Job]  # One for each case that is in a suite and is not skipped.


class Versions(NamedTuple):
    """A prompt that differs between the base and today. None is one that does not exist."""

    key: PromptId
    view: ScopeView  # Today's scope, or the base's if it is gone.
    base_view: ScopeView | None
    before: Prompt | None
    after: Prompt | None


def readable(snapshot: Snapshot) -> Iterator[ScopeView]:
    """The scopes that load. A fault in one that was not asked about stops nothing."""
    for view in snapshot.scopes.values():
        with suppress(DnaCiError):
            if not view.base.load(view.name).fatal:
                yield view


def prompts_of(view: ScopeView) -> dict[PromptId, Prompt]:
    """Empty for `_lib`, whose agents are those of the scopes that inherit them."""
    if not runs_suites(view):
        return {}
    agents = {agent.name for agent in view.composer.agents(view.name)}

    def identify(name: str, tenant: str | None) -> PromptId:
        is_agent = tenant is not None or name in agents
        return PromptId(name, tenant, view.name, view.base_dir) if is_agent else PromptId(name)

    found = {identify(*key): prompt for key, prompt in view.prompts().items()}
    # A soul or an AGENTS.md is a prompt of its own once it is the default agent or a target.
    named = (entry.target.get("agent") for entry in view.entries() if "scope" not in entry.target)
    for name in dict.fromkeys([None, *named]):
        with suppress(Invalid):
            prompt = view.prompt(name)
            found.setdefault(PromptId(prompt.name, None, view.name, view.base_dir), prompt)
    return found


def tested_by(view: ScopeView, target: Target) -> tuple[PromptId, Prompt] | None:
    """None when the target has no prompt, or one that cannot be composed."""
    with suppress(Invalid):
        if prompt := view.source({**target, "vars": None}):
            path = target.get("path") if target.get("type") not in (None, "prompt") else None
            if path and view.snapshot.tree.kind(path) == "file":
                return PromptId(prompt.name), prompt
            scope, tenant = target.get("scope") or view.name, target.get("tenant") or None
            return PromptId(prompt.name, tenant, scope, view.base_dir), prompt
    return None


def subjects(views: Iterable[ScopeView]) -> dict[PromptId, Subject]:
    found: dict[PromptId, Subject] = {}
    for view in filter(runs_suites, views):
        for key, prompt, job in _jobs(view):
            found.setdefault(key, Subject(prompt, [])).jobs.append(job)
    return found


def offline(jobs: Iterable[Job]) -> list[Job]:
    return [job for job in jobs if not is_live(job, ())]


def _jobs(view: ScopeView) -> Iterator[tuple[PromptId, Prompt, Job]]:
    by_target: dict[str, tuple[Target, dict[str, Target]]] = {}
    for entry in view.entries():
        if entry.runs:
            cases = by_target.setdefault(repr(entry.target), (entry.target, {}))[1]
            cases[entry.name] = entry.spec
    for target, cases in by_target.values():
        if tested := tested_by(view, target):
            text = view.job("", {}, target).prompt
            for name, spec in cases.items():
                yield *tested, Job(view.name, name, spec, target, text)


def require_prompts(views: Iterable[ScopeView]) -> None:
    """Raises for a prompt that cannot be composed, which a diff would otherwise pass over."""
    for view in filter(runs_suites, views):
        for tenant in (None, *view.base.tenants(view.name)):
            view.composer.view(view.name, tenant)
            for agent in view.composer.agents(view.name, tenant):
                view.prompt(agent.name, tenant)
