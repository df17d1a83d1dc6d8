"""The examples in docs/review.md."""

import re

from tests.support.project import ROOT


def test_each_example_prints_what_the_page_shows(repo):
    page = (ROOT / "docs" / "review.md").read_text(encoding="utf-8")
    (prompt,) = re.findall(r"(?s)```markdown\n(.*?)```", page)
    examples = re.findall(r"(?s)```console\n\$ dna-ci (.*?)\n(.*?)```", page)
    edited = prompt.replace("30", "14")
    states = [(prompt, 0), (edited, 0), (edited, 1), (prompt + "\nNever promise a date.\n", 1)]
    repo.write("prompt.md", prompt).commit()
    for (command, shown), (text, code) in zip(examples, states, strict=True):
        run = repo.write("prompt.md", text).run(*command.split())
        printed = re.sub(r"(?m) +$", "", run.out)
        assert run.code == code
        assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), printed, re.S), printed
