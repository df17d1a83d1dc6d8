"""Cuts terms into clauses, and finds what each negation denies."""

from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written

_LONGEST_CLAUSE = 60  # So that comparing two clauses takes a bounded time.
_ENDS_A_DENIAL = (words.PREPOSITIONS - {"of", "to"}) | {"before", "over", "under"}


class Clause(NamedTuple):
    terms: list[Term]
    roots: frozenset[str]  # Those of the terms that carry meaning.
    denied: dict[int, str]  # The places in `terms` that are denied, and the word that does it.
    hedged: list[int]  # Those that a negation turns without denying anything: "no more than".
    negative: bool  # The whole of it is denied, and not just one phrase.
    sentence: int

    @property
    def words(self) -> set[str]:
        """The roots of all its terms, small ones too, with "not" before one that is hedged.

        A "for" or an "after" is left out unless it sets a limit, as in "for 30 days".
        """
        padded = [STOP, *self.terms, STOP]
        return {
            f"not {term.root}" if at in self.hedged else term.root
            for at, term in enumerate(self.terms)
            if (term.key != "for" or padded[at + 2].role == "number")
            and (term.key != "up" or _is_up_to(self.terms[at + 1 : at + 3]))
            and (term.key != "after" or padded[at].role != "unit")
        }

    @property
    def text(self) -> str:
        return written(self.terms[self.terms[0].role == "pause" :])

    @property
    def denials(self) -> dict[str, str]:
        """Each root that it holds only in denial, and the word that denies it."""
        if not self.denied:
            return {}
        held = {term.root for at, term in enumerate(self.terms) if at not in self.denied}
        found = {self.terms[at].root: word for at, word in self.denied.items()}
        return {root: word for root, word in found.items() if root not in held}


def _is_up_to(following: list[Term]) -> bool:
    return len(following) == 2 and following[0].key == "to" and following[1].role == "number"


def clauses_of(terms: list[Term]) -> list[Clause]:
    return [_clause(part, sentence) for part, sentence in _cut(terms)]


def _cut(terms: list[Term]) -> Iterator[tuple[list[Term], int]]:
    """Each clause, which begins with its conjunction, and the number of its sentence."""
    start = sentence = 0
    for at, term in enumerate([*terms, STOP]):
        role = term.role
        ends = role == "stop" or (role == "pause" and not _carries_on(terms, start, at))
        if ends or at - start >= _LONGEST_CLAUSE:
            if at > start:
                yield terms[start:at], sentence
            start = at + (role == "stop")
            sentence += role == "stop"


def _carries_on(terms: list[Term], start: int, at: int) -> bool:
    """Whether a negation reaches past a pause, as in "not true that" and "is not, however,"."""
    recent = [term.key for term in terms[max(start, at - 4) : at + 2]]
    return "not" in recent[:-2] and (terms[at].key == "that" or "however" in recent)


def _clause(terms: list[Term], sentence: int) -> Clause:
    roots = frozenset([term.root for term in terms if term.role in MEANINGFUL])
    denied: dict[int, str] = {}
    hedged, negative = [], False
    for at, term in enumerate(terms):
        if term.role != "negation" or (term.key == "no" and at + 1 == len(terms)):
            continue  # "No" alone is an answer.
        if (idiom := _idiom(terms, at)) is not None:
            hedged.append(idiom)
            continue
        before = terms[at - 1].key if at else ""
        is_without = term.key in words.WITHOUT or (
            term.key == "no" and before in words.PREPOSITIONS
        )
        is_aside = is_without or _is_relative(terms, at)
        negative = negative or (before in words.BE if term.key == "non" else not is_aside)
        for place in _scope(terms, at):
            if term.key == "non" and place in denied:  # As in "not unusable".
                del denied[place]
                negative = False
            else:
                denied[place] = "without" if is_without and term.key != "instead" else term.key
    return Clause(terms, roots, denied, hedged, negative, sentence)


def _idiom(terms: list[Term], at: int) -> int | None:
    """The place of the one word that a negation turns, as in "not only" and "no later than"."""
    if terms[at].key not in words.NEGATIONS:
        return None
    following = [term.key for term in terms[at + 1 : at + 4]]
    skipped = int(following[:1] == ["be"])
    if following[skipped + 1 : skipped + 2] == ["than"]:
        return at + 1 + skipped
    is_not_just = following[:1] == ["just"] and not (at and terms[at - 1].key in ("can", "do"))
    return at + 1 if is_not_just or words.IDIOMS.intersection(following[:1]) else None


def _is_relative(terms: list[Term], at: int) -> bool:
    """Whether the main verb is still to come, as in "the gas that does not burn is argon"."""
    is_led = terms[0].key in ("that", "which", "who") and at <= 2
    return is_led and any(term.key in words.AUXILIARIES for term in terms[at + 2 :])


def _scope(terms: list[Term], at: int) -> Iterator[int]:
    """The places that a negation denies: up to the next preposition, or else a single word."""
    is_short = terms[at].key == "non" or terms[at].key in words.FOREIGN_NEGATIONS
    ends_at_verb = terms[at].key == "no" or _is_relative(terms, at)
    begun = False
    for place in range(at + 1, len(terms)):
        key = terms[place].key
        is_end = key in _ENDS_A_DENIAL or (ends_at_verb and key in words.AUXILIARIES)
        if (begun and (is_short or is_end)) or key in words.EXCEPTIONS:
            return
        if terms[place].role in MEANINGFUL:
            yield place
            begun = True
