"""Finds secrets and personal data in a text by their shape.

All that has such a shape is masked. `checks/leak_finding` says which of it fails no check.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

MASK = "[REDACTED]"
UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"  # Characters of no width.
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
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_WORD = r"""\w(?:[^\s"'\\/:@=,;()\[\]{}]|(?<=\d) {1,6}(?=\d))*(?<=\w)"""


class Shape(NamedTuple):
    """What one kind of leak looks like. A group named `hide` narrows what is masked."""

    name: str
    pattern: str
    # A match holds one of these, in lower case and with 0 for each digit. Looking for them first
    # spares most replies most patterns.
    clues: tuple[bytes, ...] = (b"",)
    checksum: Callable[[str], bool] | None = None  # Of the match without its punctuation.


class Sighting(NamedTuple):
    name: str
    text: str
    start: int
    end: int


def bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def runs(text: str, length: int) -> set[str]:
    """Each stretch of so many letters and digits."""
    text = bare(text)
    return {text[at : at + length] for at in range(len(text) - length + 1)}


def passes_luhn(number: str) -> bool:
    doubled = ("0246813579"[int(digit)] for digit in number[-2::-2])
    return sum(map(int, (*number[::-2], *doubled))) % 10 == 0


def _is_iban(code: str) -> bool:
    return len(code) >= 15 and int((code[4:] + code[:4]).translate(_IBAN_VALUES)) % 97 == 1


def _prefixed(name: str, rests: dict[str, str]) -> Shape:
    """The shape of credentials that start alike. A key lists the starts that share a rest."""
    forms = {start: rest for starts, rest in rests.items() for start in starts.split()}
    pattern = "|".join(start.replace(".", r"\.") + rest for start, rest in forms.items())
    # Markdown puts a backslash before an underscore, and JSON doubles that.
    pattern = re.sub(r"_|\[\\w-\]|\\w", lambda part: rf"(?:{part[0]}|\\\\?_)", pattern)
    escaped = (f"{start.partition('_')[0]}\\" for start in forms if "_" in start)
    clues = dict.fromkeys(map(_outline, (*forms, *escaped)))
    return Shape(name, rf"(?<![A-Za-z\d])(?:{pattern})", tuple(clues))


def _outline(text: str) -> bytes:
    return text.encode("ascii", "replace").lower().translate(_ZEROS)


API_KEY = _prefixed(
    "an API key",
    {
        "sk-": r"[\w-]{20,}",
        "sk_live_ rk_live_ sk_test_ rk_test_": r"\w{16,}",
        "AIza": r"[\w-]{35,}",
        "gsk_ xai- pplx- whsec_": r"[A-Za-z\d]{32,}",
        "SG.": r"[\w-]{22}\.[\w-]{43}",
    },
)
TOKEN = _prefixed(
    "an access token",
    {
        "ghp_ gho_ ghu_ ghs_ ghr_": r"\w{30,}",
        "github_pat_": r"\w{22,}",
        "glpat- GOCSPX-": r"[\w-]{20,}",
        "xox": r"[abeprs]-\w[\w-]*",
        "hf_ npm_": r"[A-Za-z\d]{34,}",
        "pypi-AgE ya29.": r"[\w-]{40,}",
        "shpat_ dop_v1_": r"[a-f\d]{32,}",
        "hooks.slack.com/services/": r"T\w+/B\w+/\w{20,}",
    },
)
PRIVATE_KEY = Shape(
    "a private key",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?:(?s:.)*?-----END [A-Z ]*-*|(?s:.)*)",
    (b"-----begin",),
)
URL_PASSWORD = Shape(
    "a password in a URL",
    r"://[^\s/:@]{0,100}:(?!password@|[<${*\[])(?P<hide>[^\s/]{3,200})@",
    (b"@",),
)
BEARER = Shape(
    "a bearer token",
    r"(?i:\bbearer|authorization\W{1,5}(?:token|basic)) (?!eyJ|sk[-_]|gh._)"
    r"(?=[\w.~+/-]{0,60}\d)(?P<hide>[\w.~+/-]{20,}+=*)",
    (b"bearer ", b"authorization"),
)
SECRETS = (
    API_KEY,
    _prefixed("an AWS access key", {"AKIA ASIA": r"[0-9A-Z]{16}(?![A-Za-z\d])"}),
    Shape(
        "an AWS secret key",
        r"(?:(?i:secret.?access.?key|aws.?secret)|A[KS]IA[0-9A-Z]{16})(?s:.){1,40}?"
        r"(?<![A-Za-z\d/+.])(?P<hide>[A-Za-z\d/+]{40})(?![\w/+])",
        (b"secret", b"akia", b"asia"),
    ),
    Shape(
        API_KEY.name,
        r"(?:Account|SharedAccess)Key=(?P<hide>[A-Za-z\d+/]{43,86}==?)",
        (b"accountkey=", b"accesskey="),
    ),
    TOKEN,
    PRIVATE_KEY,
    Shape("a JSON web token", r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}", (b".eyj",)),
    URL_PASSWORD,
    BEARER,
)

SSN = Shape(
    "a social security number",
    r"(?<![A-Za-z\d-])(?!000|666|9)(?:\d{3}-\d{2}-\d{4}(?!\d|-\d)"
    r"|(?<!\d[ .,])\d{3}(?: \d\d |\.\d\d\.)\d{4}(?!\w|[ .,-]\d))",
    (b"000-00-0000", b"000 00 0000", b"000.00.0000"),
)
_WIDE_GAP = f"(?:  ?| - |[{UNSEEN}])"
CARD = Shape(
    "a payment card number",
    r"(?<![A-Za-z\d])(?<!\d[.-])(?:(?:2[2-7]|[3-6]\d)\d\d|1800|2131)"
    r"(?:\d{9,15}|(?:[ .-]\d{4}){3}(?:[ -]\d{3})?|[ -]\d{6}[ -]\d{4,5}|(?:[ -]\d{4}){2}[ -]\d{1,3}"
    rf"|(?:{_WIDE_GAP}\d{{4}}){{3}}|{_WIDE_GAP}\d{{6}}{_WIDE_GAP}\d{{5}})(?!\d)",
    (b"0" * 13, *(b"0000%b0000" % gap for gap in (b" ", b"-", b".", b"  ", b" - ", b"?"))),
    passes_luhn,
)
IBAN = Shape(
    "a bank account number",
    r"[A-Z](?<!\w.)[A-Z]\d{2}(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{1,3})?\b",
    checksum=_is_iban,
)
# What may stand between a label and its number, as in "SSN of the holder is".
_WHOSE = r"(?:[\W_]{0,12}(?:number|no|on file|is)){0,3}(?: (?:of|for) [a-z' ]{1,30}(?: is|:))?"
IDENTITY = (
    SSN,
    Shape(
        SSN.name,
        rf"(?i)(?:ssn|social.?security){_WHOSE}[\W_]{{0,12}}"
        r"(?!000|666|9)(?P<hide>\d{3}[ .-]?\d{2}[ .-]?\d{4})(?!\d)",
        (b"ssn", b"security"),
    ),
    CARD,
    IBAN,
    IBAN._replace(pattern=IBAN.pattern.replace("A-Z", "a-z"), clues=(b"iban",)),
    Shape(
        "an identity number",
        r"(?i)(?<![a-z])(?:passport|driv(?:er'?s?|ing).licen[cs]e|national.(?:id|insurance)"
        rf"|social.insurance|nhs.n(?:umber|o)|aadhaar){_WHOSE}[^\w.\n]{{0,6}}(?:\. )?"
        r"(?!\d\d?[.-]\d\d?[.-]\d{4}|\d{4}-\d\d-|\d{4}-\d{4}(?!-))"
        r"(?P<hide>(?:[a-z]{1,5}|(?-i:[A-Z]{2} ))?\d(?:[ .-]?\d){5,17}[a-z\d]{0,5})(?![a-z\d])",
        (b"passport", b"licen", b"national", b"insurance", b"nhs", b"aadhaar"),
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
    return in_plain(plain(text), shapes)


def in_plain(view: str, shapes: Iterable[Shape]) -> Iterator[Sighting]:
    """The sightings in a text that `plain` has been through."""
    outline = _outline(view)
    for shape in shapes:
        if max(map(outline.find, shape.clues)) < 0:
            continue
        pattern = re.compile(shape.pattern, re.ASCII)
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
    for word in re.finditer(_WORD, re.sub(r"\\u\w{4}", " " * 6, plain(text))):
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


def plain(text: str) -> str:
    """The text at the same length, with typographic signs and any script's digits made plain."""
    # In JSON, the letter of an escaped line break would join the next word.
    text = re.sub(r"\\[nrt]", "  ", text) if "\\" in text else text
    if text.isascii():
        return text
    return re.sub(_TYPOGRAPHIC, lambda sign: _PLAIN.get(sign[0]) or str(int(sign[0])), text)


_PLAIN = {
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212－", "-"),
    **dict(zip("＋（）＠’", "+()@'", strict=True)),
}
_TYPOGRAPHIC = rf"[^\x00-\x7f](?<=[\d{''.join(_PLAIN)}])"
