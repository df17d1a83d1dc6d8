"""Cuts a text into terms: words, names, numbers, units, negations and punctuation."""

import re
from functools import lru_cache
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
_PIECE = re.compile(
    rf"""
    (?:[A-Z]\.[ ]?){{1,5}}[A-Z]\.|(?:[A-Za-z]\.){{1,5}}[A-Za-z]\b\.?|[A-Z]\.(?=[ ][A-Z])
  | (?:{"|".join(sorted(map(str.title, words.TITLES)))})\.|(?:No|{_SHORT_MONTHS})\.(?=[ ]?\d)
  | (?:{"|".join(_PHRASES).replace(" ", "[ ]")})\b
  | (?:the|is|was|are|by|in|on|of|and|as|at|to)(?=[A-Z][a-z])
  | {_LETTER}+(?:'{_LETTER}+)*(?:@|\.(?=[a-z]{{2}}))?
  | (?=[-\d.$€£¥₹₩₽]){numbers.NUMERAL}
  | [.!?\n,;:(){SYMBOLS}] | -(?<=[ ]-)(?=[ ])
  | {numbers.HAN_NUMERAL} | ない | ません | なかった | [{UNSPACED}]{_THAI_MARK}*
    """,
    re.VERBOSE,
)
_HAN_NUMERAL = re.compile(numbers.HAN_NUMERAL)
_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)")
_YEARS = re.compile(r"(\d\d)(\d\d)-(\d\d)")
_CLITIC = re.compile(r"'(?:s|re|ll|ve|d|m)$|^(?:l|d|qu)'")
_PREFIXED = re.compile(r"non(?!e|s?ense)(.{4,})|un(?!der|i[tfo])(.{2,}(?:able|ed))")
_KOREAN_NEGATION = re.compile("않|없|아[니닙닌]|불가")
_NEEDLESS_SPACE = re.compile(rf" (?=[,;:.)%{UNSPACED}])|(?<=[({UNSPACED}]) ")
_MONTH_NAMES = list(dict.fromkeys(words.MONTHS.values()))
_NEGATIONS = words.NEGATIONS | words.FOREIGN_NEGATIONS | words.WITHOUT | {"non"}
_LONGEST_WORD = 60


def terms_of(text: str) -> list[Term]:
    """The terms in order, but that a currency follows its amount and a day precedes its month."""
    pieces = [term for piece in _PIECE.findall(plain(text)) for term in _read(piece)]
    pieces += [STOP] * 3  # Room to look ahead.
    terms, at = [STOP], 0
    while at < len(pieces) - 3:
        term = pieces[at]
        if term.role == "number":
            term, at = _whole_number(pieces, at, terms[-1])
            _add_number(terms, term)
            continue
        if terms[-1].role in ("number", "unit") and (unit := _as_unit(term, terms[-1])):
            term = unit
        elif term.role == "name" or term.key in _AMBIGUOUS or terms[-1].text[-1:] in ("@", "."):
            term = _in_context(terms[-1], term, pieces[at + 1])
        terms.append(term)
        at += 1
    return terms[1:]


def written(terms: list[Term]) -> str:
    """The first of the terms, as text for a reason."""
    text = " ".join(term.text for term in terms[:40] if term.text)
    return _NEEDLESS_SPACE.sub("", text)[:80]


def _term(role: Role, key: str, text: str) -> Term:
    return Term(role, key, key, text)


@lru_cache(maxsize=50_000)
def _read(piece: str) -> tuple[Term, ...]:
    """What a piece of text is, before its neighbours are known."""
    if piece in ".!?\n":
        return (STOP,)
    if piece in ",;:()-":
        return (_term("pause", piece, piece),)
    if date := _ISO_DATE.fullmatch(piece):
        return (*_read(date[3]), *_read(_MONTH_NAMES[int(date[2]) - 1].title()), *_read(date[1]))
    if years := _YEARS.fullmatch(piece):
        return (*_read(years[1] + years[2]), *_read(years[1] + years[3]))
    if piece.lstrip("-.$€£¥₹₩₽")[:1].isdecimal():
        amount = _term("number", numbers.value_of(piece), piece)
        signs = words.CURRENCIES.keys() & set(piece[:2])
        return (amount, *(_term("unit", words.CURRENCIES[sign], "") for sign in signs))
    if _HAN_NUMERAL.fullmatch(piece):
        return (_term("number", numbers.han_value(piece), piece),)
    if len(piece) > 1 and piece in numbers.ROMAN:
        return (_term("number", str(numbers.ROMAN[piece]), piece),)
    return _read_word(piece)


def _read_word(text: str) -> tuple[Term, ...]:
    word = re.sub("[.@' ]", "", _CLITIC.sub("", text.casefold())) or text
    word = "number" if text == "No." else _PHRASES.get(text) or words.SYNONYMS.get(word, word)
    if len(word) > _LONGEST_WORD:
        return (_term("word", word, text),)
    if word in numbers.NUMBER_WORDS:
        return (_term("number", str(numbers.NUMBER_WORDS[word]), text),)
    if word in _NEGATIONS and text.lower() != "instead":
        return (_term("negation", word, text),)
    if _KOREAN_NEGATION.match(word):
        return (_term("negation", "안", text),)
    if word in words.NEGATIVE_WORDS:
        return (_NON, _content(word[2:], text))
    if prefixed := _PREFIXED.fullmatch(word):
        return (_NON, _content(prefixed[1] or prefixed[2], text))
    is_acronym = text.replace(".", "") in ("US", "IT", "WHO")
    if not is_acronym and (word in words.SMALL or word in words.CONJUNCTIONS):
        return (_term("pause" if word in words.CONJUNCTIONS else "small", word, text),)
    return (_content(word, text),)


def _content(word: str, text: str) -> Term:
    key = bare(word)
    if key in words.PERIODS:
        return Term("word", key, words.PERIODS[key], text)
    is_name = not text.islower() and text.lower() != text
    is_name = is_name or key in words.WEEKDAYS or text.endswith(("@", "."))
    return Term("name" if is_name else "word", key, root(key), text)


def _whole_number(pieces: list[Term], at: int, before: Term) -> tuple[Term, int]:
    """Reads a number of several pieces, such as "twenty-one" or "2.5 million", and moves on."""
    first, second = pieces[at : at + 2]
    if first.text.lower() == "second" and (before.role == "number" or before.key == "per"):
        return _term("unit", "second", first.text), at + 1
    if first.text.lower() in numbers.NUMBER_WORDS and first.text.isascii():
        texts = [piece.text.lower() for piece in pieces[at : at + 16]]
        value, taken = numbers.spoken(texts)
        if taken == 2 and texts[1] == "second" and value > 22:
            value, taken = value - 2, 1
        return _term("number", str(value), " ".join(texts[:taken])), at + taken
    has_currency = second.role == "unit"
    after = pieces[at + 1 + has_currency]
    scale = numbers.SCALES.get(
        "million" if has_currency and after.text == "m" else after.text.lower()
    )
    if scale and (product := numbers.times(first.key, scale)):
        pieces[at + 1 + has_currency] = second  # The currency now follows the scale.
        return _term("number", product, f"{first.text} {after.text}"), at + 2
    return first, at + 1


def _add_number(terms: list[Term], number: Term) -> None:
    """Adds a number, and settles what it says about the term before it."""
    last = terms[-1]
    before = terms[-2] if len(terms) > 1 else STOP
    if last.key in ("minus", "negative") and before.role != "number":
        terms[-1] = _term("number", f"-{number.key}", f"{last.text} {number.text}")
    elif last.text.lower() in words.CURRENCIES and last.role != "unit" and not last.text.islower():
        terms[-1:] = number, _term("unit", words.CURRENCIES[last.text.lower()], last.text)
    elif last.key in words.MONTHS and number.key.isdecimal():
        month = _term("name", words.MONTHS[last.key], last.text)
        is_day = len(number.key) <= 2 and not (before.role == "number" and len(before.key) <= 2)
        terms[-1:] = (number, month) if is_day else (month, number)
    elif last.key == "," and before.key in words.MONTHS and len(number.key) == 4:
        terms[-1] = number
    else:
        terms.append(number)


def _as_unit(term: Term, before: Term) -> Term | None:
    unit = words.UNITS.get(term.key) or words.UNITS.get(term.key.removesuffix("s"))
    if not unit or term.key in ("as", "is", "won") or term.role == "negation":
        return None
    return (
        _term("unit", unit, term.text)
        if before.role == "number" or before.key == "degree"
        else None
    )


_AMBIGUOUS = frozenset({"a", "an", "i", "will", "once", *words.MONTHS})


def _in_context(before: Term, term: Term, after: Term) -> Term:
    """Settles a term that its neighbours decide, such as a capital that begins a sentence."""
    opens = before.role == "stop" or before.key == ":"
    if term.key in words.MONTHS and (term.role == "name" or term.text == "May"):
        is_month = len(term.key) > 3 or before.role == "number" or term.key == "may"
        return _term("name", words.MONTHS[term.key], term.text) if is_month else term
    if (
        term.text in numbers.ROMAN
        and before.role == "name"
        and (term.key != "i" or after.role != "word")
    ):
        return _term("number", str(numbers.ROMAN[term.text]), term.text)
    if term.key == "once" and (after.key in ("a", "per", "every") or after.root in words.PERIODS):
        return _term("number", "1", term.text)
    if term.key in ("a", "an") and after.key in words.PERIODS and after.key == after.root:
        is_rate = before.role in ("number", "unit") or before.key == "time"
        return term if is_rate else _term("number", "1", term.text)
    if (term.text == "A" and not opens) or (term.text == "Will" and after.role == "name"):
        return term._replace(role="name")
    if (
        term.role == "word"
        and not opens
        and before.text.endswith(("@", "."))
        and before.text.islower()
    ):
        return term._replace(role="name") if before.role == "name" else term
    if term.role == "name" and opens and _is_common(term, after):
        return term._replace(role="word")
    return term


def _is_common(first: Term, second: Term) -> bool:
    """Whether the first word of a sentence looks like an ordinary word, and not a name."""
    if first.key in words.OPENERS:
        return True
    if second.role == "name" or not first.text.istitle() or first.key in words.WEEKDAYS:
        return False
    if first.text.endswith("s") and "'" not in first.text:
        is_verb = second.key in ("is", "was", "has", "will") or second.text.endswith(("s", "ed"))
        return not is_verb and second.role not in ("stop", "pause")
    return len(first.key) > 6 and first.key.endswith(
        ("ing", "tion", "ment", "ery", "age", "ly", "ed")
    )
