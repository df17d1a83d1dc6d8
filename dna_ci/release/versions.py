"""An agent's version: everything that decides its behaviour, and the hash of that."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from dna_ci.errors import Invalid
from dna_ci.model.agent import Equipment
from dna_ci.model.case import Case, PromptRef, Subject, TargetSpec, equipped
from dna_ci.model.digests import digest
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt, plain_prompt
from dna_ci.model.scenario import with_context
from dna_ci.review.conduct import Conduct
from dna_ci.sources.project import Scope


class Behaviour(NamedTuple):
    """An `Agent` as the ledger stores it."""

    prompt: str
    model: str | None
    tools: tuple[str, ...]
    tools_hash: str
    # These have no say in the first part of a version's id. A version may be stored without them.
    offered: str | None = None  # The tools as a model is offered them, in JSON.
    with_context: str | None = None  # The prompt with its `{{context}}`, if it has one.
    tooling: str | None = None  # A hash of all else about its tools, such as an MCP server's.
    recipe: str | None = None  # What a suite file's agent is rendered from.


class Tenancy(NamedTuple):
    tenant: str
    behaviour: Behaviour
    overlay: str | None = None  # A hash of the tenant's own documents.


class Version(NamedTuple):
    default: Behaviour | None  # None for an agent that only tenants have.
    tenants: tuple[Tenancy, ...]  # Those that differ from the default.
    edition: str = ""  # Tells it from an earlier version, where only `details` differ.

    @property
    def id(self) -> str:
        return digest([self.outline, self.edition] if self.edition else self.outline)[:16]

    @property
    def outline(self) -> dict[str, Any]:
        def part(own: Behaviour) -> dict[str, Any]:
            return dict(zip(Behaviour._fields[:4], own, strict=False))

        tenants = [
            {"tenant": each.tenant, "behaviour": part(each.behaviour)} for each in self.tenants
        ]
        return {"default": self.default and part(self.default), "tenants": tenants}

    @property
    def details(self) -> list[tuple[str | None, ...]]:
        """What else decides its behaviour, such as a tool's description."""
        return [own[4:-1] for own in (self.default, *(t.behaviour for t in self.tenants)) if own]

    @property
    def is_whole(self) -> bool:
        return all(offered is not None for offered, *_ in self.details)

    @property
    def has_details(self) -> bool:
        return any(context or tooling for _, context, tooling in self.details)

    @property
    def conducts(self) -> tuple[Conduct, ...]:
        """What people read of it. One that was stored without its tools has their names."""

        def conduct(tenant: str | None, own: Behaviour) -> Conduct:
            tools = own.offered or json.dumps([{"name": name} for name in own.tools])
            return Conduct(tenant, own.with_context or own.prompt, own.model, tools, own.tools_hash)

        default = [conduct(None, self.default)] if self.default else []
        return (*default, *(conduct(each.tenant, each.behaviour) for each in self.tenants))

    def among(self, published: Sequence["Version"]) -> "Version":
        """Gives it an id of its own if it differs from a published version in details alone."""
        alike = [each for each in published if each.outline == self.outline]
        same = (each for each in alike if each.details == self.details or not each.is_whole)
        edition = next((each.edition for each in same), digest(self.details) if alike else "")
        return self._replace(edition=edition)

    def overlay(self, tenant: str) -> str | None:
        return next((own.overlay for own in self.tenants if own.tenant == tenant), None)

    def behaviour(self, tenant: str | None) -> Behaviour:
        found = next((own.behaviour for own in self.tenants if own.tenant == tenant), self.default)
        if found is None:
            names = ", ".join(own.tenant for own in self.tenants)
            raise Invalid(f"this version is only for the tenants {names}", "name one of them")
        return found


class RolledBack:
    """Today's scope, in which one agent has the prompts, model and tools of a stored version."""

    def __init__(self, scope: Scope, agent: str, version: Version) -> None:
        self.name, self._scope, self._agent, self._version = scope.name, scope, agent, version
        self._restored = cache(scope.restored)

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        name = ref.agent or self._scope.compose(ref).name
        if (ref.scope or self.name, name) != (self.name, self._agent):
            return self._scope.compose(ref, context)
        stored = self._version.behaviour(ref.tenant)
        if context and stored.with_context is not None:
            return plain_prompt(
                name, with_context(stored.with_context, str(context.get("context", "")))
            )
        return plain_prompt(name, stored.prompt)

    def not_loaded(self, case: Case) -> str:
        return self._scope.not_loaded(case)

    def subject(self, target: TargetSpec) -> Subject:
        today = self._scope.subject(target)
        if not today.id or (today.id.scope, today.id.name) != (self.name, self._agent):
            return today
        stored = self._version.behaviour(today.id.tenant)
        if stored.recipe:
            return self._restored(stored.recipe).subject(target)
        now = self._scope.equipment(target.ref, self._agent)
        tools = now.tools if stored.offered is None else map(Frozen, json.loads(stored.offered))
        own = Equipment(stored.model, tuple(tools), now.traits if today.tooling else ())
        return equipped(today._replace(prompt=stored.prompt), target, own)


def version_in(scope: Scope, agent: str) -> Version:
    """Raises Invalid when the agent is missing, or one of its prompts does not compose."""

    def behaviour(tenant: str | None) -> Behaviour | None:
        if (own := scope.agent(agent, tenant)) is None:
            return None
        ref = PromptRef(agent, None, tenant)
        roomy = scope.compose(ref, {"context": "{{context}}"}).text
        has = scope.equipment(ref, agent)
        with_room = roomy if roomy != own.prompt else None
        details = json.dumps(has.tools), with_room, digest(has.tooling) if has.tooling else None
        return Behaviour(
            own.prompt, own.model, own.tools, digest(own.tool_settings), *details, own.recipe
        )

    default, found = behaviour(None), ((name, behaviour(name)) for name in sorted(scope.tenants()))
    tenants = tuple(
        Tenancy(name, own, digest(scope.overlay(name)))
        for name, own in found
        if own and own[:4] != (default and default[:4])
    )
    if not (default or tenants):
        raise Invalid(f"no agent named {agent!r} in scope {scope.name!r}")
    return Version(default, tenants)


def version_if_any(scope: Scope | None, agent: str) -> Version | None:
    with suppress(Invalid):
        return version_in(scope, agent) if scope else None
    return None
