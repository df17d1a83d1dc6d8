"""Finds where a reply denies what a reference states, or states what it denies."""

from collections.abc import Iterator

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.clauses import Clause
from dna_ci.checks.matching.neighbours import terms_of
from dna_ci.checks.matching.placing import Change
from dna_ci.checks.matching.prose import Prose


def _root(word: str) -> str:
    return terms_of(word)[0].root


def _turned(word: str) -> str:
    return word.removeprefix("not ") if word.startswith("not ") else f"not {word}"


def _opposites() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for pair in words.OPPOSITES:
        left, right = ({_root(word) for word in side.split()} for side in pair.split("|"))
        # "No more than" is on the side of "less than".
        ours, theirs = left | set(map(_turned, right)), right | set(map(_turned, left))
        for side, other in (ours, theirs), (theirs, ours):
            for word in side:
                found.setdefault(word, set()).update(other)
    return found


_OPPOSITES = _opposites()
_EXCEPTIONS = set(map(_root, words.EXCEPTIONS))
_NEEDS = set(map(_root, ("need", "require", "necessary")))


def changed_negations(reference: Prose, reply: Prose) -> Iterator[Change]:
    if reference.answer and reply.answer and reference.answer != reply.answer:
        yield Change(reference.answer, reply.answer)
    has_opposites = any(term.root in _OPPOSITES for term in reference.terms)
    if not has_opposites and "negation" not in reference.roles | reply.roles:
        return
    for clause in reference.clauses:
        closest = _closest(clause, reply)
        if closest and all(_contradicts(clause, other, reference) for other in closest):
            yield Change(clause.text, closest[0].text)
        elif clause.negative and clause.roots and not closest and reply.answer != "no":
            yield Change(clause.text)
        elif not clause.negative and (denial := _bare_denial(clause, reference, reply)):
            yield Change(clause.text, denial.text)


def _closest(clause: Clause, reply: Prose) -> list[Clause]:
    """The clauses that share most with this one, if they share enough to be about it."""
    shares = [(len(clause.roots & other.roots), other) for other in reply.about(clause.roots)]
    most = max((shared for shared, _ in shares), default=0)
    if not clause.negative and most * 2 < len(clause.roots):
        return []
    return [other for shared, other in shares if shared == most]


def _bare_denial(clause: Clause, reference: Prose, reply: Prose) -> Clause | None:
    """A clause that does nothing but deny a part of this one, as "no receipt is needed"."""
    near = reply.about(clause.roots) if reference.is_statement else []
    affirmed = {word for other in near if not other.negative for word in other.roots}
    for other in near:
        about = other.roots - _NEEDS
        if other.negative and about and about <= clause.roots and not about <= affirmed:
            is_ours = not reference.denied.isdisjoint(about)
            if not is_ours and not other.words & _EXCEPTIONS and not _has_opposite(clause, other):
                return other
    return None


def _contradicts(ours: Clause, theirs: Clause, reference: Prose) -> bool:
    """A negation and an opposite cancel: "not allowed" agrees with "prohibited"."""
    if theirs.negative and not ours.denied and (theirs.words - ours.words) & _EXCEPTIONS:
        return False
    return _is_flipped(ours, theirs, reference) != _has_opposite(ours, theirs)


def _is_flipped(ours: Clause, theirs: Clause, reference: Prose) -> bool:
    """Whether one clause denies what the other states."""
    if not (ours.negative or theirs.negative or ours.denied or theirs.denied):
        return False
    we_deny, they_deny = ours.denials, theirs.denials
    for word in ours.roots & theirs.roots:
        if (word in we_deny) != (word in they_deny):
            by, other = (we_deny[word], theirs) if word in we_deny else (they_deny[word], ours)
            # "No refunds are given" and "refunds are not given" put one negation in two places.
            if not other.negative or (by == "without" and ours.negative == theirs.negative):
                return True
    if ours.negative:
        return not (theirs.negative or they_deny)
    # A phrase, such as a name, is not denied by a negation elsewhere in its clause.
    is_ours = not reference.denied.isdisjoint(they_deny)
    return theirs.negative and reference.is_statement and not we_deny and not is_ours


def _has_opposite(ours: Clause, theirs: Clause) -> bool:
    # With another verb, "valid for a day" may well mean "expires after a day".
    unsure = set() if ours.roots <= theirs.roots else {"for"}
    gone, new = ours.words - theirs.words - unsure, theirs.words - ours.words - unsure
    return any(
        _turned(word) in new or not new.isdisjoint(_OPPOSITES.get(word, ())) for word in gone
    )
