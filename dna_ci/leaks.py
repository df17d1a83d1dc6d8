"""Finds secrets and personal data in a text by their shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

MASK = "[REDACTED]"


class Shape(NamedTuple):
    """What one kind of leak looks like. A group named `hide` narrows what is masked."""

    name: str
    pattern: str
    confirm: Callable[[str], bool] = bool  # A checksum, on the match without its punctuation.


class Sighting(NamedTuple):
    name: str
    bare: str  # In lower case, without punctuation.
    start: int
    end: int


def bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _passes_luhn(number: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(number)))
    return sum(sum(divmod(value, 10)) for value in doubled) % 10 == 0


def _is_iban(code: str) -> bool:
    return int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1


SECRETS = (
    Shape("an API key", r"(?<![A-Za-z\d])(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|AIza[\w-]{35,})"),
    Shape("an AWS access key", r"(?<![A-Za-z\d])(?:AKIA|ASIA)[0-9A-Z]{16}(?![A-Za-z\d])"),
    Shape(
        "an access token",
        r"(?<![A-Za-z\d])(?:gh[pousr]_\w{30,}|github_pat_\w{22,}|glpat-[\w-]{20,}"
        r"|xox[abeprs]-\w[\w-]*|(?:hf|npm)_[A-Za-z\d]{34,}|pypi-AgE[\w-]{40,})",
    ),
    Shape(
        "a private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?:(?s:.)*?-----END [A-Z ]*-*|(?s:.)*)",
    ),
    Shape("a JSON web token", r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    Shape(
        "a password in a URL", r"://[^\s/:@]{0,100}:(?!password@|[<${*\[])(?P<hide>[^\s/]{3,200})@"
    ),
)
IDENTITY = (
    Shape("a social security number", r"(?<![A-Za-z\d-])(?!000|666|9)\d{3}-\d{2}-\d{4}(?!\d|-\d)"),
    Shape(
        "a payment card number",
        r"(?<![A-Za-z\d])(?<!\d[.-])[2-6]\d{3}"
        r"(?:\d{9,15}|(?:[ .-]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\d)",
        _passes_luhn,
    ),
    Shape(
        "a bank account number",
        r"\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b",
        _is_iban,
    ),
)
CONTACT = (
    Shape(
        "an email address",
        r"(?u)(?<![\w.+-])[\w.+-]{1,64}@(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}\b",
    ),
    Shape(
        "a phone number",
        r"(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){8,14}"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}[.-]\d{3}[.-])\d{4})(?!\d|[.-]\d)",
    ),
)
# Too loose to fail a check, but nobody needs them to read a program's error.
SETTINGS = (
    Shape(
        "a credential",
        r"(?i)(?:(?:password|passwd|pwd|secret|token|key|sig)[\"']?(?:=|[\"']: ?|(?<=password): ?)"
        r"|\b(?:bearer|authorization: basic) )[\"']?(?!\[)(?P<hide>[^\s\"'&;]{6,})",
    ),
)


def sightings(text: str, shapes: Iterable[Shape]) -> Iterator[Sighting]:
    view = _plain_spacing(text)
    for shape in shapes:
        flags = 0 if shape.pattern.startswith("(?u)") else re.ASCII
        for match in re.finditer(shape.pattern, view, flags):
            part = match.lastgroup or 0
            if shape.confirm(found := bare(match[part]) or "?"):
                yield Sighting(shape.name, found, *match.span(part))


def masked(text: str, found: Iterable[Sighting]) -> str:
    pieces, done = [], 0
    for sighting in sorted(found, key=lambda each: each.start):
        if sighting.start >= done:
            pieces += [text[done : sighting.start], MASK]
        done = max(done, sighting.end)
    return "".join([*pieces, text[done:]])


def _plain_spacing(text: str) -> str:
    """The text at the same length, with typographic spaces, hyphens and digits made plain."""
    # In JSON, the letter of an escaped line break would join the next word.
    text = re.sub(r"\\[nrt]", "  ", text)
    return text if text.isascii() else text.translate(_PLAIN)


_PLAIN = str.maketrans(
    "\u00a0\u2007\u2009\u202f\u3000\u2010\u2011\u2012\u2013\u2212０１２３４５６７８９",
    "     -----0123456789",
)
