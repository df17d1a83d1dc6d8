"""What a report says, before it has a format.

A plain `str` holds our own words. Whatever came from a Report is `Styled`, which each
format escapes in its own way.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from dna_ci.comparison.report import DiffLine

Style = Literal[
    "name",  # Of a case, an agent or a branch, or a command.
    "subject",  # The name that a finding is about.
    "quote",  # Text from a check, a prompt or a reply.
    "prose",  # A sentence that may quote documents.
    "place",  # A path, and `line` in it.
    "file",  # The same, where a link may show the file's name alone.
    "link",  # A web address.
    "bad",  # These three hold our own words, in colour or bold.
    "warn",
    "good",
]


class Styled(NamedTuple):
    style: Style
    text: str
    line: int = 0


Text = tuple[str | Styled, ...]


class Line(NamedTuple):
    text: Text
    depth: int = 1  # 0 is a paragraph, 1 an item of a list, and 2 a detail of that item.


class Diff(NamedTuple):
    lines: Sequence[DiffLine]


class Cells(NamedTuple):
    cells: tuple[Text, ...]


Block = Line | Diff | Cells
Paragraphs = Sequence[Block]  # Shown whole or not at all.


class Section(NamedTuple):
    title: str
    entries: Iterable[Paragraphs]  # Often lazy: a comment has room for few of them.
    size: int
    folded: bool = False
    columns: tuple[Text, ...] = ()  # When the entries are rows of a table.
    of_cases: bool = False  # The entries are cases or items, which the HTML report lists anyway.

    def blocks(self) -> list[Block]:
        return [block for entry in self.entries for block in entry]


UNGUARDED = "  ← unguarded"
_LONGEST = {"quote": 300, "prose": 1000, "place": 300, "file": 300}


def name(text: str) -> Styled:
    return Styled("name", text)


def prose(text: str) -> Styled:
    return Styled("prose", text)


def paragraph(text: Text) -> Section:
    """A section with no title. It is left out if the text is empty."""
    return Section("", [[Line(text, 0)]], int(bool(text)))


def join(separator: str, texts: Iterable[Text]) -> Text:
    """The texts that are not empty, with a separator between them."""
    return tuple(part for text in texts if text for part in (separator, *text))[1:]


def names(found: Sequence[str], most: int) -> Text:
    listed = join(", ", ((name(text),) for text in found[:most]))
    return (*listed, f" and {len(found) - most:,} more") if len(found) > most else listed


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def shown(span: Styled) -> str:
    """A span's text on one line of bounded length. It is not yet escaped."""
    text = clip(span.text, _LONGEST.get(span.style, 500))
    if "\n" in text:
        text = text.replace("\n", " " if span.style == "prose" else "\\n")
    return f"{text}:{span.line}" if span.line else text


def bare(part: str | Styled) -> str:
    if isinstance(part, str):
        return part
    return f'"{shown(part)}"' if part.style == "quote" else shown(part)


def plain(text: Text) -> str:
    """For formats with no markup. It is not yet escaped."""
    return "".join(map(bare, text))


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters or words are the same before the first difference."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))


def marked(line: DiffLine) -> str:
    return line.op + line.text + (UNGUARDED if line.unguarded else "")


def percent(rate: float) -> str:
    """To three figures, as a gate's rate is. 100% always means all."""
    return f"{min(rate * 100, 100 if round(rate, 9) == 1 else 99.9):.3g}%"
