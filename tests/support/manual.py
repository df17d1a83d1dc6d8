"""The pages of the manual, for tests that run their examples."""

import re
import shlex
import subprocess
from string import Template

from tests.support.project import ROOT


def page(path):
    return (ROOT / path).read_text(encoding="utf-8")


def blocks(path):
    """Each fenced block of a page, as its language and its text."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page(path))


def examples(path, language):
    return [text for found, text in blocks(path) if found == language]


def steps(session):
    """Each `$` line of a console block, and what is shown below it."""
    return [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ ", session)[1:]]


def is_shown_by(shown, printed):
    """`…` stands for any text, and spaces for any others."""
    parts = (r"\s+".join(map(re.escape, part.split())) for part in shown.split("…"))
    return bool(re.fullmatch(r"(?s)\s*" + ".*".join(parts) + r"\s*", printed))


def follow(repo, path, **variables):
    """Does as a page says: writes each file that names itself, and runs each `$` line.

    A command must exit as its comment says, and print the lines below it, if there are any.
    """
    assert examples(path, "console")
    for language, text in blocks(path):
        if file := re.match(r"(?:#|<!--) (\S+\.\w+)(?: -->)?\n", text):
            repo.write(file[1], text[file.end() :])
        elif language == "python":
            exec(text, {})
        for line, shown in steps(text.replace("\\\n", "")) if language == "console" else ():
            program, *args = shlex.split(Template(line).safe_substitute(variables), comments=True)
            if program != "dna-ci":
                subprocess.run([program, *args], cwd=repo.path, check=True)
                continue
            run = repo.run(*args)
            assert run.code == int(line.partition("# exit ")[2] or 0), line + run.out + run.err
            assert not shown or is_shown_by(shown, run.out), f"{line}\n{run.out}"
