"""Starter cases: one for each paragraph and rule that nothing guards yet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dna_ci.model.prompt import Prompt
from dna_ci.review.passages import Piece
from dna_ci.review.rows import apply


class StarterCase(NamedTuple):
    """A case that has no name or target yet."""

    path: str  # The source of its text.
    opening: str  # The first words of its text, without numbers, which are likely to change.
    check: dict[str, str]


def drafts(prompt: Prompt, pieces: Sequence[Piece]) -> list[StarterCase]:
    """One case for each piece: a case that fails already blocks nothing, whatever else it holds."""
    checks = ((piece, _check(prompt.text, piece)) for piece in pieces)
    distinct = {(piece.path, check["value"]): (piece, check) for piece, check in checks}
    return [StarterCase(piece.path, _opening(piece), check) for piece, check in distinct.values()]


def short_name(path: str) -> str:
    """A file's name without its suffix or, for a bundle's marker, the name of the bundle."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return folders[-1] if stem.isupper() and folders else stem


def _opening(piece: Piece) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", piece.text[:40])[:4])


def _check(text: str, piece: Piece) -> dict[str, str]:
    wanted = piece.text.strip().removeprefix("- ")
    copies = text.count(wanted)
    if copies == 1 or wanted not in apply(text, piece.cuts):
        return {"type": "contains", "value": wanted}
    # Another copy would satisfy `contains`, so the copies are counted.
    literal = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", wanted)
    return {"type": "regex", "value": rf"(?s)\A(?>.*?{literal}){{{copies}}}"}
