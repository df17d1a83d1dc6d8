"""The text of the suite file and the workflow that `dna-ci init` writes."""

import json
from collections.abc import Sequence

from dna_ci.documents.yaml_text import scalar

HEADER = """\
# Each case holds one rule of a prompt. `keeps` lets you re-wrap the rule, mend a typo or change a
# small word, and fails when its meaning changes or it goes. After an edit that you intend, run
# `dna-ci accept`. The cases are yours: add some, and delete those on text that is free to change.
"""
_LIVE_CASE = """\
# To test what a model does with the prompt, fill this case in and set OPENAI_API_KEY.
# - name: first-reply
#   target: {type: llm, model: "openai:gpt-6-luna"}
#   input: A question that your users ask.
#   checks: [{type: llm_judge, rubric: What a good reply does.}]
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
  dna:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/dna_ci@v1
"""


def suite(name: str, prompt: str, cases: Sequence[str]) -> str:
    return f"name: {scalar(name)}\nprompt: {scalar(prompt)}\ncases:\n{''.join(cases)}{_LIVE_CASE}"


def case(name: str, rule: str) -> str:
    """Its own target keeps it offline once the suite has a model or checks."""
    checks = f"  checks:\n  - type: keeps\n    value: {scalar(rule)}\n"
    return f"- name: {scalar(name)}\n  target: {{type: prompt}}\n{checks}"


def workflow(path: str | None) -> str:
    """`path` names a base folder that the action would not find by itself."""
    return _WORKFLOW + (f"        with:\n          path: {json.dumps(path)}\n" if path else "")
