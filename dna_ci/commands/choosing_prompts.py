"""The prompt files that `init` is given as files, folders and globs, or finds by their names."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dna_ci.commands.context import Context
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree, join
from dna_ci.files.workspace import is_inside, path_below
from dna_ci.model.prompt import Prompt
from dna_ci.sources.table import LAYOUT

_TEXT = re.compile(r"(?i)\.(?:md|mdx|txt|prompt|prompty|j2|jinja2?|mustache|prompt\.ya?ml)$")
_NO_PROMPT = re.compile(
    r"(?i)(?:readme|license|licence|changelog|contributing|notice|requirements|code_of_conduct)\b"
)
_LIKELY = re.compile(r"(?i)prompt|(?:^|/)(?:system|instructions?|persona)(?:[._-][^/]*)?$")
_NOT_SHIPPED = re.compile(r"(?i)(?:^|/)(?:docs?|tests?|vendor|third_party)/")


def named_prompts(context: Context, names: Sequence[str]) -> list[Prompt]:
    found = (prompt for name in names for prompt in _named(context, name))
    return list(dict.fromkeys(found))


def likely_prompts(context: Context) -> list[Prompt]:
    paths = (path for path in _texts_in(context.head.tree, "") if _LIKELY.search(path))
    return list(_readable(context, (path for path in paths if not _NOT_SHIPPED.search(path))))


def _named(context: Context, name: str) -> list[Prompt]:
    cwd, tree = context.host.cwd, context.head.tree
    if os.path.isfile(os.path.join(cwd, name)):
        return [_file(context, name)]
    is_folder = os.path.isdir(os.path.join(cwd, name))
    matches = [name] if is_folder else sorted(glob.glob(name, root_dir=cwd, recursive=True))
    if not matches:
        raise Invalid(f"{name} does not exist", "name the files that hold your prompts")
    paths: list[str] = []
    for path in (_in_repository(context, match) for match in matches):
        if tree.kind(path) == "folder":
            paths += _texts_in(tree, path)
        elif _may_be_prompt(path, by_suffix=name.endswith("*")):
            paths.append(path)
    if found := list(_readable(context, iter(paths))):
        return found
    hint = "name the files themselves; a folder gives its .md, .txt and template files"
    raise Invalid(f"{name} holds no prompt file that git tracks", hint)


def _file(context: Context, name: str) -> Prompt:
    path = _in_repository(context, name)
    if context.head.tree.kind(path) != "file":
        hint = f"a case reads only what git tracks: stop ignoring it, or run `git add -f {name}`"
        raise Invalid(f"{name} is ignored by git or not tracked, so CI would not have it", hint)
    prompt = context.head.file(path)
    if not _has_text(prompt):
        raise Invalid(f"{prompt.name} has no text to guard", "write the prompt first")
    return prompt


def _in_repository(context: Context, name: str) -> str:
    root, real = context.workspace.root, os.path.realpath(os.path.join(context.host.cwd, name))
    if not is_inside(real, root):
        hint = "move it there, or run dna-ci in the repository that holds it"
        raise Invalid(f"{name} is outside the repository {root}", hint)
    return path_below(real, root)


def _texts_in(tree: Tree, folder: str) -> Iterator[str]:
    pending = [folder]
    while pending:
        here = pending.pop(0)
        for name, kind in tree.entries(here).items():
            if kind == "folder" and name[0] != "." and name != "node_modules":
                pending.append(join(here, name))
            elif kind == "file" and _may_be_prompt(name, by_suffix=True):
                yield join(here, name)


def _may_be_prompt(path: str, *, by_suffix: bool) -> bool:
    name = path.rpartition("/")[2]
    is_text = bool(_TEXT.search(name)) or not by_suffix
    return is_text and not _NO_PROMPT.match(name) and not name.endswith(LAYOUT.loose)


def _readable(context: Context, paths: Iterator[str]) -> Iterator[Prompt]:
    """Nobody named these, so one that is ignored, empty or no text is passed over."""
    for path in paths:
        with suppress(Invalid):
            if _has_text(prompt := context.head.file(path)):
                yield prompt


def _has_text(prompt: Prompt) -> bool:
    return any(map(str.isalnum, prompt.text))
