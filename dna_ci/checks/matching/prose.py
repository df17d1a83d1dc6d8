"""A text as it was read, with what comparisons want to know about it."""

import re
from collections.abc import Iterable, Iterator, Set
from functools import cached_property, lru_cache
from itertools import groupby, islice, pairwise

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.clauses import Clause, clauses_of
from dna_ci.checks.matching.neighbours import terms_of
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term

# How many places of a word are compared, so that two long texts take linear time.
MOST_PLACES = 30
_BRACKETS = re.compile(r"\([^()]*\)")


class Prose:
    """What few comparisons need is worked out only when it is asked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = terms_of(text)
        self.meaningful = [term for term in self.terms if term.role in MEANINGFUL]
        self.roots = {term.root for term in self.meaningful}
        self.keys = {term.key for term in self.meaningful}

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.terms)

    @cached_property
    def is_statement(self) -> bool:
        """Whether it is a sentence, and not just a name, an amount or a phrase."""
        common = sum(term.role == "word" for term in self.meaningful)
        has_verb = any(term.text in words.AUXILIARIES for term in self.terms)
        is_closed = self.terms[-1:] == [STOP] and len(self.meaningful) > 1
        return common >= 4 or has_verb or (common > 0 and is_closed)

    @property
    def name_roles(self) -> tuple[str, ...]:
        """The roles that a part of a name may have. A short answer may be one in any case."""
        return ("name",) if self.is_statement else ("name", "word")

    @cached_property
    def is_list(self) -> bool:
        """Whether it has parts of equal weight, as "Tom and Ann" and a subtitle have."""
        keys = [term.key for term in self.terms]
        return "and" in keys or ":" in keys or keys.count(",") > 2

    @cached_property
    def answer(self) -> str | None:
        """The "yes" or "no" with which it begins."""
        first, second, *_ = *self.terms[:2], STOP, STOP
        is_answer = first.key == "yes" or (first.key == "no" and second.role in ("stop", "pause"))
        return first.key if is_answer else None

    @cached_property
    def all_keys(self) -> set[str]:
        """Those of small words and punctuation too."""
        return {term.key for term in self.terms}

    @cached_property
    def roles(self) -> set[str]:
        return {term.role for term in self.terms}

    @cached_property
    def is_lower_case(self) -> bool:
        """Whether it has no capitals by which to know a name."""
        return self.text.islower()

    @cached_property
    def pairs(self) -> set[str]:
        """Each word joined to the next."""
        return {one.key + two.key for one, two in pairwise(self.terms) if one.role != "number"}

    @cached_property
    def denied(self) -> set[str]:
        """The roots that some clause denies."""
        return {root for clause in self.clauses for root in clause.denials}

    @cached_property
    def bracketed(self) -> set[str]:
        """The roots that stand only in brackets."""
        rest, pairs = _BRACKETS.subn(" ", self.text)
        return self.roots - Prose(rest).roots if pairs else set()

    @cached_property
    def queried(self) -> set[str]:
        """The key of the last term of each question."""
        return {term.key for part in self.text.split("?")[:-1] for term in terms_of(part)[-1:]}

    @cached_property
    def common_roots(self) -> set[str]:
        """The roots of the words that are no names."""
        return {term.root for term in self.meaningful if term.role != "name"}

    @cached_property
    def acronyms(self) -> set[str]:
        return {term.key for term in self.meaningful if term.text.isupper()}

    @cached_property
    def initials(self) -> list[tuple[str, list[Term]]]:
        """Each name of several words, after the acronym that it would have."""
        names = runs([term for term in self.terms if term.key != "of"], "name")
        return [("".join(term.key[0] for term in name), name) for name in names if len(name) > 1]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, term in enumerate(self.terms):
            places.setdefault(term.key, []).append(at)
        return places

    def beside(self, key: str, step: int, reach: int) -> Iterator[list[Term]]:
        """The terms that follow each place of a key, or with a step of -1, that precede it."""
        for at in self._places.get(key, [])[:MOST_PLACES]:
            places = range(at + step, at + step * (reach + 1), step)
            yield [self.terms[place] if 0 <= place < len(self.terms) else STOP for place in places]

    @cached_property
    def _holding(self) -> dict[str, list[int]]:
        """The clauses that hold each root. One that is repeated counts once."""
        places: dict[str, list[int]] = {}
        for at in {tuple(clause.terms): at for at, clause in enumerate(self.clauses)}.values():
            for root in self.clauses[at].roots:
                places.setdefault(root, []).append(at)
        return places

    def about(self, roots: Set[str]) -> list[Clause]:
        """The clauses that hold any of the roots. In a long text, those with the rarest."""
        if len(self.clauses) <= MOST_PLACES:
            return [clause for clause in self.clauses if not clause.roots.isdisjoint(roots)]
        places = sorted((self._holding.get(root, []) for root in sorted(roots)), key=len)
        rarest = islice((at for each in places for at in each), MOST_PLACES)
        return [self.clauses[at] for at in dict.fromkeys(rarest)]


@lru_cache(maxsize=256)
def prose_of(text: str) -> Prose:
    """For a text that is read again with each sample, such as a reference or a question."""
    return Prose(text)


def runs(terms: Iterable[Term], *roles: str) -> Iterator[list[Term]]:
    """Each run of terms with one of the roles, such as a first name and a surname."""
    return (list(run) for fits, run in groupby(terms, lambda term: term.role in roles) if fits)
