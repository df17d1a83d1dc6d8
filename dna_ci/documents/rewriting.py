"""Changes, removes and adds values in a YAML file, and leaves its comments and layout alone."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from functools import cached_property
from types import MappingProxyType
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

from dna_ci.documents.splices import Slot, Splice, Splicer, entry
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.errors import Invalid
from dna_ci.model.case import Keys

_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class YamlFile:
    """The first of any `Keys` is the number of a document. An edit returns the file's new text.

    That text is read back, and the edit is refused if it would change anything else.
    """

    def __init__(self, path: str, text: str) -> None:
        body = text.removeprefix("\ufeff")
        self.path, self._mark, self._splicer = path, text[: len(text) - len(body)], Splicer(body)
        try:
            self.documents = _load(body)  # First, because it has the limits.
            self._roots = list(yaml.compose_all(body, yaml.CSafeLoader))
        except (yaml.YAMLError, YamlError):
            raise self._unsafe() from None

    def value(self, keys: Keys) -> Any:
        found: Any = self.documents
        for key in keys:
            found = found[key]
        return found

    def position(self, kind: str, name: str) -> int:
        """The number of the document that has this `kind` and this `metadata.name`."""
        for at, each in enumerate(self.documents):
            is_kind = isinstance(each, dict) and each.get("kind") == kind
            if is_kind and str(each.get("metadata", {}).get("name")) == name:
                return at
        raise self._unsafe()

    def ending_in(self, last: str | int, line: int) -> list[Keys]:
        """The keys of each value that has this last key, and whose entry is on a line."""
        return [keys for keys in self._by_line.get(line, ()) if keys[-1] == last]

    @cached_property
    def _by_line(self) -> dict[int, list[Keys]]:
        breaks = [found.start() for found in re.finditer("\n", self._splicer.text)]
        pending: list[tuple[Keys, Node]] = [((at,), root) for at, root in enumerate(self._roots)]
        seen, found = set(), dict[int, list[Keys]]()
        while pending:
            keys, node = pending.pop()
            if isinstance(node, CollectionNode) and id(node) not in seen:
                seen.add(id(node))
                for at in range(len(node.value)):
                    key, value = entry(node, at)
                    inner = (*keys, key.value if isinstance(node, MappingNode) else at)
                    line = bisect_left(breaks, self._splicer.start(key)) + 1
                    found.setdefault(line, []).append(inner)
                    pending.append((inner, value))
        return found

    def edited(
        self,
        values: Mapping[Keys, Any] = _NOTHING,
        removed: Collection[Keys] = (),
        added: Mapping[Keys, Sequence[Any]] = _NOTHING,
        *,
        for_aliases: bool = False,
    ) -> str:
        """Sets values, removes keys, items or documents, and adds items to lists.

        The last of the keys of a value or a list may be new. With `for_aliases`, an edit inside an
        anchor may change each place that repeats it.
        """
        lists = {keys: [*(self._get(keys) or ()), *items] for keys, items in added.items()}
        values = {**values, **lists}
        expected = _changed(self.documents, values, removed, for_aliases=for_aliases)
        return self._checked(self._splices(values, removed), expected)

    def extended(self, items: Mapping[Keys, Sequence[str]], documents: Sequence[str] = ()) -> str:
        """Adds text: items, each the lines of a block with its dash, to lists; and documents."""
        splicer, splices, values = self._splicer, [], {}
        for keys, blocks in items.items():
            holder, lines = self._slot(keys[:-1]), "".join(blocks)
            [new] = _load(lines)
            values[keys] = [*(self._get(keys) or ()), *new]
            if (slot := holder.inner(keys[-1])) is None:
                key = str(keys[-1])
                splices.append(splicer.addition(holder, {key: new}, f"{key}:\n{lines}"))
            elif isinstance(slot.node, SequenceNode):
                splices.append(splicer.addition(slot, new, lines))
            else:
                splices += splicer.replacement(slot, new)
        if documents:
            text, end = "".join(f"---\n{each}" for each in documents), len(splicer.text)
            splices.append(Splice(end, end, text if self._roots else text[4:]))
        expected = _changed(self.documents, values, ()) + _load("---\n".join(documents))
        return self._checked(splices, expected)

    def _splices(self, values: Mapping[Keys, Any], removed: Collection[Keys]) -> list[Splice]:
        changes: dict[Keys, tuple[dict[Any, Any], set[Any]]] = {}
        for keys, value in values.items():
            changes.setdefault(keys[:-1], ({}, set()))[0][keys[-1]] = value
        for keys in removed:
            changes.setdefault(keys[:-1], ({}, set()))[1].add(keys[-1])
        splices = [*self._splicer.without_documents(self._roots, changes.pop((), ({}, set()))[1])]
        # Where two end on one line, what is added to the inner comes first.
        for parent in sorted(changes, key=len, reverse=True):
            splices += self._within(self._slot(parent), self.value(parent), *changes[parent])
        return splices

    def _within(
        self, slot: Slot, old: Any, values: Mapping[Any, Any], gone: Collection[Any]
    ) -> Iterator[Splice]:
        """Sets, adds and removes entries of one collection."""
        new = {}
        for name, value in values.items():
            if inner := slot.inner(name):
                yield from self._set(inner, old[name], value)
            else:
                new[name] = value
        if isinstance(slot.node, MappingNode):
            gone = {at for at, (key, _) in enumerate(slot.node.value) if key.value in gone}
            if new and len(gone) == len(slot.node.value) and not slot.in_flow:
                yield from self._splicer.replacement(slot, new)
                return
        if gone:
            yield from self._splicer.removals(slot, gone)
        if new:
            yield self._splicer.addition(slot, new)

    def _set(self, slot: Slot, old: Any, new: Any) -> Iterator[Splice]:
        """Changes only the parts that differ, so that comments among the others stay."""
        if _is_same(old, new):
            return
        if isinstance(old, dict) and isinstance(new, Mapping) and old.keys() & new.keys():
            yield from self._within(slot, old, new, old.keys() - new.keys())
        elif isinstance(old, list) and isinstance(new, list | tuple) and old:
            yield from self._relisted(slot, old, new)
        else:
            yield from self._splicer.replacement(slot, new)

    def _relisted(self, slot: Slot, old: Sequence[Any], new: Sequence[Any]) -> Iterator[Splice]:
        head, tail, most = 0, 0, min(len(old), len(new))
        while head < most and _is_same(old[head], new[head]):
            head += 1
        while head + tail < most and _is_same(old[-1 - tail], new[-1 - tail]):
            tail += 1
        paired = {at: new[at] for at in range(head, most - tail)}
        yield from self._within(slot, old, paired, range(most - tail, len(old) - tail))
        if more := new[most - tail : len(new) - tail]:
            splicer = self._splicer
            yield (
                splicer.insertion(slot, most - tail, more) if tail else splicer.addition(slot, more)
            )

    def _checked(self, splices: Sequence[Splice], expected: object) -> str:
        text = self._splicer.applied(splices)
        try:
            if _load(text) == expected:
                return self._mark + text
        except YamlError:
            pass
        raise self._unsafe()

    def _get(self, keys: Keys) -> Any:
        return self.value(keys[:-1]).get(keys[-1])

    def _slot(self, keys: Keys) -> Slot:
        slot = Slot(self._roots[int(keys[0])])
        for name in keys[1:]:
            if (inner := slot.inner(name)) is None:
                raise self._unsafe()
            slot = inner
        return slot

    def _unsafe(self) -> Invalid:
        message = f"{self.path} cannot be edited safely, so nothing was changed"
        return Invalid(message, "write it without aliases or merge keys, or edit it by hand")


def _load(text: str) -> list[Any]:
    return Yaml(text).documents


def _is_same(old: Any, new: Any) -> bool:
    return old is new or bool(old == new and isinstance(old, bool) == isinstance(new, bool))


def _changed(
    documents: list[Any],
    values: Mapping[Keys, Any],
    removed: Collection[Keys],
    *,
    for_aliases: bool = False,
) -> list[Any]:
    """What a file must read as after an edit."""
    holders: dict[Keys, Any] = {(): deepcopy(documents) if for_aliases else copy(documents)}

    def holder(keys: Keys) -> Any:
        if keys not in holders:
            outer = holder(keys[:-1])
            inner = outer[keys[-1]]
            holders[keys] = outer[keys[-1]] = inner if for_aliases else copy(inner)
        return holders[keys]

    for keys, value in values.items():
        holder(keys[:-1])[keys[-1]] = value
    for found, last in [(holder(keys[:-1]), keys[-1]) for keys in sorted(removed, reverse=True)]:
        del found[last]
    return list(holders[()])
