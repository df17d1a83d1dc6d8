"""The examples in docs/review.md."""

import re

from tests.support.manual import examples, steps

PAGE = "docs/review.md"


def test_each_example_prints_what_the_page_shows(repo):
    (prompt,) = examples(PAGE, "markdown")
    commands = steps("".join(examples(PAGE, "console")))
    edited = prompt.replace("30", "14")
    states = [(prompt, 0), (edited, 0), (edited, 1), (prompt + "\nNever promise a date.\n", 1)]
    repo.write("prompt.md", prompt).commit()
    for (command, shown), (text, code) in zip(commands, states, strict=True):
        run = repo.write("prompt.md", text).run(*command.split()[1:])
        printed = re.sub(r"(?m) +$", "", run.out)
        assert run.code == code
        assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), printed, re.S), printed
