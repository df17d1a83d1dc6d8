"""Starter cases: a check for each paragraph and rule that nothing guards yet."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.model.prompt import Prompt
from dna_ci.review.passages import Piece
from dna_ci.review.rows import apply


class StarterCase(NamedTuple):
    """A case that has no name or target yet."""

    label: str  # Tells it from the other cases of its prompt; may be empty.
    description: str
    checks: list[dict[str, str]]


def drafts(
    prompt: Prompt, unguarded: Sequence[Piece], shared: Sequence[Piece]
) -> Iterator[StarterCase]:
    """One case for each source, so that a failure in one does not hide the next in another.

    `shared` holds one piece of each source whose text is guarded through another prompt.
    """
    by_path: dict[str, list[dict[str, str]]] = {}
    for piece in unguarded:
        by_path.setdefault(piece.path, []).append(_check(prompt.text, piece))
    for path, checks in by_path.items():
        distinct = list({check["value"]: check for check in checks}.values())
        yield StarterCase(short_name(path), f"Keeps the text of {path}", distinct)
    if shared:
        description = "Keeps the sources that it shares with other prompts"
        yield StarterCase("shared", description, [_check(prompt.text, piece) for piece in shared])


def short_name(path: str) -> str:
    """A file's name without its suffix or, for a bundle's marker, the name of the bundle."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return folders[-1] if stem.isupper() and folders else stem


def _check(text: str, piece: Piece) -> dict[str, str]:
    wanted = piece.text.strip().removeprefix("- ")
    copies = text.count(wanted)
    if copies == 1 or wanted not in apply(text, piece.cuts):
        return {"type": "contains", "value": wanted}
    # Another copy would satisfy `contains`, so the copies are counted.
    literal = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", wanted)
    return {"type": "regex", "value": rf"(?s)\A(?>.*?{literal}){{{copies}}}"}
