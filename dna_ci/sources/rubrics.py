"""Puts the text of each `rubric_file` in its check, which then depends on no file."""

from collections.abc import Mapping
from typing import Any

from dna_ci import limits
from dna_ci.checks import class_of
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.case import Fault, Keys, Problem
from dna_ci.sources.prompt_files import read_prompt

KEY = "rubric_file"
_HOLDERS = ("checks", "evaluators", "conversation")  # The lists in which a check can stand.


def with_rubrics(
    written: Mapping[str, Any], tree: Tree, path: str
) -> tuple[Mapping[str, Any], list[Fault]]:
    """A case, an item or an experiment that is written in the file at `path`, and its faults."""
    faults: list[Fault] = []

    def filled(owner: Mapping[str, Any], at: Keys) -> Mapping[str, Any]:
        found = dict(owner)
        for key in filter(owner.get, _HOLDERS) if len(at) < limits.YAML_DEPTH else ():
            found[key] = [filled(each, (*at, key, index)) for index, each in enumerate(owner[key])]
        if KEY in owner and "rubric" in class_of(owner["type"]).keys:
            try:
                text = _text(tree, path, found.pop(KEY))
            except Unreadable as error:
                faults.append((Problem(error.message, error.hint or "", error.code), (*at, KEY)))
                text = owner[KEY]  # So that the fault is not told again, as a missing rubric.
            found["rubric"] = "\n".join(filter(None, (owner.get("rubric"), text)))
        return found

    return filled(written, ()), faults


def _text(tree: Tree, holder: str, name: str) -> str:
    """The file beside the one that names it, else the one at that path from the root."""
    path = name if name.startswith("/") else join(holder.rpartition("/")[0], name)
    path = name if tree.kind(name) and not tree.kind(path) else path
    if len(tree.read(path)) > limits.RUBRIC_BYTES:
        message = f"the rubric {path} is larger than {limits.RUBRIC_BYTES // 1024} KiB"
        raise Unreadable("too-large", message, "shorten it; source material goes in `context`")
    if text := read_prompt(tree, path).text.strip():
        return text
    raise Unreadable("missing-value", f"the rubric {path} is empty", "say what a good reply does")
