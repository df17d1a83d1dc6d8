"""Starter cases: the rules of a prompt that matter most, and that nothing guards yet."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice, takewhile
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.finding import stating
from dna_ci.checks.matching.neighbours import terms_of
from dna_ci.checks.matching.statements import Statement, statements
from dna_ci.checks.matching.terms import MEANINGFUL
from dna_ci.checks.text import Contains, TextCheck
from dna_ci.model.case import Check

MOST_RULES = 20  # For one prompt. Nobody reads a longer list, and so nobody keeps it.
_FEWEST_RULES = 3  # A prompt with fewer gets its first sentences guarded as well.
_MOST_TRIED = 200  # Each is looked for in the whole prompt.
_LONGEST_RULE = 400
_NAME_WORDS, _NAME_CHARS = 4, 40
_NO_PROSE = re.compile(
    r"(?ms)\A---\n.{0,5000}?\n---$|^[ \t]*(```|~~~)(?P<kind>[^\n]*).*?(?:^[ \t]*\1|\Z)"
    r"|<!--.*?(?:-->|\Z)"
)
_PROSE_FENCES = ("", "text", "txt", "md", "markdown")
_TEMPLATE = re.compile(r"\{#|\{\{[#/^>]|^[\"']?\w+[\"']: |: 1\.$")
# What holds no rule, whatever its words and figures: a placeholder, a tag or an identifier.
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\$?\{\w+\}|\b[^\W_]++_\w+")
_ITEM = re.compile(r"[ \t]*(?:[-*+•]|(?:\d{1,3}|[a-h])[.)])[ \t]")
# A section of examples, whose figures are no rules.
_EXAMPLES = re.compile(
    r"(?ims)^(#{1,6}) (?:[\w-]+ ){0,2}examples?\b.*?(?=^(?!\1#)#{1,6} |\Z)"
    r"|<(examples?)>.*?(?:</\2>|\Z)"
)
_BINDING = 4  # The weight of a prohibition or an obligation.
_BINDS = re.compile(r"(?i)\b(?:never|must|always|shall|forbidden|prohibited|required|mandatory)\b")
_ADVISES = re.compile(
    r"(?i)\b(?:only|should|avoid|refuse|escalate|ensure|make sure|at (?:most|least)|important"
    r"|critical|(?:have|need) to|siempre|sempre|toujours|immer|debes?|deve|doit|muss)\b|必须|必ず"
)
_FORBIDS = re.compile(r"(?i)^\W*(?:\w+\W+){0,2}(?:do not|don['’]t|no)\b")
_UNNAMED = words.SMALL | words.CONJUNCTIONS


class Rule(NamedTuple):
    text: str
    start: int  # Where it is in its prompt.


def rules_to_guard(
    text: str, checks: Sequence[Check], is_open: Callable[[Rule], bool] = lambda _: True
) -> list[Rule]:
    """In the prompt's order. `checks` are those on it so far, and `is_open` can rule one out."""
    held = list(_held(text, checks))

    def is_held(found: Statement) -> bool:
        return any(found.start < end and start < found.end for start, end in held)

    ranked = (pair for pair in _ranked(text) if is_open(Rule(pair[1].text, pair[1].start)))
    sound = _sound(islice(ranked, _MOST_TRIED), text)
    # The first few are taken whatever they weigh, but a heading only for want of all else.
    first = list(islice(sound, _FEWEST_RULES))
    first = [pair for pair in first if pair[0] >= 0] or first
    chosen = (found for _, found in chain(first, takewhile(lambda pair: pair[0] > 0, sound)))
    rules = (Rule(found.text, found.start) for found in chosen if not is_held(found))
    room = MOST_RULES - len({check for check in checks if check.type == "keeps"})
    return sorted(islice(rules, max(room, 0)), key=lambda rule: rule.start)


def case_name(rule: Rule, taken: set[str], *prefixes: str | None) -> str:
    """A free name from a rule's first words, without numbers, which are likely to change."""
    found = re.findall(r"[^\W\d_]+", re.sub("n['’]t", " not", rule.text.lower()))
    own = [word for word in found if word not in _UNNAMED and (word[1:] or not word.isascii())]
    own = ["do-not", *own[1:]] if found[:2] == ["do", "not"] else own
    name = "-".join((own or found)[:_NAME_WORDS])[:_NAME_CHARS]
    return free_name(slug("-".join(filter(None, [*dict.fromkeys(prefixes), name]))), taken)


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-") or "prompt"


def free_name(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    free = next(name for name in names if name not in taken)
    taken.add(free)
    return free


def short_name(path: str) -> str:
    """A file's name without its suffixes or, for a bundle's marker, the name of the bundle."""
    *folders, name = path.split("/")
    stem = name.lstrip(".").partition(".")[0]
    return folders[-1] if stem.isupper() and folders else stem


def _held(text: str, checks: Sequence[Check]) -> Iterator[tuple[int, int]]:
    """What each check holds. A rule that was edited is its old check's, which `accept` mends."""
    for check in (each for each in dict.fromkeys(checks) if isinstance(each, TextCheck)):
        if isinstance(check, Contains) and not check.negative:
            at = text.find(check.wanted)
            yield from [(at, at + len(check.wanted))] if at >= 0 else ()
        elif span := check.grounds(text) or check.remains(text):
            yield span


def _ranked(text: str) -> list[tuple[int, Statement]]:
    """Each statement that is prose, after its weight, the weightiest first."""
    prose = _NO_PROSE.sub(_blanked, text)
    examples = [each.span() for each in islice(_EXAMPLES.finditer(prose), _MOST_TRIED)]
    bound = set(_in_binding_lists(prose))
    found = [each for each in statements(prose) if not _TEMPLATE.search(each.text)]
    distinct = {each.text: each for each in reversed(found) if len(each.text) <= _LONGEST_RULE}

    def weight(each: Statement) -> int:
        if any(start <= each.start < end for start, end in examples):
            return min(_weight(each.text), int(bool(_BINDS.search(each.text))))
        if each.start in bound:
            return max(_weight(each.text), _BINDING)
        return -1 if text[max(each.start - 2, 0) : each.start] == "# " else _weight(each.text)

    weighed = (
        (weight(each), each) for each in distinct.values() if any(map(str.isalnum, each.text))
    )
    return sorted(weighed, key=lambda pair: (-pair[0], pair[1].start))


def _blanked(found: re.Match[str]) -> str:
    """A plain code block that is most of the file is the prompt itself, set off for copying."""
    is_prompt = found[1] and found["kind"].strip() in _PROSE_FENCES
    is_prompt = is_prompt and 2 * len(found[0]) > len(found.string)
    return found[0] if is_prompt else re.sub(r"[^\n]", " ", found[0])


def _in_binding_lists(text: str) -> Iterator[int]:
    """Where the items start that follow a line such as "You must never:", and where that does."""
    at, lead = 0, list[int]()
    is_binding = False
    for line in text.split("\n"):
        if is_binding and _ITEM.match(line):
            yield from (*lead, *(each.start for each in statements(text, at, at + len(line))[:1]))
        elif line.strip() and not line[0].isspace():
            is_lead = line.startswith("#") or line.rstrip("* \t").endswith(":")
            is_binding = is_lead and bool(_BINDS.search(line) or _FORBIDS.match(line))
            lead = (
                [each.start for each in statements(text, at, at + len(line))[:1]]
                if is_binding
                else []
            )
        at += len(line) + 1


def _sound(ranked: Iterable[tuple[int, Statement]], text: str) -> Iterator[tuple[int, Statement]]:
    """Those that `keeps` finds. One that is stated twice comes last, since a copy could go."""
    repeated = []
    for weight, found in ranked:
        places = [
            each.start < found.end and found.start < each.end for each in stating(found.text, text)
        ]
        if places and all(places):
            yield weight, found
        elif places:
            repeated.append((0, found))
    yield from repeated


def _weight(text: str) -> int:
    """Numbers, prohibitions and obligations count, and a short rule counts for more."""
    terms = terms_of(_PLACEHOLDER.sub(" ", text))
    if not any(term.role in MEANINGFUL for term in terms):
        return -1
    amounts = [term for term in terms if term.role == "number"]
    has_figure = any(term.key not in ("1", "2") or not term.text.isalpha() for term in amounts)
    is_denial = any(term.role == "negation" and term.key != "non" for term in terms)
    binds = bool(_BINDS.search(text) or _FORBIDS.match(text))
    weight = 4 * has_figure + bool(amounts) + _BINDING * binds
    weight += 2 * is_denial + 2 * bool(_ADVISES.search(text))
    return weight and max(weight - len(text) // 150 - 2 * text.endswith(":"), 1)
