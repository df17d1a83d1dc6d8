"""Gives back the author's spelling where an eval document holds text.

YAML reads `no` as false, `1.10` as 1.1 and `0123` as 83, so a check would look for the wrong text.
"""

from collections.abc import Iterator, Mapping
from typing import Any

Spellings = Mapping[tuple[int, Any], str]

_TEXT_CHECKS = ("contains", "not_contains", "equals", "regex", "not_regex", "keeps")
LENGTH_CHECKS = ("min_length", "max_length")
_ITEM = "input input.* input.*.content expected expected_facts.* context"
_ITEM += " conversation.*.user simulated_user.goal"
_OWN = "name notes expected.* context.* tags tags.* reply"
_TARGET = "target.agent target.scope target.tenant target.vars.*"


def _paths(names: str, prefix: str = "spec") -> list[list[str]]:
    return [f"{prefix}.{name}".split(".") for name in names.split()]


_TEXT = {
    "EvalCase": _paths(f"{_ITEM} {_TARGET} description skip_reason tags.*"),
    "EvalSuite": _paths(f"{_TARGET} description cases.* labels.*"),
    "EvalRun": _paths("suite started_at finished_at results.*.case"),
    "EvalBaseline": _paths("suite run_name label pinned_at"),
    "Dataset": _paths("agent") + _paths(f"{_ITEM} {_OWN}", "spec.items.*"),
    "Experiment": _paths(f"{_TARGET} agent dataset test_end_user.*"),
    "Access": _paths("test_users.*.* permissions.*.users.*"),
    "Suite": _paths("name description prompt model messages.*.content")
    + _paths(f"{_ITEM} expected.* name description skip_reason tags.*", "spec.cases.*")
    + _paths(f"{_ITEM} {_OWN}", "spec.dataset.items.*"),
}
_VARIABLES = {
    "EvalCase": _paths("vars"),
    "Dataset": _paths("items.*.vars"),
    "Suite": _paths("vars target.vars cases.*.vars cases.*.target.vars dataset.items.*.vars"),
}
_CHECKS = {
    "EvalCase": _paths("checks.* conversation.*.checks.*"),
    "Dataset": _paths("checks.* conversation.*.checks.*", "spec.items.*"),
    "Experiment": _paths("evaluators.*"),
    "Suite": _paths("checks.*")
    + _paths("checks.* conversation.*.checks.*", "spec.cases.*")
    + _paths("checks.* conversation.*.checks.*", "spec.dataset.items.*"),
}


def restore(envelope: dict[str, Any], spellings: Spellings) -> None:
    kind = envelope["kind"]
    # Most documents have nothing but a length or a flag that is not a string.
    if kind == "EvalCase" and all(map(_is_plain, spellings.items())):
        return
    for path in (["metadata", "name"], *_TEXT[kind]):
        for owner, key, text in _spelled(envelope, path, spellings):
            owner[key] = text
    _restore_variables(envelope, spellings)
    checks = [check for path in _CHECKS.get(kind, ()) for check in _at(envelope, path)]
    for check in checks:
        checks += _at(check, ["checks", "*"])
        for _, key, text in _spelled(check, ["label"], spellings):
            check[key] = text
        for _, key, text in _spelled(check, ["value"], spellings):
            # A whole number that prints as it was typed stays one, as in the runs that DNA saves.
            is_exact = type(check[key]) is int and str(check[key]) == text
            if check.get("type") in _TEXT_CHECKS and not is_exact:
                check[key] = text
            elif check.get("type") in LENGTH_CHECKS and text.isdecimal():
                check[key] = int(text)


def _restore_variables(envelope: dict[str, Any], spellings: Spellings) -> None:
    values = [
        found for path in _VARIABLES.get(envelope["kind"], ()) for found in _at(envelope, path)
    ]
    for value in values:
        values += (each for each in _at(value, ["*"]) if isinstance(each, dict | list))
        for owner, key, text in _spelled(value, ["*"], spellings):
            # A template may count with a number, or test a flag, that prints as it was typed.
            if not isinstance(owner[key], int | float) or str(owner[key]).lower() != text.lower():
                owner[key] = text


def _is_plain(spelling: tuple[tuple[int, Any], str]) -> bool:
    """Whether it is a flag, or a whole number that prints as it was typed."""
    (_, key), text = spelling
    return key == "case_sensitive" or (key == "value" and text.isdecimal() and text[0] != "0")


def _spelled(root: Any, path: list[str], spellings: Spellings) -> Iterator[tuple[Any, Any, str]]:
    """Each number, date or boolean at a path, as its collection, its key and its spelling."""
    for owner in _at(root, path[:-1]):
        for key in _keys(owner, path[-1]):
            text = spellings.get((id(owner), key))
            if text and not isinstance(owner[key], str | list | dict | None):
                yield owner, key, text


def _at(root: Any, path: list[str]) -> list[Any]:
    owners = [root]
    for step in path:
        owners = [owner[key] for owner in owners for key in _keys(owner, step)]
    return owners


def _keys(owner: Any, step: str) -> Any:
    if isinstance(owner, dict):
        return owner if step == "*" else (step,) if step in owner else ()
    return range(len(owner)) if step == "*" and isinstance(owner, list) else ()
