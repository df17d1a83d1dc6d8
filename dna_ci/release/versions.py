"""An agent's version: everything that decides its behaviour, and the hash of that."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dna_ci.documents.typed_json import encode
from dna_ci.errors import Invalid
from dna_ci.model.case import PromptRef, Subject, TargetSpec
from dna_ci.model.digests import digest
from dna_ci.model.prompt import Prompt, plain_prompt
from dna_ci.model.settings import on_agent_model
from dna_ci.sources.project import Scope


class Behaviour(NamedTuple):
    """An `Agent` as the ledger stores it."""

    prompt: str
    model: str | None
    tools: tuple[str, ...]
    tools_hash: str


class Tenancy(NamedTuple):
    tenant: str
    behaviour: Behaviour


class Version(NamedTuple):
    default: Behaviour | None  # None for an agent that only tenants have.
    tenants: tuple[Tenancy, ...]  # Those that differ from the default.

    @property
    def id(self) -> str:
        return digest(encode(self))[:16]

    def behaviour(self, tenant: str | None) -> Behaviour:
        found = next((own.behaviour for own in self.tenants if own.tenant == tenant), self.default)
        if found is None:
            names = ", ".join(own.tenant for own in self.tenants)
            raise Invalid(f"this version is only for the tenants {names}", "name one of them")
        return found


class RolledBack:
    """Today's scope, in which one agent has the prompts and the model of a stored version."""

    def __init__(self, scope: Scope, agent: str, version: Version) -> None:
        self.name, self._scope, self._agent, self._version = scope.name, scope, agent, version

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        name = ref.agent or self._scope.compose(ref).name
        if (ref.scope or self.name, name) != (self.name, self._agent):
            return self._scope.compose(ref, context)
        return plain_prompt(name, self._version.behaviour(ref.tenant).prompt)

    def defaults(self, ref: PromptRef, agent: str | None = None) -> tuple[str | None, str | None]:
        default, model = self._scope.defaults(ref, agent)
        is_stored = (ref.scope or self.name, agent) == (self.name, self._agent)
        return default, (is_stored and self._version.behaviour(ref.tenant).model) or model

    def subject(self, target: TargetSpec) -> Subject:
        today = self._scope.subject(target)
        if not today.id or (today.id.scope, today.id.name) != (self.name, self._agent):
            return today
        stored = self._version.behaviour(today.id.tenant)
        settings = target.settings
        if stored.model and target.type == "llm" and "model" not in settings:
            settings = on_agent_model(settings, stored.model)
        return today._replace(prompt=stored.prompt, settings=settings)


def version_in(scope: Scope, agent: str) -> Version:
    """Raises Invalid when the agent is missing, or one of its prompts does not compose."""

    def behaviour(tenant: str | None) -> Behaviour | None:
        own = scope.agent(agent, tenant)
        return own and Behaviour(own.prompt, own.model, own.tools, digest(own.tool_settings))

    default, found = behaviour(None), ((name, behaviour(name)) for name in sorted(scope.tenants()))
    tenants = tuple(Tenancy(name, own) for name, own in found if own and own != default)
    if not (default or tenants):
        raise Invalid(f"no agent named {agent!r} in scope {scope.name!r}")
    return Version(default, tenants)


def version_id_in(scope: Scope | None, agent: str) -> str | None:
    with suppress(Invalid):
        return version_in(scope, agent).id if scope else None
    return None
