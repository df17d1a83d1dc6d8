"""Changes, removes and adds values in a YAML file, and leaves its comments and layout alone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Mark, Node, ScalarNode, SequenceNode

from dna_ci.documents.document import Keys
from dna_ci.errors import Invalid

_Splice = tuple[int, int, str]  # Where it starts and ends, and what goes there.
_BREAK = "\r\n|[\r\n\x85\u2028\u2029]"


def scalar(text: str, style: str | None = None, *, in_flow: bool = False) -> str:
    """A text on one line: in the quotes that `style` names, or in none, if it can be."""
    if text.isprintable() and style != '"':
        if not style and _reads_as(f"[{text}]" if in_flow else f"- {text}") == [text]:
            return text
        if style == "'" or ("'" not in text and '"' in text):
            return "'" + text.replace("'", "''") + "'"
    return str(yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30)).rstrip()


def _reads_as(text: str) -> object:
    try:
        return yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError):
        return None


class YamlFile:
    """The first of any `Keys` is the number of a document. An edit returns the file's new text."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self._text = path, text.removeprefix("\ufeff")
        self._mark = text[: len(text) - len(self._text)]
        self._ending = "\r\n" if "\r\n" in text else "\n"
        breaks = (found.end() for found in re.finditer(_BREAK, self._text))
        self._starts = [0, *breaks, len(self._text)]
        try:
            self._roots = list(yaml.compose_all(self._text, yaml.CSafeLoader))
            self.documents = self._load(self._text)
        except (yaml.YAMLError, ValueError):
            raise self._unsafe() from None

    def value(self, keys: Keys) -> Any:
        return _follow(self.documents, keys)

    def ending_in(self, last: str | int, line: int) -> Iterator[Keys]:
        """The keys of each value that has this last key, and whose entry is on a line."""
        pending: list[tuple[Keys, Node]] = [((at,), root) for at, root in enumerate(self._roots)]
        seen = set()
        while pending:
            keys, node = pending.pop()
            if isinstance(node, CollectionNode) and id(node) not in seen:
                seen.add(id(node))
                for name, key, value in _entries(node):
                    if name == last and self._text.count("\n", 0, self._start(key)) + 1 == line:
                        yield (*keys, name)
                    pending.append(((*keys, name), value))

    def edited(self, values: Mapping[Keys, str], removed: Collection[Keys] = ()) -> str:
        """`removed` names items of lists, and whole documents."""
        expected = self._load(self._text)
        splices = [self._replacement(keys, text) for keys, text in values.items()]
        for keys, text in values.items():
            _follow(expected, keys[:-1])[keys[-1]] = text
        for keys in sorted(removed, reverse=True):
            del _follow(expected, keys[:-1])[keys[-1]]
        for parent in {keys[:-1] for keys in removed}:
            splices += self._removals(parent, {keys[-1] for keys in removed if keys[:-1] == parent})
        return self._spliced(splices, expected)

    def extended(self, items: Mapping[Keys, Sequence[str]], documents: Sequence[str] = ()) -> str:
        """Adds items, each the lines of a block with its dash, to lists; and adds documents."""
        expected, splices = self._load(self._text), []
        for keys, blocks in items.items():
            added = yaml.load("".join(blocks), yaml.CSafeLoader)
            holder = _follow(expected, keys[:-1])
            if keys[-1] in holder:
                splices.append(self._addition(self._node(keys), "".join(blocks), added))
            else:
                end = self._line_after(self._node(keys[:-1]))
                splices.append(self._lines_at(end, "".join([f"{keys[-1]}:\n", *blocks])))
            holder[keys[-1]] = [*holder.get(keys[-1], ()), *added]
        if documents:
            expected += self._load("---\n".join(documents))
            text = "".join(f"---\n{each}" for each in documents)
            splices.append(self._lines_at(len(self._text), text if self._roots else text[4:]))
        return self._spliced(splices, expected)

    def _spliced(self, splices: Sequence[_Splice], expected: object) -> str:
        parts, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[0]):
            parts += [self._text[done:start], text.replace("\n", self._ending)]
            done = max(done, end)
        text = "".join(parts) + self._text[done:]
        try:
            if self._load(text) == expected:
                return self._mark + text
        except (yaml.YAMLError, ValueError):
            pass
        raise self._unsafe()

    def _replacement(self, keys: Keys, text: str) -> _Splice:
        node, in_flow = self._node(keys), self._node(keys[:-1]).flow_style
        start, end = self._start(node), self._end(node)
        lead = re.match(r"(?:&\S+\s+)?", self._text[start:end])  # An anchor stays.
        start += lead.end() if lead else 0
        is_block = node.style in ("|", ">")
        header, _, body = self._text[start:end].replace("\r\n", "\n").partition("\n")
        if is_block and text[:1].strip() and text.replace("\n", "").isprintable():
            indent = re.match(r"\n*( *)", body)
            style = "|" if "\n" in text.rstrip("\n") else node.style
            chomp = "" if text.endswith("\n") else "-"
            lines = [line and f"{indent and indent[1]}{line}" for line in text.splitlines()]
            if not text.endswith("\n\n"):
                comment = header.lstrip("|>+-0123456789")
                return start, end, "\n".join([style + chomp + comment, *lines])
        return start, end, scalar(text, '"' if is_block else node.style, in_flow=bool(in_flow))

    def _removals(self, parent: Keys, gone: Collection[object]) -> Iterator[_Splice]:
        if not parent:
            yield from self._without_documents(gone)
            return
        holder = self._node(parent)
        items = holder.value
        kept = [at for at in range(len(items)) if at not in gone]
        if not kept:
            entries = _entries(self._node(parent[:-1]))
            key = next(key for name, key, _ in entries if name == parent[-1])
            yield self._end(key), self._end(holder), ": []"
            return
        for at in (at for at in range(len(items)) if at in gone):
            if not holder.flow_style:
                dash = self._text.rfind("-", 0, self._start(items[at]))
                yield self._text.rfind("\n", 0, dash) + 1, self._line_after(items[at]), ""
            elif at < kept[-1]:
                yield self._start(items[at]), self._start(items[at + 1]), ""
            else:
                yield self._end(items[at - 1]), self._end(items[at]), ""

    def _without_documents(self, gone: Collection[object]) -> Iterator[_Splice]:
        """Each goes with the `---` before it or, while none is left above, with the next one."""
        for at, root in enumerate(self._roots):
            if at not in gone:
                continue
            start, end = self._starts[root.start_mark.line], self._line_after(root)
            if at and (ruler := self._text.rfind("\n---", 0, self._start(root))) >= 0:
                start = ruler + 1
            is_leading = all(before in gone for before in range(at))
            if is_leading and (after := re.compile(r"---\r?\n").match(self._text, end)):
                end = after.end()
            yield start, end, ""

    def _addition(self, items: SequenceNode, block: str, added: Sequence[object]) -> _Splice:
        if items.flow_style:
            dump = yaml.safe_dump(added, default_flow_style=True, sort_keys=False, width=2**30)
            at = self._end(items.value[-1]) if items.value else self._end(items) - 1
            return at, at, ", " * bool(items.value) + dump.strip()[1:-1]
        indent = " " * items.start_mark.column
        lines = "".join(indent + line for line in block.splitlines(keepends=True))
        return self._lines_at(self._line_after(items), lines)

    def _lines_at(self, at: int, lines: str) -> _Splice:
        return at, at, "\n" * (self._text[at - 1 : at] not in "\n") + lines

    def _node(self, keys: Keys) -> Any:
        node: Any = self._roots[int(keys[0])]
        for wanted in keys[1:]:
            node = next((value for name, _, value in _entries(node) if name == wanted), None)
            if node is None:
                raise self._unsafe()
        return node

    def _at(self, mark: Mark) -> int:
        return min(self._starts[mark.line] + mark.column, len(self._text))

    def _start(self, node: Node) -> int:
        return self._at(node.start_mark)

    def _end(self, node: Node) -> int:
        """Where its last character is. The marks of a block take in the comments below it."""
        while isinstance(node, CollectionNode) and not node.flow_style:
            _, key, value = _entries(node)[-1]
            node = value if value.end_mark.index >= key.end_mark.index else key  # An alias.
        start = self._start(node)
        return start + len(self._text[start : self._at(node.end_mark)].rstrip())

    def _line_after(self, node: Node) -> int:
        return self._text.find("\n", self._end(node)) + 1 or len(self._text)

    def _load(self, text: str) -> list[Any]:
        return list(yaml.load_all(text, yaml.CSafeLoader))

    def _unsafe(self) -> Invalid:
        message = f"{self.path} cannot be edited safely, so nothing was changed"
        return Invalid(message, "write it without aliases or merge keys, or edit it by hand")


def _entries(node: Node) -> list[tuple[str | int, Node, Node]]:
    """The name, the first node and the value of each entry of a collection."""
    if isinstance(node, MappingNode):
        return [(key.value, key, value) for key, value in node.value if isinstance(key, ScalarNode)]
    items = node.value if isinstance(node, SequenceNode) else ()
    return [(at, item, item) for at, item in enumerate(items)]


def _follow(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value[key]
    return value
