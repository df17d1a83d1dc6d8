import json
import re

import pytest

from dna_ci import limits
from dna_ci.comparison import report as v
from dna_ci.comparison.exit_code import exit_code
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Invalid
from dna_ci.redaction import Redactor
from dna_ci.report import annotations, html, junit, markdown, terminal
from dna_ci.report.json_report import to_json
from dna_ci.report.saved import from_json
from tests.support.project import ROOT
from tests.support.reports import GATE, HEAD, LINKS, LOST, case, everything, hostile, report

ABSENT = object()


def saved(value):
    return json.dumps(value, allow_nan=False).encode()


def test_the_outcome_comes_first_and_the_fields_follow():
    stored = to_json(everything())
    assert list(stored.items())[:3] == [
        ("format", 1),
        ("verdict", "gate_breach"),
        ("exit_code", 23),
    ]
    assert stored["head"]["sha"] == HEAD
    wanted = {"status": "failed", "baseline_status": "passed", "change": "regression"}
    assert wanted.items() <= stored["suites"][0]["cases"][0].items()
    assert list(stored["usage"]) == ["calls", "cached", "input_tokens", "output_tokens", "cost"]


def test_any_report_survives_being_saved():
    plain = dict.fromkeys(("head", "base", "trusted"), v.Commit(HEAD))
    others = (
        hostile(seed)._replace(**plain, override=None, shard=None, test_merge=None)
        for seed in range(50)
    )
    for original in (everything(), *others):
        assert from_json(saved(to_json(original))) == original


def test_a_number_that_json_cannot_hold_is_null():
    stored = to_json(report(gates=(GATE._replace(value=float("nan")),)))
    assert json.loads(saved(stored))["gates"][0]["value"] is None


def test_optional_keys_may_be_absent_and_unknown_ones_are_ignored():
    row = {"case": "tone", "status": "failed", "baseline_status": "passed", "change": "regression"}
    stored = {"format": 1, "verdict": "regression", "exit_code": 1, "added_later": 1}
    stored["suites"] = [{"scope": "s", "base_dir": ".dna", "suite": "all", "cases": [row]}]
    assert "**`tone`** passed on the base" in markdown.render(
        from_json(saved(stored)), LINKS, budget=9000
    )


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("format", 2, "not a dna-ci report of format 1"),
        ("format", True, "not a dna-ci report of format 1"),
        ("verdict", "pass", "verdict must be 'gate_breach'"),
        ("exit_code", 0, "exit_code must be 23"),
        ("exit_code", ABSENT, "exit_code must be 23"),
        ("head.sha", "main; curl x", "head.sha is not a commit"),
        ("base.sha", HEAD + "\n", "base.sha is not a commit"),
        ("head", None, "head is malformed: expected `object`"),
        ("suites", {}, "suites is malformed: expected `array`"),
        ("suites.0.cases.1.status", "great", "1.status is malformed: invalid enum value"),
        ("suites.0.cases.1.status", [], "status is malformed"),
        ("suites.0.cases.1.case", 7, "suites.0.cases.1.case is malformed: expected `str`"),
        ("suites.0.cases.1.case", ABSENT, "missing required field `case`"),
        ("suites.0.cases.1.line", True, "line is malformed: expected `int`"),
        ("suites.0.cases.1.line", 10**400, "line is malformed: expected `int`"),
        ("suites.0.cases.0.failures.0.cause.hunk", 2, "hunks has no entry 2"),
        ("suites.0.cases.0.failures.0.value", {}, "value is malformed"),
        ("prompts.0.hunks", [-1], "prompts.0.hunks.0 is malformed: expected `int` >= 0"),
        ("prompts.0.hunks", [9], "hunks has no entry 9"),
        ("gates.0.interval", [0.1], "interval is malformed: expected `array` of length 2"),
        ("gates.0.value", float("nan"), "value is malformed: expected `float`"),
        ("gates.0.value", float("inf"), "value is malformed"),
        ("gates.0.value", 10**400, "value is malformed"),
        ("gates.0.value", True, "value is malformed"),
        ("gates.0.bound", "\ud800", "is malformed"),
        ("gates.0.passed", "no", "passed is malformed: expected `bool"),
        ("shard", {"index": 3, "count": 2, "plan": ""}, "shard.index must be from 1"),
        ("override", {"user": "a", "reason": "b", "sha": "c"}, "override.sha is not a commit"),
        ("override", {"user": "", "reason": "", "sha": HEAD, "url": "javascript:x"}, "web address"),
    ],
)
def test_a_tampered_report_is_refused(key, value, message):
    stored = parent = to_json(everything())
    *path, last = (int(part) if part.isdigit() else part for part in key.split("."))
    for part in path:
        parent = parent[part]
    parent[last] = value
    if value is ABSENT:
        del parent[last]
    with pytest.raises(Invalid) as refusal:
        from_json(json.dumps(stored).encode())
    assert message in refusal.value.message


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"\xff\xfe\x00", b"[" * 100_000, b"9" * 10_000], ids=len
)
def test_other_bytes_are_refused(data):
    with pytest.raises(Invalid, match=r"not JSON|not a dna-ci report"):
        from_json(data)


def test_a_report_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "REPORT_BYTES", 100)
    with pytest.raises(Invalid, match="larger than"):
        from_json(saved(to_json(everything())))


@pytest.mark.parametrize("before", [285, 985, 1985])
def test_no_format_shows_the_start_of_a_secret_that_it_cuts(before):
    secret = "sk-test-0123456789abcdefghij"
    text = "x" * before + secret
    failed = case("a", "failed", change="regression", failures=(LOST._replace(value=text),))
    clean = redacted(report(failed._replace(output=text, error=text)), Redactor([secret]))
    shown = [
        json.dumps(to_json(clean)),
        markdown.render(clean, LINKS, budget=60_000),
        terminal.render(clean, colour=False),
        junit.render(clean),
        html.render(clean),
        *annotations.render(clean),
    ]
    assert not any("sk-test" in output for output in shown)


def test_a_secret_that_spells_one_of_our_words_leaves_the_verdict_alone():
    blocked = report(case("a", "failed", change="regression"))
    assert exit_code(redacted(blocked, Redactor(["regression"]))) == 1


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")
    full = everything()._replace(override=v.Override("admin", "", HEAD), shard=v.Shard(1, 2, ""))
    keys = set(re.findall(r'"(\w+)": ', json.dumps(to_json(full))))
    assert {key for key in keys if f"`{key}`" not in manual} == set()
