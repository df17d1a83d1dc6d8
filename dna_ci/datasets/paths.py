"""Dotted paths, such as `outputs.answers.0`, which lead from a heading into its cells."""

import re
from collections.abc import Iterable
from typing import Any

from dna_ci.datasets.columns import letters

Steps = tuple[str, ...]


def steps_of(path: str) -> Steps:
    return tuple(re.sub(r"\[(-?\d+|\*)\]", r".\1", path).split("."))


def is_index(step: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,9}", step))


def locate(path: str, headings: Iterable[str]) -> tuple[tuple[str, ...], Steps]:
    """The headings that a path starts with, and the rest of it. A heading may itself hold dots."""
    steps = steps_of(path)
    starts = [(".".join(steps[:cut]), steps[cut:]) for cut in range(len(steps), 0, -1)]
    for start, rest in [(path, ()), *starts]:
        exact = tuple(each for each in headings if each.strip() == start.strip())
        spelling = "" if "*" in start else letters(start)
        if found := exact or tuple(each for each in headings if letters(each) == spelling != ""):
            return found, rest
    return (), steps


def follow(value: Any, steps: Steps) -> Any:
    """What stands at a path, or None. `*` gives a list, with a value from each element."""
    for position, step in enumerate(steps, 1):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step == "*":
            found = (follow(each, steps[position:]) for each in value)
            return [each for each in found if each is not None]
        elif isinstance(value, list) and is_index(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
