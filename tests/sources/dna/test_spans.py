"""Each part of a prompt leads to the file and line that gave it."""

import html
import json
import re

import pytest

from dna_ci.documents.document import decode
from dna_ci.sources.dna.compose.composer import ComposeError
from scripts.random_scopes import NAMES, TENANT, random_scope
from tests.support.scopes import agent, composer_of, doc


def readings(line):
    """What a line of a file may say, whichever way YAML quotes it."""
    escaped = re.sub(
        r'\\(x..|u....|U.{8}|["\\])',
        lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else m[1],
        re.sub(r"\\\\|\\[ntfNL_ ]", lambda m: m[0] if m[0] == "\\\\" else " ", line),
    )
    return [words(text) for text in (line, line.replace("''", "'"), escaped)]


def words(text):
    return "".join(text.split()).replace("\ue000", "{{").replace("\ue001", "}}").lower()


def prompts(files):
    composer = composer_of(files)
    for tenant in (None, TENANT):
        for name in NAMES:
            try:
                yield composer.prompt("s", name, tenant)
            except ComposeError:
                continue


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_every_written_span_is_on_its_line(first):
    checked = 0
    for seed in range(first, first + 30):
        files = random_scope(seed)
        for prompt in prompts(files):
            assert "".join(prompt.text[s.start : s.end] for s in prompt.spans) == prompt.text
            for span in prompt.spans:
                text = prompt.text[span.start : span.end]
                line = decode(files[span.path]).split("\n")[span.line - 1]
                assert "\n" not in text[:-1]
                if span.written:
                    forms = words(text), words(html.unescape(text))
                    assert any(f in r for f in forms for r in readings(line)), (seed, span, text)
                    checked += 1
    assert checked > 500


def places(files, tenant=None):
    files = {f".dna/{path}": text.encode() for path, text in files.items()}
    prompt = composer_of(files).prompt("s", "a", tenant)
    return [
        (text, span.path.removeprefix(".dna/"), span.line, span.written)
        for span in prompt.spans
        if (text := prompt.text[span.start : span.end].strip())
    ]


def test_a_layout_and_a_derived_description_are_not_written():
    files = {
        "s/a.yaml": agent("instruction: >", "  One", "  two.", "skills: [k]"),
        "_lib/k/SKILL.md": "---\nname: k\n---\n\n# Q&A\nAsk.\n",
    }
    assert places(files) == [
        ("One", "s/a.yaml", 7, True),
        ("two.", "s/a.yaml", 8, True),
        ("## Skill:", "s/a.yaml", 5, False),
        ("k", "_lib/k/SKILL.md", 2, True),
        ("_", "s/a.yaml", 5, False),
        ("Q&amp;A", "_lib/k/SKILL.md", 5, False),
        ("_", "s/a.yaml", 5, False),
        ("# Q&A", "_lib/k/SKILL.md", 5, True),
        ("Ask.", "_lib/k/SKILL.md", 6, True),
    ]


def test_a_value_is_traced_through_a_ref_the_second_pass_and_a_tenant():
    files = {
        "s/a.yaml": agent("instruction: text.md"),
        "s/text.md": "\nSpend {{spec.budget.daily}} of {{spec.budget.monthly}}",
        "s/Genome.yaml": doc("Genome", "s", "budget:", "  daily: 5", "  monthly: 90"),
        "tenants/t/scopes/s/Genome.yaml": doc("Genome", "s", "budget: {daily: 20}"),
    }
    assert places(files, "t") == [
        ("Spend", "s/text.md", 2, True),
        ("20", "tenants/t/scopes/s/Genome.yaml", 6, True),
        ("of", "s/text.md", 2, True),
        ("90", "s/Genome.yaml", 8, True),
    ]


def test_an_alias_leads_to_its_anchor():
    spec = ("objective: &text !!str", "  |", "  One.", "<<: {instruction: *text}")
    assert places({"s/a.yaml": agent(*spec)}) == [("One.", "s/a.yaml", 8, True)]


def test_a_soul_made_from_json_leads_to_that_file():
    files = {"s/a.yaml": agent(), "s/k/soul.json": json.dumps({"tone": "calm"})}
    assert {place[1:] for place in places(files)} == {("s/k/soul.json", 1, False)}
