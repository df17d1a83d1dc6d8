"""The diagnostics that need the meaning of checks, suites and pins."""

import pytest

from tests.support.project import contains

OK = [contains("polite")]


def found(project):
    rows = project.run("validate", "--json").json["diagnostics"]
    return [(d["code"], d["severity"], d["path"].rpartition("/")[2], d["line"]) for d in rows]


def checking(kind, value):
    return {"checks": [{"type": kind, "value": value}]}


@pytest.mark.parametrize(
    ("spec", "code", "severity", "line"),
    [
        (checking("contains", ""), "missing-value", "error", 8),
        (checking("regex", "a("), "bad-regex", "error", 8),
        (checking("regex", "a{99999999999}"), "bad-regex", "error", 8),
        (checking("regex", "\bx"), "regex-backspace", "error", 8),
        (checking("regex", "polite|"), "vacuous-check", "warning", 8),
        (checking("min_length", 0), "vacuous-check", "warning", 8),
        ({"checks": [{"type": "json_schema"}]}, "bad-check", "error", 7),
        ({"target": {"agent": "clark"}, "checks": OK}, "unknown-agent", "error", 7),
        ({"target": {"scope": "shoe"}, "checks": OK}, "unknown-agent", "error", 7),
        ({"target": {"tenant": "acme"}, "checks": OK}, "unknown-tenant", "error", 7),
        ({"target": {"path": "p.md"}, "checks": OK}, "unknown-key", "error", 7),
        ({"target": {"zzz": 1}, "checks": OK}, "unknown-key", "warning", 7),
        ({"target": {"type": "llm", "model": "m"}, "checks": OK}, "missing-value", "error", 5),
        ({"target": {"type": "file", "path": "no.md"}, "checks": OK}, "missing-file", "error", 8),
        (
            {"target": {"type": "file", "path": "../p.md"}, "checks": OK},
            "outside-repository",
            "error",
            8,
        ),
    ],
)
def test_faults_in_a_case(folder, spec, code, severity, line):
    assert found(folder.shop().add("EvalCase", "x", **spec)) == [(code, severity, "x.yaml", line)]


def test_a_clean_scope_is_silent(folder):
    run = folder.shop().add("EvalCase", "x", **checking("regex", r"(?m)^\s*$")).run("validate")
    assert (run.code, run.out, run.err) == (0, "1 scope: 0 errors, 0 warnings\n", "")


def test_a_registered_target_has_keys_of_its_own(folder):
    target = {"type": "app", "path": "/chat", "agent": "clerk", "agnet": 1}
    assert found(folder.shop().add("EvalCase", "x", target=target, checks=OK)) == []


def test_a_suite_that_names_a_missing_case_and_leaves_one_out(folder):
    folder.shop().add("EvalSuite", "all", cases=["refund-window", "tones"])
    assert found(folder) == [
        ("unknown-case", "error", "all.yaml", 8),
        ("case-in-no-suite", "warning", "tone.yaml", 4),
    ]
    assert "did you mean 'tone'?" in folder.run("validate").out


def test_a_library_case_that_one_scope_runs_is_in_a_suite(folder):
    folder.shop().add("EvalCase", "house", ".dna/_lib", checks=OK)
    assert found(folder) == []


def test_a_suite_of_skipped_cases(folder):
    folder.shop().add("EvalCase", "x", skip=True, checks=OK).add("EvalSuite", "s", cases=["x"])
    assert found(folder) == [("empty-suite", "warning", "s.yaml", 4)]


def test_a_target_that_drops_the_suites_agent(folder):
    folder.shop().add("Agent", "porter", instruction="Carry.")
    folder.add("EvalCase", "x", target={"type": "prompt"}, checks=OK)
    folder.add("EvalSuite", "s", cases=["x"], target={"agent": "porter"})
    assert found(folder) == [("target-replaced", "warning", "x.yaml", 6)]


def test_pins(folder):
    results = [{"case": "tone", "status": "passed"}]
    folder.shop().add("EvalRun", "r", suite="other", total=1, passed=1, failed=0, results=results)
    folder.add("EvalBaseline", "a", suite="all", run_name="gone")
    folder.add("EvalBaseline", "b", suite="all", run_name="r")
    assert found(folder) == [
        ("missing-run", "error", "a.yaml", 7),
        ("bad-pin", "error", "b.yaml", 7),
    ]


def test_a_file_target_fills_its_variables(folder):
    folder.shop().write("p.md", "\ufeffHi {{ who }}.\r\nBye {{when}}.\r\n")
    target = {"type": "file", "path": "p.md", "vars": {"who": "all", "when": "now"}}
    folder.add("EvalCase", "x", target=target, **checking("equals", "Hi all.\nBye now.\n"))
    assert folder.run("eval", "run", "all").code == 0
    folder.replace(".dna/shop/eval-cases/x.yaml", "when: now", "then: now")
    assert found(folder) == [("undefined-variable", "error", "x.yaml", 8)]
    assert "p.md:2 uses {{when}}" in folder.run("validate").out


@pytest.mark.parametrize("command", ["validate", "check"])
def test_no_scope_is_nothing_to_check(folder, command):
    assert folder.run(command).code == 2
    assert folder.write(".dna/_lib/.gitkeep", "").run(command).code == 2


def test_a_variable_called_value_is_text_as_typed(folder):
    target = {"type": "file", "path": "p.md", "vars": {"value": 7}}
    folder.shop().write("p.md", "v{{value}}")
    folder.add("EvalCase", "x", target=target, **checking("equals", "v1.10"))
    folder.replace(".dna/shop/eval-cases/x.yaml", "value: 7", "value: 1.10")
    assert folder.run("eval", "run", "all").code == 0


def test_a_misspelt_agent_is_found_on_an_app_too(folder):
    target = {"type": "app", "agent": "clrk"}
    folder.shop().add("EvalCase", "asks", input="Hi", target=target, checks=[contains("x")])
    found = folder.run("validate", "--json").json["diagnostics"]
    assert [(d["code"], d["hint"]) for d in found] == [("unknown-agent", "did you mean 'clerk'?")]
