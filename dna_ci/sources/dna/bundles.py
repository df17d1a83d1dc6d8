"""A folder with a marker file, such as SKILL.md, to its document."""

import json
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.documents.document import Document, decode, mapping
from dna_ci.documents.places import Spot, YamlText
from dna_ci.documents.traced import is_too_long
from dna_ci.documents.yaml_faults import not_utf8
from dna_ci.documents.yaml_values import Impossible, Yaml, YamlError, YamlLimit
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna import frontmatter
from dna_ci.sources.dna.frontmatter import METADATA_KEYS, Frontmatter
from dna_ci.sources.dna.kinds import FIELDS, Marker
from dna_ci.sources.dna.reading import LoadFault, Reading, stops_load

SOUL_FILES = ("SOUL.md", "soul.json", "STYLE.md", "AGENTS.md")

_Numbered = tuple[int, str]  # A line's number, and its text.


class BundleFile(NamedTuple):
    path: str
    data: bytes


class _Unusable(Exception):
    """DNA gives up on the reader of this Kind, and tries the next."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class _Bundle:
    """A document in the making."""

    def __init__(self, name: str, marker: Marker, files: Mapping[str, BundleFile]) -> None:
        self.marker = marker
        self.files = files
        self.path = files[marker.file].path
        self.metadata: dict[str, Any] = {"name": name}
        self.spec: dict[str, Any] = {}
        self.front = Frontmatter("", None)
        self.is_envelope = False
        self.spots: dict[str, Spot] = {}  # Of the spec fields that are not in the frontmatter.

    def text(self, name: str) -> str:
        path, data = self.files[name]
        try:
            return decode(data)
        except UnicodeDecodeError as error:
            effect = f"so the {self.marker.kind.name} is not loaded"
            raise _Unusable(not_utf8(path, data, error, effect)) from None

    def keep_file(self, field: str, name: str) -> None:
        self.spec[field] = self.text(name)
        self.spots[field] = Spot(self.files[name].path, written=True)

    def keep_body(self, field: str, start: int, *, strip: bool = False) -> None:
        text = self.front.text
        self.spec[field] = text[start:].strip() if strip else text[start:]
        line = self.front.line_at(text.index(self.spec[field][:1], start))
        self.spots[field] = Spot(self.path, line, written=True)

    def document(self) -> Document:
        kind = self.marker.kind
        envelope = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": self.metadata}
        return Document({**envelope, "spec": self.spec}, self.path, self._locate, self.marker.file)

    def _locate(self) -> Spot:
        root = self.front.root(self.path)
        parts = {}
        for part in ("metadata", "spec"):
            written = root.child(part) if self.is_envelope else root
            children = dict(written.children if written else {})
            parts[part] = Spot(self.path, 1, children | self.spots if part == "spec" else children)
        return Spot(self.path, 1, parts)


def read(name: str, marker: Marker, files: Mapping[str, BundleFile]) -> Reading:
    """A bundle's document. Where DNA can make none, it goes on to the folder's next marker."""
    bundle = _Bundle(name, marker, files)
    try:
        if marker.file == "KIND.yaml":
            return _definition(bundle)
        (_READERS[marker.file] if marker.body_as == "own" else _generic)(bundle)
    except YamlLimit as error:
        found = frontmatter.too_much(bundle.document(), error)
        return Reading(faults=(LoadFault(found, fatal=marker.kind.composed),))
    except _Unusable as error:
        is_told = marker.kind.composed and not _is_second_try(marker)
        return Reading(faults=(LoadFault(error.diagnostic),) if is_told else ())
    document = bundle.document()
    lost = () if _is_second_try(marker) else frontmatter.losses(document, bundle.front, marker)
    fatal = (fault._replace(fatal=marker.kind.composed) for fault in stops_load(document))
    return Reading((document,), (), (*map(LoadFault, islice(lost, limits.FAULTS)), *fatal))


def _is_second_try(marker: Marker) -> bool:
    """Whether the file has a reader of its own, which has failed and said why."""
    return marker.file in _READERS and marker.body_as != "own"


def _skill(bundle: _Bundle) -> None:
    front = bundle.front = frontmatter.skill(bundle.text("SKILL.md"))
    bundle.metadata.update(front.fields)
    bundle.keep_body("instruction", front.body_start + front.body.startswith("\n"))
    values: dict[str, Any] = {}
    spots: dict[str, Any] = {}
    for name, file in bundle.files.items():
        with suppress(UnicodeDecodeError):
            if name != "SKILL.md":
                _put(values, _file_keys(name), decode(file.data))
                _put(spots, _file_keys(name), Spot(file.path, written=True))
    bundle.spec.update(values)
    bundle.spots.update(_nested_spot(bundle.path, spots).children)


def _file_keys(name: str) -> tuple[str, ...]:
    folder, _, rest = name.partition("/")
    if not rest:
        return "root_files", name
    is_usual = folder in ("scripts", "references", "assets")
    return (folder, rest) if is_usual else ("extras", folder, rest)


def _put(nested: dict[str, Any], keys: tuple[str, ...], value: Any) -> None:
    for key in keys[:-1]:
        nested = nested.setdefault(key, {})
    nested[keys[-1]] = value


def _nested_spot(path: str, nested: Spot | dict[str, Any]) -> Spot:
    if isinstance(nested, Spot):
        return nested
    return Spot(path, 1, {key: _nested_spot(path, value) for key, value in nested.items()})


def _prose(bundle: _Bundle, field: str = "content") -> None:
    front = bundle.front = frontmatter.loose(bundle.text(bundle.marker.file))
    bundle.metadata.update(front.fields)
    bundle.keep_body(field, len(front.text) - len(front.body.lstrip("\n")) if front.fields else 0)


def _soul(bundle: _Bundle) -> None:
    if "SOUL.md" in bundle.files:
        _prose(bundle, "soul_content")
    for field, name in (("style_content", "STYLE.md"), ("agents_content", "AGENTS.md")):
        if name in bundle.files:
            bundle.keep_file(field, name)
    if "soul.json" in bundle.files:
        path = bundle.files["soul.json"].path
        bundle.spec["soul_json"] = _json(bundle.text("soul.json"), path, bundle.document().label)
        bundle.spots["soul_json"] = Spot(path)
        if not bundle.spec.get("soul_content"):
            bundle.spec["soul_content"] = json.dumps(bundle.spec["soul_json"], indent=2)
            bundle.spots["soul_content"] = Spot(path)


def _json(text: str, path: str, label: str) -> Any:
    try:
        level = [value := json.loads(text)]
    except ValueError as error:
        problem, line = getattr(error, "msg", "a number is too long"), getattr(error, "lineno", 1)
        message = f"soul.json is not JSON ({problem}), so the model is told none of this soul"
        hint = "mend the JSON, or remove the file"
        raise _Unusable(Diagnostic("bad-json", path, line, message, hint, "error", label)) from None
    except RecursionError:
        level = []
    values = indent = 0
    for depth in range(limits.YAML_DEPTH if level else 0):
        # The prompt gets it indented, which can make it a hundred times as long.
        values, indent = values + len(level), indent + 4 * depth * len(level)
        if values > limits.YAML_NODES or indent > limits.PROMPT_CHARS:
            raise YamlLimit("soul.json has too many values")
        lists = (item.values() if isinstance(item, dict) else item for item in level)
        level = [
            v for items in lists if not isinstance(items, str | int | float | None) for v in items
        ]
        if not level:
            return value
    raise YamlLimit(f"soul.json is nested more than {limits.YAML_DEPTH} levels deep")


def _agent(bundle: _Bundle) -> None:
    front = bundle.front = frontmatter.loose(bundle.text("AGENT.md"))
    if front.failure:
        raise _Unusable(frontmatter.broken(bundle.document(), front))
    if front.value and not front.fields:
        raise _Unusable(frontmatter.not_a_mapping(bundle.document()))
    fields = front.fields
    bundle.metadata.update({key: fields[key] for key in METADATA_KEYS if key in fields})
    bundle.spec.update({key: value for key, value in fields.items() if key in FIELDS["Agent"]})
    bundle.keep_body("instruction", front.body_start, strip=True)
    if fields.get("instruction_file") is not None:
        name = str(fields["instruction_file"])
        is_there = posixpath.normpath(name) in bundle.files and ".." not in name.split("/")
        if not is_there or bundle.spec["instruction"] or fields.get("instruction"):
            raise _Unusable(frontmatter.instruction_file(bundle.document(), name, is_there))
        bundle.keep_file("instruction", posixpath.normpath(name))


def _generic(bundle: _Bundle) -> None:
    front = bundle.front = frontmatter.strict(bundle.text(bundle.marker.file))
    if isinstance(front.failure, Impossible):
        raise _Unusable(frontmatter.broken(bundle.document(), front, "is not loaded"))
    fields = front.fields
    if isinstance(fields.get("spec"), dict) and ("apiVersion" in fields or "kind" in fields):
        bundle.is_envelope = True
        bundle.metadata.update(mapping(fields.get("metadata")))
        bundle.spec.update(fields["spec"])
    else:
        for key, value in fields.items():
            (bundle.metadata if key in METADATA_KEYS else bundle.spec)[key] = value
    field, form = bundle.marker.body_field, bundle.marker.body_as
    if form not in ("list", "sections"):
        bundle.keep_body(field, front.body_start, strip=True)
        return
    if is_too_long(front.body):
        raise YamlLimit(f"it has more than {limits.BUNDLE_LINES:,} lines")
    first = front.line_at(front.body_start)
    numbered = enumerate(front.body.split("\n"), first)
    lines = [(number, part) for number, line in numbered for part in f"{line}\n".splitlines()]
    parts = _items(lines) if form == "list" else _sections(lines)
    texts = {key: text for key, (_, text) in parts.items()}
    spots = {
        key: Spot(bundle.path, line, written=form == "list" or text in front.body)
        for key, (line, text) in parts.items()
    }
    bundle.spec[field] = list(texts.values()) if form == "list" else texts
    bundle.spots[field] = Spot(bundle.path, first, spots)


def _items(lines: list[_Numbered]) -> dict[Any, _Numbered]:
    items = ((number, text.strip()[2:]) for number, text in lines if text.strip().startswith("- "))
    return dict(enumerate(items))


def _sections(lines: list[_Numbered]) -> dict[Any, _Numbered]:
    sections: list[tuple[str, list[_Numbered]]] = [("_preamble", [])]
    for number, text in lines:
        if text.startswith("## ") and text[3:]:
            sections.append((text[3:].strip(), [(number, "")]))
        else:
            sections[-1][1].append((number, text))
    found = {}
    for index, (heading, body) in enumerate(sections):
        text = "\n".join(text for _, text in body).strip()
        if index or text:
            found[heading] = next((n for n, line in body if line.strip()), body[0][0]), text
    return found


def _definition(bundle: _Bundle) -> Reading:
    try:
        text = bundle.text("KIND.yaml").removeprefix("\ufeff")
        values = Yaml(text).documents
    except (YamlError, _Unusable):
        return Reading()  # The file is scanned as YAML too, which reports it.
    if len(values) != 1 or not isinstance(values[0], dict):
        return Reading()
    envelope = {**bundle.document().envelope, **values[0]}
    envelope["metadata"] = {**bundle.metadata, **mapping(envelope["metadata"])}
    source = YamlText(text, bundle.path)
    return Reading((Document(envelope, bundle.path, source.root, "KIND.yaml"),))


_READERS: dict[str, Callable[[_Bundle], None]] = {
    "SKILL.md": _skill,
    "AGENTS.md": _prose,
    "AGENT.md": _agent,
    "SOUL.md": _soul,
    "soul.json": _soul,
}
