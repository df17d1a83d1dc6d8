"""Where DNA's runner would pass without checking, ours does not."""

import pytest

from tests.support.project import EVAL, contains, document

CASE = ".dna/shop/eval-cases/x.yaml"
HEAD = f"apiVersion: {EVAL}\nkind: EvalCase\nmetadata:\n  name: x\nspec:\n"


@pytest.fixture
def shop(folder):
    return folder.shop()


def statuses(run):
    return {row["case"]: row["status"] for row in run.json["run"]["spec"]["results"]}


def run_all(shop, *args):
    return shop.run("eval", "run", "all", "--json", *args)


def test_yml_and_several_documents_in_a_file_are_read(shop):
    cases = [document("EvalCase", name, checks=[contains("absent")]) for name in "abc"]
    shop.write(".dna/shop/a.yml", cases[0]).write(".dna/shop/b.yaml", "---\n".join(cases[1:]))
    run = run_all(shop)
    assert (run.code, [statuses(run)[name] for name in "abc"]) == (1, ["failed"] * 3)


@pytest.mark.parametrize("typed", ["no", "1.10", "0123", "12:30", "2024-02-03", "1_000", "0x1F"])
def test_a_value_is_the_text_as_typed(shop, typed):
    shop.add("Agent", "clerk", instruction=f"polite, 30 days, {typed}.")
    shop.write(CASE, f"{HEAD}  checks:\n  - type: not_contains\n    value: {typed}\n")
    row = run_all(shop).json["run"]["spec"]["results"][-1]
    assert row["checks"][0]["detail"] == f"text contains forbidden {typed!r}"


def test_a_regex_honours_case_sensitive(shop):
    check = {"type": "not_regex", "value": "POLITE", "case_sensitive": False}
    assert statuses(run_all(shop.add("EvalCase", "x", checks=[check])))["x"] == "failed"


def test_a_target_honours_its_tenant(shop):
    shop.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="Acme only.")
    shop.add("EvalCase", "x", target={"tenant": "acme"}, checks=[contains("Acme")])
    assert run_all(shop).code == 0


def pin(shop, suite="all"):
    name = shop.run("eval", "run", suite, "--save", "--json").json["run"]["metadata"]["name"]
    assert shop.run("eval", "pin", name, "--name", "p").code == 0
    return f".dna/shop/eval-runs/{name}.yaml"


def test_stop_on_fail_hides_nothing_from_a_baseline(shop):
    pin(shop)
    shop.add("EvalSuite", "all", stop_on_fail=True).add("EvalCase", "a", checks=[contains("?")])
    shop.replace(".dna/shop/agents/clerk.yaml", "polite", "curt")
    assert statuses(run_all(shop)) == {"a": "failed"}
    assert run_all(shop, "--baseline", "p").json["compare"]["regressions"] == ["tone"]


def test_lib_is_never_the_default_scope(shop):
    shop.add("Agent", "other", ".dna/_lib", instruction="Hello.")
    assert shop.run("eval", "run", "all").out.startswith("suite: all (scope shop)")


CHECK = "  checks:\n  - type: contains\n    value: polite\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{HEAD}  checks: [\n", None),
        (f"{HEAD}  checks:\n  - type: contains\n    values: polite\n", 8),
        (f"{HEAD}{CHECK}    value: rude\n", 9),
        (f'{HEAD}  skip: "false"\n{CHECK}', 6),
        (f"{HEAD}  checks:\n  - type: not_contains\n    value: [a, b]\n", 8),
        (f'{HEAD}  checks:\n  - type: regex\n    value: "("\n', 8),
        (f'{HEAD}  checks:\n  - type: not_regex\n    value: "\\bpolite\\b"\n', 8),
        (f"{HEAD}  checks:\n  - type: contains\n", 7),
        (f"{HEAD}  checks:\n  - type: contains\n    value: ''\n", 8),
        (f"{HEAD}  checks:\n  - type: contains\n    value: #1 shop\n", 8),
        (f"{HEAD}  checks:\n  - type: min_length\n    value: many\n", 8),
        (f"{HEAD}  checks:\n  - type: contians\n    value: polite\n", 7),
        (f"{HEAD}  checks: []\n", 6),
        (f"{HEAD}  target:\n    agnet: clerk\n{CHECK}", 7),
        (HEAD.replace("name: x", "name: tone") + CHECK, None),
    ],
)
def test_a_faulty_case_exits_2_and_the_valid_ones_still_run(shop, text, line):
    run = run_all(shop.write(CASE, text))
    assert run.code == 2
    assert f"{CASE}:{line or ''}" in run.err
    assert statuses(run)["refund-window"] == "passed"
    assert statuses(run).get("x") != "passed"


def test_equals_may_be_empty(shop):
    run = run_all(shop.add("EvalCase", "x", checks=[{"type": "equals", "value": ""}]))
    assert (run.code, statuses(run)["x"]) == (1, "failed")


def test_yaml_that_would_stop_production_exits_2(shop):
    run = run_all(shop.write(CASE, f"{HEAD}  description: 2024-02-30\n{CHECK}"))
    assert (run.code, f"{CASE}:6" in run.err) == (2, True)


def test_a_run_of_no_case_exits_2(shop):
    shop.add("EvalCase", "x", skip=True, checks=[contains("a")]).add("EvalSuite", "s", cases=["x"])
    run = shop.run("eval", "run", "s")
    assert (run.code, "no case of suite 's' ran" in run.err) == (2, True)


def test_a_baseline_of_another_suite_exits_2(shop):
    pin(shop.add("EvalSuite", "other", cases=["tone"]), "other")
    run = run_all(shop, "--baseline", "p")
    assert (run.code, "is of suite 'other', not 'all'" in run.err) == (2, True)


def test_a_baseline_with_no_results_exits_2(shop):
    shop.add("EvalRun", "r", suite="all", total=0, passed=0, failed=0, results=[])
    run = run_all(shop.add("EvalBaseline", "p", suite="all", run_name="r"), "--baseline", "p")
    assert (run.code, "has no results" in run.err) == (2, True)


def test_a_pin_whose_run_is_gone_keeps_dnas_1(shop):
    assert run_all(shop.remove(pin(shop)), "--baseline", "p").code == 1


def test_other_diagnostics_go_to_stderr_and_change_no_exit_code(shop):
    shop.replace(".dna/shop/agents/clerk.yaml", "- refunds", "- refunds\n  - ghost")
    run = run_all(shop)
    assert (run.code, "ghost" in run.err) == (0, True)


def test_a_slow_pattern_is_refused(shop, monkeypatch):
    monkeypatch.setattr("dna_ci.limits.REGEX_SECONDS", 0.05)
    for index in range(5):
        check = {"type": "not_regex", "value": rf"(.*)*(.*)*(\s|\S)+{index}!"}
        shop.add("EvalCase", f"x{index}", checks=[check])
    run = run_all(shop)
    assert (run.code, run.err.count("error[slow-regex]")) == (2, 2)
    assert [statuses(run)[f"x{index}"] for index in range(5)] == ["error"] * 5


def test_another_tenants_dependency_is_not_needed(shop):
    genome = document("Genome", "shop", dependencies=[{"source": "registry:absent"}])
    shop.write(".dna/tenants/t/scopes/shop/Genome.yaml", genome)
    assert shop.run("prompt", "--tenant", "t").code == shop.run("validate").code == 3
    shop.replace(".dna/shop/agents/clerk.yaml", "- refunds", "- refunds\n  - ghost")
    for run in (shop.run("prompt"), run_all(shop)):
        assert (run.code, "ghost" in run.err) == (0, True)
    assert (shop.run("prompt", "--tenant", "t").code, shop.run("validate").code) == (3, 2)


def test_a_tenant_that_drops_an_absent_dependency_has_a_prompt(shop):
    shop.add("Genome", "shop", dependencies=[{"source": "registry:absent"}])
    genome = document("Genome", "shop", dependencies=[])
    shop.write(".dna/tenants/t/scopes/shop/Genome.yaml", genome)
    assert shop.run("prompt", "clerk", "--tenant", "t").out.startswith("You are a polite clerk.")
    assert shop.run("prompt", "clerk").code == 3


def test_a_library_case_that_a_scope_replaces_is_not_called_unused(shop):
    shop.add("EvalCase", "tone", ".dna/_lib", checks=[contains("kind")])
    assert shop.run("validate", "--json").json["diagnostics"] == []
