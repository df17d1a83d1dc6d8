"""Reads a config and the files that it names, as promptfoo reads them."""

import glob
import json
import math
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.documents.yaml_values import Yaml, YamlError
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree

FILE = "file://"
JAVASCRIPT = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
CODE = (*JAVASCRIPT, ".py", ".rb", ".go", ".sh")
DATA = (".yaml", ".yml", ".json")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_KEYS = r"(?:.*/)?(?:\.env(?:\..*)?|.*\.(?:env|pem|key))"


class Lost(Exception):
    """A part of the config whose meaning a suite file cannot keep. The message says why."""


class LeftOut(NamedTuple):
    where: str
    reason: str


class Remarks:
    """What the user is told, each thing once and in the order found."""

    def __init__(self) -> None:
        self.left_out: dict[LeftOut, None] = {}
        self.notes: dict[str, None] = {}

    def lose(self, where: str, reason: object) -> None:
        self.left_out[LeftOut(where, str(reason))] = None

    def note(self, text: str) -> None:
        self.notes[text] = None

    @contextmanager
    def trying(self, where: str) -> Iterator[None]:
        try:
            yield
        except Lost as lost:
            self.lose(where, lost)


class ConfigFiles:
    """The repository's files, by their paths from the config's folder."""

    def __init__(self, tree: Tree, root: str, folder: str) -> None:
        self._tree, self._root, self._folder = tree, root, folder
        self._reads = 0

    def has(self, path: str) -> bool:
        inside = self._inside(path)
        return inside is not None and self._tree.kind(inside) == "file"

    def text(self, path: str) -> str:
        self._reads += 1
        if self._reads > limits.SUITE_CASES:
            message = f"the config has files read more than {limits.SUITE_CASES:,} times"
            raise Invalid(message, "split it into several")
        if re.fullmatch(_KEYS, path):
            raise Lost(f"{path} may hold keys, so it is not read")
        if not self.has(path):
            raise Lost(f"{path} is not a file of the repository, or git ignores it")
        try:
            return self._tree.read(self._inside(path) or "").decode("utf-8-sig")
        except Invalid as error:
            raise Lost(error.message) from None
        except UnicodeDecodeError:
            raise Lost(f"{path} is not text") from None

    def data(self, path: str) -> Any:
        return parsed(self.text(path), path)

    def matching(self, pattern: str) -> list[str]:
        """The files that a path or a glob names."""
        pattern = posixpath.normpath(pattern.removeprefix(FILE))
        if self.has(pattern) or "*" not in pattern or self._inside(pattern) is None:
            return [pattern]
        found = glob.glob(pattern, root_dir=os.path.join(self._root, self._folder), recursive=True)
        if paths := sorted(p.replace(os.sep, "/") for p in found if self.has(p)):
            return paths
        raise Lost(f"no file matches {pattern}")

    def loaded(self, value: Any, depth: int = 0) -> Any:
        """A value with each `file://` in it replaced by that file's data or text."""
        if depth > limits.YAML_DEPTH:
            raise Lost("its files name each other without end")
        if isinstance(value, list):
            return [self.loaded(each, depth + 1) for each in value]
        if isinstance(value, dict):
            return {key: self.loaded(each, depth + 1) for key, each in value.items()}
        if not is_file(value):
            return value
        path, _ = code_at(value)
        if path.endswith(CODE):
            raise Lost(f"only running {path} would give its value")
        return self.data(path) if path.endswith(DATA) else self.text(path)

    def _inside(self, path: str) -> str | None:
        joined = posixpath.normpath(posixpath.join(self._folder, path.replace(os.sep, "/")))
        return None if joined.startswith(("/", "../")) or "\0" in joined else joined


def is_file(value: object) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def code_at(reference: str) -> tuple[str, str]:
    """The path and the function in `file://PATH:FUNCTION`."""
    path, _, function = reference.removeprefix(FILE).partition(":")
    return posixpath.normpath(path), function


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise Lost(f"{what} is not a mapping")
    return value or {}


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def slug(text: str, most: int = 48) -> str:
    """The first words of a text, as a name."""
    words = "-".join(re.findall(r"[^\W_]+(?:\.\d+)*", text[:500].lower().replace("'", "")))
    return words if len(words) <= most else words[: most + 1].rpartition("-")[0] or words[:most]


class Names:
    """Gives out each name once, and then with a number."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}-{self._uses[wanted]}"
        self._uses[name] = 1
        return name


def parsed(text: str, path: str) -> Any:
    """The data in a YAML or JSON text, with its `$ref`s followed."""
    try:
        if path.endswith((".json", ".jsonl")):
            whole, spellings = json.loads(text), {}
        else:
            read = Yaml(text)
            whole, spellings = next(iter(read.documents), None), read.typed
        return _Reading(whole, spellings).value(whole)
    except YamlError as error:
        raise Lost(f"{path}:{error.line}: {error.problem}") from None
    except (ValueError, RecursionError) as error:
        raise Lost(f"{path} cannot be read: {error}") from None


class _Reading:
    """Reads scalars as YAML 1.2 does, in which `no` and `10:30` are text."""

    def __init__(self, whole: Any, spellings: dict[tuple[int, Any], str]) -> None:
        self._whole, self._spellings, self._nodes = whole, spellings, 0

    def value(self, node: Any) -> Any:
        self._nodes += 1
        if self._nodes > limits.YAML_NODES:
            raise ValueError("its references make it too large")
        if isinstance(node, list):
            return [self._member(node, index) for index in range(len(node))]
        if isinstance(node, str):
            node.encode()  # JSON can hold half of a character, and no file can.
        if not isinstance(node, dict):
            return node
        own = {str(key): self._member(node, key) for key in node}
        reference = str(own.get("$ref"))
        if reference.startswith("#/") and (named := self._at(reference)) is not None:
            del own["$ref"]
            found = self.value(named)
            return found | own if isinstance(found, dict) else found
        return own

    def _at(self, reference: str) -> Any:
        """None for what the file lacks, and for a schema's references to its own parts."""
        node, steps = self._whole, reference.split("/")[1:]
        if steps[0] in ("$defs", "definitions") and "providers" not in self._whole:
            return None
        for step in steps:
            members = dict(enumerate(node)) if isinstance(node, list) else node
            key = int(step) if isinstance(node, list) and step.isdecimal() else step
            node = members.get(key) if isinstance(members, dict) else None
        return node

    def _member(self, holder: Any, key: Any) -> Any:
        value, spelled = holder[key], self._spellings.get((id(holder), key))
        if value is None or isinstance(value, str | list | dict):
            return self.value(value)
        if spelled is None:
            return value if isinstance(value, int | float) else str(value)
        if re.fullmatch(_NUMBER, spelled):
            return int(spelled) if spelled.lstrip("+-").isdigit() else float(spelled)
        return value if re.fullmatch(r"(?i)true|false|0x[\da-f]+", spelled) else spelled
