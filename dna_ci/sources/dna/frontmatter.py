"""The ways in which DNA splits a Markdown file into frontmatter and body."""

import re
from typing import Any, NamedTuple

from dna_ci.documents.document import mapping
from dna_ci.documents.places import Spot, YamlText
from dna_ci.documents.yaml_values import Impossible, Yaml, YamlError, YamlLimit

OPENING = "---\n"


class Front(NamedTuple):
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

    def root(self, path: str) -> Spot:
        return (
            YamlText(self.source, path, 2).roots[0] if self.source and self.fields else Spot(path)
        )


def loose(text: str) -> Front:
    """Frontmatter ends at the next `---`, even in the middle of a line."""
    end = text.find("---", len(OPENING)) if text.startswith(OPENING) else -1
    return _parsed(text, end, end + (4 if text.startswith(OPENING, end) else 3))


def skill(text: str) -> Front:
    """The fields are the loose ones, but the body starts only after a `---` that ends a line."""
    closing = re.compile(r"---(\n|\Z)").search(text, len(OPENING))
    return loose(text)._replace(
        body_start=closing.end() if closing and text.startswith(OPENING) else 0
    )


def strict(text: str) -> Front:
    """Frontmatter ends at the next line that is `---`."""
    closing = re.compile(r"\n---(\n|\s*\Z)").search(text, len(OPENING))
    if not closing or not text.startswith(OPENING):
        return Front(text, None)
    return _parsed(text, closing.start(), closing.end())


def _parsed(text: str, end: int, body_start: int) -> Front:
    if end < 0:
        return Front(text, None)
    source = text[len(OPENING) : end]
    try:
        loaded = Yaml(source)
    except YamlLimit:
        raise
    except YamlError as error:
        return Front(text, source, body_start, failure=error)
    if len(loaded.documents) > 1:
        return Front(text, source, body_start, failure=YamlError("it holds several documents"))
    if loaded.impossible or not loaded.documents:
        return Front(text, source, body_start, failure=loaded.impossible)
    return Front(text, source, body_start, loaded.documents[0], None, loaded.repeats_key)
