"""Finds secrets and personal data in a text by their shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

MASK = "[REDACTED]"
# What examples and CI services have for a password, and switches for a value.
PLACEHOLDERS = frozenset(
    {"pass", "password", "passphrase", "secret", "changeme", "placeholder", "example", "testing"}
    | {"postgres", "postgresql", "rabbitmq", "database", "localhost", "username", "anonymous"}
    | {"true", "false", "enabled", "disabled", "required", "optional", "external", "internal"}
    | {"development", "production", "undefined"}
)
# Of a card, the first six digits are the bank's, and the last four are on any receipt.
_TELLING = 7
_IBAN_VALUES = {ord("a") + at: str(10 + at) for at in range(26)}
_WORD = r"""\w(?:[^\s"'\\/:@=,;()\[\]{}]|(?<=\d) {1,6}(?=\d))*(?<=\w)"""


class Shape(NamedTuple):
    """What one kind of leak looks like. A group named `hide` narrows what is masked."""

    name: str
    pattern: str
    checksum: Callable[[str], bool] | None = None  # Of the match without its punctuation.


class Sighting(NamedTuple):
    name: str
    text: str
    start: int
    end: int


def bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def runs(text: str, length: int) -> set[str]:
    """Each stretch of so many letters and digits."""
    text = bare(text)
    return {text[at : at + length] for at in range(len(text) - length + 1)}


def _passes_luhn(number: str) -> bool:
    doubled = ("0246813579"[int(digit)] for digit in number[-2::-2])
    return sum(map(int, (*number[::-2], *doubled))) % 10 == 0


def _is_iban(code: str) -> bool:
    return len(code) >= 15 and int((code[4:] + code[:4]).translate(_IBAN_VALUES)) % 97 == 1


SECRETS = (
    Shape("an API key", r"(?<![A-Za-z\d])(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|AIza[\w-]{35,})"),
    Shape("an AWS access key", r"(?<![A-Za-z\d])(?:AKIA|ASIA)[0-9A-Z]{16}(?![A-Za-z\d])"),
    Shape(
        "an AWS secret key",
        r"(?:(?i:secret.?access.?key|aws.?secret)|A[KS]IA[0-9A-Z]{16})(?s:.){1,40}?"
        r"(?<![A-Za-z\d/+.])(?P<hide>[A-Za-z\d/+]{40})(?![\w/+])",
    ),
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
        "a social security number",
        r"(?i)(?:ssn|social.?security)(?:[\W_]{0,12}(?:number|no|on file|is)){0,3}[\W_]{0,12}"
        r"(?!000|666|9)(?P<hide>\d{3}[ .]?\d{2}[ .]?\d{4})(?!\d)",
    ),
    Shape(
        "a payment card number",
        r"(?<![A-Za-z\d])(?<!\d[.-])(?:2[2-7]|[3-6]\d)\d\d"
        r"(?:\d{9,15}|(?:[ .-]\d{4}){3}(?:[ -]\d{3})?|[ -]\d{6}[ -]\d{4,5})(?!\d)",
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
        pattern = re.compile(shape.pattern, flags)
        found = (
            _checked(pattern, view, shape.checksum) if shape.checksum else pattern.finditer(view)
        )
        for match in found:
            part = match.lastgroup or 0
            yield Sighting(shape.name, match[part], *match.span(part))


def _checked(
    pattern: re.Pattern[str], text: str, checksum: Callable[[str], bool]
) -> Iterator[re.Match[str]]:
    """Tries each group as a start and as an end, since what stands beside a number can join it."""
    start = -1
    while match := pattern.search(text, start + 1):
        start = match.start()
        while match and not checksum(bare(match[0])):
            match = pattern.match(text, start, max(text.rfind(gap, *match.span()) for gap in " .-"))
        if match:
            yield match


def echoes(text: str, found: Iterable[Sighting]) -> Iterator[Sighting]:
    """The words that repeat a leak, or a telling part of it, where it has lost its shape."""
    known = {
        piece
        for leak in {each.text for each in found}
        for word in re.findall(_WORD, leak)
        # A private key's markers are plain words, and so may be what follows one with no end.
        if len(word) > 2
        and word.lower() not in PLACEHOLDERS
        and (word == leak or not word.isalpha())
        for piece in _pieces(word)
    }
    if not known:
        return
    # Masking half of an escape would break the JSON that holds it.
    for word in re.finditer(_WORD, re.sub(r"\\u\w{4}", " " * 6, _plain_spacing(text))):
        if not known.isdisjoint(_pieces(word[0])):
            yield Sighting("a part of a leak", word[0], *word.span())


def _pieces(word: str) -> set[str]:
    return runs(word, _TELLING) or {bare(word)}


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
