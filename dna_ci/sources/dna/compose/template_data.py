"""A document as a template sees it: defaults filled in, refs read, braces made inert."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from dna_ci.documents import traced
from dna_ci.documents.document import Document, decode, mapping
from dna_ci.documents.traced import plain
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.prompt import Allowance
from dna_ci.sources.dna.kinds import AGENT_PARTS, FIELDS, METADATA, Kind

BRACES = (("{{", "\ue000"), ("}}", "\ue001"))
_LONGEST_REF = 255
_LONGEST_DESCRIPTION = 160


class ComposeError(Invalid):
    """No prompt can be composed. `name` is that of the exception that DNA raises."""

    def __init__(self, name: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.name = name


def is_missing_agent(error: Invalid) -> bool:
    """Whether there is no such agent, as against one that is there and does not compose."""
    return isinstance(error, ComposeError) and error.name == "AgentNotFound"


class Refs:
    """Reads the files that the strings in one scope's documents name."""

    def __init__(self, allowance: Allowance, tree: Tree, dna_path: str, scope: str) -> None:
        self._allowance = allowance
        self._texts: dict[str, str] = {}
        self._tree = tree
        self._dna_path = dna_path
        self._folder = join(dna_path, scope)
        self.literal: set[str] = set()  # The strings that could name a file, and name none.

    def read(self, text: str) -> str:
        """The text of the file that a string names, or else the string."""
        if not is_ref(text):
            return text
        path = self._resolve(text)
        kind = self._tree.kind(path)
        if kind == "folder":
            raise ComposeError("IsADirectoryError", f"{text!r} is read as a path, and is a folder")
        try:
            content = self._text(path) if kind in ("file", "absent") else ""
        except UnicodeDecodeError:
            message = f"{path} is not UTF-8"
            raise ComposeError("UnicodeDecodeError", message, "save it as UTF-8") from None
        except Unreadable as error:
            raise ComposeError("OSError", error.message, error.hint) from None
        if not content:
            self.literal.add(text)
        if content and isinstance(text, traced.Traced):
            return traced.from_lines(content, path, 1)
        return content or text

    def names_file(self, text: str) -> bool:
        """Whether a string stands for the text of a file, readable or not."""
        path = join(self._folder, text)
        return self._tree.kind(path) == "file" and bool(self._tree.stored(path))

    def _text(self, path: str) -> str:
        if path not in self._texts:
            text = decode(self._tree.read(path))
            self._allowance.spend(text)
            self._texts[path] = text
        return self._texts[path]

    def _resolve(self, text: str) -> str:
        if "\0" in text:
            raise ComposeError("ValueError", f"{text!r} is read as a path, and holds a null")
        with suppress(Unreadable):
            path = self._tree.resolve(text if text.startswith("/") else join(self._folder, text))
            dna_path = self._tree.resolve(self._dna_path)
            if len(text.partition("/")[0].encode(errors="replace")) > _LONGEST_REF:
                message = f"{text!r} is read as a path, and is too long for one"
                raise ComposeError("OSError", message)
            if not dna_path or f"{path}/".startswith(f"{dna_path}/"):
                return path
        message = f"{text!r} is read as a path, and leads outside the .dna folder"
        raise ComposeError("PathEscapesStoreRoot", message)


class TemplateData:
    """One document's values, either all plain or all traced."""

    def __init__(self, document: Document, kind: Kind, refs: Refs, trace: bool) -> None:
        envelope = document.traced if trace else document.envelope
        self.document = document
        self.kind = kind
        self.metadata, self.spec = _with_defaults(kind, envelope)
        self._refs = refs

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """The spec with its refs read."""
        spec = self.document.envelope.get("spec")
        if spec and not isinstance(spec, dict):
            name = "ValueError" if isinstance(spec, str) else "TypeError"
            raise ComposeError(name, f"the spec of {self.document.label} is not a mapping")
        return {
            key: self._refs.read(value) if isinstance(value, str) else value
            for key, value in self.spec.items()
        }

    @cached_property
    def listed(self) -> dict[str, Any]:
        """The document as an item of its Kind's list."""
        item: dict[str, Any] = protect({**self.identity, **self.resolved})
        return item

    @property
    def identity(self) -> dict[str, Any]:
        return {key: self.metadata.get(key, "") for key in ("name", "description")}


def is_ref(text: str) -> bool:
    is_short = len(text) <= _LONGEST_REF and "\n" not in text
    return is_short and ("/" in text or text.endswith((".md", ".txt", ".yaml")))


def protect(value: Any) -> Any:
    """A value whose braces no pass of the template takes for a tag."""
    if isinstance(value, str):
        for braces, stand_in in BRACES:
            value = traced.replace(value, braces, stand_in)
    elif isinstance(value, dict):
        return {key: protect(item) for key, item in value.items()}
    elif isinstance(value, list):
        return [protect(item) for item in value]
    return value


def derive_description(text: str) -> str:
    """The description that DNA gives a document with this body and none of its own."""
    offset = 0
    for line in text.splitlines(keepends=True):
        words = line.strip().lstrip("#").strip()
        if words.strip("-=*_"):
            if len(words) > _LONGEST_DESCRIPTION:
                words = words[:_LONGEST_DESCRIPTION] + "..."
            source = traced.cut(text, offset + line.index(words[0]), offset + len(line))
            return traced.added(words, source)
        offset += len(line)
    return ""


def _with_defaults(
    kind: Kind, envelope: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    metadata, spec = dict(mapping(envelope.get("metadata"))), dict(mapping(envelope.get("spec")))
    if not metadata.get("description") and (body := spec.get(kind.described_by)):
        if not isinstance(body, str):
            return metadata, spec  # DNA fails on it, and then uses the document as written.
        if description := derive_description(body):
            metadata["description"] = description
    if kind.custom or kind.name not in FIELDS:
        return metadata, spec
    if kind.name == "Guardrail":
        spec |= {key: value for key, value in FIELDS[kind.name].items() if key not in spec}
        if not _is_valid_guardrail(spec):
            return metadata, spec
    spec = _fill(FIELDS[kind.name], spec)
    _special_fields(kind.name, spec)
    return _fill(METADATA, metadata), spec


def _fill(defaults: Mapping[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    filled = {}
    for key, default in defaults.items():
        value = written.get(key, default)
        if default is False:
            value = value if isinstance(plain(value), bool) else bool(value)
        elif isinstance(default, list | dict) or key == "visibility":
            value = value or default
        filled[key] = value
    return filled


def _is_valid_guardrail(spec: Mapping[str, Any]) -> bool:
    return (
        isinstance(spec["rules"], list)
        and all(isinstance(rule, str) for rule in spec["rules"])
        and spec["severity"] in ("warn", "error", "hard")
        and spec["scope"] in ("input", "output", "both")
    )


def _special_fields(kind: str, spec: dict[str, Any]) -> None:
    if kind == "Agent":
        spec |= {k: _fill(v, spec[k]) for k, v in AGENT_PARTS.items() if isinstance(spec[k], dict)}
    elif kind == "Hook" and spec["action"] == "inject_fields" and not spec["fields"]:
        spec["fields"] = _parsed(spec["body"], dict)
    elif kind == "SafetyPolicy" and isinstance(spec["rules"], str):
        spec["rules"] = _parsed(spec["rules"], list)


def _parsed(text: Any, form: type) -> Any:
    with suppress(YamlError, UnicodeError):
        values = Yaml(str(text)).documents
        if len(values) == 1 and isinstance(values[0], form):
            return values[0]
    return form()
