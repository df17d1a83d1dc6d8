"""The Kinds that DNA has built in, and those that a scope defines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.scope.documents import Document, mapping, sequence

DNA = "github.com/ruinosus/dna"
CORE_API = f"{DNA}/v1"
EVAL_API = f"{DNA}/eval/v1"
OWN_API = "dna-ci/v1"
EVAL_KINDS = ("EvalCase", "EvalSuite", "EvalRun", "EvalBaseline")
OWN_KINDS = ("Dataset", "Experiment", "Access")
_NOT_INHERITED = str.split(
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


_COMPOSITION_FLAGS = ("prompt_target", "flatten_in_context", "is_schema_affecting", "is_root")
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


class Kinds:
    """The Kinds that one scope knows."""

    def __init__(self, chain: Sequence[Sequence[Document]], overlay: Sequence[Document]) -> None:
        """`chain` holds the scope's own documents, and then each ancestor's."""
        self._known = {(kind.api_version, kind.name): kind for kind in BUILT_IN.values()}
        self.aliases = {kind.alias for kind in _COMPOSED}
        self.markers: tuple[Marker, ...] = ()  # Those of the custom Kinds.
        self.refused: list[tuple[Document, str, str]] = []  # A definition, its field, and why.
        definitions = [[d for d in documents if _is_definition(d)] for documents in chain]
        for depth, documents in enumerate(definitions):
            for definition in filter(_is_whole, documents):
                # One that contradicts itself still hides an ancestor's, if it is the scope's own.
                if not self._contradicts_itself(definition) or not depth:
                    self.markers += self._define(definition)
        # DNA comes upon the others only after it has read the ancestors and the overlay.
        late = [d for d in definitions[0] if not _is_whole(d)]
        self.late_markers = tuple(marker for d in late for marker in self._define(d))
        for definition in filter(_is_definition, overlay):
            self._define(definition)
        for definition in (d for documents in definitions[1:] for d in documents):
            if not _is_whole(definition):
                cause = "a KIND.yaml without apiVersion and kind is not inherited"
                self.refused.append((definition, "apiVersion", cause))
        self._add_listed(next((d for d in chain[0] if d.kind == "Genome"), None))

    def _add_listed(self, genome: Document | None) -> None:
        for entry in map(mapping, sequence(genome.spec.get("custom_kinds") if genome else None)):
            name, api_version = entry.get("kind"), entry.get("apiVersion", "custom/v1")
            if isinstance(name, str) and isinstance(api_version, str) and _approved(entry):
                alias = str(entry.get("alias", name.lower()))
                self._add(Kind(name, api_version, alias, True, custom=True))

    def of(self, document: Document) -> Kind | None:
        return self._known.get((document.api_version, document.kind))

    def is_inherited(self, document: Document) -> bool:
        kind = self.of(document)
        return document.kind not in _NOT_INHERITED and (kind is None or kind.inherited)

    def all(self) -> Iterable[Kind]:
        return self._known.values()

    def _add(self, kind: Kind) -> bool:
        if (kind.api_version, kind.name) in self._known:
            return False
        self._known[kind.api_version, kind.name] = kind
        self.aliases.add(kind.alias)
        return True

    def _contradicts_itself(self, definition: Document) -> bool:
        flag = next(filter(definition.spec.get, _COMPOSITION_FLAGS), None)
        if contradicts := bool(flag) and definition.spec.get("plane") == "record":
            self.refused.append((definition, "plane", f"a record cannot have {flag}"))
        return contradicts

    def _define(self, definition: Document) -> tuple[Marker, ...]:
        spec = definition.spec
        if flaw := _flaw(definition):
            self.refused.append((definition, *flaw))
            return ()
        kind, storage = _defined(spec), spec["storage"]
        if kind.alias in self.aliases and (kind.api_version, kind.name) not in self._known:
            self.refused.append((definition, "alias", f"the alias {kind.alias!r} is taken"))
        elif self._add(kind) and storage.get("type") == "bundle":
            body = storage.get("body_field") or "instruction", storage.get("body_as") or "text"
            return (Marker(storage["marker"], kind, *body),)
        return ()


def _is_definition(document: Document) -> bool:
    kind = BUILT_IN["KindDefinition"]
    return (document.kind, document.api_version) == (kind.name, kind.api_version)


def _is_whole(definition: Document) -> bool:
    return all(map(definition.spot().child, ("apiVersion", "kind")))


def _approved(spec: Mapping[str, Any]) -> bool:
    return bool(str(spec.get("approved_by") or "").strip())


def _flaw(definition: Document) -> tuple[str, str] | None:
    from dna_ci.scope.schemas import is_valid

    spec = definition.spec
    if not is_valid("KindDefinition", definition.envelope):
        return "", "it does not match its schema"
    words = re.split(r"[./-]", spec["origin"].lower())
    if not any(f"{spec['alias']}-".startswith(f"{word}-") for word in words):
        return "alias", f"the alias does not start with a word of the origin {spec['origin']!r}"
    return None if _approved(spec) else ("approved_by", "approved_by is blank")


def _defined(spec: Mapping[str, Any]) -> Kind:
    is_flagged = any(map(spec.get, _COMPOSITION_FLAGS))
    plane = spec.get("plane") or ("composition" if is_flagged else "record")
    return Kind(
        spec["target_kind"],
        spec["target_api_version"],
        spec["alias"],
        plane == "composition",
        spec.get("description_fallback_field") or "",
        spec.get("prompt_target_priority", 5) if spec.get("prompt_target") else None,
        bool(spec.get("flatten_in_context")),
        tuple(mapping(spec.get("dep_filters")).items()),
        custom=True,
        inherited=spec.get("scope_inheritable", True),
    )
