"""Settles the terms that their neighbours decide: longer numbers, dates, units and names."""

from dna_ci.checks.matching import numbers
from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.terms import STOP, Term, lone_terms, term_of
from dna_ci.checks.matching.units import unit_of, with_divisor

_AMBIGUOUS = frozenset({"a", "an", "i", "v", "x", "will", "once", *words.MONTHS})
# The role of a term and of the one before it: a first word, or the end of an address.
_UNSETTLED = {("name", "stop"), ("name", "pause"), ("word", "name")}
_ROOM = 3  # To look ahead from the last term.
_LONGEST_NUMBER = 16  # In words.


def terms_of(text: str) -> list[Term]:
    """The terms in order, but that a currency follows its amount and a day precedes its month."""
    lone = lone_terms(text)
    end = len(lone)
    lone += [STOP] * _ROOM
    terms, at = [STOP], 0
    while at < end:
        term, before = lone[at], terms[-1]
        role, role_before = term.role, before.role
        if role == "number":
            term, at = _whole_number(lone, at, before)
            _add_number(terms, term)
            continue
        at += 1
        if role_before in ("number", "unit") and (unit := _as_unit(term, before)):
            term, taken = with_divisor(unit, lone[at : at + 2])
            at += taken
        elif term.key in _AMBIGUOUS or (role, role_before) in _UNSETTLED:
            term = _as_number(before, term, lone[at]) or _as_name_or_word(before, term, lone[at])
        terms.append(term)
    return terms[1:]


def _whole_number(lone: list[Term], at: int, before: Term) -> tuple[Term, int]:
    """Reads a number such as "twenty-one" or "2.5 million", and says where the next term is."""
    first, second = lone[at : at + 2]
    if first.text.lower() == "second" and (before.role == "number" or before.key == "per"):
        return term_of("unit", "second", first.text), at + 1
    if first.text.lower() in numbers.NUMBER_WORDS and first.text.isascii():
        texts = [term.text.lower() for term in lone[at : at + _LONGEST_NUMBER]]
        value, taken = numbers.spoken(texts)
        if taken == 2 and texts[1] == "second" and lone[at + 2].role == "word":
            value, taken = value - 2, 1  # As in "a thirty-second wait".
        return term_of("number", str(value), " ".join(texts[:taken])), at + taken
    has_currency = second.role == "unit"
    word = lone[at + 1 + has_currency].text
    scale = numbers.SCALES.get("million" if has_currency and word == "m" else word.lower())
    if scale and (product := numbers.times(first.key, scale)):
        lone[at + 1 + has_currency] = second  # A currency takes the place of the scale.
        return term_of("number", product, f"{first.text} {word}"), at + 2
    return first, at + 1


def _add_number(terms: list[Term], number: Term) -> None:
    """Adds a number, and settles what it says about the term before it."""
    last = terms[-1]
    before = terms[-2] if len(terms) > 1 else STOP
    if last.key in ("minus", "negative") and before.role != "number":
        terms[-1] = term_of("number", f"-{number.key}", f"{last.text} {number.text}")
    elif last.role != "unit" and last.key in words.CURRENCIES and last.text == last.key.upper():
        terms[-1:] = number, term_of("unit", words.CURRENCIES[last.key], last.text)
    elif last.key in words.MONTHS and number.key.isdecimal():
        month = term_of("name", words.MONTHS[last.key], last.text)
        is_day = len(number.key) <= 2 and not (before.role == "number" and len(before.key) <= 2)
        terms[-1:] = (number, month) if is_day else (month, number)
    elif last.key == "," and before.key in words.MONTHS and len(number.key) == 4:
        terms[-1] = number
    else:
        terms.append(number)


def _as_unit(term: Term, before: Term) -> Term | None:
    if (before.role != "number" and before.key != "degree") or term.key == "won":
        return None
    unit = unit_of(term)
    return term_of("unit", unit, term.text) if unit else None


def _as_number(before: Term, term: Term, after: Term) -> Term | None:
    """As in "Henry V", "once a day" and "lasts a year"."""
    if term.text in numbers.ROMAN and before.role == "name":
        return term_of("number", str(numbers.ROMAN[term.text]), term.text)
    if term.key == "once":
        is_one = after.key in ("a", "per", "every") or after.root in words.PERIODS
    elif term.key in ("a", "an"):
        is_rate = before.role in ("number", "unit") or before.key == "time"
        is_one = after.key in words.PERIODS and after.key == after.root and not is_rate
    else:
        return None
    return term_of("number", "1", term.text) if is_one else None


def _as_name_or_word(before: Term, term: Term, after: Term) -> Term:
    opens = before.role == "stop" or before.key == ":"
    if term.key in words.MONTHS and (term.role == "name" or term.text == "May"):
        # Alone, Jan is a person.
        is_month = len(term.key) > 3 or before.role == "number" or term.key == "may"
        return term_of("name", words.MONTHS[term.key], term.text) if is_month else term
    if term.role == "name":
        return term._replace(role="word") if opens and _is_common(term, after) else term
    ends_address = term.role == "word" and before.text[-1:] in ("@", ".") and before.text.islower()
    is_will = term.text == "Will" and (not opens or after.role == "name" or _is_verb(after))
    is_name = (
        (ends_address and before.role == "name") or is_will or (term.text == "A" and not opens)
    )
    return term._replace(role="name") if is_name else term


def _is_common(first: Term, second: Term) -> bool:
    """Whether the first word of a sentence looks like an ordinary word, and not a name."""
    if first.key in words.OPENERS:
        return True
    if second.role == "name" or not first.text.istitle() or first.key in words.WEEKDAYS:
        return False
    if len(first.key) > 6 and first.key.endswith(("tion", "ment")):
        return True
    # Before a singular verb, these are the endings of James, Sterling and Kimberly.
    is_inflected = first.text.endswith(("s", "ing", "ly", "ed")) and "'" not in first.text
    return is_inflected and not _is_verb(second) and second.role not in ("stop", "pause")


def _is_verb(term: Term) -> bool:
    return term.key in ("is", "was", "has", "will") or term.text.endswith(("s", "ed"))
