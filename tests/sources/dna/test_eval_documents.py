"""Eval documents are read as their author meant them, or refused."""

import pytest

from tests.support.scopes import agent, composer_of, doc, write_scope

PASSING = "checks: [{type: contains, value: Hi}]"


def case(name, *spec):
    return doc("EvalCase", name, *(spec or [PASSING]))


def run_all(folder, files, instruction="Hi."):
    files = {
        "a.yaml": agent(f"instruction: '{instruction}'"),
        "Genome.yaml": doc("Genome", "s", "default_agent: a"),
        "eval-suites/all.yaml": doc("EvalSuite", "all"),
        "eval-cases/good.yaml": case("good"),
        **files,
    }
    run = write_scope(folder, files).run("eval", "run", "all", "--scope", "s", "--json")
    return run, {row["case"]: row for row in run.json["run"]["spec"]["results"]}


@pytest.mark.parametrize(
    "files",
    [
        {"b.yml": case("b"), "c.yml": case("c")},
        {"b.yaml": f"{case('b')}---\n{case('c')}---\n"},
        {
            "b.yaml": "\ufeff" + case("b").replace("\n", "\r\n"),
            "c.yaml": case("c").replace("\n", "\r"),
        },
        {"b.yaml": case("b").replace("/eval/v1", "/v1"), "../_lib/c.yaml": case("c")},
        {
            "b.yaml": case("b"),
            "../m/c.yaml": case("c"),
            "../m/Genome.yaml": doc("Genome", "m", "mandatory: true"),
        },
    ],
)
def test_every_case_is_found(folder, files):
    run, rows = run_all(folder, files)
    assert (run.code, list(rows)) == (0, ["b", "c", "good"])


def test_an_agent_beside_a_case_is_not_composed(folder):
    run, rows = run_all(folder, {"b.yaml": f"{case('b')}---\n{doc('Agent', 'b')}"})
    assert (run.code, list(rows)) == (0, ["b", "good"])
    assert "error[unread-file]" in run.err
    assert folder.run("prompt", "b").code == 2


@pytest.mark.parametrize(
    "value", ["no", "On", "1.10", "0123", "0x1F", "12:30", "1_000", "2024-02-03"]
)
def test_a_value_is_the_text_as_typed(folder, value):
    checks = ("checks:", f"- {{type: contains, value: &v {value}}}", "- {type: regex, value: *v}")
    run, rows = run_all(folder, {"b.yaml": case("b", *checks)}, f"Hi {value}")
    assert run.code == 0
    assert [check["value"] for check in rows["b"]["checks"]] == [value, value]


def test_a_whole_number_stays_one_and_a_length_is_decimal(folder):
    checks = "checks: [{type: contains, value: 42}, {type: max_length, value: 010}]"
    _, rows = run_all(folder, {"b.yaml": case("b", checks)}, "Hi 42 4242")
    assert [(c["value"], c["passed"]) for c in rows["b"]["checks"]] == [(42, True), (10, True)]


def test_names_are_text(folder):
    suite = doc("EvalSuite", "all", "cases: [404, 1.10, no]")
    files = {f"{name}.yaml": case(name) for name in ("404", "1.10", "no")}
    run, rows = run_all(folder, {**files, "eval-suites/all.yaml": suite})
    assert (run.code, list(rows)) == (0, ["404", "1.10", "no"])


def test_other_text_fields_are_as_typed():
    dataset = "apiVersion: dna-ci/v1\nkind: Dataset\nmetadata: {name: d}\nspec:\n  items:\n"
    files = {
        "c": case("c", PASSING, "input: 12:30", "expected: no", "expected_facts: [1.10, 007]"),
        "d": dataset + "  - {name: 01, input: [{role: user, content: yes}], expected: 2.50}",
        "p": doc("EvalBaseline", "p", "suite: s", "run_name: r", "pinned_at: 2026-07-11T07:27:04Z"),
    }
    written = {f".dna/s/{name}.yaml": text.encode() for name, text in files.items()}
    folder = composer_of(written).folder
    spec = folder.records("s", "EvalCase")["c"].spec
    assert (spec["input"], spec["expected"], spec["expected_facts"]) == (
        "12:30",
        "no",
        ["1.10", "007"],
    )
    assert folder.records("s", "Dataset")["d"].spec["items"] == [
        {"name": "01", "input": [{"role": "user", "content": "yes"}], "expected": "2.50"}
    ]
    assert folder.records("s", "EvalBaseline")["p"].spec["pinned_at"] == "2026-07-11T07:27:04Z"


def test_a_run_with_live_checks_loads():
    row = "{case: c, status: passed, checks: [{type: max_latency, passed: true, value: 1.5}]}"
    run = doc("EvalRun", "r", "suite: s", "total: 1", "passed: 1", "failed: 0", f"results: [{row}]")
    folder = composer_of({".dna/s/r.yaml": run.encode()}).folder
    assert list(folder.records("s", "EvalRun")) == ["r"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (case("b", "checks: ["), "6: error[bad-yaml]"),
        ("just words", "1: error[missing-kind]"),
        (case("b", PASSING, "skipp: true"), "7: error[unknown-key]"),
        (case("b", "checks:", "- type: contains", "  values: x"), "8: error[unknown-key]"),
        (case("b", PASSING, PASSING), "7: error[duplicate-key]"),
        (case("good"), "4: error[duplicate-name]"),
        (case("b", PASSING, "skip: 'false'"), "7: error[wrong-type]"),
        (case("b", "checks:", "- type: not_contains", "  value: [x]"), "8: error[wrong-type]"),
        (case("b", "checks: [{type: contain, value: x}]"), "6: error[bad-value]"),
        (case("b", "checks: []"), "6: error[bad-value]"),
        (case("b", "tags: []"), "5: error[missing-key]"),
        (case("b").replace("EvalCase", "Evalcase"), "2: error[unknown-kind]"),
        (case("b", "checks: &c [*c]"), "6: error[yaml-limit]"),
    ],
)
def test_a_broken_case_is_exit_2_and_the_others_still_run(folder, text, expected):
    run, rows = run_all(folder, {"eval-cases/z.yaml": text})
    assert (run.code, rows["good"]["status"]) == (2, "passed")
    assert f"eval-cases/z.yaml:{expected}" in run.err


def test_a_broken_case_hides_the_inherited_one():
    files = {
        ".dna/s/c.yaml": case("c", "checks: []").encode(),
        ".dna/_lib/c.yaml": case("c").encode(),
    }
    folder = composer_of(files).folder
    assert (folder.records("s", "EvalCase"), folder.rejected("s", "EvalCase")) == ({}, {"c"})


@pytest.mark.parametrize(("name", "code"), [("b.yaml", 2), ("b.yml", 0)])
def test_an_impossible_date_is_an_error_only_where_dna_reads_it(folder, name, code):
    text = case("b", "checks: [{type: not_contains, value: 2024-02-30}]")
    run, _ = run_all(folder, {name: text})
    assert run.code == code
    assert ("b.yaml:6: error[impossible-value]" in run.err) == bool(code)
