"""Finds which words of a reference a reply lacks, in every spelling that it might use."""

from collections.abc import Iterator, Set
from itertools import pairwise

from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.terms import Term


def missing_keys(reference: Prose, reply: Prose) -> set[str]:
    missing = {term.key for term in reference.meaningful if not _is_said(term, reply)}
    if missing:
        missing.difference_update(_joined(reference, reply, missing), _shortened(reference, reply))
    return missing


def _is_said(term: Term, reply: Prose) -> bool:
    if term.key in reply.keys:
        return True
    if term.role != "name":
        return term.root in reply.roots
    peoples = ("n",) if term.key.endswith("ia") and len(term.key) > 5 else ("ian", "ese")
    if len(term.key) > 4 and any(term.key + ending in reply.keys for ending in peoples):
        return True  # As in Egyptian.
    # Louis is not Louise, though "Shipping" in a title is "ship".
    return term.root in reply.roots and term.root in reply.common_roots


def _joined(reference: Prose, reply: Prose, missing: Set[str]) -> list[str]:
    """The words that one text writes as one and the other as two, as "Spider-Man"."""
    found = [
        term.key
        for pair in pairwise(reference.terms)
        if pair[0].role != "number" and pair[0].key + pair[1].key in reply.keys
        for term in pair
    ]
    return [*found, *reply.pairs.intersection(missing)]


def _shortened(reference: Prose, reply: Prose) -> Iterator[str]:
    """The words for which one text has an acronym."""
    for acronym, name in reference.initials:
        if acronym in reply.keys and acronym in reply.acronyms:
            yield from (term.key for term in name)
    if reference.acronyms:
        yield from reference.acronyms.intersection(acronym for acronym, _ in reply.initials)
    if not reference.is_statement and reference.bracketed & reference.acronyms & reply.keys:
        # The phrase gives its own acronym, as in "adenosine diphosphate (ADP)".
        own = {acronym[0] for acronym in reference.bracketed & reference.acronyms}
        if reference.meaningful[0].key[0] in own:
            yield from (term.key for term in reference.meaningful if term.role != "number")
