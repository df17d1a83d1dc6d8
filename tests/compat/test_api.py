from concurrent.futures import ThreadPoolExecutor

import pytest

from dna_ci import CHECK_TYPES, EvalTargetPort, Kernel, apply_checks, compare, run_suite
from tests.support.project import contains


@pytest.fixture
def kernel(folder):
    return Kernel(folder.shop().path)


class Shouting:
    def run(self, target, case, *, kernel, scope):
        self.seen = (target, case, scope)
        return kernel.instance(scope).build_prompt(agent=target["agent"]).upper()


def test_a_target_written_for_dna_runs_unchanged(folder, kernel):
    target, port = {"type": "shout", "agent": "clerk", "extra": 1}, Shouting()
    folder.add("EvalCase", "x", input="hi", checks=[contains("POLITE")])
    folder.add("EvalSuite", "loud", cases=["x"], target=target)
    run = run_suite(kernel, "shop", "loud", targets={"shout": port}, run_name="mine")
    assert isinstance(port, EvalTargetPort)
    assert (run["metadata"], run["spec"]["passed"]) == ({"name": "mine"}, 1)
    assert port.seen == (target, {"input": "hi", "checks": [contains("POLITE")]}, "shop")
    assert not (folder.path / ".dna/shop/eval-runs").exists()


def test_a_target_may_replace_prompt_and_its_error_is_a_row(kernel):
    run = run_suite(kernel, "shop", "all", targets={"prompt": Shouting()})
    assert [row["error"] for row in run["spec"]["results"]] == ["target raised: 'agent'"] * 2


def test_each_run_reads_the_files_afresh(folder, kernel):
    before = run_suite(kernel, "shop", "all")
    folder.replace(".dna/shop/agents/clerk.yaml", "polite", "curt")
    compared = compare(run_suite(kernel, "shop", "all")["spec"], before["spec"])
    assert (compared["regressions"], compared["unchanged"]) == (["tone"], ["refund-window"])


def test_instances(folder, kernel):
    folder.add("Agent", "clerk", instruction="Hello {{who}}.")
    folder.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="Acme.")
    quick = Kernel.quick("shop", folder.path / ".dna")
    assert quick.build_prompt(context={"who": "all"}) == "Hello all."
    assert kernel.instance("shop", {"tenant": "acme"}).build_prompt("clerk") == "Acme."
    assert run_suite(quick, "shop", "all")["spec"]["total"] == 2
    with pytest.raises(Exception, match="Agent 'ghost' not found"):
        quick.build_prompt("ghost")


def test_an_unknown_suite_and_a_broken_case_are_value_errors(folder, kernel):
    with pytest.raises(ValueError, match="EvalSuite 'ghost' not found in scope 'shop'"):
        run_suite(kernel, "shop", "ghost")
    folder.add("EvalCase", "x", checks=[contains("")])
    with pytest.raises(ValueError, match=r"x\.yaml:8: error\[missing-value\]") as caught:
        run_suite(kernel, "shop", "all")
    assert caught.value.run["spec"]["passed"] == 2


def test_apply_checks():
    rows = apply_checks("abc", [contains("b"), {"type": "max_length", "value": 2}, {"type": "x"}])
    assert len(CHECK_TYPES) == 7
    assert rows == [
        {"type": "contains", "passed": True, "value": "b"},
        {"type": "max_length", "passed": False, "value": 2, "detail": "length 3 > max 2"},
        {"type": "x", "passed": False, "detail": "unknown check type 'x'"},
    ]


def test_patterns_are_limited_off_the_main_thread_too(monkeypatch):
    monkeypatch.setattr("dna_ci.limits.REGEX_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as pool:
        quick = pool.submit(apply_checks, "ab", [{"type": "regex", "value": "b$"}])
        slow = pool.submit(apply_checks, "a" * 60 + "!", [{"type": "regex", "value": "(a|aa)+$"}])
    assert quick.result()[0]["passed"]
    assert "did not finish" in str(slow.exception())
