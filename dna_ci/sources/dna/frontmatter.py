"""How DNA splits a Markdown file into frontmatter and body, and what it loses in doing so."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, brief, mapping
from dna_ci.documents.places import Spot, YamlSpot, YamlText
from dna_ci.documents.yaml_faults import duplicate_keys, yaml_hint
from dna_ci.documents.yaml_values import Impossible, Yaml, YamlError, YamlLimit
from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.sources.dna.kinds import FIELDS, Marker
from dna_ci.sources.dna.schemas import stray_key

OPENING = "---\n"
METADATA_KEYS = ("name", "description", "labels")
_LOSSES = {
    "Agent": "loses its skills, guardrails and other settings",
    "Soul": "tells the model its frontmatter as text",
    "AgentDefinition": "keeps its frontmatter as text",
}


class Frontmatter(NamedTuple):
    text: str  # The whole file.
    source: str | None  # The frontmatter's YAML; None when there is no frontmatter.
    body_start: int = 0
    value: Any = None
    failure: YamlError | Impossible | None = None
    repeats_key: bool = False

    @property
    def fields(self) -> dict[Any, Any]:
        return dict(mapping(self.value))

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def root(self, path: str) -> Spot:
        return YamlText(self.source, path, 2).root() if self.source and self.fields else Spot(path)


def loose(text: str) -> Frontmatter:
    """Split at the next `---`, even in the middle of a line."""
    end = text.find("---", len(OPENING)) if text.startswith(OPENING) else -1
    return _parsed(text, end, end + (4 if text.startswith(OPENING, end) else 3))


def skill(text: str) -> Frontmatter:
    """Split as `loose` does, but start the body only after a `---` that ends a line."""
    closing = re.compile(r"---(\n|\Z)").search(text, len(OPENING))
    body_start = closing.end() if closing and text.startswith(OPENING) else 0
    return loose(text)._replace(body_start=body_start)


def strict(text: str) -> Frontmatter:
    """Split at the next line that is `---`."""
    closing = re.compile(r"\n---(\n|\s*\Z)").search(text, len(OPENING))
    if not closing or not text.startswith(OPENING):
        return Frontmatter(text, None)
    return _parsed(text, closing.start(), closing.end())


def _parsed(text: str, end: int, body_start: int) -> Frontmatter:
    if end < 0:
        return Frontmatter(text, None)
    source = text[len(OPENING) : end]
    try:
        loaded = Yaml(source)
    except YamlLimit:
        raise
    except YamlError as error:
        return Frontmatter(text, source, body_start, failure=error)
    several = len(loaded.documents) > 1
    failure = YamlError("it holds several documents") if several else loaded.impossible
    if failure or not loaded.documents:
        return Frontmatter(text, source, body_start, failure=failure)
    return Frontmatter(text, source, body_start, loaded.documents[0], None, loaded.repeats_key)


def losses(document: Document, front: Frontmatter, marker: Marker) -> Iterator[Diagnostic]:
    if not marker.kind.composed:
        return
    if front.failure:
        yield broken(document, front)
    elif misread := _misread(document, front):
        yield misread
        return
    yield from _dropped_keys(document, front, marker)
    if marker.body_as == "list":
        yield from _lost_lines(document, front)
    if front.repeats_key and isinstance(root := front.root(document.path), YamlSpot):
        yield from duplicate_keys(root, document.label)


def broken(document: Document, front: Frontmatter, loss: str = "") -> Diagnostic:
    assert front.failure
    if isinstance(front.failure, Impossible):
        problem, hint = f"YAML cannot read {brief(front.failure.text)}", "put it in quotes"
    else:
        problem, hint = front.failure.problem, yaml_hint(front.failure, front.source or "")
    if _ends_inside_line(front):
        hint = "take `---` out of the value: DNA ends the frontmatter there"
    loss = loss or _LOSSES.get(document.kind, "loses all that it sets")
    message = f"the frontmatter cannot be read ({problem}), so the {document.kind} {loss}"
    return _at(document, "bad-frontmatter", front.failure.line + 1, message, hint, problem)


def too_much(document: Document, error: YamlLimit) -> Diagnostic:
    message, hint = f"the bundle is not read: {error.problem}", "split or simplify the file"
    return document.diagnostic("yaml-limit", message, hint, subject=error.problem)


def not_a_mapping(document: Document) -> Diagnostic:
    message = "the text between the `---` lines is not a mapping, so it sets nothing"
    hint = "write `key: value` lines, with a space after each colon"
    return _at(document, "bad-frontmatter", 1, message, hint, "mapping")


def instruction_file(document: Document, name: str, is_there: bool) -> Diagnostic:
    cause = "the agent has an instruction as well" if is_there else "it is not a file in the bundle"
    told = "only the body of AGENT.md" if document.spec["instruction"] else "no instruction"
    hint = "keep one of the two" if is_there else "name a file in the folder of AGENT.md"
    message = f"instruction_file {name!r} is not read, since {cause}: the model is told {told}"
    at = ("spec", "instruction_file")
    return document.diagnostic("instruction-file", message, hint, at, name)


def _misread(document: Document, front: Frontmatter) -> Diagnostic | None:
    """Frontmatter that DNA does not see, or sees only a part of."""
    text, line = front.text, 1
    if front.source is None:
        if "---" not in text[:200] or not re.match(
            r"\ufeff?\s*---+[ \t]*\n\s*(#.*\n)*[\w-]+:", text[:2000]
        ):
            return _byte_order_mark(document, text)
        if text.startswith(OPENING):
            cause, hint = "it never ends", "end it with a line that is exactly `---`"
        elif text.startswith("\ufeff"):
            cause, hint = "a byte order mark comes before it", "save the file as UTF-8 without BOM"
        else:
            cause, hint = "the first line is not exactly `---`", "remove what is around it"
        effect = "is ignored" if document.kind == "Guardrail" else "is told to the model as text"
        message = f"the frontmatter sets nothing and {effect}, since {cause}"
    elif _ends_inside_line(front):
        cause, line = "cut", front.source.count("\n") + 2
        rest = "is dropped" if document.kind == "Skill" else "is told to the model as text"
        message = f"the frontmatter ends at the `---` in this line, and the rest of it {rest}"
        hint = "take `---` out of the line"
    elif not front.body_start:
        cause, line = "closing", front.source.count("\n") + 2
        message = "the model is told the frontmatter as text, since this line is not exactly `---`"
        hint = "remove what follows `---`, spaces too"
    elif front.value is not None and not isinstance(front.value, dict):
        return None if document.kind in ("Soul", "AgentDefinition") else not_a_mapping(document)
    else:
        return None
    return _at(document, "bad-frontmatter", line, message, hint, cause)


def _ends_inside_line(front: Frontmatter) -> bool:
    start = len(OPENING) + len(front.source or "")
    last = front.text[front.text.rfind("\n", 0, start) + 1 : start]
    return front.text.startswith("---", start) and bool(last)


def _byte_order_mark(document: Document, text: str) -> Diagnostic | None:
    if not text.startswith("\ufeff") or document.kind == "Guardrail":
        return None
    message = "the file starts with a byte order mark, which the model is told as U+FEFF"
    hint = "save the file as UTF-8 without BOM"
    return document.warning("byte-order-mark", message, hint)


def _dropped_keys(document: Document, front: Frontmatter, marker: Marker) -> Iterator[Diagnostic]:
    fields = front.fields
    if document.kind == "Agent":
        known = [*METADATA_KEYS, *FIELDS["Agent"]]
        for key in fields:
            if key == "spec":
                message = "`spec` means nothing in AGENT.md, so all that is under it is dropped"
                hint = "move its keys to the top of the frontmatter"
                yield document.diagnostic("unknown-key", message, hint, ("spec", key), key)
            elif key not in (*known, "apiVersion", "kind"):
                yield from stray_key(document, ("spec", key), fields, known)
    written = mapping(fields.get("spec")) if "kind" in fields or "apiVersion" in fields else fields
    field = marker.body_field
    if written.get(field) not in (None, "", [], document.spec.get(field)):
        line = front.root(document.path).children.get(field, document.spot()).line
        message = f"`{field}` in the frontmatter is dropped: the body of {marker.file} replaces it"
        yield _at(document, "lost-text", line, message, "move the text into the body", field)


def _lost_lines(document: Document, front: Frontmatter) -> Iterator[Diagnostic]:
    """One diagnostic for each run of lines that are not list items."""
    body = front.body
    if "<!--" in body:
        body = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda m: re.sub(r"[^\n-]", " ", m[0]), body)
    previous = ""
    for number, line in enumerate(body.split("\n"), front.line_at(front.body_start)):
        text = line.strip()
        is_lost = bool(text.strip("-=*_ \ufeff")) and not text.startswith(("- ", "#", "\ufeff#"))
        if is_lost and previous != "lost":
            hint = "start the line with `- `: only such lines are kept"
            if previous.startswith("- ") and text[0].isalpha():
                hint = "write the whole item on one line"
            elif text.startswith("\ufeff"):
                hint = "save the file as UTF-8 without BOM"
            message = f"the model is never told {brief(text)}"
            yield _at(document, "lost-text", number, message, hint, text[:200])
        previous = "lost" if is_lost else text


def _at(
    document: Document, code: str, line: int, message: str, hint: str, subject: str
) -> Diagnostic:
    # Only a template can bring an AGENTS.md into a prompt, and many are meant for other tools.
    severity: Severity = "warning" if document.kind == "AgentDefinition" else "error"
    return Diagnostic(code, document.path, line, message, hint, severity, document.label, subject)
