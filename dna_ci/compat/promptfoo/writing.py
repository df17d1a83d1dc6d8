"""Writes suites as YAML, laid out as a person would lay them out."""

from collections.abc import Sequence
from typing import Any

import yaml

from dna_ci.compat.promptfoo.config import LeftOut

_WIDTH = 88
_ALWAYS_BLOCK = ("cases", "checks", "messages")


class _SuiteDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # These end a line in YAML, and only an escape keeps them.
        style = '"' if set(data) & set("\x85\u2028\u2029") else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_short(self, data: dict[str, Any] | list[Any]) -> yaml.Node:
        text = repr(data)
        is_short = len(text) <= _WIDTH and "\\n" not in text
        if isinstance(data, list):
            is_flat = not any(isinstance(each, dict) for each in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, is_short and is_flat)
        is_short = is_short and not any(key in data for key in _ALWAYS_BLOCK)
        return self.represent_mapping("tag:yaml.org,2002:map", data, is_short)


_SuiteDumper.add_representer(str, _SuiteDumper.represent_str)
_SuiteDumper.add_representer(dict, _SuiteDumper.represent_short)
_SuiteDumper.add_representer(list, _SuiteDumper.represent_short)


def suite_file(heading: str, suites: Sequence[dict[str, Any]], left_out: Sequence[LeftOut]) -> str:
    comments = [heading, *(f"Left out: {each.where}: {each.reason}" for each in left_out)]
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in comments)
    return "".join(f"# {line}\n" for line in printable) + "---\n".join(map(_document, suites))


def _document(suite: dict[str, Any]) -> str:
    head = {key: value for key, value in suite.items() if key != "cases"}
    return f"{_dumped(head)}cases:\n" + "\n".join(_dumped([case]) for case in suite["cases"])


def _dumped(value: Any) -> str:
    text = yaml.dump(value, Dumper=_SuiteDumper, sort_keys=False, allow_unicode=True, width=2**20)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text
