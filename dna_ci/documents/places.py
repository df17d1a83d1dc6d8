"""Where each value of a document is written. Built only when a line is asked for."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

import yaml

from dna_ci.documents.traced import Placed, Traced, from_lines, from_place, join

_MERGE = "tag:yaml.org,2002:merge"
_BREAKS = "\n\x85\u2028\u2029"  # YAML's. Editors and git count only the first.


class Spot:
    """The place of one value, and the way to those inside it."""

    def __init__(
        self,
        path: str,
        line: int = 1,
        children: Mapping[Any, "Spot"] | None = None,
        *,
        written: bool = False,
    ) -> None:
        self.path = path
        self.line = line
        self._children = children or {}
        self._written = written

    @property
    def children(self) -> Mapping[Any, "Spot"]:
        return self._children

    def child(self, key: Any) -> "Spot | None":
        return self.children.get(key) or self.children.get(str(key))

    def trace(self, value: Any) -> Any:
        """A copy of the value in which each scalar knows its place."""
        if isinstance(value, dict):
            return {key: self._inside(key).trace(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._inside(index).trace(item) for index, item in enumerate(value)]
        if isinstance(value, str):
            return self._trace_text(value)
        if value is None or isinstance(value, tuple | bytes):
            return value
        place = self._trace_text(str(value)).places[0]
        return Placed(value, place)

    def _inside(self, key: Any) -> "Spot":
        return self.child(key) or Spot(self.path, self.line)

    def _trace_text(self, text: str) -> Traced:
        if self._written:
            return from_lines(text, self.path, self.line)
        return from_place(text, (self.path, self.line, False))


class YamlText:
    """YAML that `yaml_values` has accepted, starting on a given line of a file."""

    def __init__(self, text: str, path: str, first_line: int = 1) -> None:
        self.path = path
        self._text = text
        self._first_line = first_line

    def root(self, index: int = 0) -> "YamlSpot":
        return self.roots[index]

    @cached_property
    def roots(self) -> list["YamlSpot"]:
        nodes = yaml.compose_all(self._text, yaml.CSafeLoader)
        return [YamlSpot(self, node, node) for node in nodes]

    @cached_property
    def has_odd_breaks(self) -> bool:
        return any(character in self._text for character in _BREAKS[1:])

    @cached_property
    def rows(self) -> list[str]:
        """The lines as YAML counts them."""
        return re.findall(f"[^{_BREAKS}]*[{_BREAKS}]?", self._text)

    @cached_property
    def _lines(self) -> list[int]:
        return list(accumulate((row.endswith("\n") for row in self.rows), initial=self._first_line))

    def line(self, row: int) -> int:
        return self._lines[row] if self.has_odd_breaks else self._first_line + row


class YamlSpot(Spot):
    def __init__(self, source: YamlText, node: Any, key: Any) -> None:
        super().__init__(source.path, source.line(key.start_mark.line))
        self._source = source
        self._node = node

    @cached_property
    def children(self) -> Mapping[Any, Spot]:
        if isinstance(self._node, yaml.SequenceNode):
            return {i: YamlSpot(self._source, n, n) for i, n in enumerate(self._node.value)}
        found: dict[Any, Spot] = {}
        for key, value in _pairs(self._node):
            found.setdefault(key.value, YamlSpot(self._source, value, key))
        return found

    def repeated_keys(self) -> Iterator[tuple[str, int]]:
        """The dotted path and the line of each key that its mapping already has."""
        pending, seen = [("", self._node)], set()
        while pending:
            path, node = pending.pop()
            if id(node) in seen or isinstance(node, yaml.ScalarNode):
                continue
            seen.add(id(node))
            if isinstance(node, yaml.SequenceNode):
                pending += [(path, item) for item in node.value]
                continue
            keys = set()
            for key, value in node.value:
                if key.value in keys:
                    yield path + key.value, self._source.line(key.start_mark.line)
                keys.add(key.value)
                pending.append((f"{path}{key.value}.", value))

    def _trace_text(self, text: str) -> Traced:
        if not text or self._node.value != text:
            return super()._trace_text(text)
        source, start, end = self._source, self._node.start_mark, self._node.end_mark
        if start.line == end.line:
            return from_place(text, (self.path, source.line(start.line), True))
        row, rows = self._content()
        if self._node.style == "|" and not source.has_odd_breaks:
            return from_lines(text, self.path, source.line(row))
        parts, done, line = [], 0, source.line(row)
        for offset, number in _row_starts(text, rows, self._node.style):
            parts.append(from_place(text[done:offset], (self.path, line, True)))
            done, line = offset, source.line(row + number)
        whole = join([*parts, from_place(text[done:], (self.path, line, True))])
        assert isinstance(whole, Traced)
        return whole

    def _content(self) -> tuple[int, list[str]]:
        """A scalar's rows without its anchor, tag, header and quotes, and the first one's index."""
        start, end, style = self._node.start_mark, self._node.end_mark, self._node.style
        rows = self._source.rows[start.line : end.line + 1]
        if len(rows) > end.line - start.line:
            rows[-1] = rows[-1][: end.column]
        raw = "".join(rows)[start.column :]
        rest = f"[^{_BREAKS}]*"
        opening = f"[|>]{rest}[{_BREAKS}]?" if style in ("|", ">") else style or ""
        lead = re.match(rf"(?:[&!]\S*\s+|#{rest}\s+)*{opening}", raw)
        skipped = lead.end() if lead else 0
        content = raw[skipped:-1] if style in ("'", '"') else raw[skipped:]
        row = start.line + sum(map(raw[:skipped].count, _BREAKS))
        return row, re.split(f"[{_BREAKS}]", content)


def _pairs(node: Any) -> Iterator[tuple[Any, Any]]:
    """A mapping's keys and values, those that win first."""
    pending, seen = [node], set()
    while pending:
        mapping = pending.pop()
        if id(mapping) in seen or not isinstance(mapping, yaml.MappingNode):
            continue
        seen.add(id(mapping))
        yield from (pair for pair in reversed(mapping.value) if pair[0].tag != _MERGE)
        for key, value in mapping.value:
            if key.tag == _MERGE:
                pending += value.value[::-1] if isinstance(value, yaml.SequenceNode) else [value]


def _row_starts(text: str, rows: list[str], style: str | None) -> Iterator[tuple[int, int]]:
    """The offset in a scalar's value at which each of its rows begins, and that row's index."""
    position = 0
    for index, row in enumerate(rows):
        words = _unquoted(row, style).strip()
        found = text.find(words, position)
        if words and found >= 0:
            newline = text.rfind("\n", position, found)
            yield (found if newline < 0 else newline + 1), index
            position = found + len(words)


def _unquoted(row: str, style: str | None) -> str:
    if style == '"':
        return re.sub(r"\\(x..|u....|U.{8}|.?)", lambda match: _escaped(match[1]), row)
    return row.replace("''", "'") if style == "'" else row


def _escaped(code: str) -> str:
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return str(yaml.scanner.Scanner.ESCAPE_REPLACEMENTS.get(code, code))
