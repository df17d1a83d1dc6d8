"""Cuts a text into terms: words, names, numbers, units, negations and punctuation."""

import re
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from dna_ci.checks.matching import numbers
from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.spelling import SYMBOLS, UNSPACED, bare, plain, root

Role = Literal["word", "name", "number", "unit", "small", "negation", "pause", "stop"]
MEANINGFUL = frozenset({"word", "name", "number", "unit"})


class Term(NamedTuple):
    role: Role
    key: str  # The same for each way to write it.
    root: str  # The same for its relatives too.
    text: str  # As it is quoted in a reason.


STOP = Term("stop", ".", ".", ".")
_NON = Term("negation", "non", "non", "")
_LETTER = rf"[^\x00-@\[-`{{-\x7f{SYMBOLS}{UNSPACED}]"
_THAI_MARK = "[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]"
_SHORT_MONTHS = "|".join(short.title() for short, name in words.MONTHS.items() if short != name)
_PHRASES = {"per cent": "%", "instead of": "instead", "rather than": "instead"}
_PHRASES |= dict.fromkeys(("fails to", "fail to", "failed to"), "not")
_OUT_OF = "stock|warranty|service|range|scope"  # After "out of", these are denied.
_TITLES = "|".join(sorted(map(str.title, words.TITLES)))
_PIECE = re.compile(
    rf"""[ ]?(
    (?:{"|".join(_PHRASES).replace(" ", "[ ]")})\b
  | [Oo]ut[ -]of(?=[ -](?:{_OUT_OF})\b)
  | [a-z]++(?=[ ,])  # Most pieces are this, so it is tried early.
  | (?:[A-Z]\.[ ]?){{1,5}}[A-Z]\. | [A-Z]\.(?=[ ][A-Z])  # Initials.
  | (?:[A-Za-z]\.){{1,5}}[A-Za-z]\b\.? | (?:{_TITLES})\. | (?:No|{_SHORT_MONTHS})\.(?=[ ]?\d)
  | [a-z]{{2,}}+(?=[A-Z][a-z]{{2}})  # A space was lost before a name.
  | {_LETTER}+(?:'{_LETTER}+)*(?:@|\.(?=[a-z]{{2}}))?  # A word, or a part of an address.
  | (?=[-\d.$€£¥₹₩₽]){numbers.NUMERAL}
  | [.!?\n,;:(){SYMBOLS}] | -(?<=[ ]-)(?=[ ])
  | {numbers.HAN_NUMERAL} | ない | ません | なかった | [{UNSPACED}]{_THAI_MARK}*
    )""",
    re.VERBOSE,
)
_HAN_NUMERAL = re.compile(numbers.HAN_NUMERAL)
_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)")
_YEARS = re.compile(r"(\d\d)(\d\d)-(\d\d)")
_NO_LETTER = re.compile(r"'(?:s|re|ll|ve|d|m)$|^(?:l|d|qu)'|[.@' ]")
_PREFIXED = re.compile(r"non(?!e|s?ense)(.{4,})|un(?!der|i[tfo])(.{2,}(?:able|ed))")
_KOREAN_NEGATION = re.compile("않|없|아[니닙닌]|불가")
_NEEDLESS_SPACE = re.compile(rf" (?=[,;:.)%{UNSPACED}])|(?<=[({UNSPACED}]) ")
_MONTH_NAMES = list(dict.fromkeys(words.MONTHS.values()))
_NEGATIONS = words.NEGATIONS | words.FOREIGN_NEGATIONS | words.WITHOUT | {"non"}
_LONGEST_WORD = 60


def lone_terms(text: str) -> list[Term]:
    """What each piece of the text is, before its neighbours are known."""
    return list(chain.from_iterable(map(_read, _PIECE.findall(plain(text)))))


def written(terms: list[Term]) -> str:
    """The first of the terms, as text for a reason."""
    text = " ".join(term.text for term in terms[:40] if term.text)
    return _NEEDLESS_SPACE.sub("", text)[:80]


def term_of(role: Role, key: str, text: str) -> Term:
    return Term(role, key, key, text)


@lru_cache(maxsize=50_000)
def _read(piece: str) -> tuple[Term, ...]:
    if piece in ".!?\n":
        return (STOP,)
    if piece in ",;:()-":
        return (term_of("pause", piece, piece),)
    if piece.isascii() and piece.isalpha() and (len(piece) == 1 or piece not in numbers.ROMAN):
        return _read_word(piece)
    if date := _ISO_DATE.fullmatch(piece):
        return (*_read(date[3]), *_read(_MONTH_NAMES[int(date[2]) - 1].title()), *_read(date[1]))
    if years := _YEARS.fullmatch(piece):
        return (*_read(years[1] + years[2]), *_read(years[1] + years[3]))
    if piece.lstrip("-.$€£¥₹₩₽")[:1].isdecimal():
        amount = term_of("number", numbers.value_of(piece), piece)
        signs = words.CURRENCIES.keys() & set(piece[:2])
        return (amount, *(term_of("unit", words.CURRENCIES[sign], "") for sign in signs))
    if _HAN_NUMERAL.fullmatch(piece):
        return (term_of("number", numbers.han_value(piece), piece),)
    if len(piece) > 1 and piece in numbers.ROMAN:
        return (term_of("number", str(numbers.ROMAN[piece]), piece),)
    return _read_word(piece)


def _read_word(text: str) -> tuple[Term, ...]:
    word = text.casefold()
    if word in ("out of", "out-of"):
        return (term_of("negation", "not", text),)
    if not word.isalpha():
        word = _NO_LETTER.sub("", word) or word
    word = "number" if text == "No." else _PHRASES.get(text) or words.SYNONYMS.get(word, word)
    if len(word) > _LONGEST_WORD:
        return (term_of("word", word, text),)
    if word in numbers.NUMBER_WORDS:
        return (term_of("number", str(numbers.NUMBER_WORDS[word]), text),)
    if word in _NEGATIONS and text.lower() != "instead":
        return (term_of("negation", word, text),)
    if _KOREAN_NEGATION.match(word):
        return (term_of("negation", "안", text),)
    if word in words.NEGATIVE_WORDS:
        return (_NON, _content(word[2:], text))
    if prefixed := _PREFIXED.fullmatch(word):
        return (_NON, _content(prefixed[1] or prefixed[2], text))
    is_acronym = text.replace(".", "") in ("US", "IT", "WHO")
    if not is_acronym and (word in words.SMALL or word in words.CONJUNCTIONS):
        return (term_of("pause" if word in words.CONJUNCTIONS else "small", word, text),)
    return (_content(word, text),)


def _content(word: str, text: str) -> Term:
    key = bare(word)
    if key in words.PERIODS:
        return Term("word", key, words.PERIODS[key], text)
    is_name = not text.islower() and text.lower() != text
    is_name = is_name or key in words.WEEKDAYS or text.endswith(("@", "."))
    return Term("name" if is_name else "word", key, root(key), text)
