"""The spec fields that DNA keeps of each built-in Kind, in its order and with its defaults."""

from collections.abc import Mapping
from typing import Any

_DEFAULTS: dict[str, Any] = {"": None, "text": "", "list": [], "map": {}, "flag": False}


def _fields(names: str, **defaults: Any) -> dict[str, Any]:
    """`name` is null by default, `name:list` an empty list, and so on."""
    typed = (name.partition(":") for name in names.split())
    return {name: defaults.get(name, _DEFAULTS[form]) for name, _, form in typed}


METADATA = _fields("name:text description:text version:text icon:text group:text labels:map")
# The mappings in an Agent that have fields of their own.
AGENT_PARTS = {
    "voice_persona": _fields(
        """voice style archetype interruption_tolerance preamble:flag mcp_egress:flag wake_word
        budget""",
        voice="cedar",
        interruption_tolerance="high",
        budget=5.0,
    ),
    "delegation_target_for": _fields(
        "agents:list format typical_seconds use_when purpose", format="text"
    ),
}
FIELDS: Mapping[str, Mapping[str, Any]] = {
    "Genome": _fields(
        """owner owner_tenant repository visibility mandatory:flag global_scope:flag parent_scope
        version changelog_url deprecated:flag deprecated_message default_agent default_llm budget
        tags:list capabilities:list dependencies:list""",
        visibility="public",
    ),
    "Agent": _fields(
        """instruction:text instruction_file objective:text description:text model type soul
        skills:list tools:list team_members:list tags:list guardrails:list promptTemplate layout
        tool_groups:list mcp_servers:list tools_requiring_confirmation:list shell_sandbox
        reflect_before_write prompt_format max_turns agent_kind rubric rubric_max_iterations
        mandatory_tool_calls:list input_schema invoked_by_engine locale_strings voice_persona
        target_scopes writes_kind creative_slots:list system_slots:map writes_kinds:map reads:map
        delegation_target_for"""
    ),
    "Skill": _fields(
        "instruction:text scripts:map references:map assets:map extras:map root_files:map"
    ),
    "Soul": _fields("soul_content:text soul_json style_content:text agents_content:text"),
    "Guardrail": _fields("rules:list severity scope", severity="warn", scope="both"),
    "AgentDefinition": _fields("content:text"),
    "UseCase": _fields(
        """primary_actor supporting_actors:list agents:list tools:list skills:list soul
        guardrails:list preconditions:list main_flow:list alternate_flows:list postconditions:list
        success_criteria:list"""
    ),
    "Hook": _fields(
        "target type action fields:map body:text",
        target="pre_build_prompt",
        type="middleware",
        action="inject_fields",
    ),
    "SafetyPolicy": _fields(
        """scope action severity rules:list recognizers:list engine model backend threshold
        categories mask_char budget_ms""",
        scope="both",
        action="mask",
        severity="error",
        engine="presidio",
        model="openai/privacy-filter",
        backend="auto",
        threshold=0.8,
        mask_char="[REDACTED]",
        budget_ms=1000.0,
    ),
    "LayerPolicy": _fields("layer_id:text policies:map composition_rules:map"),
}
