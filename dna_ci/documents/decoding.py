"""Untrusted JSON as named tuples, checked against their type hints."""

import re
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from msgspec import Meta, Struct, ValidationError, convert, defstruct
from msgspec.structs import asdict

from dna_ci.errors import Invalid

T = TypeVar("T")

_BOUNDED = {
    int: Annotated[int, Meta(ge=0, lt=2**53)],
    float: Annotated[float, Meta(gt=-1e300, lt=1e300)],
}


def checked(kind: type[T], stored: object) -> T:
    try:
        value: T = _restored(convert(stored, _mirror(kind)), stored)
    except ValidationError as error:
        # The value itself is not repeated: it may be long, or a secret.
        said = re.sub(r"(?s)(enum value) .*( - at `)", r"\1\2", str(error))
        fault, _, path = said.partition(" - at `")
        key = ".".join(re.findall(r"\w+", path.rpartition("$")[2]))
        raise Invalid(f"{key or 'data'} is malformed: {fault[0].lower()}{fault[1:]}") from None
    except UnicodeEncodeError:
        raise Invalid("data is malformed: a key or a keyword is not valid Unicode") from None
    return value


def _mirror(hint: Any) -> Any:
    """The type that msgspec checks in place of this one."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hasattr(hint, "_fields"):
        return _struct(hint)
    if origin in (Union, UnionType):
        # A float admits every whole number, but msgspec would hold those to the bounds of an int.
        kept = (each for each in arguments if each is not int or float not in arguments)
        return Union[tuple(map(_mirror, kept))]  # noqa: UP007
    if origin in (None, Literal):
        return _BOUNDED.get(hint, hint)
    return origin[tuple(map(_mirror, arguments))]


@cache
def _struct(kind: Any) -> type[Struct]:
    """A Struct with a named tuple's fields, since msgspec reads the tuple itself from an array."""
    fields: list[Any] = [
        (name, _mirror(hint), None) if name in kind._field_defaults else (name, _mirror(hint))
        for name, hint in get_type_hints(kind).items()
    ]
    return defstruct(kind.__name__, fields, namespace={"_kind": kind})


def _restored(checked: Any, stored: Any) -> Any:
    """What was stored, in the shape that msgspec found. A number stays as it was written."""
    if checked == stored:  # It holds no tuple, so nothing needs to be rebuilt.
        return stored
    if isinstance(checked, tuple | list):
        return type(checked)(map(_restored, checked, stored))
    if isinstance(checked, dict):
        return {key: _restored(part, stored[key]) for key, part in checked.items()}
    if kind := getattr(checked, "_kind", None):
        if (parts := asdict(checked)).items() <= stored.items():  # Likewise, and none is missing.
            return kind(*map(stored.__getitem__, parts))
        given = stored.keys() & kind._fields
        return kind(**{name: _restored(getattr(checked, name), stored[name]) for name in given})
    return stored
