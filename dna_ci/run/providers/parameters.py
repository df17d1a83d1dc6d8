"""Reads a target's parameters, in whichever protocol's spelling they are written."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from dna_ci.errors import Invalid

Parameters = Mapping[str, Any]
REMOVE = "remove it from the target"
# OpenAI caches no prefix of fewer tokens than this, and so none of fewer characters.
_SHORTEST_PREFIX = 1024
_MODES = {"auto": "auto", "none": "none", "required": "required", "any": "required"}


class ToolChoice(NamedTuple):
    """What `tool_choice` and `parallel_tool_calls` ask for between them."""

    mode: Any  # "auto", "none", "required", None, or anything else as it was written.
    name: str | None  # The one tool that must be called.
    parallel: bool | None

    def unforced(self) -> "ToolChoice":
        """The same choice, but that the model may also answer."""
        mode = "auto" if self.name else _unforced(self.mode)
        return ToolChoice(mode, None, self.parallel)


def _unforced(mode: Any) -> Any:
    """A choice among several tools has its `mode` further down."""
    if not isinstance(mode, Mapping):
        return "auto" if mode == "required" else mode
    return {k: _unforced(v) if k in ("mode", "allowed_tools") else v for k, v in mode.items()}


def picked(mapping: Parameters, *keys: str) -> dict[str, Any]:
    return {key: mapping[key] for key in keys if key in mapping}


def given(**values: Any) -> dict[str, Any]:
    """The values that are set."""
    return {key: value for key, value in values.items() if value not in (None, [], {})}


def lacking(settings: Parameters, hint: str, *keys: str) -> dict[str, str]:
    return {key: hint for key in keys if key in settings}


def stop_sequences(settings: Parameters) -> list[str]:
    stop = settings.get("stop_sequences") or settings.get("stop") or []
    return [stop] if isinstance(stop, str) else list(stop)


def tools(settings: Parameters, schema_key: str) -> list[dict[str, Any]]:
    return [_tool(each, schema_key) for each in settings.get("tools") or ()]


def _tool(written: Parameters, schema_key: str) -> dict[str, Any]:
    """Leaves out other keys, which could name a tool that the provider runs itself."""
    bare = written.get("function", written)
    if not (isinstance(bare, Mapping) and bare.get("name")):
        raise Invalid("a tool of the target has no name", "add `name` to each of `tools`")
    described = picked(bare, "name", "description", "strict")
    schema = bare.get("parameters", bare.get("input_schema"))
    return {**described, schema_key: schema} if schema else described


def tool_choice(settings: Parameters) -> ToolChoice:
    if not settings.get("tools"):  # The APIs reject a choice among no tools.
        return ToolChoice(None, None, None)
    written, parallel = settings.get("tool_choice"), settings.get("parallel_tool_calls")
    if not isinstance(written, Mapping):
        mode = _MODES.get(str(written))
        return ToolChoice(mode, None if mode else written, parallel)
    if "disable_parallel_tool_use" in written:
        parallel = not written["disable_parallel_tool_use"]
    return ToolChoice(_MODES.get(str(written.get("type")), written), name_in(written), parallel)


def name_in(choice: Any) -> str | None:
    """The tool that a choice names."""
    bare = choice.get("function", choice) if isinstance(choice, Mapping) else None
    return bare.get("name") if isinstance(bare, Mapping) else None


def response_format(settings: Parameters) -> dict[str, Any]:
    """The format with its schema beside its type, as the Responses API has it."""
    written = dict(settings.get("response_format") or {})
    inner = written.pop("json_schema", None)
    flat = {**written, **inner} if isinstance(inner, Mapping) else written
    return {"name": "reply", **flat} if flat.get("type") == "json_schema" else flat


def cache_mark(host: str, model: str, system: str | None, settings: Parameters) -> dict[str, Any]:
    """What marks the end of the prompt, for OpenAI's models that share only a marked prefix."""
    version = re.match(r"gpt-(\d{1,3})(?:\.(\d{1,3}))?(?:-|$)", model)
    is_recent = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
    if not (system and is_recent and f".{host}".endswith(".api.openai.com")):
        return {}
    size = len(system) + len(json.dumps(settings.get("tools"), default=str, skipkeys=True))
    return {"prompt_cache_breakpoint": {"mode": "explicit"}} if size >= _SHORTEST_PREFIX else {}
