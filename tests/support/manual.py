"""The pages of the manual, for tests that run their examples."""

import re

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
