"""Following a hint must never turn a check into another one, or lose an item."""

import json

import pytest

from tests.support.quality import experiment, with_file
from tests.support.scopes import diagnostics


def hints(project):
    found = diagnostics(project)
    assert found
    return " ".join(each["hint"] for each in found)


@pytest.mark.parametrize(
    "kind",
    [
        *("not_tool_called", "tool_not_called", "no_tool_called", "not_equals", "not-is-json"),
        *("min_latency", "contains_any", "icontains", "unequals", "notequals"),
    ],
)
def test_no_other_check_is_suggested(shop, kind):
    shop.add("EvalCase", "a", checks=[{"type": kind, "value": "x"}])
    assert "did you mean" not in hints(shop)


@pytest.mark.parametrize(
    ("kind", "meant"),
    [
        ("contain", "contains"),
        ("not-contains", "not_contains"),
        ("notContain", "not_contains"),
        ("nto_contains", "not_contains"),
        ("max_lenght", "max_length"),
        ("minlength", "min_length"),
    ],
)
def test_a_misspelling_is_still_corrected(shop, kind, meant):
    shop.add("EvalCase", "a", checks=[{"type": kind, "value": "x"}])
    assert f"did you mean {meant!r}" in hints(shop)


OTHERS = {
    "metric": lambda p: experiment(p, gate={"metric": "p99_latency", "threshold": 1}),
    "rate": lambda p: experiment(p, gate={"metric": "fail_rate", "threshold": 1}),
    "parameter": lambda p: experiment(p, target={"type": "llm", "min_tokens": 1}),
    "key": lambda p: p.add("Dataset", "goldens", items=[{"input": "q", "output": "a"}]),
    "status": lambda p: with_file(p, "a.csv", "input,status\nq,unapproved\n"),
    "name": lambda p: experiment(p.add("Dataset", "safe-asks", items=[]), dataset="unsafe-asks"),
}


@pytest.mark.parametrize("what", OTHERS)
def test_no_word_of_another_meaning_is_suggested(shop, what):
    assert "did you mean" not in hints(OTHERS[what](shop))


@pytest.mark.parametrize(
    "column",
    ["actual_output", "Incorrect Answers", "not_expected", "expected_tools", "output", "content"],
)
def test_a_column_of_another_meaning_is_not_taken_for_ours(shop, column):
    with_file(shop, "a.csv", f"input,expected_facts,{column}\nq,a,b\n")
    assert not any("did you mean" in each["hint"] for each in diagnostics(shop))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", (json.dumps({"text": "q", "expected": "a"}) + "\n") * 30),
        ("a.csv", "text,expected\n" + "q,a\n" * 30),
        ("blank.csv", "input,expected\n" + ",a\n" * 30),
    ],
)
def test_a_file_with_no_input_has_one_error(shop, name, content):
    [found] = diagnostics(with_file(shop, name, content))
    assert "input" in found["hint"]
    assert "delete" not in found["hint"]


def test_a_key_that_every_item_of_a_document_has_is_one_error(shop):
    shop.add("Dataset", "goldens", items=[{"input": "q", "owner": name} for name in "abc"])
    assert [each["code"] for each in diagnostics(shop)].count("unknown-key") == 1
