"""Finds the headings that no column reads, where that would drop a check or run a draft."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from dna_ci.datasets.columns import column_for, columns_line, usually_for
from dna_ci.datasets.layout import Layout, label_of
from dna_ci.datasets.reading import Contents, Row
from dna_ci.model.case import Problem
from dna_ci.model.dataset import RUN_COLUMNS, FileKeys
from dna_ci.model.diagnostic import respell, words_in

# With one of these in its name, a column holds what some model said, which no check needs.
_RECORDED = frozenset(("actual", "generated", "predicted", "model"))
_NO_ANSWER = frozenset(("incorrect", "wrong", "not", "id", "type", "context", "contexts"))
_STATUS_WORDS = frozenset(("status", "state", "review", "approval", "item", "row", "test", "case"))
_UNREADY = re.compile(r"draft|reject|pending|todo|wip|unapproved|unreviewed|(in|needs|to).review")
_ANSWER = re.compile(r"\b(answers?|outputs?|references?|expect\w*)\b")
_MAYBE_ANSWER = re.compile(r"\b(ground truths?|gold|golden|ideal)\b")
_CHECKS = re.compile(
    r"assert(ion)?s?|rubrics?|(must|should)( not)? (contain|include|mention|say)s?"
    r"|(forbidden|banned|required) (words|phrases|terms|keywords)"
)
_SKIPS = re.compile(r"(is |should )?(skip|skipped)( (it|this|item|row|test|case))?")
# These may as well describe a customer's account.
_OFF, _ON = ("disabled", "ignore", "ignored", "exclude", "excluded"), ("enabled", "active")
_HISTORY = re.compile(
    r"((chat|conversation|message|dialog|dialogue) )?history|(previous|prior) (messages|turns)"
)
# A file that has a near miss of one of these names may well mean something else by it.
_COMMON_WORDS = ("mocks", "max_steps", "conversation", "simulated_user", "label")


class Resemblance(NamedTuple):
    """The column that a heading seems meant for."""

    column: str
    is_sure: bool  # Whether the file is refused for it, and not only warned about.
    guess: str = ""
    mend: str = ""  # What to do, where naming it in `columns` would not help.


def unread_columns(contents: Contents, keys: FileKeys) -> Iterator[tuple[int, str, Problem]]:
    """Each such heading, with its line. A column that `columns` names, even as null, is settled."""
    likeness = cache(lambda heading: _likeness(heading, contents.layout, keys))
    found = set()
    for row in contents.rows:
        for heading, cell in row.others.items():
            if (
                (like := likeness(heading))
                and heading not in found
                and _is_lost(like, cell, row, heading)
            ):
                found.add(heading)
                line = row.line if like.column == "label" else contents.headings[heading]
                yield line, heading, _problem(heading, like, keys)
    # promptfoo keeps its assertions under such headings, which we would skip without a word.
    for heading, line in contents.headings.items():
        is_settled = "checks" in keys.columns or heading in keys.columns.values()
        if re.fullmatch(r"__expected\d*", heading) and not is_settled:
            yield line, heading, _problem(heading, Resemblance("checks", False), keys)
    yield from contents.doubts


def _likeness(heading: str, layout: Layout, keys: FileKeys) -> Resemblance | None:
    if heading in keys.variables or heading == "vars":
        return None
    words = words_in(heading)
    if column := column_for(heading):
        is_odd = column == "conversation" or (column == "label" and column in layout)
        return Resemblance(column, False) if is_odd and column not in keys.columns else None
    if not _RECORDED.isdisjoint(words):
        return None
    names = {column: column for column in (*RUN_COLUMNS, "status") if column not in keys.columns}
    names |= {
        each: column
        for column in [*RUN_COLUMNS, "status"]
        if column in layout
        for each in layout[column].headings
    }
    if guess := respell(heading, names):
        meant = next(column for name, column in names.items() if repr(name) in guess)
        return Resemblance(meant, meant not in _COMMON_WORDS, guess)
    like = _of_other_tools(" ".join(words))
    like = like or _by_words(words, heading, layout, is_mapped=bool(keys.columns))
    return like if like and like.column not in keys.columns else None


def _of_other_tools(text: str) -> Resemblance | None:
    """For a column that we have no like of."""
    if (is_skip := bool(_SKIPS.fullmatch(text))) or text in (*_OFF, *_ON):
        return Resemblance("status", is_skip, mend="give those items the `status` rejected")
    if _HISTORY.fullmatch(text):
        return Resemblance("conversation", False, mend="write `input` as a list of all the turns")
    if text in ("choices", "options"):
        mend = "list them in `input`, and make `expected` what a right reply says"
        return Resemblance("context", False, mend=mend)
    return None


def _by_words(
    words: list[str], heading: str, layout: Layout, *, is_mapped: bool
) -> Resemblance | None:
    text = " ".join(words)
    if re.search(r"\b(status|state|draft|approved)\b", text):
        return Resemblance("status", True)
    if re.search(r"\bfacts?\b", text):
        is_synonym = re.fullmatch(r"(key |required )?facts?", text)
        guess = "did you mean 'expected_facts'?" if is_synonym else ""
        return Resemblance("expected_facts", not is_mapped, guess)
    if _CHECKS.fullmatch(text):
        return Resemblance("checks", False)
    # Where another tool's name gave the reference, the rest of that tool's columns follow it.
    origin = layout.get("expected")
    is_sure = not is_mapped and (origin is None or origin.how == "named")
    is_other = not _NO_ANSWER.isdisjoint(words)
    if re.search(r"\b(expect\w*|reference) tool", text) or (
        "expect" in text and (origin or is_other)
    ):
        return Resemblance("checks", is_sure)
    if is_other:
        return None
    if _ANSWER.search(text):
        return Resemblance("expected", is_sure and (origin is None or bool(usually_for(heading))))
    if _MAYBE_ANSWER.search(text) or usually_for(heading) == "expected":
        return Resemblance("expected", False)
    return None


def _is_lost(like: Resemblance, cell: Any, row: Row, heading: str) -> bool:
    """Whether a row needed the cell, which is so unless the column that it is like has a value.

    One under a numbered heading, such as `Fact 2`, adds to that value.
    """
    if like.column == "status" and not like.guess:
        return row.values.get("status", "approved") == "approved" and _holds_back(heading, cell)
    if like.column == "context" and like.mend:  # Only a place among the choices needs them.
        return bool(re.fullmatch(r"\d\d?|\(?[A-J]\)?", str(row.values.get("expected"))))
    is_further = like.column in ("expected", "expected_facts") and heading.rstrip()[-1].isdigit()
    return like.column not in row.values or like.column == "checks" or is_further


def _holds_back(heading: str, cell: Any) -> bool:
    """Whether a cell says that its item is not ready. An order's status, or Texas, does not."""
    name, said = heading.lower(), str(cell).strip().lower()
    flag = label_of(cell) or ("pass" if said == "x" else None)
    if "skip" in name:
        return flag != "fail"  # The cell may give a reason.
    if name.strip() in (*_OFF, *_ON):
        return flag == ("pass" if name.strip() in _OFF else "fail")
    if flag:
        return ("draft" if flag == "pass" else "approved") in name or (
            flag == "fail" and _is_bare(name)
        )
    return said == "draft" or (_is_bare(name) and bool(_UNREADY.match(said)))


def _is_bare(name: str) -> bool:
    return _STATUS_WORDS.issuperset(re.findall(r"[^\W_]+", name))


def _problem(heading: str, like: Resemblance, keys: FileKeys) -> Problem:
    column, name = like.column, heading.strip()
    reads, skips = (columns_line(keys.columns, **{column: each}) for each in (name, None))
    mend: Mapping[str, str] = {
        "checks": "write what it asks for under `checks`",
        "conversation": 'write its turns as [{"user": "Hello"}]',
        "label": "write pass or fail",
    }
    if name[-1].isdigit():
        mend = {
            **mend,
            "expected": "give all the answers as one list",
            "expected_facts": "put all the facts in `expected_facts`, one a line",
        }
    remedy = like.mend or mend.get(column, f"write {reads} in the Dataset")
    hint = f"{like.guess} To have it read, {remedy}."
    hint += f" To leave it out, write {skips}, or start its name with _"
    if like.is_sure:
        return Problem(f"unknown column {name!r}", hint.strip(), "bad-dataset")
    where = " in this row" if column == "label" else ""
    return Problem(
        f"the column {name!r} is ignored{where}", hint.strip(), "ignored-column", "warning"
    )
