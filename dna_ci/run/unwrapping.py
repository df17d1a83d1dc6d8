"""Takes the answer out of what surrounds it: reasoning, JSON and escapes."""

import html
import json
import re

from dna_ci.model.sample import Transcript
from dna_ci.run.fields import answer_among, fields_of, parsed

_THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|thoughts|reasoning|scratchpad)"
_TAG = (
    rf"(?i)(?<!`)(?:(?P<opens><{_THOUGHT}>|\[think\]|◁think▷|<\|begin_of_thought\|>)"
    rf"|</{_THOUGHT}>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>)"
)
_STRING = r'"(?:[^"\\]|\\.)*+"'


def without_reasoning(reply: Transcript) -> Transcript:
    """Takes the reasoning out of a reply, and notes the tags that marked it."""
    turns = tuple(turn._replace(text=answer_in(turn.text)) for turn in reply.turns)
    tags = dict.fromkeys(tag[0] for tag in re.finditer(_TAG, decoded(reply.text) or reply.text))
    return reply._replace(turns=turns, tags="…".join(tags))


def answer_in(text: str) -> str:
    """A reply without its reasoning. JSON keeps its layout, and loses its needless escapes."""
    if not _is_json(text):
        return writable(_without_reasoning(text))

    def plain(string: re.Match[str]) -> str:
        return json.dumps(_without_reasoning(json.loads(string[0])), ensure_ascii=False)

    return writable(re.sub(_STRING, plain, text))


def decoded(text: str) -> str | None:
    """The text as a person would be shown it, where that differs."""
    shown = re.sub(r"\x1b\[[\d;]*m", "", _unquoted(text))
    # An escaped tag is not that tag, and a check may well forbid the one and not the other.
    shown = re.sub(r"&#?\w{1,8};", lambda e: html.unescape(e[0]).strip("<>") or e[0], shown)
    return None if shown == text else writable(shown)


def unwrapped(reply: Transcript, asked: object) -> Transcript:
    """Adds the answer in a JSON reply, and its body less the reasoning, sources and question."""
    value = parsed(reply.text)
    fields = list(fields_of(value)) if isinstance(value, dict | list) else []
    if not (answer := answer_among(fields)):
        return reply
    strings = [field for field in fields if isinstance(field.value, str)]
    left_out = {
        field.value
        for field in strings
        if field.part == "reasoning"
        or field.is_passage
        or field.value == asked
        or (field.part == "echo" and {"user", "system"}.isdisjoint(field.keys))
    } - {field.value for field in strings if field.rank}
    body = re.sub(_STRING, lambda s: '""' if json.loads(s[0]) in left_out else s[0], reply.text)
    trimmed = (body, decoded(body) or body) if left_out else ()
    return reply._replace(answer=decoded(answer) or writable(answer), trimmed=trimmed)


def writable(text: str) -> str:
    """Replaces half a surrogate pair, which is legal in JSON and cannot be written to a file."""
    return text.encode(errors="replace").decode()


def _is_json(text: str) -> bool:
    return text.lstrip()[:1] in ("{", "[", '"') and isinstance(parsed(text), dict | list | str)


def _unquoted(text: str) -> str:
    """JSON with each string in place of its spelling, and likewise for JSON inside a string."""
    if text.lstrip()[:1] == '"' and _is_json(text):
        return _unquoted(json.loads(text))
    if "\\" in text and (_is_json(text) or all(map(_is_json, text.strip().split("\n")))):
        return re.sub(_STRING, lambda string: f" {_unquoted(json.loads(string[0]))} ", text)
    return text


def _without_reasoning(text: str) -> str:
    """Cuts out what reasoning tags hold. A server may leave the opening one in the prompt."""
    kept: list[str] = []
    start, opened = 0, None
    for tag in re.finditer(_TAG, text):
        if tag["opens"]:
            opened = tag.start() if opened is None else opened
            continue
        if opened is None:
            kept.clear()
        else:
            kept.append(text[start:opened])
        start, opened = tag.end(), None
    # In the middle of a line, a tag that is never closed is only being spoken of.
    unfinished = opened is not None and not text[start:opened].rpartition("\n")[2].strip()
    answer = "".join([*kept, text[start : opened if unfinished else None]])
    return answer.strip() if start or unfinished else answer
