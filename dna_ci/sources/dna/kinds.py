"""The Kinds that DNA has built in."""

from typing import NamedTuple

DNA = "github.com/ruinosus/dna"
CORE_API = f"{DNA}/v1"
EVAL_API = f"{DNA}/eval/v1"
OWN_API = "dna-ci/v1"
EVAL_KINDS = ("EvalCase", "EvalSuite", "EvalRun", "EvalBaseline")
OWN_KINDS = ("Dataset", "Experiment", "Access")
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
