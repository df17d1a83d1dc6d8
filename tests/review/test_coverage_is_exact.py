"""Deletes each paragraph from its source file, and holds the result to what coverage foretold."""

import random
import re
import textwrap
from dataclasses import dataclass

import pytest

from tests.support.project import CORE, document

SCOPE = ".dna/shop"
WORDS = [
    "ask",
    "check",
    "quote",
    "refund",
    "receipt",
    "order",
    "Polite",
    "brief",
    "Q&A",
    "İstanbul",
    "never",
    "always",
    "30",
    "days",
]
TARGETS = [
    {"agent": "clerk"},
    {"agent": "clerk", "tenant": "acme"},
    {"agent": "buyer"},
    {"agent": "echo"},
    {"agent": "porter"},
    {"type": "file", "path": "plain.md"},
    {"type": "file", "path": "plain.md", "vars": {"who": "the\n\nnew customer"}},
]


@dataclass
class Source:
    path: str
    head: str
    parts: list
    indent: int = 0
    between: str = "\n\n"
    bullet: str = ""

    def text(self, parts):
        body = self.between.join(self.bullet + part for part in parts)
        return self.head + textwrap.indent(body, " " * self.indent) + "\n" * bool(parts)

    def line(self, index):
        return self.text([*self.parts[:index], "x"]).count("\n")


def envelope(kind, name, spec):
    return f"apiVersion: {CORE}\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n{spec}"


def make_sources(rng):
    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(2, 5))) + "."

    repeated = [sentence(), sentence()]

    def rules():
        return [rng.choice([sentence(), sentence(), *repeated]) for _ in range(rng.randint(1, 3))]

    def paragraphs():
        return [text + rng.choice(["", "\n" + sentence()]) for text in rules()]

    def agent(name, spec, style="|", scope=SCOPE):
        head = envelope("Agent", name, f"{spec}  instruction: {style}\n")
        return Source(f"{scope}/agents/{name}.yaml", head, paragraphs(), 4)

    twice = '  promptTemplate: "{{{agent.instruction}}}\\n\\n---\\n\\n{{{agent.instruction}}}"\n'
    porter = "---\nname: porter\nskills: [derived]\nguardrails: [listed]\n---\n"
    return [
        agent("clerk", "  skills: [described, derived]\n  guardrails: [cards, listed]\n"),
        agent("clerk", "", scope=".dna/tenants/acme/scopes/shop"),
        agent("buyer", "  skills: [derived]\n  layout: persona-first\n", ">"),
        agent("echo", twice),
        Source(f"{SCOPE}/agents/porter/AGENT.md", porter, paragraphs()),
        Source(f"{SCOPE}/souls/calm/SOUL.md", "---\nname: calm\n---\n", paragraphs()),
        Source(f"{SCOPE}/skills/described/SKILL.md", "---\ndescription: Use\n---\n", paragraphs()),
        Source(f"{SCOPE}/skills/derived/SKILL.md", "---\nname: derived\n---\n", paragraphs()),
        # Inherited, and a dependency too, so each of its rules is printed twice.
        Source(".dna/_lib/guardrails/cards/GUARDRAIL.md", "", rules(), 0, "\n", "- "),
        Source(
            f"{SCOPE}/guardrails/listed.yaml",
            envelope("Guardrail", "listed", "  rules:\n"),
            rules(),
            2,
            "\n",
            "- ",
        ),
        Source("plain.md", "", rng.sample([*paragraphs(), "Greet {{who}} first."], 2)),
    ]


def prompt_of(folder, target):
    if "path" in target:
        return folder.read("plain.md").replace(
            "{{who}}", target.get("vars", {}).get("who", "{{who}}")
        )
    tenant = ["--tenant", target["tenant"]] if "tenant" in target else []
    return folder.run("prompt", target["agent"], *tenant).out


def make_check(rng, text, edited):
    """A check near the edge: it rests on `text`, or forbids what one deletion would make of it."""
    start = rng.randrange(len(text))
    piece = text[start : start + rng.randint(3, 25)]
    split = next((i for i, (a, b) in enumerate(zip(text, edited, strict=False)) if a != b), 0)
    seam = edited[max(split - rng.randint(0, 12), 0) : split + rng.randint(1, 12)] or "zzz"
    loose = r"\s+".join(map(re.escape, seam.split())) or "zzz"
    kind, value = rng.choice(
        [
            ("contains", piece),
            ("contains", piece),
            ("regex", re.escape(piece)),
            ("regex", rf"(?s){re.escape(piece[:4])}.*{re.escape(text[-5:])}$"),
            ("regex", rf"{re.escape(piece[:5])}(?={re.escape(piece[5:])})"),
            ("regex", rf"\A{re.escape(text[:3])}"),
            ("not_contains", seam),
            ("not_regex", loose),
            ("not_regex", rf"^{re.escape(edited[:8])}|{re.escape(edited.rstrip()[-8:])}$"),
            ("regex", rf"\b{re.escape(text.rstrip()[-6:])}$"),
            ("not_regex", rf"\A{re.escape(edited[:12])}|{re.escape(edited[-12:])}\Z"),
            ("not_regex", loose.replace(r"\s+", r"\W*")),
            ("min_length", min(len(edited), len(text)) + rng.randint(0, 1)),
            ("max_length", len(text)),
            *[("equals", text)] * (rng.random() < 0.2),
        ]
    )
    return {"type": kind, "value": value, "case_sensitive": "length" in kind or rng.random() < 0.7}


def write_cases(rng, folder, sources):
    documents, listed = [], []
    for number in range(14):
        target, source = rng.choice(TARGETS), rng.choice(sources)
        text = edited = prompt_of(folder, target)
        for source in rng.sample(sources, len(sources)):
            if edited == text:
                folder.write(
                    source.path, source.text(without(source, rng.randrange(len(source.parts))))
                )
                edited = prompt_of(folder, target)
                folder.write(source.path, source.text(source.parts))
        checks = [make_check(rng, text, edited) for _ in range(rng.randint(1, 2))]
        skip = rng.random() < 0.1
        documents.append(
            document("EvalCase", f"c{number}", target=target, checks=checks, skip=skip)
        )
        listed += [f"c{number}"] * (rng.random() < 0.9)
    documents.append(document("EvalSuite", "all", cases=listed))
    folder.write(f"{SCOPE}/cases.yaml", "---\n".join(documents))


def without(source, index):
    return source.parts[:index] + source.parts[index + 1 :]


def passing(folder):
    rows = folder.run("eval", "run", "all", "--json").json["run"]["spec"]["results"]
    return {row["case"] for row in rows if row["status"] == "passed"}


@pytest.mark.parametrize("seed", [*range(10), 13, 30, 58])
def test_a_deletion_fails_a_case_exactly_when_coverage_calls_the_text_guarded(folder, seed):
    rng = random.Random(seed)
    sources = make_sources(rng)
    folder.add("Genome", "shop", dependencies=[{"source": "local:_lib"}])
    for source in sources:
        folder.write(source.path, source.text(source.parts))
    write_cases(rng, folder, sources)

    run = folder.run("coverage", "--json")
    assert run.code == 0, run.err
    passages = (passage for prompt in run.json["prompts"] for passage in prompt["passages"])
    foretold = {(passage["path"], passage["line"]): passage["guarded"] for passage in passages}
    before, found = passing(folder), {}
    for source in sources:
        if source.path == "plain.md" and not any(path == source.path for path, _ in foretold):
            continue  # No case of this seed targets it.
        for index in range(len(source.parts)):
            folder.write(source.path, source.text(without(source, index)))
            found[source.path, source.line(index)] = not before <= passing(folder)
        folder.write(source.path, source.text(source.parts))

    assert foretold == found


@pytest.mark.parametrize(
    "pattern",
    [
        r"One\s+Two\s+Three\s+Four",
        r"One(\s+[TF]\w+){3}",
        r"One[\sTwohre]+Four",
        r"One\W*Two\D{9}Four",
    ],
)
def test_a_forbidden_pattern_guards_a_paragraph_that_is_far_from_where_it_starts(folder, pattern):
    folder.write("plain.md", "One\n\nTwo\n\nThree\n\nStop\n\nFour\n")
    checks = [{"type": "not_regex", "value": pattern}]
    folder.add("EvalCase", "apart", target={"type": "file", "path": "plain.md"}, checks=checks)
    folder.add("EvalSuite", "all")
    [prompt] = folder.run("coverage", "--json").json["prompts"]
    assert [passage["line"] for passage in prompt["passages"] if passage["guarded"]] == [7]
