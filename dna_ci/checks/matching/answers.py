"""Scores a reply against a reference answer."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.amounts import amounts_of, changed_amounts, changed_times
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


class Likeness(NamedTuple):
    score: float  # The share of the reference that the reply holds, or 0 if it changes something.
    held: float  # That share, whatever it changes. It tells which of two references is nearer.
    reason: str


def likeness(reference: Prose, reply: Prose, asked: Set[str]) -> Likeness:
    """`asked` holds the roots of the question, which a reply need not repeat."""
    if not reference.meaningful:
        return _of_small_words(reference, reply, asked)
    missing = missing_keys(reference, reply)
    held, lacking = 1.0, []
    # "Yes" is a whole answer when the rest of the reference repeats the question.
    is_answered = (
        reference.answer and reference.answer == reply.answer and reference.roots - {"yes"} <= asked
    )
    if missing and not is_answered:
        weights = _weights(reference, reply, missing, asked)
        lacking = [term for term in weights if term.key in missing]
        total = sum(weights.values())
        held = (total - sum(weights[term] for term in lacking)) / total
    found = (
        changes(reference, reply, asked, missing)
        if held
        else changed_amounts(reference, reply, asked)
    )
    if change := next(found, None):
        return Likeness(0.0, held, change.reason)
    texts = [repr((term.text or term.key)[:80]) for term in lacking]
    return Likeness(held, held, f"missing {listed(texts, 8)}" if texts else "")


def changes(reference: Prose, reply: Prose, asked: Set[str], missing: Set[str]) -> Iterator[Change]:
    """Each number, unit, name or negation of the reference that the reply changes."""
    yield from changed_amounts(reference, reply, asked)
    yield from changed_times(reference, reply)
    yield from NameSearch(reference, reply, asked, missing).changes()
    yield from filled_gaps(reference, reply, missing)
    yield from swaps(reference, reply)
    yield from changed_negations(reference, reply)


def _of_small_words(reference: Prose, reply: Prose, asked: Set[str]) -> Likeness:
    """For an answer such as "No" or "The Who"."""
    if reference.answer and len(reference.terms) <= 2:
        denies = any(clause.negative and clause.roots <= asked for clause in reply.clauses[:1])
        is_held = reference.answer == (reply.answer or ("no" if denies else None))
    else:
        is_held = reference.answer in (None, reply.answer) and Wording(reply.text).holds(
            fact_of(reference.text)
        )
    return (
        Likeness(1.0, 1.0, "")
        if is_held
        else Likeness(0.0, 0.0, f"missing {reference.text[:80]!r}")
    )


def _weights(
    reference: Prose, reply: Prose, missing: Set[str], asked: Set[str]
) -> dict[Term, float]:
    """What each word counts for. The question's words and asides count only if there is no other."""
    terms = list({term.key: term for term in reference.meaningful}.values())
    for optional in {"yes"}, reference.bracketed, asked:
        terms = [term for term in terms if term.root not in optional] or terms
    spared = missing & set(_dispensable(reference, reply, missing, asked))
    heavy = ("number", "name") if reference.is_statement else ("number",)

    def weight(term: Term) -> float:
        if term.key in spared or term.key in words.KINDS or term.role == "unit":
            return _LIGHT
        is_common = term.role == "name" and term.root in reply.common_roots
        return _HEAVY if term.role in heavy and not is_common else 1.0

    return {term: weight(term) for term in terms}


def _dispensable(
    reference: Prose, reply: Prose, missing: Set[str], asked: Set[str]
) -> Iterator[str]:
    """The keys that people leave out, such as a first name, when they give the rest."""
    roles = ("name",) if reference.is_statement else ("name", "word")
    for *first, last in runs(reference.terms, *roles):
        if _is_named(last, reply, asked):
            yield from (term.key for term in first if term.key not in words.QUALIFIERS)
    if reference.is_statement:
        return
    yield from words.MONTHS
    yield from (
        amount.value for amount in amounts_of(reference.terms) if amount.unit in words.MONTHS
    )
    name = next(runs(reference.terms, "name"), [])
    if name and _is_named(name[-1], reply, asked) and not reference.is_list:
        # What describes a name or says where it is, as in "the poet Neruda" and "Lyon, France".
        yield from reference.keys - {term.key for term in name} - words.QUALIFIERS


def _is_named(term: Term, reply: Prose, asked: Set[str]) -> bool:
    """Whether the reply has the word as a name that tells something."""
    is_name = term.key in reply.keys and term.root not in reply.common_roots
    return is_name and term.key not in words.KINDS and term.root not in asked
