"""Writes both action.yml files and the docs' table of inputs from the CLI's table of options."""

import json
import re
from pathlib import Path

from dna_ci.cli.options import OPTIONS, Option
from dna_ci.run.kept_cache import PRIVILEGED_EVENTS

ROOT = Path(__file__).parents[1]

OUTPUTS = {
    "verdict": "pass, regression, invalid, undecided or gate_breach.",
    "exit_code": "0, 1, 2, 3 or 23.",
    "regressions": "How many cases regressed. Set by check and merge, once they have a result.",
    "report_path": "The JSON report, relative to the workspace.",
}
# Options have no default here: the CLI applies its own, to the commands that take them.
DEFAULTS = {"command": "check", "github_token": "${{ github.token }}"}

HEAD = """\
# Written by scripts/write_actions.py.
name: {name}
description: Validate DNA scopes, run their evals, and block a change that breaks an agent.
branding:
  icon: git-pull-request
  color: purple
"""
DOCKER = """\
runs:
  using: docker
  image: Dockerfile
"""
COMPOSITE = """\
runs:
  using: composite
  steps:
    - id: restore
      if: >-
        {restore_if}
      uses: actions/cache/restore@v5
      continue-on-error: true
      with:
        path: {folder}
        key: {key}${{{{ github.run_id }}}}
        restore-keys: |
          {key}
          dna-ci-replies-
    - id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
{env}\
    - id: save
      if: >-
        {save_if}
      uses: actions/cache/save@v5
      continue-on-error: true
      with:
        path: {folder}
        key: {key}${{{{ steps.run.outputs.save_as }}}}
"""
CACHE_FOLDER = "${{ runner.temp }}/dna-ci-replies"
# Each leg of a matrix has replies of its own.
CACHE_KEY = "dna-ci-replies-${{ github.job }}-${{ strategy.job-index }}-"
UNPRIVILEGED = [f"github.event_name != '{event}'" for event in PRIVILEGED_EVENTS]
# An archive can write anywhere when it is unpacked, so none is fetched where it is of no use:
# for a command that replays nothing, or for a fork, which has no key to verify entries with.
RESTORE_IF = [
    "inputs.cache == '' && inputs.no_cache != 'true' && inputs.offline != 'true'",
    *UNPRIVILEGED,
    "(inputs.command == '' || startsWith(inputs.command, 'check')"
    " || startsWith(inputs.command, 'eval') || startsWith(inputs.command, 'experiment')"
    " || startsWith(inputs.command, 'judge'))",
    "(!github.event.pull_request.head.repo.full_name"
    " || github.event.pull_request.head.repo.full_name == github.repository)",
]
# Registered code could set the step's output itself, but it cannot change the inputs.
SAVE_IF = [
    "always() && steps.restore.outcome != 'skipped' && steps.run.outputs.save_as != ''",
    *UNPRIVILEGED,
    *(
        f"!contains(inputs.{name}, 'python:') && !contains(inputs.{name}, 'command:')"
        for name in ("target", "base_target", "check", "command")
    ),
]


def describe(option: Option) -> str:
    if option.kind == "flag":
        return f"{option.help} Default: false."
    if option.kind == "repeat":
        form = f", as {option.metavar}" if "=" in str(option.metavar) else ""
        return f"{option.help} One a line{form}."
    choices = f" One of {', '.join(option.choices)}." if option.choices else ""
    default = "" if option.default is None else f" Default: {option.default}."
    return option.help + choices + default


INPUTS = {
    "command": "What follows dna-ci on a command line. Default: check.",
    "github_token": "The token for fetching, commenting and the ledger. Default: the job's.",
    **{name: describe(option) for name, option in OPTIONS.items()},
}


def section(title: str, descriptions: dict[str, str], key: str, values: dict[str, str]) -> str:
    lines = [f"{title}:"]
    for name, text in descriptions.items():
        lines += [f"  {name}:", f"    description: {json.dumps(text)}"]
        lines += [f"    {key}: {values[name]}"] if name in values else []
    return "\n".join(lines) + "\n"


def action(name: str, output_values: dict[str, str], runs: str) -> str:
    inputs = section("inputs", INPUTS, "default", DEFAULTS)
    outputs = section("outputs", OUTPUTS, "value", output_values)
    return "\n".join([HEAD.format(name=name), inputs, outputs, runs])


def composite_action() -> str:
    # A composite action's steps get no INPUT_* variables unless it sets them.
    env = "".join(f"        INPUT_{name.upper()}: ${{{{ inputs.{name} }}}}\n" for name in INPUTS)
    values = {name: f"${{{{ steps.run.outputs.{name} }}}}" for name in OUTPUTS}
    restore_if, save_if = ("\n        && ".join(parts) for parts in (RESTORE_IF, SAVE_IF))
    runs = COMPOSITE.format(
        env=env, folder=CACHE_FOLDER, key=CACHE_KEY, restore_if=restore_if, save_if=save_if
    )
    return action("dna-ci without Docker", values, runs)


def with_table(page: str, title: str, descriptions: dict[str, str]) -> str:
    head = f"| {title} | Meaning |\n|---|---|\n"
    rows = "".join(f"| `{name}` | {text} |\n" for name, text in descriptions.items())
    return re.sub(re.escape(head) + r"(\|.*\n)*", lambda _: head + rows, page)


def files() -> dict[str, str]:
    page = (ROOT / "docs/action.md").read_text(encoding="utf-8")
    return {
        "action.yml": action("dna-ci", {}, DOCKER),
        "composite/action.yml": composite_action(),
        "docs/action.md": with_table(with_table(page, "Input", INPUTS), "Output", OUTPUTS),
    }


if __name__ == "__main__":
    for path, text in files().items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
