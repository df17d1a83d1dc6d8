"""Runs the walkthrough of docs/quality-bar.md as it is written."""

import json
import re
import shlex

from tests.support.ledger import give_roles
from tests.support.manual import blocks, is_shown_by, page, steps

PAGE = "docs/quality-bar.md"
DRAFTS = [
    {"input": "How long do I have to return a kettle?", "expected_facts": ["30 days"]},
    {"input": "What do I need to bring?", "expected_facts": ["receipt"]},
]


def run_step(repo, hub, command, shown):
    words, env = shlex.split(command, comments=True), {}
    if token := re.fullmatch(r"GITHUB_TOKEN=\$(\w+)_TOKEN", words[0]):
        hub.login, env, words = token[1].lower(), hub.env, words[1:]
    if words[0] == "git":
        repo.git(*words[1:])
        return
    run = repo.run(*words[1:], env=env)
    assert run.code == int(command.partition("# exit ")[2] or 0), command + run.out + run.err
    assert not shown or is_shown_by(shown, run.out), f"{command}\n{run.out}"


def test_the_walkthrough(repo, hub, model):
    model.script = lambda call: json.dumps(DRAFTS) if "test items" in call.system else call.system
    give_roles(hub, dev="write", admin="admin")
    commands = []
    for language, block in blocks(PAGE):
        if language == "yaml":
            repo.write(block.split()[1], block)
        for command, shown in steps(block):
            run_step(repo, hub, command, shown)
            commands.append(command)
    assert len(commands) == page(PAGE).count("\n$ ") > 15
