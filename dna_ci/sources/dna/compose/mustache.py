"""Mustache as DNA renders it, which is as chevron 0.14.0 does, quirks included.

Unlike there, no Python attribute and no partial can be reached, and time is linear.
Given traced text, the result is traced too.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.documents import traced
from dna_ci.documents.traced import Traced, cut, plain

_TEXT, _ESCAPED, _RAW, _SECTION, _INVERTED, _END, _PARTIAL, _COMMENT, _NOTHING = "tv&#^/>!="
_MISSING = object()
_MOST_REMARKS = 100


class TemplateError(Exception):
    def __init__(self, name: str, message: str, tag: str = "") -> None:
        super().__init__(message)
        self.name = name  # Of the exception that DNA raises.
        self.message = message
        self.tag = tag


class Token(NamedTuple):
    kind: str
    key: str  # Or the text itself.
    start: int
    end: int


class Remark(NamedTuple):
    """A tag that printed nothing, or would have printed something else in DNA."""

    what: str  # "missing", "attribute" or "partial".
    key: str
    tag: str  # As written, and traced if the template is.


def escape(text: str) -> str:
    for character, entity in (("&", "&amp;"), ('"', "&quot;"), ("<", "&lt;"), (">", "&gt;")):
        text = traced.replace(text, character, entity)
    return text


# By template, token and id of the item: the item, which keeps that id taken, its text and steps.
Printed = dict[tuple[str, int, int], tuple[Any, str, int]]


class Renderer:
    def __init__(self, context: Any) -> None:
        self.remarks: dict[tuple[str, str], Remark] = {}
        self._context = context
        self._template = ""
        self._tokens: list[Token] = []
        self._closers: dict[int, int] = {}
        self._pieces: list[str] = []
        self._printed: Printed | None = None
        self._steps = self._length = self._context_reads = 0

    def render(self, template: str, printed: Printed | None = None) -> str:
        """One pass over a template. `printed` keeps list items for prompts that share a layout."""
        if "{{" not in template:
            return template
        self._printed = printed
        self._template, self._pieces, self._length = template, [], 0
        short = len(template) < 2000 and type(template) is str
        self._tokens, self._closers = (_compile_once if short else _compile)(template)
        self._run(0, len(self._tokens), [self._context])
        return traced.join(self._pieces)

    def _run(self, index: int, stop: int, frames: list[Any]) -> None:
        while index < stop:
            token = self._tokens[index]
            self._step(frames)
            if token.kind == _END:
                frames.pop()
            elif not frames[-1] and len(frames) > 1:
                if token.kind in (_SECTION, _INVERTED):
                    frames.append(False)
            elif token.kind == _SECTION:
                index = self._section(index, stop, frames)
            elif token.kind == _INVERTED:
                frames.append(not self._find(token, frames))
            elif token.kind != _NOTHING:
                self._print(token, frames)
            index += 1

    def _step(self, frames: list[Any]) -> None:
        if not frames:
            raise TemplateError(
                "IndexError", "an inverted section is inside a list of its own name"
            )
        self._steps += 1 + len(frames) // 8
        if self._steps > limits.TEMPLATE_STEPS:
            message = f"the template takes more than {limits.TEMPLATE_STEPS:,} steps"
            raise TemplateError("TemplateLimit", message)

    def _section(self, index: int, stop: int, frames: list[Any]) -> int:
        """Enter a section, or render it once for each item. Returns the last token dealt with."""
        value = self._find(self._tokens[index], frames)
        if not isinstance(value, list | tuple | bytes):
            frames.append(value)
            return index
        closer = min(self._closers[index], stop)
        for item in value:
            self._step(frames)
            if self._printed is not None and len(frames) == 1:
                self._item_once(index + 1, closer, item, self._printed)
            else:
                self._run(index + 1, closer, [*frames, item])
        return closer

    def _item_once(self, index: int, stop: int, item: Any, printed: Printed) -> None:
        key = (self._template, index, id(item))
        if key in printed:
            _, text, steps = printed[key]
            self._steps += steps
            self._add(text)
            return
        start, steps, reads = len(self._pieces), self._steps, self._context_reads
        self._run(index, stop, [self._context, item])
        # An item that lacks a field prints the context's, and that differs between prompts.
        if reads == self._context_reads:
            printed[key] = item, "".join(self._pieces[start:]), self._steps - steps

    def _print(self, token: Token, frames: list[Any]) -> None:
        if token.kind == _TEXT:
            text = token.key
        elif token.kind == _PARTIAL:
            self._remark("partial", token)
            return
        else:
            value = self._find(token, frames)
            if token.kind == _ESCAPED and token.key == "." and plain(value) is True:
                value = frames[-2]
            text = self._text(value, token)
            text = escape(text) if token.kind == _ESCAPED else text
        self._add(text)

    def _add(self, text: str) -> None:
        self._length += len(text)
        if self._length > limits.PROMPT_CHARS:
            message = f"the prompt is longer than {limits.PROMPT_CHARS:,} characters"
            raise TemplateError("TemplateLimit", message)
        self._pieces.append(text)

    def _text(self, value: Any, token: Token) -> str:
        text = value if isinstance(value, str) else str(value)
        if isinstance(text, Traced) or not isinstance(self._template, Traced):
            return text
        if isinstance(value, traced.Placed):
            return traced.from_place(text, value.place)
        return traced.added(text, value, self._tag(token))

    def _find(self, token: Token, frames: list[Any]) -> Any:
        if token.key == ".":
            return frames[-1]
        names = token.key.split(".")
        for value in reversed(frames):
            self._context_reads += value is self._context
            for name in names:
                value = self._child(value, name, token)
                if value is _MISSING:
                    break
            else:
                return value if value or plain(value) == 0 else ""
        if token.kind in (_ESCAPED, _RAW):
            self._remark("missing", token)
        return ""

    def _child(self, value: Any, name: str, token: Token) -> Any:
        try:
            if isinstance(value, dict):
                return value[name]
            if hasattr("" if isinstance(value, str) else plain(value), name):
                self._remark("attribute", token)
            index = int(name)
            return value[index] if not isinstance(value, Traced) else _character(value, index)
        except (KeyError, IndexError, ValueError):
            return _MISSING
        except TypeError:
            message = f"{token.key!r} takes an item of something that is not a list"
            raise TemplateError("TypeError", message, self._tag(token)) from None

    def _remark(self, what: str, token: Token) -> None:
        if (what, token.key) not in self.remarks and len(self.remarks) < _MOST_REMARKS:
            self.remarks[what, token.key] = Remark(what, token.key, self._tag(token))

    def _tag(self, token: Token) -> str:
        return cut(self._template, token.start, token.end)


def _character(text: str, index: int) -> str:
    start = range(len(text))[index]
    return cut(text, start, start + 1)


def _compile(template: str) -> tuple[list[Token], dict[int, int]]:
    """The tokens, and for each section the token at which a list's body ends."""
    tokens: list[Token] = []
    closers: dict[int, int] = {}
    opened: list[Token] = []
    sections: dict[str, list[int]] = {}
    for token in _tokens(template):
        if token.kind in (_SECTION, _INVERTED):
            opened.append(token)
        elif token.kind == _END and (not opened or opened.pop().key != token.key):
            raise _syntax(
                template, token, f"the tag /{token.key} closes no open section of that name"
            )
        # chevron counts no inverted section here, so one of the same name ends the body early.
        if token.kind == _SECTION:
            sections.setdefault(token.key, []).append(len(tokens))
        elif token.kind == _END and sections.get(token.key):
            closers[sections[token.key].pop()] = len(tokens)
        tokens.append(token)
        if len(opened) > limits.YAML_DEPTH or len(tokens) > limits.TEMPLATE_TOKENS:
            raise TemplateError(
                "TemplateLimit", "the template has too many tags, or nests too deep"
            )
    if opened:
        raise _syntax(template, opened[-1], f"the section {opened[-1].key!r} is never closed")
    return tokens, closers


_compile_once = lru_cache(maxsize=64)(_compile)


def _tokens(template: str) -> Iterator[Token]:
    opening, closing, position, alone = "{{", "}}", 0, True
    rest_of_line = re.compile(r"[^\S\n]*(\n|\Z)")
    while position < len(template):
        start = template.find(opening, position) if opening else -1
        if start < 0 or start + len(opening) == len(template):
            yield _literal(template, position, len(template) if start < 0 else start)
            return
        tag, delimiters = _tag(template, start, opening, closing)
        opening, closing = delimiters or (opening, closing)
        before = template[position:start]
        alone = (alone or "\n" in before) and not before.rpartition("\n")[2].strip()
        after = (
            rest_of_line.match(template, tag.end)
            if alone and tag.kind not in (_ESCAPED, _RAW)
            else None
        )
        alone = after is not None
        if alone and tag.kind != _PARTIAL:
            before = before.rstrip(" ")
        if before:
            yield _literal(template, position, position + len(before))
        if tag.kind != _COMMENT:
            yield tag
        position = after.end() if after and after[1] else tag.end


def _literal(template: str, start: int, end: int) -> Token:
    return Token(_TEXT, cut(template, start, end), start, end)


def _tag(
    template: str, start: int, opening: str, closing: str
) -> tuple[Token, tuple[str, str] | None]:
    """The tag that starts at an offset, and the delimiters if it changes them."""
    inside = start + len(opening)
    end = template.find(closing, inside)
    if end < 0:
        raise _syntax(template, Token(_TEXT, "", start, inside), "a tag is never closed")
    content, end = template[inside:end], end + len(closing)
    if not content:
        raise TemplateError("IndexError", "a tag is empty", cut(template, start, end))
    kind, key = content[0], content[1:].strip()
    if kind == "=":
        token = Token(_NOTHING, "", start, end)
        if not content[1:].endswith("="):
            raise _syntax(template, token, "a change of delimiters does not end in =")
        words = content[1:-1].strip().split(" ")
        return token, (words[0], words[-1])
    if kind == "{":
        is_triple = (opening, closing) == ("{{", "}}") and template.startswith("}", end)
        kind, end = (_RAW, end + 1) if is_triple else (_NOTHING, end)
    elif kind not in "&#^/>!":
        kind, key = _ESCAPED, content.strip()
    return Token(kind, key, start, end), None


def _syntax(template: str, token: Token, problem: str) -> TemplateError:
    return TemplateError("ChevronError", problem, cut(template, token.start, token.end))
