"""Named tuples as JSON, and without secrets."""

import math
from collections.abc import Callable
from functools import cache
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin

from dna_ci.redaction import Redactor

T = TypeVar("T")

_PLAIN = frozenset({str, int, bool, NoneType})


def encode(value: Any) -> Any:
    """A value as JSON's types. A named tuple becomes an object, and NaN or infinity null."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if kind is tuple or kind is list:
        return [encode(item) for item in value]
    parts = zip(kind._fields, value, strict=True) if isinstance(value, tuple) else value.items()
    return {name: encode(part) for name, part in parts}


def decode(kind: type[T], stored: object) -> T:
    """The reverse of `encode`, for untrusted data. Raises Invalid with the key at fault."""
    from dna_ci.documents.decoding import checked

    return checked(kind, stored)


def redacted(value: T, redact: Redactor | Callable[[str], str]) -> T:
    """A value with `redact` applied to all its text, apart from keys and our own words."""
    result: T = _redact(value, redact) if redact else value  # With no secret, nothing is copied.
    return result


def _redact(value: Any, redact: Callable[[str], str]) -> Any:
    kind: Any = type(value)
    if kind is str:
        return redact(value)
    if kind in _PLAIN or kind is float:
        return value
    if kind is tuple or kind is list:
        return kind([_redact(item, redact) for item in value])
    if not isinstance(value, tuple):
        return {key: _redact(part, redact) for key, part in value.items()}
    kept, parts = _keywords(kind), zip(kind._fields, value, strict=True)
    return kind(*[part if name in kept else _redact(part, redact) for name, part in parts])


@cache
def _keywords(kind: type) -> frozenset[str]:
    """Fields that hold our own words. A secret that spells one must not change the verdict."""

    def literal(hint: Any) -> bool:
        return get_origin(hint) is Literal or any(map(literal, get_args(hint)))

    return frozenset(name for name, hint in kind.__annotations__.items() if literal(hint))
