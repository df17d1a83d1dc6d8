"""Columns and cells of other tools are read rightly, or with a word about the doubt."""

import json

import pytest

from tests.support.dataset_files import dataset, lines, problems, raw, read

PLAIN = {"input": "q", "expected": "a"}


def said(shop, name, content, **keys):
    found = dataset(shop, name, content, **keys).run("validate", "--json").json["diagnostics"]
    return [(each["severity"], each["code"]) for each in found if each["path"].endswith(name)]


@pytest.mark.parametrize(
    ("heading", "cell", "severity"),
    [
        ("skip", "TRUE", "error"),
        ("Skipped", "flaky since May", "error"),
        ("skip", "FALSE", None),
        ("enabled", "no", "warning"),
        ("enabled", "yes", None),
        ("disabled", "x", "warning"),
        ("chat_history", "Hello", "warning"),
        ("choices", "a or b", None),
    ],
)
def test_a_column_that_would_change_the_run_is_named(shop, heading, cell, severity):
    found = said(shop, "a.csv", f"input,expected,{heading}\nq,a,{cell}\n")
    assert [each for each, _ in found] == [severity] * bool(severity)


def test_an_answer_that_is_a_place_among_choices_is_warned_of(shop):
    dataset(shop, "a.jsonl", lines({"input": "q", "choices": ["x", "y"], "target": 0}))
    [found] = problems(shop)
    assert "'choices'" in found["message"] and "a right reply" in found["hint"]


@pytest.mark.parametrize("cell", ["NA", "nan", '"[30, 31]"'])
def test_a_cell_that_may_be_no_text_is_warned_of(shop, cell):
    assert said(shop, "a.csv", f"question,ideal\nq,{cell}\n") == [("warning", "doubtful-cell")]


def test_the_na_of_r_is_blank_unless_it_is_quoted(shop):
    text = '"","input","expected"\n"1","q",NA\n"2","r\ns","NA"\n'
    assert read(shop, "r.csv", text) == [{"input": "q"}, {"input": "r\ns", "expected": "NA"}]


@pytest.mark.parametrize("cells", [list, lambda cells: dict(enumerate(cells))])
def test_json_by_columns_is_read_and_not_edited(shop, cells):
    text = json.dumps({"question": cells(["q", "r"]), "ideal": cells(["a", None])})
    assert read(shop, "a.json", text) == [PLAIN, {"input": "r"}]
    run = shop.run("dataset", "reject", "goldens", "q")
    assert (run.code, raw(shop, "a.json")) == (2, text.encode()) and "by columns" in run.err


def test_columns_of_unequal_length_are_refused(shop):
    text = json.dumps({"question": ["q", "r"], "ideal": ["a"]})
    assert said(shop, "a.json", text) == [("error", "bad-dataset")]


def test_a_turn_may_come_in_parts_of_text_but_not_of_images(shop):
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    [item] = read(shop, "a.jsonl", lines({"input": [{"role": "user", "content": parts}]}))
    assert item["input"] == [{"role": "user", "content": "a\nb"}]
    turn = {"role": "user", "content": [*parts, {"type": "image_url", "image_url": "x"}]}
    assert said(shop, "a.jsonl", lines({"input": [turn]})) == [("error", "bad-dataset")]
