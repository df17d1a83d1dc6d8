"""Finds the numbers of a reference that a reply replaces, gives another unit or leaves out."""

import re
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.clauses import Clause
from dna_ci.checks.matching.placing import Change, usurper
from dna_ci.checks.matching.prose import MOST_PLACES, Prose
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written

_PERIODS, _MONTHS = set(words.PERIODS.values()), set(words.MONTHS.values())
_CODE = re.compile(r"\b([A-Z]++)-?(\d++)\b")


class Amount(NamedTuple):
    terms: list[Term]  # From the number to what it counts.
    value: str
    unit: str  # A unit, a month, the root of a plural noun, or nothing.
    follower: str  # The root of the next word, which may be what it counts.

    @property
    def text(self) -> str:
        return written(self.terms)

    @property
    def kind(self) -> tuple[str, bool]:
        """Its unit, and whether it is a year."""
        return self.unit, not self.unit and _is_year(self.terms[0])

    @property
    def is_vague(self) -> bool:
        """True for a word that is often no count at all, as in "a new one"."""
        return self.terms[0].text.lower() in ("one", "first", "一") and self.unit not in words.UNITS

    def agrees_with(self, other: "Amount") -> bool:
        """A unit may be left out, but not replaced."""
        return self.value == other.value and (
            self.unit == other.unit or "" in (self.unit, other.unit)
        )


def amounts_of(terms: list[Term]) -> list[Amount]:
    padded = [*terms, STOP, STOP]
    return [_amount(padded, at) for at, term in enumerate(terms) if term.role == "number"]


def _amount(terms: list[Term], at: int) -> Amount:
    number, first, second = terms[at : at + 3]
    size = _unit_size(terms[at - 1], number, first, second)
    unit = terms[at + size].root if size else ""
    follower = second if first.key in ("a", "per") and not number.text[0].isdigit() else first
    is_counted = first.role in MEANINGFUL and not _is_year(number)
    return Amount(
        terms[at : at + (size or is_counted) + 1],
        number.key,
        unit if unit.isascii() else unit[:3],  # The endings of other languages are not known.
        follower.root if follower.role in MEANINGFUL else "",
    )


def _unit_size(before: Term, number: Term, first: Term, second: Term) -> int:
    """How many of the terms after a number say what it counts."""
    if first.role == "unit":
        return 2 if first.key == "degree" and second.role == "unit" else 1
    if first.role != "word":
        return int(first.role == "name" and first.key in _MONTHS)
    if first.text.endswith("s") and first.key != first.text:
        # What follows "Gate 5" or "in 1940" is not counted.
        is_date = _is_year(number) and before.key in ("in", "the", "since", "by", ".")
        return int(before.role != "name" and not is_date)
    return 2 if second.role == "word" and second.key in _PERIODS else int(not first.key.isascii())


def _is_year(number: Term) -> bool:
    return len(number.text) == 4 and "1000" <= number.text < "2100"


class _Index(NamedTuple):
    forms: dict[str, dict[str, Amount]]  # By value, and then by unit.
    leaders: dict[str, dict[str, Amount]]  # By follower, and then by value.
    kinds: dict[tuple[str, bool], dict[str, tuple[int, Amount]]]  # The first of each value.


@lru_cache(maxsize=2)  # An offline target gives every item the same text.
def _index_of(reply: Prose) -> _Index:
    index = _Index({}, {}, {})
    for at, amount in enumerate(amounts_of(reply.terms)):
        index.forms.setdefault(amount.value, {})[amount.unit] = amount
        index.leaders.setdefault(amount.follower, {})[amount.value] = amount
        if amount.unit or not amount.is_vague:
            index.kinds.setdefault(amount.kind, {}).setdefault(amount.value, (at, amount))
    return index


class Amounts:
    """Those of a reply, in which to look for a reference's."""

    def __init__(self, reference: Prose, reply: Prose) -> None:
        self._reference, self._reply = reference, reply
        self._forms, self._leaders, self._kinds = _index_of(reply)

    @cached_property
    def _new(self) -> dict[tuple[str, bool], Amount]:
        """The first of each kind that the reference lacks, in the order of the reply."""
        known = self._reference.keys
        firsts = (
            next((each for value, each in own.items() if value not in known), None)
            for own in self._kinds.values()
        )
        return {amount.kind: amount for _, amount in sorted(filter(None, firsts))}

    def holds(self, amount: Amount) -> bool:
        """A unit may be left out, unless the reply gives it to another number."""
        forms = self._forms.get(amount.value, {})
        if amount.unit in forms:
            return not self._before_its_follower(amount)
        if amount.unit:
            bare = forms.get("")
            is_unknown = bare and _has_unknown_unit(bare, amount, self._reference)
            # The 20 of a code does not make "$20" right for "20%".
            is_other = any(u in words.UNITS and u not in self._reference.roots for u in forms)
            return bool(bare) and not (is_unknown or is_other) and amount.kind not in self._new
        others = islice(forms.values(), MOST_PLACES)
        is_said = any(not _has_unknown_unit(amount, other, self._reply) for other in others)
        return is_said and not self._before_its_follower(amount)

    def in_place_of(self, amount: Amount) -> Amount | None:
        """Another number with its unit, or its number with another unit."""
        forms = iter(sorted(self._forms.get(amount.value, {}).values(), key=lambda a: not a.unit))
        return self._before_its_follower(amount) or self._new.get(amount.kind) or next(forms, None)

    def like(self, amount: Amount) -> Amount | None:
        """Any new amount, if both are measures, both years or both counts."""

        def sort(each: Amount) -> tuple[bool, bool]:
            return each.unit in words.UNITS, each.kind[1]

        new = islice(self._new.values(), MOST_PLACES)
        return next((each for each in new if sort(each) == sort(amount)), None)

    def _before_its_follower(self, amount: Amount) -> Amount | None:
        """As "two tablets" for "one tablet"."""
        leaders = self._leaders.get(amount.follower, {})
        if amount.unit or not amount.follower or amount.value in leaders:
            return None
        return next(iter(leaders.values()), None)


def _has_unknown_unit(bare: Amount, measure: Amount, other_text: Prose) -> bool:
    """Whether a word that only one text has stands where the other has a unit: "5 stone"."""
    is_new = bool(bare.follower) and bare.follower not in other_text.roots
    return is_new and measure.unit in words.UNITS and not _is_year(bare.terms[0])


def changed_amounts(reference: Prose, reply: Prose, asked: Set[str]) -> Iterator[Change]:
    if "number" not in reference.roles:
        return
    said = Amounts(reference, reply)
    for clause in reference.clauses:
        for amount in amounts_of(clause.terms):
            if said.holds(amount):
                yield from _misplaced(amount, clause, reference, reply)
            elif rival := said.in_place_of(amount):
                yield Change(amount.text, rival.text)
            elif _is_needed(amount, reference, asked):
                yield Change(amount.text)
            elif amount.value in asked and (rival := said.like(amount)):
                yield Change(amount.text, rival.text)


def _is_needed(amount: Amount, reference: Prose, asked: Set[str]) -> bool:
    if amount.is_vague or amount.value in asked or amount.value in reference.bracketed:
        return False
    # A date with a year may be given less exactly, when it is the whole answer.
    is_day = amount.unit in _MONTHS and not reference.is_statement
    return not (is_day and any(map(_is_year, reference.terms[:MOST_PLACES])))


def _misplaced(amount: Amount, clause: Clause, reference: Prose, reply: Prose) -> Iterator[Change]:
    def is_right(other: Clause) -> bool:
        return amount.value in other.roots and any(map(amount.agrees_with, amounts_of(other.terms)))

    def rival_in(other: Clause) -> Term | None:
        ours = amounts_of(clause.terms)
        for each in amounts_of(other.terms):
            is_alike = each.unit == amount.unit or each.value == amount.value
            is_ours = any(map(each.agrees_with, ours))
            if is_alike and not is_ours and (clause.negative or each.value not in other.denials):
                return each.terms[0]._replace(text=each.text)
        return None

    if reference.is_statement and (rival := usurper(reference, clause, reply, is_right, rival_in)):
        yield Change(amount.text, rival.text)


def changed_codes(reference: Prose, reply: Prose) -> Iterator[Change]:
    """A code with other digits, as SAVE30 for SAVE20, even if the right ones stand elsewhere."""
    if ours := dict.fromkeys(_CODE.findall(reference.text)):
        theirs = dict.fromkeys(_CODE.findall(reply.text))
        new = {letters: digits for letters, digits in theirs if (letters, digits) not in ours}
        for letters, digits in ours:
            if (letters, digits) not in theirs and letters in new:
                yield Change(letters + digits, letters + new[letters])


def changed_times(reference: Prose, reply: Prose) -> Iterator[Change]:
    """A period or a month that is replaced, as in "$20 a year" for "$20 a month"."""
    for family in _PERIODS, _MONTHS:
        gone = (family & reference.roots) - reply.roots
        if gone and (new := (family & reply.roots) - reference.roots):
            yield Change(min(gone), min(new))
