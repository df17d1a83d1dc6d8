"""Where the nodes of a YAML text stand, and what to put there for one change."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from yaml import CollectionNode, MappingNode, Mark, Node, ScalarNode

from dna_ci.documents.yaml_text import block, flow, scalar

_BREAK = "\r\n|[\r\n\x85\u2028\u2029]"
_SPACES = re.compile(" *")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Slot(NamedTuple):
    """A value where it stands."""

    node: Any
    key: Any = None  # None for an item of a list, and for a document.
    holder: Any = None

    def inner(self, name: str | int) -> "Slot | None":
        node = self.node
        if isinstance(node, MappingNode):
            return next((Slot(v, k, node) for k, v in node.value if k.value == name), None)
        is_item = isinstance(node, CollectionNode) and isinstance(name, int)
        return Slot(node.value[name], None, node) if is_item else None

    @property
    def in_flow(self) -> bool:
        return bool(self.holder and self.holder.flow_style)


def entry(node: Any, at: int) -> tuple[Node, Node]:
    """The first node and the value of an entry of a collection."""
    return node.value[at] if isinstance(node, MappingNode) else (node.value[at], node.value[at])


class Splicer:
    def __init__(self, text: str) -> None:
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self._is_open = text[-1:] not in "\n"  # Its last line has no ending.
        self.text = text = text + self._ending * self._is_open
        self._starts = [0, *(found.end() for found in re.finditer(_BREAK, text)), len(text)]

    def applied(self, splices: Sequence[Splice]) -> str:
        parts, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            parts += [self.text[done:start], text.replace("\n", self._ending)]
            done = max(done, end)
        edited = "".join(parts) + self.text[done:]
        return (
            edited.removesuffix(self._ending) if self._is_open and done < len(self.text) else edited
        )

    def replacement(self, slot: Slot, value: Any) -> Iterator[Splice]:
        node = slot.node
        start, end = self.start(node), self.end(node)
        if isinstance(node, ScalarNode) and node.value and isinstance(value, str):
            yield self._text_for(slot, value)
        elif slot.key is None:
            yield Splice(start, end, flow(value))
        elif slot.in_flow:
            yield Splice(self.end(slot.key), max(end, self.end(slot.key)), f": {flow(value)}")
        else:
            # What follows the colon stays on its line, so that a comment there does too.
            indent = slot.key.start_mark.column
            first, _, rest = block({"k": value}, indent)[indent + 2 :].partition("\n")
            colon = self.text.index(":", self.end(slot.key)) + 1
            if self.text.find("\n", colon, start) < 0:
                yield Splice(colon, max(colon, end), first)
            else:
                yield Splice(colon, colon, first)
                yield Splice(self.line_start(start), self.line_after(node))
            if rest:
                yield self.lines_below(node, rest)

    def removals(self, slot: Slot, gone: Collection[int]) -> Iterator[Splice]:
        """Takes the entries at some positions out of a collection."""
        holder = slot.node
        kept = [at for at in range(len(holder.value)) if at not in gone]
        if not kept and (holder.flow_style or slot.key is None):
            yield from self.replacement(slot, {} if isinstance(holder, MappingNode) else [])
            return
        if not kept:
            colon = self.text.index(":", self.end(slot.key)) + 1
            yield Splice(colon, colon, " {}" if isinstance(holder, MappingNode) else " []")
        for at in gone:
            first, value = entry(holder, at)
            if not holder.flow_style:
                yield self._without_lines(holder, at, is_leading=at < kept[0] if kept else False)
            elif at < kept[-1]:
                yield Splice(self.start(first), self.start(entry(holder, at + 1)[0]))
            else:
                yield Splice(self.end(entry(holder, at - 1)[1]), self.end(value))

    def addition(
        self, slot: Slot, new: Mapping[str, Any] | Sequence[Any], lines: str = ""
    ) -> Splice:
        """Entries after the last of a collection. `lines` spells them, if the caller has."""
        holder = slot.node
        if holder.flow_style:
            at = self.end(entry(holder, -1)[1]) if holder.value else self.end(holder) - 1
            return Splice(at, at, ", " * bool(holder.value) + flow(new)[1:-1])
        indent = " " * self._indent(holder)
        written = (lines or block(new)).splitlines(keepends=True)
        text = "".join(indent * (line != "\n") + line for line in written)
        return self.lines_below(holder, text)

    def insertion(self, slot: Slot, at: int, items: Sequence[Any]) -> Splice:
        """Items in a list, above the one at a position and any comment on it."""
        holder = slot.node
        if holder.flow_style:
            start = self.start(holder.value[at])
            return Splice(start, start, flow(items)[1:-1] + ", ")
        start = (
            self.line_after(holder.value[at - 1]) if at else self.line_start(self._dash(holder, 0))
        )
        return Splice(start, start, block(items, self._indent(holder)))

    def without_documents(self, roots: Sequence[Node], gone: Collection[int]) -> Iterator[Splice]:
        """Each goes with the `---` before it or, while none is left above, with the next one."""
        for at in gone:
            start, end = self._starts[roots[at].start_mark.line], self.line_after(roots[at])
            if at and (ruler := self.text.rfind("\n---", 0, self.start(roots[at]))) >= 0:
                start = ruler + 1
            is_leading = all(before in gone for before in range(at))
            if is_leading and (after := re.compile(r"---\r?\n").match(self.text, end)):
                end = after.end()
            yield Splice(start, end)

    def lines_below(self, node: Node, lines: str) -> Splice:
        return Splice(self.line_after(node), self.line_after(node), lines)

    def start(self, node: Node) -> int:
        return self._at(node.start_mark)

    def end(self, node: Node) -> int:
        """Where its last character is. The marks of a block take in the comments below it."""
        while isinstance(node, CollectionNode) and not node.flow_style:
            key, value = entry(node, -1)
            node = value if value.end_mark.index >= key.end_mark.index else key  # An alias.
        start, end = self.start(node), self._at(node.end_mark)
        if getattr(node, "style", None) in ("|", ">") and node.value.endswith("\n\n"):
            return end - len(self._ending)  # Its blank lines are part of it.
        return start + len(self.text[start:end].rstrip())

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_after(self, node: Node) -> int:
        return self.text.find("\n", self.end(node)) + 1 or len(self.text)

    def _text_for(self, slot: Slot, text: str) -> Splice:
        """A text in place of another, in the same style if it can be."""
        node = slot.node
        start, end = self.start(node), self.end(node)
        lead = re.match(r"(?:&\S+\s+)?", self.text[start:end])  # An anchor stays.
        start += lead.end() if lead else 0
        if node.style not in ("|", ">"):
            return Splice(start, end, scalar(text, node.style, in_flow=slot.in_flow))
        header, _, body = self.text[start:end].replace("\r\n", "\n").partition("\n")
        comment = header.lstrip("|>+-0123456789")
        if text[:1].strip() and text.replace("\n", "").isprintable() and not text.endswith("\n\n"):
            indent = re.match(r"\n*( *)", body)
            style = "|" if "\n" in text.rstrip("\n") else node.style
            chomp = "" if text.endswith("\n") else "-"
            lines = [line and f"{indent and indent[1]}{line}" for line in text.splitlines()]
            return Splice(start, end, "\n".join([style + chomp + comment, *lines]))
        return Splice(start, end, scalar(text, '"') + comment)

    def _without_lines(self, holder: Any, at: int, *, is_leading: bool) -> Splice:
        first, value = entry(holder, at)
        end = self.line_after(value if value.end_mark.index >= first.end_mark.index else first)
        if not isinstance(holder, MappingNode):
            return Splice(self.line_start(self._dash(holder, at)), end)
        opening = self.start(entry(holder, 0)[0])
        if is_leading and self.text[self.line_start(opening) : opening].strip():
            # The first key shares its line with the dash of its item, which the next key takes.
            spaces = _SPACES.match(self.text, end)
            return Splice(self.start(first), spaces.end() if spaces else end)
        return Splice(self.line_start(self.start(first)), end)

    def _dash(self, items: Any, at: int) -> int:
        after = self.line_after(items.value[at - 1]) if at else self.line_start(self.start(items))
        found = re.compile(r"(?m)^ *-").search(self.text, after)
        return found.end() - 1 if found else after

    def _indent(self, holder: Any) -> int:
        if isinstance(holder, MappingNode):
            return int(holder.value[0][0].start_mark.column)
        dash = self._dash(holder, 0)
        return dash - self.line_start(dash)

    def _at(self, mark: Mark) -> int:
        return min(self._starts[mark.line] + mark.column, len(self.text))
