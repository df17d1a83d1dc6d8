"""Which cases test each prompt, and which prompts a change altered."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from dna_ci.errors import DnaCiError, Invalid
from dna_ci.model.case import Case, PromptId, PromptRef
from dna_ci.model.prompt import Prompt
from dna_ci.sources.project import Project, Scope


class Versions(NamedTuple):
    """A prompt that differs between the base and today. None is one that does not exist."""

    key: PromptId
    scope: Scope  # Today's, or the base's if it is gone.
    base: Scope | None
    before: Prompt | None
    after: Prompt | None


def cases_by_prompt(project: Project) -> dict[PromptId, list[Case]]:
    """The cases that are in a suite and are not skipped, across scopes."""
    found: dict[PromptId, dict[object, Case]] = {}
    for scope in project.readable():
        for case in scope.cases():
            if case.runs and case.subject.id:
                found.setdefault(case.subject.id, {})[scope, case.name, case.target] = case
    return {key: list(cases.values()) for key, cases in found.items()}


def prompt_at(scope: Scope, key: PromptId) -> Prompt:
    """A prompt as it is written: a file's variables are not filled in."""
    if key.is_file:
        return scope.project.written(key.name)
    return scope.compose(PromptRef(key.name, key.scope, key.tenant))


def changed(head: Project, base: Project, names: Collection[str]) -> Iterator[Versions]:
    for scope in (each for each in head.scopes.values() if not names or each.name in names):
        # A scope that does not load has its own error, and has not lost its agents.
        with suppress(DnaCiError):
            if not scope.fatal():
                yield from _listed(list(_compare(scope, base)))
    for old in (each for each in base.scopes.values() if not names or each.name in names):
        if head.counterpart(old) is None:
            gone = (found for found in _old_prompts(old).items() if not found[0].is_file)
            yield from _listed([Versions(key, old, old, prompt, None) for key, prompt in gone])


def _compare(scope: Scope, base: Project) -> Iterator[Versions]:
    old, now = base.counterpart(scope), scope.prompts()
    then = (
        k if k.is_file else PromptId(*k[:2], scope.name, scope.folder) for k in _old_prompts(old)
    )
    for key in dict.fromkeys([*now, *then]):
        # A file has a past whether or not a case targeted it then.
        before = _prompt(base.stand_in(scope) if key.is_file else old, key)
        after = _prompt(scope, key)
        is_broken = after is None and not key.is_file and _still_exists(scope, key)
        old_text, new_text = (each.text if each else "" for each in (before, after))
        if old_text != new_text and not is_broken:
            yield Versions(key, scope, old, before, after)


def _listed(found: list[Versions]) -> Iterator[Versions]:
    """Lists an agent that comes or goes for a tenant only where its prompt is another."""

    def texts(each: Versions) -> object:
        return each.key.name, each.before and each.before.text, each.after and each.after.text

    whole = {texts(v) for v in found if v.key.tenant is None and not (v.before and v.after)}
    return (each for each in found if each.key.tenant is None or texts(each) not in whole)


def _old_prompts(scope: Scope | None) -> dict[PromptId, Prompt]:
    """The base's prompts. One that cannot be composed does not stand in the way of its repair."""
    with suppress(DnaCiError):
        return scope.prompts() if scope else {}
    return {}


def _prompt(scope: Scope | None, key: PromptId) -> Prompt | None:
    """A tenant that has no overlay, or none yet, gets the agent's own prompt."""
    with suppress(DnaCiError):
        if scope:
            return prompt_at(scope, key if key.is_file else key._replace(scope=scope.name))
    return None


def _still_exists(scope: Scope, key: PromptId) -> bool:
    try:
        prompt_at(scope, key)
    except Invalid as error:
        return not scope.is_missing(error)
    return False
