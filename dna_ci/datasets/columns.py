"""The columns that an item may have, and the names that files give them."""

import re
from collections.abc import Mapping

from dna_ci.model.dataset import RUN_COLUMNS

OPENINGS = ("input", "conversation", "simulated_user")  # An item needs one of them.
# Files use these names for other things too, so a value that is not of our kind is no fault.
SHARED_NAMES = ("tags", "reply", "label")
COLUMNS = ("name", *RUN_COLUMNS, *SHARED_NAMES, "status", "drafted_by", "reviewed_by", "notes")

# What other tools call our columns. `answer` and `output` are as often what some model said.
USUAL_NAMES = {
    "input": ("question", "query", "prompt", "user_input"),
    "expected": (
        *("expected_output", "ideal", "target", "ground_truth", "reference"),
        *("expected_answer", "expected_response", "reference_answer"),
    ),
    "context": ("contexts", "reference_contexts"),
}

_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS}
_USUAL = {name.replace("_", ""): ours for ours, names in USUAL_NAMES.items() for name in names}


def letters(heading: str) -> str:
    """What is left of a heading without its case, spaces and signs. An ignored one has nothing."""
    return "" if is_ignored(heading) else re.sub(r"[\W_]", "", heading).lower()


def is_ignored(heading: str) -> bool:
    return heading.lstrip()[:1] in ("_", "")


def column_for(heading: str) -> str | None:
    """The column that a heading names."""
    return _BY_LETTERS.get(letters(heading))


def usually_for(heading: str) -> str | None:
    """The column that other tools mean by a heading."""
    return _USUAL.get(letters(heading))


def columns_line(written: Mapping[str, str | None], **more: str | None) -> str:
    """The line that a Dataset needs, for a hint to show."""
    pairs = (f"{column}: {as_yaml(path)}" for column, path in {**written, **more}.items())
    return "`columns: {" + ", ".join(pairs) + "}`"


def as_yaml(text: str | None) -> str:
    if text is None:
        return "null"
    is_plain = re.fullmatch(r"(?i)(?!(?:yes|no|on|off|true|false|null)$)[a-z_][\w.*-]*", text)
    return text if is_plain else "'" + text.replace("'", "''") + "'"
