"""The agent of a suite file: its prompt, messages, variables, model and tools."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from posixpath import dirname
from typing import Any, TypeVar

from dna_ci.documents.document import Document, mapping
from dna_ci.documents.places import Spot, YamlText
from dna_ci.documents.yaml_faults import yaml_hint
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.files.memory import MemoryFiles
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.agent import Agent, Equipment, Trait
from dna_ci.model.case import BUILT_IN_TARGETS, Keys
from dna_ci.model.frozen import Frozen, ordered
from dna_ci.model.prompt import Allowance
from dna_ci.model.settings import split_model
from dna_ci.model.turns import as_json
from dna_ci.sources.prompt_files import ENGINES, read_prompt
from dna_ci.sources.templates.library import Templates
from dna_ci.sources.templates.messages import written_message
from dna_ci.sources.templates.prompts import PromptTemplate
from dna_ci.sources.templates.syntax import BadTemplate

T = TypeVar("T")

AGENT_KEYS = ("prompt", "messages", "template", "vars", "model", "target", "tools")
# The keys of a built-in target that say how it is tested, or that the agent holds otherwise.
_NO_PARAMETERS = (
    *("type", "mocks", "path", "vars", "template", "tools"),
    *("agent", "scope", "tenant", "skip_tenants"),
)


class SuiteAgent:
    """What a built-in `target` of the suite says is the agent's, as `model` and `prompt` are."""

    def __init__(self, name: str, document: Document, templates: Templates) -> None:
        self.name, self._document, self._templates = name, document, templates
        self._spec = spec = document.envelope
        target = mapping(spec.get("target"))
        self.kind: str = target.get("type") or ("llm" if "model" in spec else "prompt")
        self._target = own = target if self.kind in BUILT_IN_TARGETS else {}
        self.vars = {**own.get("vars", {}), **spec.get("vars", {})}
        self.settings = Frozen({k: v for k, v in own.items() if k not in _NO_PARAMETERS})
        self.settings |= {"model": spec["model"]} if "model" in spec else {}
        written = spec.get("prompt") or own.get("path")
        self.prompt_path = self.beside(written) if written else None
        self.prompt_at: Keys = ("target", "path") if "path" in own else ("prompt",)
        self.tools_at: Keys = ("target", "tools") if "tools" in own else ("tools",)
        chosen = spec.get("template", own.get("template"))
        self.chosen: str | None = chosen if chosen in ENGINES else None

    @classmethod
    def restore(cls, name: str, recipe: str) -> "SuiteAgent":
        path, spec, files = json.loads(recipe)
        templates = Templates(Tree(MemoryFiles(files)), Allowance())
        return cls(name, Document(spec, path, partial(Spot, path)), templates)

    def on(self, path: str) -> "SuiteAgent":
        """Itself with another prompt file."""
        other = SuiteAgent(self.name, self._document, self._templates)
        other.prompt_path = path
        return other

    def beside(self, written: str) -> str:
        return written if written.startswith("/") else join(dirname(self._document.path), written)

    @property
    def tools_path(self) -> str | None:
        written = self._spec.get("tools")
        return self.beside(written) if isinstance(written, str) else None

    @property
    def template(self) -> PromptTemplate:
        """Raises Unreadable, as do `defaults`, `tools` and `equipment`."""
        return _given(self._parsed)[0]

    @property
    def defaults(self) -> dict[str, Any]:
        return {**_given(self._parsed)[1], **self.vars}

    @property
    def tools(self) -> list[tuple[Frozen, Callable[[], tuple[str, int]]]]:
        """Each as it is written, with the way to its place."""
        return list(_given(self._tools))

    @cached_property
    def equipment(self) -> Equipment:
        model, traits = self.settings.get("model"), list[Trait]()
        if model and "provider" in self.settings and not split_model(model)[0]:
            model = f"{self.settings['provider']}:{model}"
        for key, value in self.settings.items():
            at = ("model",) if key == "model" and "model" in self._spec else ("target", key)
            name, value = ("model", model) if key == "model" else (f"model: {key}", value)
            traits.append(self._trait(name, value, at))
        if self.prompt_path and (messages := self._spec.get("messages")):
            texts = zip(messages, self.template.wholes()[-len(messages) :], strict=True)
            shown = "\n".join(f"{each['role']}: {text or as_json(each)}" for each, text in texts)
            traits.append(self._trait("prompt: messages", shown, ("messages",)))
        for key, value in (("vars", self.defaults), ("template", self.chosen)):
            traits += [self._trait(f"prompt: {key}", value, (key,))] if value else []
        for tool, place in self.tools:
            bare = tool.get("function", tool)
            traits += (
                Trait(f"tool {bare['name']}: {key}", ordered(value), place)
                for key, value in bare.items()
            )
        return Equipment(model, tuple(tool for tool, _ in self.tools), tuple(traits))

    def version(self) -> Agent:
        template, own = self.template, self.equipment
        rest = {trait.name: trait.value for trait in own.traits if trait.name != "model"}
        rest["messages"] = [(message.role, dict(message.more)) for message in template.messages]
        rest["engine"] = template.engine
        tree = self._templates.tree
        files = {path: read_prompt(tree, path).text for path in self.files()}
        files |= {tree.resolve(path): text for path, text in files.items()}
        spec = {key: self._spec[key] for key in AGENT_KEYS if key in self._spec}
        recipe = as_json([self._document.path, spec, files])
        return Agent(template.prompt.text, own.model, own.tool_names, rest, recipe)

    def files(self) -> list[str]:
        """Those that it is read from, beside the suite file."""
        included = () if isinstance(self._parsed, Unreadable) else self.template.files
        return [*filter(None, (self.prompt_path, self.tools_path)), *included]

    @cached_property
    def _parsed(self) -> tuple[PromptTemplate, Mapping[str, Any]] | Unreadable:
        count = len(self._spec.get("messages", ()))
        more = [written_message(self._document, "messages", index) for index in range(count)]
        try:
            return self._templates.prompt(self.name, self.prompt_path, more, self.chosen)
        except Unreadable as error:
            return error

    @cached_property
    def _tools(self) -> list[tuple[Frozen, Callable[[], tuple[str, int]]]] | Unreadable:
        document, at = self._document, self.tools_at
        try:
            written = self._spec.get("tools", self._target.get("tools", []))
            if path := self.tools_path:
                document, written = _read_tools(self._templates.tree, path)
                is_wrapped = isinstance(written, dict) and "tools" in written
                written, at = (written["tools"], ("tools",)) if is_wrapped else (written, ())
            return [*_tools(written, document, at)]
        except Unreadable as error:
            return error

    def _trait(self, name: str, value: Any, at: Keys) -> Trait:
        return Trait(name, ordered(value), partial(_place, self._document, at))


def _given(found: T | Unreadable) -> T:
    if isinstance(found, Unreadable):
        raise found.with_traceback(None)
    return found


def _read_tools(tree: Tree, path: str) -> tuple[Document, Any]:
    prompt = read_prompt(tree, path)
    # JSON may be indented with tabs, and YAML may not.
    text, path = prompt.text, prompt.name
    text = text.replace("\t", " ") if path.lower().endswith(".json") else text
    try:
        parsed = Yaml(text).documents
        value = json.loads(text) if path.lower().endswith(".json") else (*parsed, None)[0]
    except YamlError as error:
        message, hint = f"{path} is not read: {error.problem}", yaml_hint(error, text)
        raise BadTemplate("bad-tools", message, hint, error.line, path) from None
    except json.JSONDecodeError as error:
        message = f"{path} is not JSON: {error.msg}"
        raise BadTemplate("bad-tools", message, "mend it", error.lineno, path) from None
    return Document({}, path, YamlText(text, path).root if parsed else partial(Spot, path)), value


def _tools(
    written: Any, document: Document, at: Keys
) -> Iterator[tuple[Frozen, Callable[[], tuple[str, int]]]]:
    seen = set()
    for index, tool in enumerate(written if isinstance(written, list) else [written]):
        name = mapping(mapping(tool).get("function", tool)).get("name")
        if not (name and isinstance(name, str)) or name in seen:
            is_twice = name and isinstance(name, str)
            message = f"two tools are named {name!r}" if is_twice else "a tool has no name"
            hint = "write a list of tools, each with its own `name`, a description and parameters"
            raise BadTemplate("bad-tools", message, hint, document.line(*at, index), document.path)
        seen.add(name)
        yield Frozen(json.loads(as_json(tool))), partial(_place, document, (*at, index))


def _place(document: Document, at: Keys) -> tuple[str, int]:
    return document.path, document.line(*at)
