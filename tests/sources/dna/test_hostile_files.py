"""No file in a scope ends in a traceback, or in a run that does not end."""

import random
from contextlib import suppress

import pytest

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.sources.dna.compose.composer import ComposeError
from dna_ci.sources.dna.kinds import TEST_KINDS
from scripts.random_scopes import NAMES, TENANT, random_scope
from tests.support.damage import damaged
from tests.support.scopes import Link, agent, composer_of, diagnostics, doc, write_scope

VERDICTS = {0: "pass", 1: "regression", 2: "invalid", 3: "undecided"}
CASE = doc("EvalCase", "c", "target:", "  agent: a", "checks:", "- type: contains", "  value: no")


def read_everything(files):
    composer = composer_of(files)
    with suppress(Undecided):
        found = composer.diagnostics("s")
        assert all(d.line >= 1 and d.message and d.hint for d in found)
        for kind in TEST_KINDS:
            assert not composer.folder.rejected("s", kind) or composer.folder.eval_errors("s")
        for tenant in (None, TENANT):
            for name in NAMES:
                try:
                    prompt = composer.prompt("s", name, tenant)
                    assert sum(s.end - s.start for s in prompt.spans) == len(prompt.text)
                except ComposeError as error:
                    if any(a.name == name for a in composer.agents("s", tenant)):
                        assert any(d.severity == "error" for d in found), error


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_any_bytes_give_diagnostics(first):
    for seed in range(first, first + 10):
        rng, whole = random.Random(seed), {**random_scope(seed), ".dna/s/c.yaml": CASE.encode()}
        for _ in range(6):
            paths = rng.sample(sorted(whole), 5)
            read_everything({**whole, **{path: damaged(rng, whole[path]) for path in paths}})


@pytest.mark.parametrize("seed", range(8))
def test_any_bytes_give_a_documented_exit_code(folder, seed):
    rng, files = random.Random(seed), {**random_scope(seed), ".dna/s/c.yaml": CASE.encode()}
    for path, data in files.items():
        folder.write(path, damaged(rng, data) if rng.random() < 0.2 else data)
    assert folder.run("validate").code in (0, 2, 3)
    assert folder.run("prompt", "a", "--scope", "s").code in (0, 2, 3)


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_give_check_a_report_and_a_pass_means_that_a_case_ran(repo, seed):
    rng = random.Random(seed)
    repo.shop().add("EvalSuite", "all", cases=["tone", "refund-window"] * (seed % 2))
    repo.write(".dna/shop/guardrails/g/GUARDRAIL.md", "---\nseverity: warn\n---\n- Be safe.\n")
    repo.write(".dna/tenants/t/scopes/shop/a.yaml", doc("Agent", "clerk", "model: m"))
    repo.commit()
    repo.branch()
    whole = {path: repo.read(path).encode() for path in repo.git("ls-files").split()}
    for _ in range(20):
        chosen = rng.sample(sorted(whole), rng.choice((1, 1, 2, 4)))
        for path, data in whole.items():
            other = rng.choice((b"", rng.randbytes(40), *(damaged(rng, data) for _ in range(6))))
            repo.write(path, other if path in chosen else data)
        run = repo.run("check", "--json", "--junit", "../j.xml", "--html", "../h.html")
        assert (run.code, run.json["verdict"]) == (run.json["exit_code"], VERDICTS[run.code])
        if run.code == 0:
            cases = [case for suite in run.json["suites"] for case in suite["cases"]]
            assert any(case["status"] in ("passed", "failed") for case in cases), chosen
            assert all(found["severity"] != "error" for found in run.json["diagnostics"])
            kept = {case["case"] for case in cases if case["status"] == "passed"}
            assert kept >= {"tone", "refund-window"} or run.json["weakened"], chosen


def laughs(unit, levels):
    rows = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, levels)]
    return [f"l0: &l0 {unit}", *rows]


def loops(inside, depth):
    opened, closed = "{{#spec.tags}}" * depth, "{{/spec.tags}}" * depth
    return {
        "Genome.yaml": doc("Genome", "s", f"tags: {list('abcdefghij')}"),
        "a.yaml": agent("instruction: |", f"  {opened}{inside}{closed}"),
    }


TOO_MUCH = {
    "aliases": (lambda: {"a.yaml": agent(*laughs("x", 12))}, "yaml-limit"),
    "aliases of long text": (lambda: {"a.yaml": agent(*laughs("x" * 100_000, 5))}, "yaml-limit"),
    "a chain of aliases": (
        lambda: {
            "a.yaml": agent("l0: &l0 x", *(f"l{n + 1}: &l{n + 1} [*l{n}]" for n in range(2000)))
        },
        "yaml-limit",
    ),
    "depth": (lambda: {"a.yaml": agent("tags: " + "[" * 100_000)}, "yaml-limit"),
    "digits": (lambda: {"a.yaml": agent("max_turns: 1" + ":1" * 100_000)}, "yaml-limit"),
    "frontmatter": (
        lambda: {"k/SKILL.md": "\n".join(["---", *laughs("x", 12), "---"])},
        "yaml-limit",
    ),
    "soul.json": (lambda: {"k/soul.json": "[" * 500 + "]" * 500}, "yaml-limit"),
    "soul.json, indented": (
        lambda: {"k/soul.json": "[" * 90 + "1," * 100_000 + "1" + "]" * 90},
        "yaml-limit",
    ),
    "file size": (lambda: {"k/SKILL.md": "x" * (limits.FILE_BYTES + 1)}, "too-large"),
    "template output": (lambda: loops("x" * 100_000, 9), "template-limit"),
    "tags": (lambda: {"a/AGENT.md": "{{x}} " * 130_000, "a.yaml": None}, "template-limit"),
    "rules": (lambda: {"k/GUARDRAIL.md": "- x\n" * 300_000}, "yaml-limit"),
    "template depth": (lambda: loops("", 5000), "template-limit"),
}


@pytest.mark.parametrize(("files", "code"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_limit_is_a_clear_refusal(folder, files, code):
    assert [d["code"] for d in diagnostics(write_scope(folder, files()))] == [code]
    assert folder.run("prompt", "a").code == 2


def test_a_template_that_prints_nothing_still_ends(folder):
    assert [d["code"] for d in diagnostics(write_scope(folder, loops("", 30)))] == [
        "template-limit"
    ]


def test_a_prompt_of_very_many_lines_is_one_span():
    composer = composer_of({".dna/s/a/AGENT.md": b"a{{x}}" + b"\n" * 1_000_000 + b"b"})
    assert [d.code for d in composer.diagnostics("s")] == ["erased-placeholder"]
    assert composer.prompt("s", "a").spans == ((0, 1_000_002, ".dna/s/a/AGENT.md", 1, False),)


def test_folders_that_link_to_each_other_are_entered_once(folder):
    links = {f"d{n}/{name}": Link(f"../d{(n + 1) % 30}") for n in range(30) for name in "xy"}
    assert diagnostics(write_scope(folder, links)) == []
