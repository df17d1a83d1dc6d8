"""Edits to the items in a Dataset document that leave the rest of its file as it was."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Mark, Node, ScalarNode, SequenceNode

from dna_ci.datasets.rows import Edits, line_ending
from dna_ci.documents.document import OWN_API
from dna_ci.errors import Invalid
from dna_ci.model.dataset import Dataset

ItemValues = Mapping[str, Any]
Splice = tuple[int, int, str]  # Where it starts and ends, and what goes there.


def edit_document(text: str, dataset: Dataset, edits: Edits) -> str:
    """A file's text with the items of a Dataset, or of a suite's `dataset`, edited."""
    body, path = text.removeprefix("\ufeff"), dataset.path
    try:
        roots = [*yaml.compose_all(body, yaml.CSafeLoader)]
        index, key = dataset.position, "dataset"
        if index is None:
            index, key = [_is_dataset(root, dataset.name) for root in roots].index(True), "spec"
        edited = _Editor(body).edited(_child(roots[index], key), edits)
        expected = _load(body)
        expected[index] = {**expected[index], key: _changed(expected[index][key], edits)}
        same = _load(edited) == expected
    except (yaml.YAMLError, LookupError, ValueError):
        same = False
    if not same:
        message = f"{path} cannot be edited safely, so it was left as it is"
        raise Invalid(message, "write its items without aliases or merge keys, or edit it by hand")
    return text[: len(text) - len(body)] + edited


def new_document(name: str, agent: str, items: Sequence[ItemValues]) -> str:
    lines = [
        f"apiVersion: {OWN_API}",
        "kind: Dataset",
        "metadata:",
        f"  name: {_flow(name)}",
        "spec:",
        f"  agent: {_flow(agent)}",
        "  items:",
        *_block(items, 2),
    ]
    return "\n".join(lines) + "\n"


def _load(text: str) -> list[Any]:
    return list(yaml.load_all(text, yaml.CSafeLoader))


def _changed(spec: Any, edits: Edits) -> Any:
    """What the mapping that holds the items must read as after the edit."""
    old = enumerate(spec.get("items") or ())
    items = [{**item, **edits.changed.get(position, {})} for position, item in old]
    return {**spec, "items": [*items, *edits.added]}


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._ending = line_ending(text)
        # Where each line starts and ends, to place a mark by its line and column.
        breaks = list(re.finditer("\r\n|[\r\n\x85\u2028\u2029]", text))
        self._starts = [0, *(found.end() for found in breaks), len(text)]
        self._ends = [*(found.start() for found in breaks), len(text)]

    def edited(self, spec: MappingNode, edits: Edits) -> str:
        splices: list[Splice] = []
        for position, values in edits.changed.items():
            splices += self._set(_child(spec, "items").value[position], values)
        if edits.added:
            splices.append(self._append(spec, edits.added))
        parts, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[0]):
            parts += [self._text[done:start], text]
            done = end
        return "".join(parts) + self._text[done:]

    def _at(self, mark: Mark) -> int:
        return self._starts[mark.line] + mark.column

    def _set(self, item: MappingNode, values: ItemValues) -> Iterator[Splice]:
        pairs = _pairs(item)
        for key in values.keys() & pairs.keys():
            old = pairs[key][1]
            yield self._at(old.start_mark), self._at(old.end_mark), _flow(values[key])
        new = [f"{key}: {_flow(value)}" for key, value in values.items() if key not in pairs]
        if new and item.flow_style:
            yield self._after_last(item, new)
        elif new:
            indent = " " * item.value[0][0].start_mark.column
            yield self._below(item, [indent + line for line in new])

    def _append(self, spec: MappingNode, added: Sequence[ItemValues]) -> Splice:
        key, items = _pairs(spec).get("items", (None, None))
        if isinstance(items, SequenceNode) and items.value:
            if items.flow_style:
                return self._after_last(items, [_flow(item) for item in added])
            return self._below(items, _block(added, items.start_mark.column))
        if key is None or items is None:
            if spec.flow_style:
                return self._after_last(spec, [f"items: {_flow(added)}"])
            indent = spec.value[0][0].start_mark.column
            return self._below(spec, [" " * indent + "items:", *_block(added, indent)])
        start, end = self._at(key.end_mark), self._at(items.end_mark)
        if spec.flow_style:
            return start, end, f": {_flow(added)}"
        line_end = self._ends[items.end_mark.line]
        lines = [":" + self._text[end:line_end], *_block(added, key.start_mark.column)]
        return start, line_end, self._ending.join(lines)

    def _after_last(self, flow: CollectionNode, entries: Sequence[str]) -> Splice:
        if not flow.value:
            inside = self._at(flow.end_mark) - 1
            return inside, inside, ", ".join(entries)
        end = self._at(_last(flow).end_mark)
        return end, end, "".join(f", {entry}" for entry in entries)

    def _below(self, block: Node, lines: Sequence[str]) -> Splice:
        """New lines after the last one of a block, and before any comment that follows it."""
        node = block
        while isinstance(node, CollectionNode) and not node.flow_style:
            node = _last(node)
        mark = node.end_mark
        # The mark of a `|` or `>` text stands at the start of the line after it.
        end = self._ends[mark.line if mark.column else mark.line - 1]
        return end, end, "".join(self._ending + line for line in lines)


def _last(node: CollectionNode) -> Any:
    """The last thing written in a collection. An alias has the marks of its anchor, further up."""
    if isinstance(node, SequenceNode):
        return node.value[-1]
    key, value = node.value[-1]
    return value if value.end_mark.index >= key.end_mark.index else key


def _pairs(node: Node | None) -> dict[str, tuple[Node, Any]]:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return {key.value: (key, value) for key, value in pairs if isinstance(key, ScalarNode)}


def _child(node: Node | None, key: str) -> Any:
    return _pairs(node)[key][1]


def _is_dataset(root: Node, name: str) -> bool:
    try:
        found = _child(root, "kind").value, _child(_child(root, "metadata"), "name").value
    except KeyError:
        return False
    return found == ("Dataset", name)


def _block(items: Sequence[ItemValues], indent: int) -> list[str]:
    return [
        f"{' ' * indent}{' ' if position else '-'} {key}: {_flow(value)}"
        for item in items
        for position, (key, value) in enumerate(item.items())
    ]


def _flow(value: Any) -> str:
    """A value on one line, in a form that is valid anywhere in a document."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    if not isinstance(value, str):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if re.fullmatch(r"[A-Za-z][\w.@/-]*", value) and yaml.load(value, yaml.CSafeLoader) == value:
        return value
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30)).rstrip()
