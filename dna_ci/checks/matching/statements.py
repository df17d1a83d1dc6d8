"""Cuts a prompt into statements: sentences, headings and list items, however they are wrapped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words

CONTEXT = 400  # The characters on each side of some words that may belong to their sentence.
_MARKER = re.compile(
    r"(?:[ \t]|>(?![=\d]))*+"
    r"(?:(#{1,6}|[-*+•]|\d{1,3}[.)]|[a-h][.)](?= +[A-Z]))[ \t]+(?:\[[ xX]\][ \t]+)?)?"
)
# A line that holds no prose: a fence, a ruler, a tag or a template's statement.
_FRAME = re.compile(
    r"(?:```|~~~)\S*|[-=*_|: ]+|</?[\w-]+(?: [^<>]*)?>|(?>\{%.*?%\} *|\{\{[#/^].*?\}\} *)+"
)
_TAGGED = re.compile(r"<([\w-]+)(?: [^<>]*)?>(.*)</\1>")
_BULLET = re.compile(r"\s[-*•]\s+(?=[A-Za-z])")
_END = re.compile(r"""[.!?]["'”’)*_`]*+(?=\s++[^a-z\s]|(?<!etc\.) *+\n)|[。！？]""")
_SHORTENED = re.compile(rf"(?i)(?:\b(?:e\.g|i\.e|approx|{'|'.join(words.TITLES)})|\b[a-z]\.[a-z])$")
# A sentence that only takes something back from the one before it.
_PROVISO = re.compile(
    r"(?i)\W{0,9}(?:unless\b|except(?:ion|ions)?\b|the\s+(?:only\s+)?exception\b"
    r"|(?:but|however),?\s+(?:you\s+(?:may|can)|only|not)\b"
    r"|this\s+(?:rule\s+)?(?:does\s*n.t\s+apply|no\s+longer|(?:only\s+applies|applies\s+only)"
    r"|is\s+optional))"
)
_LEADS_ON = words.ARTICLES | words.PREPOSITIONS | words.CONJUNCTIONS | words.NEGATIONS
_LEADS_ON |= words.AUXILIARIES | {"or", "don't", "cannot"}


class Statement(NamedTuple):
    """The characters `start:end` of a text, without a list's or a heading's marker."""

    start: int
    end: int
    text: str  # On one line.


def statements(text: str, start: int = 0, end: int | None = None) -> list[Statement]:
    """Those that begin in a stretch of the text, cut off at its end."""
    blocks = _blocks(text, start, len(text) if end is None else end)
    items = (item for block in blocks for item in _items(text, *block))
    spans = (span for item in items for span in _sentences(text, *item))
    return [Statement(first, last, _one_line(text[first:last])) for first, last in spans]


def around(text: str, start: int, end: int) -> list[Statement]:
    """Those in and near a stretch of a text, which may be far too long to read whole."""
    first = max(start - CONTEXT, 0)
    line = text.rfind("\n", max(first - CONTEXT, 0), first) + 1
    first = line or (first if first > CONTEXT else 0)
    found = statements(text, first, end + CONTEXT)
    # The outermost may have been cut short of a negation or an exception.
    if found and first and found[0].end <= start:
        del found[0]
    if found and end + CONTEXT < len(text) and found[-1].start >= end:
        del found[-1]
    return found


def statements_at(text: str, start: int, end: int) -> Statement | None:
    """Those that a stretch of a text lies in, as one."""
    own = [each for each in around(text, start, end) if each.start < end and start < each.end]
    return joined(own) if own else None


def joined(run: list[Statement]) -> Statement:
    return Statement(run[0].start, run[-1].end, " ".join(each.text for each in run))


def provisos(text: str) -> list[str]:
    """The sentences that only take something back from the one before."""
    starts = (stop.end() for stop in _END.finditer(text))
    return [text[start:].strip() for start in starts if _PROVISO.match(text, start)]


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"\n[ \t]*+>(?![=\d])[> \t]*", " ", text).split())


def _blocks(text: str, at: int, end: int) -> Iterator[tuple[int, int]]:
    """Each run of lines that were wrapped from one."""
    first = last = at
    before, is_numbered = "", False
    for line in text[at:end].split("\n"):
        marker = _MARKER.match(line)
        assert marker
        sign, skipped = marker[1] or "", marker.end()
        if sign[:1].isdigit() and before[-1:].isalpha() and not is_numbered and sign[:-1] != "1":
            sign, skipped = "", marker.start(1)  # A sentence's last word, wrapped to a new line.
        body = line[skipped:].rstrip()
        body = "" if _FRAME.fullmatch(body) else body
        if tagged := _TAGGED.fullmatch(body):
            sign, skipped, body = "-", skipped + tagged.start(2), tagged[2]
        if sign or not (before and body and _runs_on(before, body)):
            if last > first:
                yield first, last
            first = at + skipped
        last = at + skipped + len(body)
        is_numbered = sign[:1].isdigit() or (is_numbered and bool(body))
        before = "" if sign.startswith("#") else body
        at += len(line) + 1
    if last > first:
        yield first, last


def _runs_on(before: str, line: str) -> bool:
    """Whether a line goes on from the one before it. Many prompts end a rule with no full stop."""
    if line[0] == "|" or before[-1] == ":":
        return before[-1] == ":" and line[0].islower()
    if before[-1] == "," or before.rsplit(None, 1)[-1].lower() in _LEADS_ON:
        return True
    return bool(_PROVISO.match(line)) or not line.lstrip("*_[\"'")[:1].isupper()


def _items(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Parts a list that was run together. One dash is punctuation, as are two around an aside."""
    bullets = [b for b in _BULLET.finditer(text, start, end) if not _PROVISO.match(text, b.end())]
    is_list = bullets[2:] or (bullets[1:] and all(text[b.end()].isupper() for b in bullets))
    for bullet in bullets if is_list else ():
        yield start, bullet.start()
        start = bullet.end()
    yield start, end


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _END.finditer(text, start, end):
        is_short = _SHORTENED.search(text, max(start, stop.start() - 8), stop.start())
        if not (is_short or _PROVISO.match(text, stop.end(), end)):
            yield start, stop.end()
            start = stop.end()
            while start < end and text[start].isspace():
                start += 1
    if start < end:
        yield start, end
