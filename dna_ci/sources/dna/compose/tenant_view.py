"""The documents of one scope and tenant, arranged for composing any of its prompts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.documents import traced
from dna_ci.documents.document import Document
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.sources.dna.compose.mustache import Printed, Remark, Renderer
from dna_ci.sources.dna.compose.template_data import (
    BRACES,
    ComposeError,
    Refs,
    TemplateData,
    protect,
)
from dna_ci.sources.dna.kinds import Kind
from dna_ci.sources.dna.known_kinds import KnownKinds

_INSTRUCTION = "{{{agent.instruction}}}\n\n"
_SOUL = "{{{soul_content}}}\n\n"
_ABOUT = "{{#description}}_{{description}}_\n\n{{/description}}"
_LISTS = (
    "{{#agentskills-skill}}## Skill: {{name}}\n" + _ABOUT + "{{{instruction}}}\n\n"
    "{{/agentskills-skill}}{{#guardrails-guardrail}}## Guardrail: {{name}} ({{severity}})\n"
    + _ABOUT
    + "{{#rules}}- {{{.}}}\n{{/rules}}{{/guardrails-guardrail}}"
)
LAYOUTS = {
    "default": _INSTRUCTION + _SOUL + _LISTS,
    "instruction-first": _INSTRUCTION + _SOUL + _LISTS,
    "persona-first": _SOUL + _INSTRUCTION + _LISTS,
}
_LAID_OUT = frozenset(LAYOUTS.values())
_WHOLE = {"Soul": "{{{soul_content}}}", "AgentDefinition": "{{{content}}}"}
_RESERVED = ("agent", "agentId", "metadata", "spec")

DataOf = Callable[[Document, Kind, Refs, bool], TemplateData]


class Composition(NamedTuple):
    text: str
    remarks: list[Remark]
    used: set[str]  # The top-level keys that the templates asked for.


class _LazyValues(dict[str, Any]):
    """Builds each value when a template first asks for it, and so knows which were used."""

    def __init__(self, sources: Mapping[str, Callable[[], Any]]) -> None:
        super().__init__()
        self._sources = sources
        self.used: set[str] = set()

    def __missing__(self, key: str) -> Any:
        self.used.add(key)
        self[key] = self._sources[key]()
        return self[key]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return repr({key: self[key] for key in self._sources})


class TenantView:
    def __init__(self, documents: Sequence[Document], kinds: KnownKinds, refs: Refs, data: DataOf):
        self.documents = documents
        self.composed = [(d, kind) for d in documents if (kind := kinds.of(d)) and kind.composed]
        self.genome = next((d for d, kind in self.composed if kind.name == "Genome"), None)
        self.targets: dict[Any, Document] = {}
        self.flattened: dict[str, Document] = {}  # Each top-level key, and whose value it has.
        self._kinds = dict(self.composed)
        self.refs = refs
        self._data = data
        self._printed: Printed = {}
        self._lists: dict[str, list[Document]] = {}
        self._positions: dict[str, dict[Any, list[int]]] = {}
        self.failure: ComposeError | None = None
        for document, kind in self.composed:
            self._add(document, kind)
        self._shape = (kinds, self.genome, self.failure, [*self._lists], [*self.flattened])

    def kind(self, document: Document) -> Kind:
        return self._kinds[document]

    def data(self, document: Document, trace: bool = False) -> TemplateData:
        return self._data(document, self._kinds[document], self.refs, trace)

    def agents(self) -> list[Document]:
        """The Agents and custom prompt targets, in load order."""
        named = (target for name, target in self.targets.items() if name and isinstance(name, str))
        return [target for target in named if target.kind == "Agent" or self.kind(target).custom]

    def names(self, alias: str) -> Mapping[Any, list[int]]:
        """The names in a Kind's list, each with its positions."""
        return self._positions.get(alias, {})

    def selected(self, target: Document, alias: str) -> list[Document]:
        """The documents of a Kind that a target's prompt may draw on, in load order."""
        documents = self._lists.get(alias)
        if not documents:
            return []
        fields = [field for field, filtered in self.kind(target).filters if filtered == alias]
        if not fields:
            return documents
        wanted = self.data(target).spec.get(fields[0]) or []
        if not isinstance(wanted, list | str):
            return documents
        names = [wanted] if isinstance(wanted, str) else wanted
        known = self.names(alias)
        found = {i for n in names if not isinstance(n, list | dict | set) for i in known.get(n, ())}
        return [documents[index] for index in sorted(found)]

    def target(self, name: str | None) -> Document:
        wanted = name or (self.genome.spec.get("default_agent") if self.genome else None)
        if not wanted or isinstance(wanted, list | dict | set) or wanted not in self.targets:
            names = [str(name) for name in self.targets]
            otherwise = f"the agents are: {', '.join(names[:20]) or 'none'}"
            hint = did_you_mean(str(wanted), names, otherwise)
            hint = hint if wanted else "name an agent, or set `default_agent` in the Genome"
            raise ComposeError("AgentNotFound", f"Agent '{wanted}' not found", hint)
        return self.targets[wanted]

    def compose(self, target: Document, extra: Mapping[str, Any], *, trace: bool) -> Composition:
        """Render a target's template. Raises ComposeError or TemplateError."""
        if self.failure:
            raise self.failure
        data = self.data(target, trace)
        agent = {**data.identity, "instruction": _instruction(data)}
        context = _LazyValues(self._sources(target, agent, extra, trace))
        renderer = Renderer(context)
        template = self._template(data)
        if template is None:
            text = agent["instruction"]
        else:
            if trace and not isinstance(template, traced.Traced):
                template = traced.from_place(template, (target.path, target.line("spec"), False))
            shared = self._printed if not (trace or extra) and template in _LAID_OUT else None
            text = renderer.render(renderer.render(template, shared))
            for braces, stand_in in BRACES:
                text = traced.replace(text, stand_in, braces)
        return Composition(traced.rstrip(text, "\n"), list(renderer.remarks.values()), context.used)

    def agrees(self, other: "TenantView", target: Document, keys: Iterable[str]) -> bool:
        """Whether another view of the scope gives a target the same values for these keys."""
        return self._shape == other._shape and all(
            self.flattened.get(key) is other.flattened.get(key)
            and self.selected(target, key) == other.selected(target, key)
            for key in keys
        )

    def _add(self, document: Document, kind: Kind) -> None:
        name = document.key[1]
        listed = self._lists.setdefault(kind.alias, [])
        self._positions.setdefault(kind.alias, {}).setdefault(name, []).append(len(listed))
        listed.append(document)
        rival = self.targets.get(name)
        if kind.priority is not None and (
            not rival or kind.priority > (self.kind(rival).priority or 0)
        ):
            self.targets[name] = document
        try:
            fields = self.data(document).resolved
        except ComposeError as error:
            self.failure = self.failure or error
            return
        for key, value in fields.items() if kind.flattened else ():
            if value is not None and key not in _RESERVED:
                self.flattened[key] = document

    def _sources(
        self, target: Document, agent: dict[str, Any], extra: Mapping[str, Any], trace: bool
    ) -> dict[str, Callable[[], Any]]:
        def listed(alias: str) -> Callable[[], Any]:
            return lambda: [self.data(d, trace).listed for d in self.selected(target, alias)]

        def flattened(key: str) -> Callable[[], Any]:
            def value() -> Any:
                found = self.data(self.flattened[key], trace).listed[key]
                return traced.rstrip(found) if isinstance(found, str) else found

            return value

        def given(key: str) -> Callable[[], Any]:
            return lambda: extra[key] if key == "agent" else protect(extra[key])

        sources: dict[str, Callable[[], Any]] = {}
        if genome := self.genome:
            sources["metadata"] = lambda: protect(self.data(genome, trace).metadata)
            sources["spec"] = lambda: protect(self.data(genome, trace).spec)
        sources["agent"] = lambda: agent
        sources["agentId"] = lambda: protect(agent["name"])
        for keys, source in ((self._lists, listed), (self.flattened, flattened), (extra, given)):
            sources.update({key: source(key) for key in keys})
        return sources

    def _template(self, data: TemplateData) -> str | None:
        spec, kind, label = data.spec, data.kind, data.document.label
        template = spec.get("promptTemplate") or (kind.custom and spec.get("prompt_template"))
        if template:
            if not isinstance(template, str):
                raise ComposeError("TypeError", f"the template of {label} is not text")
            is_path = "/" in template or template.endswith(".md")
            return self.refs.read(template) if is_path else template
        if kind.custom or kind.name in _WHOLE:
            return None if kind.custom else _WHOLE[kind.name]
        layout = spec.get("layout") or "default"
        if isinstance(layout, str) and layout in LAYOUTS:
            return LAYOUTS[layout]
        name = "TypeError" if isinstance(layout, list | dict) else "UnknownLayout"
        message = f"Unknown layout '{layout}' on agent '{data.document.name}' — available: "
        raise ComposeError(name, message + ", ".join(LAYOUTS))


def _instruction(data: TemplateData) -> str:
    instruction = data.resolved.get("instruction") or ""
    if not isinstance(instruction, str):
        name = "AttributeError" if isinstance(instruction, list | dict) else "TypeError"
        raise ComposeError(name, f"the instruction of {data.document.label} is not text")
    return traced.rstrip(instruction)
