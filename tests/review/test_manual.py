"""The examples in docs/review.md."""

import re

from dna_ci.checks import parse_check
from tests.support.manual import examples, steps
from tests.support.project import ROOT

PAGE = "docs/review.md"


def test_each_example_prints_what_the_page_shows(repo):
    (prompt,) = examples(PAGE, "markdown")
    commands = steps("".join(examples(PAGE, "console")))
    edited = prompt.replace("30", "14")
    states = [(prompt, 0), (edited, 0), (edited, 1), (edited, 0)]
    states.append((edited + "\nNever promise a date.\n", 1))
    repo.write("prompt.md", prompt).commit()
    for (command, shown), (text, code) in zip(commands, states, strict=True):
        run = repo.write("prompt.md", text).run(*command.split()[1:])
        if "init" in command:
            repo.commit()
        printed = re.sub(r"(?m) +$", "", run.out)
        assert run.code == code
        assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), printed, re.S), printed


def test_keeps_decides_as_its_table_says():
    page = (ROOT / PAGE).read_text(encoding="utf-8")
    keeps = parse_check({"type": "keeps", "value": re.search(r"For `(.*)`:", page)[1]})
    rows = dict(re.findall(r"`(.*)` \| (passes|fails) \|", page))
    assert len(rows) == 12
    assert {text: "fails" if keeps.failure(text) else "passes" for text in rows} == rows
