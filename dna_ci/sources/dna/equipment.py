"""An agent's model and tools, as its documents give them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from dna_ci.documents.document import Document, mapping, sequence
from dna_ci.model.agent import Equipment, Trait
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.frozen import Frozen, ordered
from dna_ci.sources.dna.reading import first_genome

TOOL_FIELDS = (
    *("tools", "tool_groups", "tools_requiring_confirmation", "mandatory_tool_calls"),
    *("mcp_servers", "shell_sandbox", "team_members"),
)
EQUIPPING = ("Genome", "Tool", "MCPFederation")  # The other Kinds that have a say.
_OF_A_TOOL = ("input_schema", "requires_confirmation", "read_only")
_NO_ARGUMENTS = {"type": "object", "properties": {}}


def equipment_of(agent: Document | None, documents: Sequence[Document]) -> Equipment:
    """With no agent it is the scope's default model alone."""
    genome = first_genome(documents)
    owners = ((agent, "model"), (genome, "default_llm"))
    owner, key = next(((d, k) for d, k in owners if d and d.spec.get(k)), (None, ""))
    model = owner.spec[key] if owner and isinstance(owner.spec[key], str) else None
    traits = [_trait("model", owner, "spec", key)] if owner and model else []
    fields = [field for field in TOOL_FIELDS if field in agent.spec] if agent else []
    if not (agent and fields):
        return Equipment(model, (), tuple(traits))
    traits += (_trait(field, agent, "spec", field) for field in fields)
    defined = {each.name: each for each in documents if each.kind == "Tool"}
    tools = [defined[name] for name in dict.fromkeys(_listed(agent)) if name in defined]
    for tool in tools:
        places = [_description(tool), *(("spec", key) for key in _OF_A_TOOL)]
        traits += (
            _trait(f"tool {tool.name}: {at[1]}", tool, *at) for at in places if _at(tool, at)
        )
    servers = {name for name, _ in _servers(agent)}
    for server in (d for d in documents if d.kind == "MCPFederation" and d.name in servers):
        traits.append(_trait(f"MCP server {server.name}", server, "spec"))
    return Equipment(model, tuple(map(_offered, tools)), tuple(traits))


def undefined_tools(agent: Document, documents: Sequence[Document]) -> Iterator[Diagnostic]:
    """Finds the tools that an agent lists, and that neither a Tool nor an MCP server gives."""
    if not (listed := _listed(agent)):
        return
    known = {each.name for each in documents if each.kind == "Tool"}
    federations = {each.name: each.spec for each in documents if each.kind == "MCPFederation"}
    for server, own in _servers(agent):
        if not (allowed := own or sequence(federations.get(server, {}).get("allowed_tools"))):
            return  # Such a server may have any tool.
        known.update(map(str, allowed))
    for index, name in (each for each in enumerate(listed) if each[1] not in known):
        message = (
            f"nothing defines the tool {name!r}, so the model of {agent.name!r} is not sent it"
        )
        hint = did_you_mean(name, known, "add a Tool document of that name, or remove the name")
        yield agent.warning("unknown-tool", message, hint, ("spec", "tools", index), name)


def _listed(agent: Document) -> list[str]:
    return [str(name) for name in sequence(agent.spec.get("tools"))]


def _servers(agent: Document) -> Iterator[tuple[str, list[Any]]]:
    """Each MCP server's name, and the tools to which the agent narrows it."""
    for server in sequence(agent.spec.get("mcp_servers")):
        yield (
            str(mapping(server).get("ref", server)),
            sequence(mapping(server).get("allowed_tools")),
        )


def _description(tool: Document) -> Keys:
    return ("metadata" if tool.metadata.get("description") else "spec"), "description"


def _offered(tool: Document) -> Frozen:
    schema = mapping(tool.spec.get("input_schema")) or _NO_ARGUMENTS
    described = {"description": str(text)} if (text := _at(tool, _description(tool))) else {}
    # Through JSON, since YAML also has dates, and keys that are not text.
    parameters = json.loads(json.dumps(schema, default=str, skipkeys=True))
    return Frozen(name=tool.name, **described, parameters=parameters)


def _at(document: Document, keys: Keys) -> Any:
    value: Any = document.envelope
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _trait(name: str, document: Document, *keys: str | int) -> Trait:
    return Trait(name, ordered(_at(document, keys)) or None, partial(_place, document, keys))


def _place(document: Document, keys: Keys) -> tuple[str, int]:
    spot = document.spot(*keys)
    return spot.path, spot.line
