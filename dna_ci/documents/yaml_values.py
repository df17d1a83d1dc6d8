"""YAML 1.1 text to the values that PyYAML's safe loader gives, within limits.

Large runs spend most of their time here, so values are built straight from the C parser's
events. No node or position is kept: `places.py` parses again when a line is wanted.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import yaml
from yaml import (
    AliasEvent,
    DocumentEndEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)
from yaml._yaml import CParser
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from dna_ci import limits

_TAG = "tag:yaml.org,2002:"
_RESOLVERS = Resolver.yaml_implicit_resolvers
_OPEN = object()  # Stands for an anchored collection that has not ended yet.
_LONGEST_NUMBER = 2000
_CHARS_PER_NODE = 16


class YamlError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line


class YamlLimit(YamlError):
    """Valid YAML that is too large or too deep to read safely."""


class Impossible(NamedTuple):
    """A scalar such as the date 2024-02-30, on which PyYAML fails with no YAML error."""

    text: str
    reason: str
    line: int


class _Special(str):
    """A bare `<<` or `=`, which YAML allows only as a key."""


class Yaml:
    """The documents of one text."""

    __slots__ = ("_anchors", "_copied", "documents", "impossible", "repeats_key", "typed")

    def __init__(self, text: str) -> None:
        self.documents: list[Any] = []
        # By (id of collection, key or index): the spelling of each scalar that is not a string.
        self.typed: dict[tuple[int, Any], str] = {}
        self.impossible: Impossible | None = None  # The first. Each is read as a string.
        self.repeats_key = False
        self._anchors: dict[str, tuple[Any, str | None]] = {}
        self._copied = 0
        if len(text) > limits.YAML_BYTES:
            raise YamlLimit(f"it is larger than {limits.YAML_BYTES // 2**20} MiB")
        events = iter(CParser(text).get_event, None)
        try:
            self._build(islice(events, limits.YAML_NODES))
            if next(events, None):
                raise _too_many()
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise YamlError(f"{error.reason} (U+{error.character:04X})", line) from None

    def _build(self, events: Iterator[Any]) -> None:  # noqa: C901 (a call per event costs a third)
        items = self.documents  # Of the open collection. A mapping's keys and values alternate.
        spellings: dict[int, str] | None = None
        outer: list[tuple[list[Any], dict[int, str] | None, Any]] = []
        for event in events:
            kind = type(event)
            if kind is ScalarEvent:
                value = text = event.value
                if event.tag or event.anchor or (event.implicit[0] and _tag_of(text)):
                    value = self._scalar(event)
                    if type(value) is not str:
                        spellings = spellings or {}
                        spellings[len(items)] = text
                items.append(value)
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                outer.append((items, spellings, event))
                items, spellings = [], None
                if event.anchor:
                    self._anchor(event, _OPEN, None)
                if len(outer) > limits.YAML_DEPTH:
                    raise _too_deep(_line(event))
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                inner, inner_spellings = items, spellings
                items, spellings, start = outer.pop()
                items.append(self._collection(start, inner, inner_spellings))
            elif kind is AliasEvent:
                value, spelling = self._alias(event)
                if spelling is not None:
                    spellings = spellings or {}
                    spellings[len(items)] = spelling
                items.append(value)
            elif kind is DocumentEndEvent and self._anchors:
                self._anchors = {}
                self._count(_measure(items[-1], {}, 0)[0])

    def _scalar(self, event: Any) -> Any:
        text = value = event.value
        try:
            if tag := _tag_of(text) if event.implicit[0] else event.tag:
                value = _construct(tag, text)
        except YamlError as error:
            raise type(error)(error.problem, _line(event)) from None
        except (ValueError, LookupError, AttributeError, OverflowError) as error:
            self.impossible = self.impossible or Impossible(text, str(error), _line(event))
        if event.anchor:
            self._anchor(event, value, None if type(value) is str else text)
        return value

    def _anchor(self, event: Any, value: Any, spelling: str | None) -> None:
        if event.anchor in self._anchors:
            raise YamlError(f"the anchor &{event.anchor} is defined twice", _line(event))
        self._anchors[event.anchor] = (value, spelling)

    def _alias(self, event: Any) -> tuple[Any, str | None]:
        if event.anchor not in self._anchors:
            raise YamlError(f"*{event.anchor} is read as an alias, but has no anchor", _line(event))
        if self._anchors[event.anchor][0] is _OPEN:
            raise YamlLimit(f"the alias *{event.anchor} contains itself", _line(event))
        return self._anchors[event.anchor]

    def _collection(self, start: Any, items: list[Any], spellings: dict[int, str] | None) -> Any:
        value: Any = items
        if type(start) is MappingStartEvent:
            halves = iter(items)
            try:
                value = dict(zip(halves, halves))  # noqa: B905 (a keyword doubles the cost)
            except TypeError:
                raise YamlError("a key is a list or a mapping", _line(start)) from None
            if len(value) * 2 != len(items):
                self.repeats_key = True
        if spellings:
            value = self._spelled(start, value, items, spellings)
        if start.tag:
            value = _tagged(start, value)
        if start.anchor:
            self._anchors[start.anchor] = (value, None)
        return value

    def _spelled(self, start: Any, value: Any, items: list[Any], spellings: dict[int, str]) -> Any:
        """Note how a collection's scalars were spelled, and apply its merge keys."""
        is_mapping = value is not items
        merges = False
        for index in spellings:
            if type(items[index]) is _Special:
                if index % 2 or not is_mapping:
                    raise YamlError(f"a bare {items[index]} is not a value", _line(start))
                merges = merges or items[index] == "<<"
        if merges:
            value = self._merged(start, value.pop("<<"), value)
        for index, text in spellings.items():
            if not is_mapping:
                self.typed[id(value), index] = text
            elif index % 2:
                self.typed[id(value), items[index - 1]] = text
        return value

    def _merged(self, start: Any, merge: Any, own: dict[Any, Any]) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        for source in reversed(merge) if isinstance(merge, list) else [merge]:
            if not isinstance(source, dict):
                raise YamlError("<< needs a mapping or a list of mappings", _line(start))
            self._count(len(source) + 1)
            merged.update(source)
            for key in source:
                if (id(source), key) in self.typed:
                    self.typed[id(merged), key] = self.typed[id(source), key]
        merged.update(own)
        return merged

    def _count(self, nodes: int) -> None:
        self._copied += nodes
        if self._copied > limits.YAML_NODES:
            raise _too_many()


@lru_cache(maxsize=4096)
def _tag_of(text: str) -> str | None:
    """The type of a scalar that has no quotes, unless it is a string."""
    for tag, pattern in _RESOLVERS.get(text[:1], ()):
        if pattern.match(text):
            return str(tag)
    return None


@lru_cache(maxsize=4096)
def _construct(tag: str, text: str) -> Any:
    name = tag.removeprefix(_TAG)
    if name in ("merge", "value"):
        return _Special("<<" if name == "merge" else text)
    if name not in ("str", "int", "float", "bool", "null", "timestamp", "binary") or name == tag:
        raise _unknown_tag(tag)
    if name in ("int", "float") and len(text) > _LONGEST_NUMBER:
        raise YamlLimit(f"a number has more than {_LONGEST_NUMBER} digits")
    return SafeConstructor.yaml_constructors[tag](SafeConstructor(), yaml.ScalarNode(tag, text))


def _tagged(start: Any, value: Any) -> Any:
    is_mapping = isinstance(value, dict)
    if start.tag in ("!", _TAG + ("map" if is_mapping else "seq")):
        return value
    if is_mapping and start.tag == _TAG + "set":
        return set(value)
    is_pairs = not is_mapping and all(isinstance(item, dict) and len(item) == 1 for item in value)
    if is_pairs and start.tag in (_TAG + "omap", _TAG + "pairs"):
        return [pair for item in value for pair in item.items()]
    raise _unknown_tag(start.tag, _line(start))


def _measure(value: Any, known: dict[int, tuple[int, int]], depth: int) -> tuple[int, int]:
    """The size and height that a value has with its aliases expanded."""
    if not isinstance(value, dict | list | tuple | set):
        return 1 + (len(value) // _CHARS_PER_NODE if isinstance(value, str | bytes) else 0), 0
    if id(value) not in known and depth < limits.YAML_DEPTH:
        children = [*value, *value.values()] if isinstance(value, dict) else value
        sizes = [_measure(child, known, depth + 1) for child in children]
        known[id(value)] = 1 + sum(s for s, _ in sizes), 1 + max((h for _, h in sizes), default=0)
    if id(value) not in known or depth + known[id(value)][1] > limits.YAML_DEPTH:
        raise _too_deep(1)
    return known[id(value)]


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    mark = error.problem_mark
    # A quote or bracket that is left open is noticed only further on, so point to its start.
    if error.context_mark and any(w in str(error.context) for w in ("quoted", "flow", "key")):
        mark = error.context_mark
    line = min(mark.line + 1 if mark else 1, text.rstrip("\n").count("\n") + 1)
    if "nesting depth" in str(error.problem):
        return _too_deep(line)
    return YamlError(" ".join(filter(None, (error.problem, error.context))), line)


def _unknown_tag(tag: str, line: int = 1) -> YamlError:
    return YamlError(f"the tag {tag.replace(_TAG, '!!')} is not allowed here", line)


def _too_many() -> YamlLimit:
    return YamlLimit(f"with its aliases expanded it has more than {limits.YAML_NODES:,} values")


def _too_deep(line: int) -> YamlLimit:
    return YamlLimit(f"it is nested more than {limits.YAML_DEPTH} levels deep", line)
