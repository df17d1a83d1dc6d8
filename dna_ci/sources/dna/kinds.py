"""The Kinds that DNA has built in: their marker files, and the fields that it keeps of each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dna_ci.documents.document import OWN_API, Document
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Severity

DNA = "github.com/ruinosus/dna"
CORE_API = f"{DNA}/v1"
EVAL_API = f"{DNA}/eval/v1"
EVAL_KINDS = ("EvalCase", "EvalSuite", "EvalRun", "EvalBaseline")
OWN_KINDS = ("Dataset", "Experiment", "Access")
TEST_KINDS = (*EVAL_KINDS, *OWN_KINDS)  # Those that test agents, and are no part of one.
MAIN_KINDS = ("Agent", "Skill", "Soul", "Guardrail", "Genome")
NOT_INHERITED = str.split(
    "Genome LayerPolicy KindDefinition Engram Memory Roadmap Epic Feature Issue Narrative Plan "
    "Sprint Story KindNamespace WorkspaceScopeGrant"
)


class Kind(NamedTuple):
    name: str
    api_version: str
    alias: str = ""
    composed: bool = False  # Only these reach a prompt. The others are records.
    described_by: str = ""  # The field that a missing description is derived from.
    priority: int | None = None  # Among prompt targets; None for a Kind that is not one.
    flattened: bool = False
    filters: tuple[tuple[str, str], ...] = ()  # Each is a field, and the alias it selects from.
    custom: bool = False
    inherited: bool = True


class Marker(NamedTuple):
    """A file name that makes a bundle of its folder."""

    file: str
    kind: Kind
    body_field: str = "body"
    body_as: str = "text"


_AGENT_FILTERS = (
    ("soul", "soulspec-soul"),
    ("skills", "agentskills-skill"),
    ("guardrails", "guardrails-guardrail"),
    ("actors", "helix-actor"),
)
_COMPOSED = (
    Kind("Genome", CORE_API, "helix-genome", True),
    Kind("Agent", CORE_API, "helix-agent", True, priority=10, filters=_AGENT_FILTERS),
    Kind("Skill", "agentskills.io/v1", "agentskills-skill", True, "instruction"),
    Kind("Soul", "soulspec.org/v1", "soulspec-soul", True, "soul_content", 1, True),
    Kind("AgentDefinition", "agents.md/v1", "agentsmd-agent", True, "content", 1, True),
    Kind("Guardrail", CORE_API, "guardrails-guardrail", True, "instruction"),
    Kind("UseCase", CORE_API, "helix-usecase", True),
    Kind("Hook", CORE_API, "helix-hook", True, "body"),
    Kind("SafetyPolicy", CORE_API, "helix-safety-policy", True),
    Kind("Actor", CORE_API, "helix-actor", True),
    Kind("Setting", CORE_API, "helix-setting", True, "purpose"),
    Kind("Theme", CORE_API, "helix-theme", True, "tagline"),
    Kind("UserProfile", CORE_API, "helix-user-profile", True, "display_name"),
    Kind("Canvas", CORE_API, "helix-canvas", True, "title"),
    Kind("Recognizer", "presidio/v1", "presidio-recognizer", True, "entity_type"),
    Kind("UserRoleAssignment", f"{DNA}/audit/v1", "audit-userroleassignment", True),
    Kind("Comment", f"{DNA}/collab/v1", "collab-comment", True),
    Kind("KindDefinition", f"{DNA}/core/v1", "kinddef-kinddefinition", True),
    Kind("EvidencePolicy", f"{DNA}/evidence/v1", "evidence-policy", True),
    Kind("MCPFederation", f"{DNA}/federation/v1", "federation-mcp", True),
    Kind("Lesson", f"{DNA}/lesson/v1", "lesson-lesson", True),
    Kind("LayerPolicy", f"{DNA}/policy/v1", "policy-layer-policy", True),
    Kind("Research", f"{DNA}/research/v1", "research-research", True),
    Kind("Tenant", f"{DNA}/tenant/v1", "tenant-tenant", True),
    Kind("TenantMembership", f"{DNA}/tenant/v1", "tenant-membership", True),
    Kind("TestGuide", f"{DNA}/testkit/v1", "testkit-test-guide", True),
    Kind("TestRun", f"{DNA}/testkit/v1", "testkit-test-run", True),
)
_RECORDS = {
    CORE_API: "App Copilot Engram Solution Tool",
    EVAL_API: " ".join(EVAL_KINDS),
    "mif-spec.dev/v1": "Memory",
    f"{DNA}/runtime/v1alpha1": "GenUIBinding GenUIComponent RuntimeBinding",
    f"{DNA}/a2a/v1": "AgentCatalogEntry AgentGrant RemoteAgent",
    f"{DNA}/artifact/v1": "KnowledgeChunk SourceArtifact",
    f"{DNA}/audit/v1": "AuditLog",
    f"{DNA}/automation/v1": "Automation",
    f"{DNA}/cloud/v1": "PlanBinding PricingPlan",
    f"{DNA}/doc/v1": "Doc",
    f"{DNA}/evidence/v1": "Evidence",
    f"{DNA}/intel/v1": "IntelInsight IntelSource",
    f"{DNA}/modelreg/v1": "ModelProfile",
    f"{DNA}/portfolio/v1": "Membership Organization Project Repo Role",
    f"{DNA}/sdlc/v1": (
        "ADR AgentSession Bug Changelog CognitivePolicy Epic Feature HtmlArtifact Initiative Issue "
        "Kaizen Narrative Plan Postmortem PromptTemplate Reference Retrospective RiskRegister "
        "Roadmap Spec Spike Sprint StatusReport Story Task WorkflowEvent"
    ),
    f"{DNA}/tenant/v1": "KindNamespace Workspace WorkspaceMembership WorkspaceScopeGrant",
}
BUILT_IN = {
    **{kind.name: kind for kind in _COMPOSED},
    **{name: Kind(name, api) for api, names in _RECORDS.items() for name in names.split()},
}
API_VERSIONS = frozenset({OWN_API, *(kind.api_version for kind in BUILT_IN.values())})

# Highest first. Each row is a file name, a Kind, and the body's field and form if not `body` and
# `text`. AGENT.md and SOUL.md come twice: where their own reader fails, the generic one is tried.
_MARKERS = """SKILL.md Skill instruction own, AGENTS.md AgentDefinition content own,
    AGENT.md Agent instruction own, KIND.yaml KindDefinition, LESSON.md Lesson,
    ARTIFACT.html HtmlArtifact, SOUL.md Soul soul_content own, soul.json Soul soul_content own,
    DOC.md Doc, GUARDRAIL.md Guardrail rules list, AGENT.md Agent instruction,
    LESSON_LEARNED.md Engram, SETTING.md Setting, HOOK.md Hook, MEMORY.md Memory content,
    RECOGNIZER.md Recognizer patterns, RESEARCH.md Research, SAFETYPOLICY.md SafetyPolicy rules,
    SPEC.md Spec, SESSION.md AgentSession, BUG.md Bug, TASK.md Task, SPIKE.md Spike,
    INITIATIVE.md Initiative, ADR.md ADR, CHANGELOG.md Changelog, NARRATIVE.md Narrative,
    PLAN.md Plan, POSTMORTEM.md Postmortem, PROMPT.md PromptTemplate,
    RETROSPECTIVE.md Retrospective, RISK.md RiskRegister, SOUL.md Soul instruction,
    TENANT.md Tenant, MEMBERSHIP.md TenantMembership"""
MARKERS = tuple(
    Marker(file, BUILT_IN[kind], *body) for file, kind, *body in map(str.split, _MARKERS.split(","))
)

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
# The spec fields that DNA keeps, in its order and with its defaults.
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
# DNA uses a document that breaks its schema as it is. Only in these does that lose something.
_VITAL = str.split(
    "instruction soul skills guardrails promptTemplate layout rules soul_content content "
    "default_agent parent_scope policies"
)


def weigh_mismatch(document: Document, code: str, at: Keys) -> Severity | None:
    """How much it matters that a value breaks its schema. None if loading or composing tells."""
    is_told = at in (("spec",), ("metadata",)) or at[:2] == ("spec", "dependencies")
    if code == "wrong-type" and is_told:
        return None
    if at[0] == "metadata":
        is_vital = at[1:] in ((), ("name",)) and (document.kind == "Agent" or not document.name)
    else:
        is_vital = len(at) == 1 or at[1] in _VITAL or document.kind == "KindDefinition"
    return "error" if is_vital else "warning"
