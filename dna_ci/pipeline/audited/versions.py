"""An agent's version: everything that decides its behaviour, and the hash of that."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, sequence
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Invalid
from dna_ci.model.prompt import Prompt, plain_prompt
from dna_ci.pipeline.view import ScopeView, Target
from dna_ci.run.fingerprint import digest
from dna_ci.sources.dna.compose.composer import Composer

_TOOL_FIELDS = (
    "tools",
    "tool_groups",
    "tools_requiring_confirmation",
    "mandatory_tool_calls",
    "mcp_servers",
    "shell_sandbox",
    "team_members",
)


class Behaviour(NamedTuple):
    prompt: str
    model: str | None
    tools: tuple[str, ...]
    tools_hash: str  # Of every field about tools, and of the Tool documents that they name.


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


class _Stored(Composer):
    """Python targets compose through this too, so they are given the stored prompt as well."""

    def __init__(self, view: ScopeView, agent: str, version: Version) -> None:
        super().__init__(view.base)
        self._subject = (view.name, agent)
        self._version = version

    def behaviour(self, scope: str, agent: str | None, tenant: str | None) -> Behaviour | None:
        return self._version.behaviour(tenant) if (scope, agent) == self._subject else None

    def prompt(
        self,
        scope: str,
        agent: str | None = None,
        tenant: str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Prompt:
        name = agent or super().prompt(scope, None, tenant).name
        stored = self.behaviour(scope, name, tenant)
        if stored is None:
            return super().prompt(scope, agent, tenant, context)
        return plain_prompt(name, stored.prompt)


class AtVersion(ScopeView):
    """Today's scope, in which one agent has the prompts and the model of a stored version."""

    def __init__(self, view: ScopeView, agent: str, version: Version) -> None:
        self._stored = _Stored(view, agent, version)
        super().__init__(view.snapshot, view.base_dir, view.name, view.base, self._stored)

    def model(self, target: Target, prompt: Prompt | None) -> dict[str, str]:
        scope, tenant = target.get("scope") or self.name, target.get("tenant")
        stored = self._stored.behaviour(scope, prompt.name if prompt else None, tenant)
        if stored is None:
            return super().model(target, prompt)
        return {"model": stored.model} if stored.model else {}


def agent_names(view: ScopeView) -> list[str]:
    """Of the scope and its tenants. A scope that does not load has none."""
    tenants = (None, *view.base.tenants(view.name))
    return sorted({a.name for tenant in tenants for a in view.composer.agents(view.name, tenant)})


def version_in(view: ScopeView, agent: str) -> Version:
    """Raises Invalid when the agent is missing, or one of its prompts does not compose."""
    default = _behaviour(view, agent, None)
    found = ((name, _behaviour(view, agent, name)) for name in sorted(view.base.tenants(view.name)))
    tenants = tuple(Tenancy(name, own) for name, own in found if own and own != default)
    if not (default or tenants):
        raise Invalid(f"no agent named {agent!r} in scope {view.name!r}")
    return Version(default, tenants)


def version_id_in(view: ScopeView | None, agent: str) -> str | None:
    with suppress(Invalid):
        return version_in(view, agent).id if view else None
    return None


def _behaviour(view: ScopeView, agent: str, tenant: str | None) -> Behaviour | None:
    own = next((a for a in view.composer.agents(view.name, tenant) if a.name == agent), None)
    if own is None:
        return None
    prompt = view.prompt(agent, tenant)
    model = view.model({"tenant": tenant}, prompt).get("model")
    names = tuple(map(str, sequence(own.spec.get("tools"))))
    tools = _tools(own, names, view.composer.documents(view.name, tenant))
    return Behaviour(prompt.text, model, names, digest(tools))


def _tools(agent: Document, names: tuple[str, ...], documents: list[Document]) -> Mapping[str, Any]:
    fields = {name: agent.spec[name] for name in _TOOL_FIELDS if agent.spec.get(name)}
    defined = {d.name: d.spec for d in documents if d.kind == "Tool" and d.name in names}
    return {**fields, "defined": defined}
