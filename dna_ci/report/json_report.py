"""The JSON report. The fields of the Report and its parts drive both directions."""

import json
import math
import re
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from dna_ci import limits
from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import FORMAT, PromptChange, Report, SuiteReport
from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import Diagnostic

T = TypeVar("T")
Reader = Callable[[Any], Any]

_HINT = "give a file that `dna-ci check --report FILE` wrote, with the same version of dna-ci"
_SHA = r"[0-9a-fA-F]{7,64}"
_URL = r"https?://[\w.:\[\]-]+(/[\w./#?=&%~+-]*)?"
_LARGEST = 2**53
_PLAIN = frozenset({str, int, bool, NoneType})
# Fields that a run always fills, but that are not among the keys which the format requires.
_ABSENT: dict[type, dict[str, Any]] = {
    Diagnostic: {"hint": ""},
    SuiteReport: {"base_dir": ""},
    PromptChange: {"base_dir": "", "change": "changed", "size_before": 0, "size_after": 0},
}


def to_json(report: Report) -> dict[str, Any]:
    return {"format": FORMAT, **_outcome(report), **encode(report)}


def encode(value: Any) -> Any:
    """Any part of a Report, as JSON's types."""
    kind: Any = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if kind is tuple:
        return [encode(item) for item in value]
    return {name: encode(getattr(value, name)) for name in _names(kind)}


def redacted(value: T, redact: Callable[[str], str]) -> T:
    """A report, or any part of one, with `redact` applied to all its text, ready to render."""
    result: T = _redact(value, redact)
    return result


def from_json(data: bytes) -> Report:
    """A saved report, which a stranger's job may have written."""
    if len(data) > limits.REPORT_BYTES:
        raise Invalid(f"the report is larger than {limits.REPORT_BYTES // 2**20} MiB", _HINT)
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the report is not JSON: {error}", _HINT) from None
    if not isinstance(stored, dict) or not _same(stored.get("format"), FORMAT):
        raise Invalid(f"the file is not a dna-ci report of format {FORMAT}", _HINT)
    try:
        report = decode(Report, stored)
        _check_references(report)
        for key, derived in _outcome(report).items():
            if not _same(stored.get(key), derived):
                raise Invalid(f"{key} must be {derived!r}, which is what its facts give")
    except Invalid as error:
        raise Invalid(f"the report's {error.message}", _HINT) from None
    return report


def decode(kind: type[T], stored: object) -> T:
    """The reverse of `encode`, for untrusted data. Raises Invalid with the key at fault."""
    hint: Any = kind
    try:
        value: T = _reader(hint)(stored)
    except _Malformed as error:
        raise Invalid(f"{'.'.join(error.keys) or 'the value'} {error.fault}") from None
    return value


def is_record(hint: Any) -> bool:
    """Whether a type is a dataclass or a named tuple."""
    return hasattr(hint, "__match_args__")


class _Malformed(Exception):
    def __init__(self, fault: str, *keys: str) -> None:
        self.fault = fault
        self.keys = keys

    def under(self, key: object) -> "_Malformed":
        return _Malformed(self.fault, str(key), *self.keys)


def _outcome(report: Report) -> dict[str, Any]:
    code = exit_code(report)
    return {"verdict": code.name.lower(), "exit_code": int(code)}


def _same(stored: object, wanted: object) -> bool:
    # In Python, True == 1 and False == 0.
    return type(stored) is type(wanted) and stored == wanted


@cache
def _names(kind: type) -> tuple[str, ...]:
    return tuple(kind.__annotations__)


@cache
def _keywords(kind: type) -> frozenset[str]:
    """Fields that hold our own words. A secret that spells one must not change the verdict."""

    def literal(hint: Any) -> bool:
        return get_origin(hint) is Literal or any(map(literal, get_args(hint)))

    return frozenset(name for name, hint in kind.__annotations__.items() if literal(hint))


def _redact(value: Any, redact: Callable[[str], str]) -> Any:
    kind: Any = type(value)
    if kind is str:
        return redact(value)
    if kind is tuple:
        return tuple([_redact(item, redact) for item in value])
    if kind in _PLAIN or kind is float:
        return value
    kept = _keywords(kind)
    parts = ((name, getattr(value, name)) for name in _names(kind))
    return kind(*[part if name in kept else _redact(part, redact) for name, part in parts])


def _check_references(report: Report) -> None:
    """What the types cannot say: these values become links, commands and list positions."""
    override = report.override
    shaped = {
        "head.sha": (report.head.sha, _SHA),
        "base.sha": (report.base.sha, _SHA),
        "trusted.sha": (report.trusted.sha, _SHA),
        "test_merge": (report.test_merge, _SHA),
        "override.sha": (override.sha if override else None, _SHA),
        "override.url": (override.url if override else None, _URL),
    }
    for key, (text, pattern) in shaped.items():
        if text is not None and not re.fullmatch(pattern, text, re.ASCII):
            raise Invalid(f"{key} is not a {'commit' if pattern is _SHA else 'web address'}")
    failures = (f for suite in report.suites for case in suite.cases for f in case.failures)
    positions = [f.cause.hunk for f in failures if f.cause and f.cause.hunk is not None]
    positions += [position for prompt in report.prompts for position in prompt.hunks]
    positions += [position for watcher in report.watchers for position in watcher.hunks]
    if max(positions, default=-1) >= len(report.hunks):
        raise Invalid(f"hunks has no entry {max(positions)}")
    if report.shard and not 1 <= report.shard.index <= report.shard.count:
        raise Invalid("shard.index must be from 1 to the number of shards")


@cache
def _reader(hint: Any) -> Reader:
    origin, arguments = get_origin(hint), get_args(hint)
    if is_record(hint):
        return _record_reader(hint)
    if origin is tuple:
        return _list_reader(arguments)
    if origin in (Union, UnionType):
        return _union_reader(arguments)
    if origin is Literal:
        return _accepting(f"one of {', '.join(map(repr, arguments))}", arguments.__contains__)
    if hint is int:
        return _accepting(
            "a whole number, 0 or more", lambda v: type(v) is int and 0 <= v < _LARGEST
        )
    if hint is float:
        return _accepting("a number", lambda v: type(v) in (int, float) and abs(v) < 1e300)
    return _accepting({str: "text", bool: "true or false"}[hint], lambda v: type(v) is hint)


def _accepting(wanted: str, accepts: Callable[[Any], bool]) -> Reader:
    def read(value: Any) -> Any:
        if not accepts(value):
            raise _Malformed(f"must be {wanted}")
        return value

    return read


def _union_reader(hints: tuple[Any, ...]) -> Reader:
    *others, last = (_reader(hint) for hint in hints if hint is not NoneType)
    optional = NoneType in hints

    def read(value: Any) -> Any:
        if value is None and optional:
            return None
        for reader in others:
            try:
                return reader(value)
            except _Malformed:
                continue
        return last(value)

    return read


def _list_reader(hints: tuple[Any, ...]) -> Reader:
    """Every tuple in a Report holds items of one type."""
    read_item = _reader(hints[0])
    length = None if hints[-1] is ... else len(hints)

    def read(value: Any) -> Any:
        if type(value) is not list or length not in (None, len(value)):
            raise _Malformed(f"must be a list of {length}" if length else "must be a list")
        items = []
        try:
            for item in value:
                items.append(read_item(item))
        except _Malformed as error:
            raise error.under(len(items)) from None
        return tuple(items)

    return read


def _record_reader(kind: Any) -> Reader:
    absent = _ABSENT.get(kind, {})
    from inspect import signature

    parameters = signature(kind).parameters
    plan = [
        (name, _reader(hint), parameters[name].default is parameters[name].empty)
        for name, hint in kind.__annotations__.items()
    ]

    def read(value: Any) -> Any:
        if type(value) is not dict:
            raise _Malformed("must be an object")
        found = dict(absent)
        try:
            for name, read_field, required in plan:
                if name in value:
                    found[name] = read_field(value[name])
                elif required and name not in found:
                    raise _Malformed("is missing")
        except _Malformed as error:
            raise error.under(name) from None
        return kind(**found)

    return read
