"""Says whether a passage still states a rule, by lining up the words that bear their sense."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise, takewhile

from dna_ci.checks.matching import rule_words as rules
from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.answers import changes
from dna_ci.checks.matching.gist import FILLERS, Gist, Sense, gist_of
from dna_ci.checks.matching.presence import missing_keys
from dna_ci.checks.matching.spelling import bare
from dna_ci.checks.matching.statements import provisos
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written
from dna_ci.checks.matching.typos import respelled

# An identifier or an address, of which every character counts.
_LITERAL = re.compile(r"(?<![\w.@/-])_*+([^\W_]++(?:(?:_++|[@/]|://|\.(?=[a-z]{2}))[^\W_]++)++)")
_LINK = re.compile(r"\]\(([^()\s]++)\)")
_MILD = {*map(bare, rules.MILD | rules.IMPLIED), *FILLERS}
_ADDS = ("and", "because", "since", "so", "even", "like", "as", "including", ";", ":", "-", "(")
_WORDS_FOR_ONE_MORE = 4  # A rule may gain one ordinary word for so many of its own.


@lru_cache(maxsize=8192)  # Agents that share a skill share its rules.
def difference(rule: str, passage: str) -> str | None:
    """How a passage departs from a rule, or None if it states it. Each is on one line."""
    if rule == passage:
        return None
    passage = _LINK.sub(lambda link: link[0] if link[1] in rule else "]", passage)
    ours, theirs = gist_of(rule), gist_of(respelled(passage, rule))
    if not ours.senses:
        return None if rule.casefold() in passage.casefold() else "its words have changed"
    if len(added := provisos(passage)) > len(provisos(rule)):
        return f"{added[-1]!r:.80} was added"
    held = set(_LITERAL.findall(passage))
    for literal in (each for each in _LITERAL.findall(rule) if each not in held):
        if not literal.replace("/", "").isalpha():
            return f"{literal!r} is gone"
    found = _Lineup(ours, theirs).difference()
    if found and (moved := theirs.with_only_as_in(ours)):
        return _Lineup(ours, moved).difference() and found
    return found


class _Lineup:
    def __init__(self, ours: Gist, theirs: Gist) -> None:
        self.ours, self.theirs = ours, theirs
        self.pairs: list[tuple[Sense, Sense]] = []
        self.lost: list[list[Sense]] = []
        self.gained: list[list[Sense]] = []
        matcher = SequenceMatcher(None, ours.keys, theirs.keys, autojunk=False)
        for kind, start, end, first, last in matcher.get_opcodes():
            old, new = ours.senses[start:end], theirs.senses[first:last]
            if kind == "equal":
                self.pairs += zip(old, new, strict=True)
            elif old and _spelling(ours, old) == _spelling(theirs, new):  # "E-mail" and "email".
                self.pairs += [(old[0], new[0]), (old[-1], new[-1])]
            else:
                self.lost += [old] if old else []
                self.gained += [new] if new else []

    def difference(self) -> str | None:
        if not self.pairs:
            return "its words have changed"
        if self.lost:
            return self._force(self.theirs.terms) if self._is_reordered() else self._loss()
        start, end = self.pairs[0][1].at, self.pairs[-1][1].at + 1
        terms = self.theirs.terms
        head = [*takewhile(lambda term: term.role != "stop", reversed(terms[:start]))][::-1]
        tail = [*takewhile(lambda term: term.role != "stop", terms[end:])]
        return (
            self._renamed()
            or self._inserted([run for run in self.gained if start < run[0].at < end])
            or self._force([*_last_clause(head), *terms[start:end]])
            or self._led_by(head, terms[start])
            or self._followed_by(tail, terms[end - 1])
        )

    def _loss(self) -> str:
        ours, theirs = self.ours.prose, self.theirs.prose
        if change := next(changes(ours, theirs, set(), missing_keys(ours, theirs)), None):
            return f"it {change.reason}" if change.said else f"{change.wanted!r} is gone"
        if Counter(self.ours.keys) <= Counter(self.theirs.keys):
            return "its words are in another order"
        gone = (run for run in self.lost if any(s.key not in self.theirs.keys for s in run))
        return f"{self.ours.quote(next(gone, self.lost[0]))} is gone"

    def _is_reordered(self) -> bool:
        """Whether one phrase moved and took its negations, numbers and prepositions along."""
        lost, gained = ([[s.key for s in run] for run in runs] for runs in (self.lost, self.gained))
        sides = self.ours, self.theirs
        fixed = set.intersection(*({s.key for s in side.senses if s.is_fixed} for side in sides))
        if len(lost) != 1 or lost != gained or _ties(sides[0], fixed) != _ties(sides[1], fixed):
            return False
        old, new = _leads(self.ours), _leads(self.theirs)
        if {lead for lead, _ in old - new} & {lead for lead, _ in new - old}:
            return False
        return not any(changes(self.ours.prose, self.theirs.prose, set(), set()))

    def _renamed(self) -> str | None:
        """Two names may share a root, as Louis and Louise do."""
        for old, new in self.pairs[1:]:
            was, now = self.ours.terms[old.at], self.theirs.terms[new.at]
            if was.text.istitle() and now.text.istitle() and was.key != now.key:
                return f"it says {now.text!r} in place of {was.text!r}"
        return None

    def _inserted(self, runs: Sequence[Sequence[Sense]]) -> str | None:
        room = len(self.ours.senses) // _WORDS_FOR_ONE_MORE
        for run in runs:
            terms = self.theirs.terms[run[0].at : run[-1].at + 2]
            room -= sum(self.theirs.terms[sense.at].key not in rules.IMPLIED for sense in run)
            is_name = any(term.role == "name" and term.text.istitle() for term in terms[:-1])
            is_fixed = any(sense.is_fixed for sense in run) or self._narrows(run)
            if room < 0 or is_name or is_fixed or STOP in terms:
                return f"{self.theirs.quote(run)} was added"
        return None

    def _narrows(self, run: Sequence[Sense]) -> bool:
        """Whether some new words say which ones are meant, as in "all domestic orders"."""
        *added, after = self.theirs.terms[run[0].at : run[-1].at + 2]
        own = (term for term in added if term.role in MEANINGFUL and not term.key.endswith("ly"))
        # A further member of a list widens a prohibition, and changes anything else.
        is_member = self.theirs.terms[run[0].at - 1].key == "," and "not" not in self.ours.keys
        return (is_member or after.role in ("word", "name")) and any(
            term.key not in _MILD for term in own
        )

    def _force(self, terms: Sequence[Term]) -> str | None:
        """Small words may come and go, but some cannot stand in for each other."""
        ours, theirs = (Counter(term.key for term in each) for each in (self.ours.terms, terms))
        gone, new = ours - theirs, theirs - ours
        for was, now in rules.RIVALS:
            if was in gone and now in new:
                return f"it says {now!r} in place of {was!r}"
        figures = sum(term.role == "number" for term in terms)
        for word, following in pairwise(terms) if not ours.keys() & rules.LOOSENERS else ():
            is_range = word.key == "from" and figures > 1
            if word.key in rules.LOOSENERS and following.role == "number" and not is_range:
                return f"{word.text!r} was added"
        has_choice = theirs.keys() & {"or", "nor"} or "/" in self.theirs.text
        return "'or' is gone" if "or" in ours and not has_choice else None

    def _led_by(self, head: Sequence[Term], first: Term) -> str | None:
        """What stands before the rule in its sentence may deny it or set it a condition."""
        near, opening = _last_clause(head), self.ours.text.lstrip("*_`\"'")[:1]
        if not opening.isupper():  # The rule is a part of a sentence.
            is_changed = any(map(_weakens, [t for t in near if t.role != "small"][-2:]))
            is_changed = is_changed or any(term.key in rules.HEDGES for term in near[-2:])
        elif any(term.text[:1].isupper() for term in (*near[bool(near == head) :], first)):
            # It starts afresh, after a label or after a line that had no full stop.
            own = [*takewhile(lambda term: not term.text[:1].isupper(), [first, *near[::-1]])]
            own = near[len(near) - len(own) :]
            is_changed = any(map(_weakens, [*head[-2:], *own])) or _says_more(own)
        elif any(term.key == ";" for term in head):
            rest = [*takewhile(lambda term: term.key != ";", reversed(head))][::-1]
            return self._led_by(rest, first)
        else:
            is_phrase = bool(head) and head[0].key in words.PREPOSITIONS and _says_more(head)
            is_bound = any(term.key in rules.PROVISOS | rules.HEDGES for term in head)
            if head and head[-1].key == "that":  # As in "it is not true that".
                is_bound = is_bound or any(map(_weakens, _last_clause(head[:-1])))
            is_changed = is_phrase or is_bound or any(map(_weakens, near)) or _says_more(near)
        return f"{written([*head])!r} was added" if is_changed else None

    def _followed_by(self, tail: Sequence[Term], last: Term) -> str | None:
        """What follows the rule in its sentence may add to it, but not narrow it."""
        tail = _own_part(tail, last)
        rest = [term for term in tail if term.key not in (",", ")")]
        is_closed = self.ours.terms[-1] == STOP
        # Where a list was run together, the next item's number follows.
        is_marker = len(tail) == 1 and tail[0].text.isdecimal() and last.role != "number"
        if not rest or (is_marker and not is_closed):
            return None
        near = [*takewhile(lambda term: term.role != "pause", tail)]
        # In "and only use tabs", another rule begins.
        is_next = [term.key for term in rest[:2]] == ["and", "only"] and _says_more(rest[2:3])
        is_changed = any(term.key in rules.PROVISOS for term in rest[2 * is_next :]) or any(
            map(_weakens, near)
        )
        is_changed = is_changed or tail[0].role in ("number", "unit")
        is_changed = is_changed or tail[0].role == last.role == "name"
        if is_closed:  # The rule is a whole sentence.
            # A further choice widens a prohibition, and loosens anything else.
            adds = rest[0].key in _ADDS or ("not" in self.ours.keys and _is_choice(tail))
            is_changed = is_changed or any(term.key in rules.HEDGES for term in rest)
            is_changed = is_changed or (not adds and _says_more(rest))
        return f"{written(rest)!r} was added" if is_changed else None


def _spelling(gist: Gist, senses: Sequence[Sense]) -> str | None:
    """The letters of some words, whatever stands between them."""
    terms = gist.terms[senses[0].at : senses[-1].at + 1] if senses else []
    return "".join(t.text.lower() if t.text.isalpha() else f" {t.key} " for t in terms)


def _ties(gist: Gist, fixed: Set[str]) -> Counter[tuple[str, str]]:
    """Each sense that cannot move, with the one that it bears on."""
    pairs = zip(gist.senses, [*gist.keys[1:], ""], strict=True)
    bearing = ((sense, key) for sense, key in pairs if gist.terms[sense.at].role != "unit")
    return Counter((sense.key, key) for sense, key in bearing if sense.key in fixed)


def _leads(gist: Gist) -> set[tuple[str, str]]:
    """Each preposition, with the word that it leads to."""
    terms = (t for t in gist.terms if t.role in MEANINGFUL or t.key in words.PREPOSITIONS)
    return {(one.key, two.root) for one, two in pairwise(terms) if one.key in words.PREPOSITIONS}


def _last_clause(head: Sequence[Term]) -> list[Term]:
    return [*takewhile(lambda term: term.role != "pause", reversed(head))][::-1]


def _own_part(tail: Sequence[Term], last: Term) -> Sequence[Term]:
    """Less a statement that follows with no full stop before it, as when lines were joined."""
    for at, term in enumerate(tail):
        if term.role != "pause" or term.key.isalpha():
            is_surname = not at and term.role == last.role == "name" and last.text.istitle()
            is_proviso = term.key in ("unless", "except") or term.text.isupper()
            is_new = term.text[:1].isupper() and not (is_surname or (is_proviso and _weakens(term)))
            return () if is_new or term.key == "#" else tail
    return tail


def _weakens(term: Term) -> bool:
    return term.role == "negation" or term.key in rules.HEDGES or term.key in rules.REVERSALS


def _says_more(terms: Sequence[Term]) -> bool:
    keys = (term.key for term in terms if term.role in MEANINGFUL)
    return any(key not in FILLERS and key not in rules.IMPLIED for key in keys)


def _is_choice(tail: Sequence[Term]) -> bool:
    return tail[0].key in (",", "or") and any(term.key == "or" for term in tail)
