"""Runs the examples of docs/quality-bar.md as they are written."""

import re
import shlex
import subprocess

from tests.support.ledger import give_roles
from tests.support.manual import blocks, is_shown_by, page, steps

PAGE = "docs/quality-bar.md"


def run_step(repo, hub, command, shown):
    words, env = shlex.split(command, comments=True), {}
    if token := re.fullmatch(r"GITHUB_TOKEN=\$(\w+)_TOKEN", words[0]):
        hub.login, env, words = token[1].lower(), hub.env, words[1:]
    if words[0] != "dna-ci":
        subprocess.run(words, cwd=repo.path, check=True)
        return
    run = repo.run(*words[1:], env=env)
    assert run.code == int(command.partition("# exit ")[2] or 0), command + run.out + run.err
    assert not shown or is_shown_by(shown, run.out), f"{command}\n{run.out}"


def test_publishing_forcing_and_rolling_back(repo, hub, model):
    give_roles(hub, admin="admin")
    commands = []
    for language, block in blocks(PAGE):
        if language == "yaml":
            repo.write(block.split()[1], block)
        for command, shown in steps(block):
            run_step(repo, hub, command, shown)
            commands.append(command)
    assert len(commands) == page(PAGE).count("\n$ ") > 5
