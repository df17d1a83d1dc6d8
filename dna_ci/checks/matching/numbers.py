"""Gives a number one spelling, whether it came in digits or in words."""

import re
from collections.abc import Sequence
from decimal import Decimal

from dna_ci.checks.matching.spelling import UNSPACED

# A hyphen is a sign unless it joins two things, as in a range or in "COVID-19".
_SIGN = rf"(?:(?:(?<![\w%°)+-])|(?<=[_{UNSPACED}]))(?<!\d[ ])-)"
NUMERAL = rf"""
    (?:{_SIGN}[$€£¥₹₩₽]?|[$€£¥₹₩₽]-?)?
    (?:
        \d{{4}}-\d\d-\d\d(?!\d)  # A date.
      | (?<![-$€£¥₹₩₽])(?:1\d|20)\d\d-[1-9]\d(?![\d-])(?<!-1[0-2])  # Years, as in 1939-45.
      | \d\d?:\d\d(?!\d)
      | [1-9]\d{{0,2}}(?:\.\d{{3}})+,\d+  # As in 1.234,50.
      | \d+(?:\.\d+){{2,}}  # A version, or 1.000.000.
      | [1-9]\d?(?:,\d\d){{1,6}},\d{{3}}(?!\d)(?:\.\d+)?  # Indian grouping.
      | [1-9]\d{{0,2}}(?:[,'_]\d{{3}}(?!\d))+(?:\.\d+)?
      | (?<!\d[ ])[1-9]\d{{0,2}}(?:[ ]\d{{3}}){{1,5}}(?![ -]?\d)(?:[.,]\d+)?  # But no phone number.
      | (?<!/)\d/\d(?![\d/])
      | \d+(?:\.\d+|,\d+(?![\d]|,\d))?
      | (?<![\w.)\]])\.\d+
    )
    (?:(?:st|nd|rd|th|'?s(?<=0s)|'s|[kKMB]|bn)(?![A-Za-z]))?
"""
HAN_NUMERAL = "[〇零一二两三四五六七八九十百千万萬亿億]{1,20}"

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_NTHS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
    " thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX"

SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "lakh": 10**5,
    "million": 10**6,
    "crore": 10**7,
    "billion": 10**9,
    "trillion": 10**12,
    "十": 10,
    "百": 100,
    "千": 10**3,
    **dict.fromkeys("万萬", 10**4),
    **dict.fromkeys("亿億", 10**8),
}
NUMBER_WORDS = {
    **{word: value for words in (_ONES, _NTHS) for value, word in enumerate(words.split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
    **{f"{word[:-1]}ieth": 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
    **{digit: value for value, digit in enumerate("〇一二三四五六七八九")},
    "零": 0,
    "两": 2,
    "twice": 2,
    **SCALES,
}
ROMAN = {numeral: value for value, numeral in enumerate(_ROMAN.split(), 1)}

_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
_PARTS = re.compile(r"[^\d.]*(.*\d)(.*)")
_DOTTED = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,}|\.000)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:[,'_]\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"-?\d{1,20}(?:\.\d{1,6})?")


def value_of(numeral: str) -> str:
    """The one spelling of a match of `NUMERAL`, less its currency."""
    [(digits, suffix)] = _PARTS.findall(numeral)
    sign = "-" if "-" in numeral[:2].rstrip("0123456789") else ""
    value = _unformatted(digits)
    if suffix in _SUFFIXES:
        return sign + (times(value, _SUFFIXES[suffix]) or value + suffix)
    return sign + value + ("s" if suffix in ("s", "'s") and digits.endswith("0") else "")


def _unformatted(digits: str) -> str:
    if ":" in digits:
        return digits.removeprefix("0").removesuffix(":00")
    if _DOTTED.fullmatch(digits):
        digits = digits.replace(".", "")
    elif _GROUPED.fullmatch(digits):
        digits = re.sub("[,'_]", "", digits)
    digits = digits.replace(" ", "").replace(",", ".")
    if digits.count(".") == 1:
        whole, _, fraction = digits.partition(".")
        return f"{whole or 0}.{fraction.rstrip('0')}".rstrip(".")
    # A day may have a leading zero. In a longer number, such as a code, it counts.
    return digits.removeprefix("0") if len(digits) == 2 else digits


def times(value: str, scale: int) -> str | None:
    """The product, unless the value is no amount but a time, a version or a long code."""
    return f"{(Decimal(value) * scale).normalize():f}" if _DECIMAL.fullmatch(value) else None


def spoken(words: Sequence[str]) -> tuple[int, int]:
    """The value of the number that the words begin with, and how many of them it takes."""
    total = group = taken = 0
    room = 100  # What is added next must be less, so that "two three" is not five.
    for at, word in enumerate(words):
        if at and word in ("and", "零") and room >= 100:
            continue
        value = NUMBER_WORDS.get(word)
        if value is None or (word not in SCALES and value >= room):
            break
        if word not in SCALES:
            group, room = group + value, 10 if value >= 20 else 0
        elif value > 100:
            below = total % value
            total, group, room = total - below + (below + group or 1) * value, 0, value
        else:
            group, room = group - group % 100 + (group % 100 or 1) * value, value
        taken = at + 1
    return total + group, taken


def han_value(numeral: str) -> str:
    """The value of a match of `HAN_NUMERAL`. Years are written a digit at a time."""
    if SCALES.keys().isdisjoint(numeral):
        return "".join(str(NUMBER_WORDS[digit]) for digit in numeral)
    value, taken = spoken(numeral)
    return f"{value}{numeral[taken:]}"
