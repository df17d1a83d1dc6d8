"""A version of an agent as people read it, and how it differs from another."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.comparison.report import DiffLine
from dna_ci.review.lines import changes

_CONTEXT = 2


class Conduct(NamedTuple):
    """What an agent is for one tenant or, with None, for everyone else."""

    tenant: str | None
    prompt: str
    model: str | None
    tools: str  # As a model is offered them, in JSON.
    rest: str  # A hash of all else.


class Difference(NamedTuple):
    part: str  # "prompt", "model", "tools", or "settings", which has no lines.
    lines: tuple[DiffLine, ...]
    tenant: str | None = None


def differences(before: Sequence[Conduct], after: Sequence[Conduct]) -> list[Difference]:
    """Compares unequal versions. A tenant that changed just as the agent did is left out."""
    old, new = ({each.tenant: each for each in side} for side in (before, after))
    nobody = Conduct(None, "", None, "[]", "")
    own = [*_between(old.get(None, nobody), new.get(None, nobody))]
    edits, found = [*map(_edit, own)], [*own]
    for tenant in filter(None, old | new):
        was, now = (side.get(tenant) or side.get(None, nobody) for side in (old, new))
        theirs = (each for each in _between(was, now) if _edit(each) not in edits)
        found += (each._replace(tenant=tenant) for each in theirs)
    return found or [Difference("settings", ())]


def _edit(difference: Difference) -> object:
    return difference.part, [line for line in difference.lines if line.op != " "]


def _between(was: Conduct, now: Conduct) -> Iterator[Difference]:
    parts = {
        "model": (was.model or "", now.model or ""),
        "prompt": (was.prompt, now.prompt),
        "tools": (_spread(was.tools), _spread(now.tools)),
    }
    changed = {part: sides for part, sides in parts.items() if sides[0] != sides[1]}
    for part, (old, new) in changed.items():
        yield Difference(part, tuple(_lines(*(t.split("\n") if t else [] for t in (old, new)))))
    if was.rest != now.rest and "tools" not in changed:
        yield Difference("settings", ())


def _spread(tools: str) -> str:
    found = [each.get("function", each) for each in json.loads(tools)]
    return "\n".join(json.dumps(each, indent=2, ensure_ascii=False) for each in found)


def _lines(old: Sequence[str], new: Sequence[str]) -> Iterator[DiffLine]:
    at = 0
    for number, change in enumerate(changes(old, new)):
        yield from _unchanged(old[at : change.old.start], _CONTEXT if number else 0, _CONTEXT)
        yield from (DiffLine("-", old[row]) for row in change.old)
        yield from (DiffLine("+", new[row]) for row in change.new)
        at = change.old.stop
    yield from _unchanged(old[at:], _CONTEXT, 0)


def _unchanged(rows: Sequence[str], first: int, last: int) -> list[DiffLine]:
    if len(rows) > first + last + 1:
        rows = [*rows[:first], "…", *rows[len(rows) - last :]]
    return [DiffLine(" ", row) for row in rows]
