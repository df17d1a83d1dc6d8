"""Tells apart the units that differ only by a capital, or by what they are divided by."""

from collections.abc import Sequence

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.terms import Term, term_of

_SIZES = {"k": "kilo", "m": "mega", "g": "giga", "t": "tera"}
_BY_CASE = {
    **{f"{size.upper()}b": f"{size}bit" for size in "mgt"},
    **{f"{size.upper()}Bps": f"{size}b/second" for size in _SIZES},
    **{f"{case}bps": f"{size}bps" for size in _SIZES for case in (size, size.upper())},
    "mW": "milliwatt",
    "MW": "megawatt",
}
_BY_KEY = {
    **{f"{name}bit": f"{size}bit" for size, name in _SIZES.items()},
    **{f"{size}bit": f"{size}bit" for size in _SIZES},
    **{name: name for name in ("milliwatt", "megawatt")},
    **words.UNITS,
}
# Each pair measures another thing than its first unit does, which "$20 a month" does not.
_RATES = {
    **{(f"{size}b", "second"): f"{size}b/second" for size in _SIZES},
    **{(f"{size}bit", "second"): f"{size}bps" for size in _SIZES},
    **{(far, "second"): f"{far}/second" for far in ("m", "km", "foot", "mile")},
    **{(dose, of): f"{dose}/{of}" for dose in ("mcg", "mg", "g") for of in ("kg", "ml", "l")},
    ("km", "hour"): "kph",
    ("mile", "hour"): "mph",
}


def unit_of(term: Term) -> str | None:
    key = term.key
    return _BY_CASE.get(term.text) or _BY_KEY.get(key) or _BY_KEY.get(key.removesuffix("s"))


def with_divisor(unit: Term, following: Sequence[Term]) -> tuple[Term, int]:
    """The whole of a unit such as "km/h", and how many of the next two terms belong to it."""
    taken = 2 if following[0].key in ("per", "a", "an") else 1
    divisor = following[taken - 1]
    name = "second" if divisor.text == "second" else unit_of(divisor)
    if name and (rate := _RATES.get((unit.key, name))):
        return term_of("unit", rate, f"{unit.text}/{divisor.text}"), taken
    return unit, 0
