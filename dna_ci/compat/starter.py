"""The files that `dna-ci init` writes."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from dna_ci.sources.dna.kinds import EVAL_API

_HEADER = """\
# Starter cases from `dna-ci init`. Each case holds one paragraph or rule of a prompt, so that
# losing or changing it is a regression. They are yours to edit: cut each value down to the words
# that matter, and delete the cases on text that is free to change.
"""
_WORKFLOW = """\
name: dna-ci
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited`: a new base branch.
  merge_group:
permissions:
  contents: read
  pull-requests: write # For the comment.
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/dna_ci@v1
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML reads some characters that are not printable as line breaks, unless they are escaped.
        printable = data.replace("\n", "").isprintable()
        style = '"' if not printable else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def cases_file(documents: Iterable[tuple[str, str, Mapping[str, Any]]]) -> str:
    """Each document is given as its Kind, its name and its spec."""
    envelopes = (
        {"apiVersion": EVAL_API, "kind": kind, "metadata": {"name": name}, "spec": spec}
        for kind, name, spec in documents
    )
    body = yaml.dump_all(envelopes, None, _Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return _HEADER + body


def workflow(path: str | None) -> str:
    """`path` names a base folder that the action would not find by itself."""
    return _WORKFLOW + (f"        with:\n          path: {json.dumps(path)}\n" if path else "")
