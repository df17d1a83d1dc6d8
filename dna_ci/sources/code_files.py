"""Finds the files of the repository that hold a custom check's code, without running any."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dna_ci.files.tree import Tree, Unreadable, join

_MODULE = r"[^\W\d]\w*(?:\.\w+)*"


def compared(
    address: str, trees: Sequence[Tree], folders: Sequence[str]
) -> tuple[set[str], list[str]]:
    """The files that hold the code in any of these trees, and those of them that differ."""
    files = {path for tree in trees for path in _files_of(address, tree, folders)}
    return files, sorted(p for p in files if len({_meaning(tree, p) for tree in trees}) > 1)


def _files_of(address: str, tree: Tree, folders: Sequence[str]) -> set[str]:
    """The files that `python:MODULE:NAME` or `command:CMD` names, and those that they import.

    `folders` are those that Python looks in, from the root. The first is the working folder.
    """
    scheme, _, where = address.partition(":")
    if scheme == "python":
        pending = [*_module_files(where.partition(":")[0], tree, folders)]
    else:
        words = _words(where)
        # A command may change to a folder that it names, or put it on Python's path.
        named = (join(folders[0], word) for word in words)
        folders = [*folders, *(path for path in named if tree.kind(path) == "folder")]
        paths = (join(folder, word) for folder in folders for word in words)
        pending = [path for path in paths if tree.kind(path) == "file"]
        folders = [*folders, *(path.rpartition("/")[0] for path in pending)]
        for module in re.findall(rf"\s-m\s*({_MODULE})", where):
            pending += _module_files(f"{module}.__main__", tree, folders)
    found: set[str] = set()
    while pending:
        if (path := tree.resolve(pending.pop())) not in found:
            found.add(path)
            pending += _imported(path, tree, folders)
    return found


def _content(tree: Tree, path: str) -> bytes | None:
    """A file's bytes, without the line ends that a checkout may have changed."""
    with suppress(Unreadable):
        return tree.read(path, needed=False).replace(b"\r\n", b"\n")
    return None


def _meaning(tree: Tree, path: str) -> object:
    """A file's content. That of Python leaves out the layout, and comments that no tool reads."""
    content = _content(tree, path)
    if content is not None and path.endswith(".py") and b"# /// script" not in content:
        with suppress(RecursionError, StopIteration):
            return ast.dump(next(_nodes(content))), *re.findall(rb"\A#!.*", content)
    return content


def _words(command: str) -> list[str]:
    """Both with and without its quotes, since these may hold a name or a whole command."""
    words = re.split(r"""[\s"'=:;&|<>()]+""", re.sub(r"\$\{?\w+\}?/", "", command))
    with suppress(ValueError):
        words += shlex.split(command)
    return [word.replace("\\", "/") for word in words if word]


def _module_files(module: str, tree: Tree, folders: Sequence[str]) -> Iterator[str]:
    """Those of a module and of the packages that hold it."""
    for path in folders:
        for name in module.split("."):
            path = join(path, name)
            forms = (f"{path}.py", join(path, "__init__.py"))
            yield from (each for each in forms if tree.kind(each) == "file")


def _imported(path: str, tree: Tree, folders: Sequence[str]) -> Iterator[str]:
    for node in _nodes(_content(tree, path) or b""):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, tree, folders)
        elif isinstance(node, ast.ImportFrom):
            own = ["/".join(path.split("/")[: -node.level])] if node.level else folders
            for alias in node.names:
                yield from _module_files(f"{node.module or ''}.{alias.name}", tree, own)


def _nodes(source: bytes) -> Iterator[ast.AST]:
    """Nothing for a file that is not Python."""
    faults = (SyntaxError, ValueError, RecursionError, MemoryError)
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        return ast.walk(ast.parse(source))
    return iter(())
