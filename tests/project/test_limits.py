"""SECURITY.md states the limits, and past each of them comes a refusal."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from dna_ci import apply_checks, limits
from dna_ci.errors import Invalid
from dna_ci.sources.dna.schemas import schema
from tests.support.project import ROOT

UNITS = {"": 1, "s": 1, "MiB": 2**20, "Mi characters": 2**20}
# Each range is folded letter by letter as the pattern is compiled.
SLOW_TO_COMPILE = "(?i)" + "[ -\U0010ffff]" * 2000


def test_the_table_of_limits_agrees_with_the_code():
    page = (ROOT / "SECURITY.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\|.*\| ([\d,]+) ?([\w ]*) \| `(\w+)` \|$", page)
    stated = {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_a_suite_with_too_many_cases_is_refused(folder):
    cases = schema("EvalSuite")["properties"]["spec"]["properties"]["cases"]
    assert cases["maxItems"] == limits.SUITE_CASES
    folder.shop().add("EvalSuite", "all", cases=["tone"])
    folder.replace(".dna/shop/eval-suites/all.yaml", "  - tone\n", "  - a\n" * 100_001)
    run = folder.run("eval", "run", "all")
    assert (run.code, "`cases` has more than 100,000 items" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (
            {"type": "regex", "value": "a" * (limits.REGEX_CHARS + 1)},
            "more than 100,000 characters",
        ),
        ({"type": "regex", "value": SLOW_TO_COMPILE}, "did not finish"),
        ({"type": "json_schema", "schema": {"pattern": SLOW_TO_COMPILE}}, "not valid at $.pattern"),
    ],
    ids=["long", "slow", "in a schema"],
)
def test_a_pattern_that_is_too_much_to_compile_is_refused(folder, monkeypatch, check, said):
    if "a" * 9 not in str(check):
        pytest.importorskip("resource", reason="only an alarm can stop the compiler")
    monkeypatch.setattr("dna_ci.limits.REGEX_SECONDS", 0.05)
    run = folder.shop().add("EvalCase", "x", checks=[check]).run("validate")
    assert (run.code, said in run.out) == (2, True)


def in_a_thread(pattern):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(apply_checks, "aa-1", [{"type": "regex", "value": pattern}]).result()


@pytest.mark.parametrize(
    ("pattern", "passed"),
    [
        ("((a{1000}){1000}){1000}", False),
        ("(" * 22 + "a" + ")+" * 22, True),
        ("a{e<=", False),
        ("^[[:alpha:]]+", False),
    ],
)
def test_without_an_alarm_a_pattern_gives_the_same_answer(pattern, passed):
    assert in_a_thread(pattern) == apply_checks("aa-1", [{"type": "regex", "value": pattern}])
    assert in_a_thread(pattern)[0]["passed"] is passed


def test_without_an_alarm_a_slow_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr("dna_ci.limits.REGEX_SECONDS", 0.05)
    with pytest.raises(Invalid, match="did not finish"):
        in_a_thread("(?:(?:a?){60000}){60000}")
    assert in_a_thread("a-1")[0]["passed"]


def test_without_an_alarm_ordinary_counts_still_match():
    assert in_a_thread(r"(?:(?:a{2}|b{200})-\d{1,9999}){1,3}(?=$)")[0]["passed"]


def test_slow_schemas_are_refused_and_the_rest_not_tried(folder, monkeypatch):
    monkeypatch.setattr("dna_ci.limits.SCHEMA_SECONDS", 0.05)
    folder.shop().write("p.json", "{}").add("EvalSuite", "all", cases=list("abcd"))
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(25)}
    for name in "abcd":
        slow = {"title": name, "$ref": "#/$defs/d0", "$defs": {**doubling, "d25": {}}}
        checks = [{"type": "json_schema", "schema": slow}]
        folder.add("EvalCase", name, target={"type": "file", "path": "p.json"}, checks=checks)
    run = folder.run("eval", "run", "all")
    assert (run.code, run.err.count("error[slow-regex]"), run.out.count("not tried")) == (2, 2, 2)


@pytest.mark.parametrize(("waited", "code"), [(30, 0), (90, 2)])
def test_time_spent_waiting_for_the_processor_has_a_far_longer_limit(folder, waited, code):
    checks = [{"type": "json_schema", "schema": {"type": "object"}}]
    folder.shop().write("p.json", "{}").add("EvalSuite", "all", cases=["a"])
    folder.add("EvalCase", "a", target={"type": "file", "path": "p.json"}, checks=checks)
    clock = mock.Mock(thread_time=lambda: 0, monotonic=itertools.count(step=waited).__next__)
    with mock.patch("dna_ci.checks.json_schema.time", clock):
        assert folder.run("eval", "run", "all").code == code


def test_running_out_of_memory_is_no_crash(folder, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("dna_ci.sources.dna.bundles.decode", exhausted)
    run = folder.shop().run("validate")
    assert (run.code, "ran out of memory" in run.err) == (3, True)


def test_a_suite_of_missing_cases_gets_a_bounded_report(folder):
    folder.shop().add("EvalSuite", "all", cases=[f"tone{n // 100}{n % 100}" for n in range(1500)])
    found = folder.run("validate", "--json").json["diagnostics"]
    hints = [d["hint"] for d in found if d["code"] == "unknown-case"]
    assert (len(hints), hints.count("did you mean 'tone'?")) == (limits.FAULTS, limits.GUESSES)


def test_a_prompt_of_too_many_lines_is_judged_without_a_diff(repo, monkeypatch):
    monkeypatch.setattr("dna_ci.limits.BUNDLE_LINES", 50)
    repo.shop().commit()
    repo.branch().replace(".dna/shop/skills/refunds/SKILL.md", "30 days", "a while\n" * 60)
    report = repo.run("check", "--json").json
    assert (report["verdict"], [p["sources"] for p in report["prompts"]]) == ("regression", [[]])
    assert "refund-window" in repo.run("check").out


def test_a_huge_line_of_a_prompt_does_not_flood_the_log(repo):
    repo.shop().commit()
    repo.branch().replace(".dna/shop/agents/clerk.yaml", "clerk.", "clerk" + "x" * 2**20)
    run = repo.run("check")
    assert (run.code, "+You are a polite clerkxxx" in run.out) == (0, True)
    assert len(run.out) < 20_000
