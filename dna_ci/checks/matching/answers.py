"""Scores a reply against reference answers."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.amounts import amounts_of, changed_amounts, changed_codes, changed_times
from dna_ci.checks.matching.facts import Wording, fact_of
from dna_ci.checks.matching.gaps import filled_gaps
from dna_ci.checks.matching.names import NameSearch
from dna_ci.checks.matching.negations import changed_negations
from dna_ci.checks.matching.placing import Change, swaps
from dna_ci.checks.matching.presence import missing_keys
from dna_ci.checks.matching.prose import Prose, runs
from dna_ci.checks.matching.terms import Term
from dna_ci.wording import listed

_LIGHT, _HEAVY = 0.25, 2.0
_NO_NAMES = words.KINDS | words.QUALIFIERS


class Likeness(NamedTuple):
    score: float  # The share of a reference that the reply holds, or 0 if it changes something.
    reason: str  # What is missing or changed, if anything is.


class _Overlap(NamedTuple):
    share: float
    reference: Prose
    missing: Set[str]  # The key of each word that the reply lacks.
    lacking: list[str]  # Those of them that count, as they were written.


def likeness(references: Iterable[Prose], reply: Prose, asked: Set[str]) -> Likeness:
    """The best score against any reference. `asked` holds the roots of the question's words."""
    overlaps = [_overlap(reference, reply, asked) for reference in references]
    nearest_change = None
    for share, reference, missing, lacking in sorted(overlaps, key=lambda each: -each.share):
        if nearest_change and not share:
            break
        # With nothing in common, only a number is worth naming as replaced.
        found = changes(reference, reply, asked, missing)
        change = next(found if share else changed_amounts(reference, reply, asked), None)
        if not change:
            texts = [repr(text[:80]) for text in lacking]
            return Likeness(share, f"missing {listed(texts, 8)}" if texts else "")
        nearest_change = nearest_change or change
    return Likeness(0.0, nearest_change.reason if nearest_change else "")


def changes(reference: Prose, reply: Prose, asked: Set[str], missing: Set[str]) -> Iterator[Change]:
    """Each number, unit, name or negation of the reference that the reply changes."""
    yield from changed_amounts(reference, reply, asked)
    yield from changed_codes(reference, reply)
    yield from changed_times(reference, reply)
    yield from NameSearch(reference, reply, asked, missing).changes()
    yield from filled_gaps(reference, reply, missing)
    yield from swaps(reference, reply)
    yield from changed_negations(reference, reply)


def _overlap(reference: Prose, reply: Prose, asked: Set[str]) -> _Overlap:
    if not reference.meaningful:
        is_held = _holds_small_words(reference, reply, asked)
        return _Overlap(float(is_held), reference, set(), [] if is_held else [reference.text])
    missing = missing_keys(reference, reply)
    # "Yes" is a whole answer when the rest of the reference repeats the question.
    is_echo = reference.answer is not None and reference.roots - {"yes"} <= asked
    if not missing or (is_echo and reference.answer == reply.answer):
        return _Overlap(1.0, reference, missing, [])
    terms = list({term.key: term for term in reference.meaningful}.values())
    for optional in {"yes"}, reference.bracketed, asked:
        terms = [term for term in terms if term.root not in optional] or terms
    found = [term for term in terms if term.key not in missing]
    lacking = [term for term in terms if term.key in missing]
    share = float(not lacking)
    if found and lacking:
        spared = set(_dispensable(reference, reply, asked))
        held = sum(_weight(term, reference, reply) for term in found)
        lost = sum(_LIGHT if t.key in spared else _weight(t, reference, reply) for t in lacking)
        share = held / (held + lost)
    return _Overlap(share, reference, missing, [term.text or term.key for term in lacking])


def _holds_small_words(reference: Prose, reply: Prose, asked: Set[str]) -> bool:
    """For an answer such as "No" or "The Who"."""
    if reference.answer:
        denies = any(clause.negative and clause.roots <= asked for clause in reply.clauses[:1])
        if reply.answer or denies:
            return reply.answer != "yes"
    return not reference.answer and Wording(reply.text).holds(fact_of(reference.text))


def _weight(term: Term, reference: Prose, reply: Prose) -> float:
    if term.key in words.KINDS or term.role == "unit":
        return _LIGHT
    is_name = term.role == "name" and term.root not in reply.common_roots
    return _HEAVY if term.role == "number" or (is_name and reference.is_statement) else 1.0


def _dispensable(reference: Prose, reply: Prose, asked: Set[str]) -> Iterator[str]:
    """The keys that people leave out, such as a first name, when they give the rest."""
    for *first, last in runs(reference.terms, *reference.name_roles):
        if _is_named(last, reply, asked):
            yield from (term.key for term in first if term.key not in words.QUALIFIERS)
    if reference.is_statement:
        return
    yield from reference.keys.intersection(words.MONTHS)
    yield from (each.value for each in amounts_of(reference.terms) if each.unit in words.MONTHS)
    name = next(runs(reference.terms, "name"), [])
    if name and reply.keys <= reference.keys:
        # A reply that adds nothing may be any part of the name, as "Judas" for "Judas Iscariot".
        name = [term for term in name if _is_named(term, reply, asked)]
    if name and _is_named(name[-1], reply, asked) and not reference.is_list:
        # What describes a name or says where it is, as in "the poet Neruda" and "Lyon, France".
        keys = [term.key for term in reference.terms]
        if "of" not in keys[keys.index(name[-1].key) :]:
            yield from reference.keys - {term.key for term in name} - words.QUALIFIERS


def _is_named(term: Term, reply: Prose, asked: Set[str]) -> bool:
    """Whether the reply has the word as a name that tells something."""
    is_name = term.key in reply.keys and term.root not in reply.common_roots
    return is_name and term.key not in _NO_NAMES and term.root not in asked
