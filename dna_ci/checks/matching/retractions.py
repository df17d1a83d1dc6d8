"""Finds where a reply states something and then takes it back, or offers a rival beside it."""

from collections.abc import Iterator, Set
from functools import cached_property
from itertools import takewhile

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.neighbours import terms_of
from dna_ci.checks.matching.placing import Change
from dna_ci.checks.matching.prose import Prose, prose_of
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written


def _roots(text: str) -> frozenset[str]:
    return frozenset(term.root for term in terms_of(text))


# After "is not", these deny the subject itself. "Is not limited to members" only describes it.
_HOLDS = _roots(
    "offered available provided included supported accepted allowed permitted possible valid true"
    " correct right accurate applicable given eligible guaranteed honored option part something"
    " thing case effect place active used"
)
_NEEDED = _roots("needed required necessary")
_APPLIES = _roots("apply applies exist exists hold holds stand stands")  # After "does not".
# These deny with no negation.
_GONE = frozenset({"discontinued", "withdrawn", "abolished", "wrong", "false", "outdated", "myth"})
_ADVERBS = frozenset(
    {"currently", "actually", "really", "unfortunately", "sadly", "now", "yet", "still", "also"}
    | {"longer", "anymore", "more", "simply", "just", "definitely", "certainly", "even", "however"}
)
# What follows these is a bound, and the verb is not about it: "after 30 days is not accepted".
_BOUNDS = words.EXCEPTIONS | {"than", "over", "under", "before", "until", "above", "below"}
_GUESSES = frozenset({"maybe", "perhaps", "possibly"})
_CONDITIONS = frozenset({"for", "with", "if", "when", "in", "on", "by"})
_ENDS = ("stop", "pause")
_REACH = 12


class Setting:
    """The question and all that is expected of the reply, which can make a denial the answer."""

    def __init__(self, question: str, references: tuple[str, ...]) -> None:
        self._question, self._references = question, references
        self.was_question_read = False

    @property
    def question(self) -> Prose:
        self.was_question_read = True
        return prose_of(self._question)

    @cached_property
    def keys(self) -> set[str]:
        return {key for text in self._references for key in prose_of(text).keys}

    @cached_property
    def denied(self) -> set[str]:
        return {root for text in self._references for root in prose_of(text).denied}

    @cached_property
    def asks_what_is_not(self) -> bool:
        """As in "Which cards are not accepted?"."""
        return any(
            any(term.key in ("what", "which", "who", "where") for term in clause.terms[:2])
            and (clause.negative or "exclud" in clause.roots)
            for clause in self.question.clauses
        )


def retraction(reply: Prose, start: int, end: int, setting: Setting) -> str | None:
    """The words, if any, that take back the reply's terms from `start` up to `end`."""
    if not _may_retract(reply):
        return None
    before = [*reply.terms[max(0, start - _REACH) : start][::-1], STOP, STOP]
    after = [*reply.terms[end : end + _REACH], STOP, STOP]
    own = reply.terms[start:end]
    if hedge := _hedge(before, own, after, setting):
        return written(hedge)
    is_asked = after[0] is STOP and after[1].role == "negation" and own[-1].key in reply.queried
    denial = _denial(before, after, setting, is_asked=is_asked)
    if denial and not setting.asks_what_is_not:
        return written([*own, *denial])
    return None


def retractions(reference: Prose, reply: Prose, setting: Setting) -> Iterator[Change]:
    """Each amount of a sentence, or a whole short answer, that is taken back wherever it stands."""
    if not _may_retract(reply):
        return
    if not reference.is_statement and "negation" not in reference.roles:
        wanted = [reference.keys]
    else:
        wanted = [{term.key} for term in reference.meaningful if term.role == "number"]
    for each in wanted[:_REACH]:
        if (said := _everywhere(reply, each, setting)) and not _everywhere(
            reference, each, setting
        ):
            yield Change(written(reference.terms).rstrip("."), said)


def _may_retract(reply: Prose) -> bool:
    return "negation" in reply.roles or "or" in reply.all_keys or bool(reply.all_keys & _GONE)


def _everywhere(text: Prose, keys: Set[str], setting: Setting) -> str | None:
    """The first retraction, if each place that holds most of the keys has one."""
    spans = [*_spans(text, keys)]
    most = max((held for held, _, _ in spans), default=0)
    said = [retraction(text, start, end, setting) for held, start, end in spans if held == most]
    return said[0] if said and all(said) else None


def _spans(reply: Prose, keys: Set[str]) -> Iterator[tuple[int, int, int]]:
    """Each stretch of the keys, with its unit: how many it holds, its start and its end."""
    terms, start, end = reply.terms, 0, 0
    for at, term in enumerate([*terms, STOP]):
        if term.key in keys or (end and end == at and term.role == "unit"):
            start, end = start if end else at, at + 1
        elif end and (term.role != "small" or term.key == "or"):
            yield len({each.key for each in terms[start:end]} & keys), start, end
            end = 0


def _hedge(before: list[Term], own: list[Term], after: list[Term], setting: Setting) -> list[Term]:
    """The two values of "30 or 90 days", or of "Paris, or maybe Lyon". `before` runs backwards."""
    row = [*before[5::-1], *own, *after[:6], STOP, STOP]
    first = len(before[:6])
    for at in (at for at, term in enumerate(row) if term.key == "or"):
        is_guess = row[at + 1].key in _GUESSES
        left, right = at - 1 - (is_guess and row[at - 1].key == ","), at + 1 + is_guess
        left -= row[left].role == "unit"
        ours, rival = (left, right) if first <= left < first + len(own) else (right, left)
        if left < 0 or not first <= ours < first + len(own) or row[rival].key in setting.keys:
            continue
        roles = {row[left].role, row[right].role}
        if roles == {"number"} and _are_rivals(row[left + 1], row[right + 1 :]):
            return row[left : right + 1 + (row[right + 1].role == "unit")]
        if roles == {"name"} and is_guess:
            return row[left : right + 1]
    return []


def _are_rivals(unit: Term, following: list[Term]) -> bool:
    """Not so "5 km or 3 miles", nor "30 days or 90 days for members"."""
    return unit.role != "unit" or (
        unit.key == following[0].key and following[1].key not in _CONDITIONS
    )


def _denial(
    before: list[Term], after: list[Term], setting: Setting, *, is_asked: bool
) -> list[Term]:
    lead = next(t for t in before if t.key not in words.ARTICLES and t.role != "number")
    if lead.key in _BOUNDS:
        return []
    if [term.key for term in after[:3]] == [",", "however", ","]:
        after = after[3:]
    rest = _clause(after)
    if not rest:
        return _denial_apart(after, is_asked=is_asked)
    verb = next((at for at, term in enumerate(rest) if _opens_predicate(term)), None)
    if verb is None:
        return []
    is_subject = lead.key not in words.PREPOSITIONS and all(t.key in _ADVERBS for t in rest[:verb])
    # Where a verb came before, the one that follows belongs to another subject.
    if not is_subject and any(term.key in words.AUXILIARIES for term in _clause(before)):
        return []
    said, is_negative, has_be = _predicate(rest[verb:])
    head = next((term for term in said if term.role in MEANINGFUL), STOP)
    if head.root in setting.denied or words.IDIOMS.intersection(t.key for t in said[:2]):
        return []
    if not is_negative:
        is_denied = is_subject and has_be and head.key in _GONE and head is said[-1]
    elif not has_be:
        is_denied = head.root in _APPLIES or (is_subject and not said)
    elif head.root in _HOLDS | _NEEDED:
        is_denied = is_subject or lead.key not in words.PREPOSITIONS - {"of", "for", "within"}
    else:
        # "Is not the largest city, but it is the capital" denies only the first.
        goes_on = "but" in [term.key for term in after[len(rest) : len(rest) + 2]]
        is_identity = not said or (said[0].key in ("the", "our", "your", "it") and not goes_on)
        is_denied = is_subject and (is_identity or head.root in setting.question.roots)
    return rest if is_denied else []


def _denial_apart(after: list[Term], *, is_asked: bool) -> list[Term]:
    """One in the next clause, as in "Free shipping: no" and ", but it is no longer offered"."""
    gap = [*takewhile(lambda term: term.role in _ENDS, after)]
    rest = _clause(after[len(gap) :])
    has_pronoun = bool(rest) and rest[0].key in ("it", "this")
    has_subject = has_pronoun or gap[-1].key in ("that", "which")
    if not (has_subject or is_asked or gap[0].key in (":", "-", "(")):
        return []
    said, is_negative, _ = _predicate(rest[has_pronoun:])
    roots = {term.root for term in said if term.key not in words.ARTICLES}
    is_denied = is_negative and roots <= _HOLDS | _APPLIES and (roots or not has_subject)
    return [*gap, *rest] if is_denied else []


def _predicate(terms: list[Term]) -> tuple[list[Term], bool, bool]:
    """What follows the verbs and the negation, whether it is denied, and whether it needs "is"."""
    terms = [term for term in terms if term.key not in _ADVERBS or term.key == "just"]
    verbs = [*takewhile(lambda t: t.key in words.AUXILIARIES or t.role == "negation", terms)]
    negations = [term.key for term in verbs if term.role == "negation"]
    is_negative = len(negations) == 1 and negations[0] in ("not", "no", "never", "non")
    has_be = negations == ["non"] or any(term.key in words.BE for term in verbs)
    return terms[len(verbs) :], is_negative, has_be


def _opens_predicate(term: Term) -> bool:
    return term.key in words.AUXILIARIES or term.role == "negation"


def _clause(terms: list[Term]) -> list[Term]:
    return [*takewhile(lambda term: term.role not in _ENDS, terms)]
