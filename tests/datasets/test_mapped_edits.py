"""An edit writes under the file's own headings, or is refused with the reason."""

import json

import pytest

from tests.support.dataset_files import dataset, lines, raw

ADD = ("dataset", "add", "goldens", "--input", "=1+1", "--expected", "2", "--name", "n")
APPROVE = ("dataset", "approve", "goldens", "--all", "--json")


@pytest.mark.parametrize("keys", [{}, {"columns": {"input": "question", "expected": "ideal"}}])
def test_a_row_is_added_under_the_files_headings_and_is_no_formula(shop, keys):
    assert dataset(shop, "a.csv", "Question;x;ideal\r\nq;y;a\r\n", **keys).run(*ADD).code == 0
    assert raw(shop, "a.csv") == b"Question;x;ideal;name\r\nq;y;a\r\n'=1+1;;2;n\r\n"


def test_a_mapped_status_is_set_where_it_stands(shop):
    columns = {"status": "Stage", "reviewed_by": "Who"}
    by = dataset(shop, "a.csv", "query,Stage,Who\nq,draft,\n", columns=columns).run(*APPROVE).json
    assert raw(shop, "a.csv").decode() == f"query,Stage,Who\nq,approved,{by['by']}\n"


def test_an_added_item_is_nested_as_the_paths_say(shop):
    columns = {"input": "inputs.q", "expected": "outputs.a"}
    assert dataset(shop, "a.jsonl", "", columns=columns).run(*ADD).code == 0
    wanted = {"name": "n", "inputs": {"q": "=1+1"}, "outputs": {"a": "2"}}
    assert raw(shop, "a.jsonl").decode() == lines(wanted)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_json_file_keeps_its_layout_and_its_numbers(shop, indent, ending):
    def text(*items):
        whole = json.dumps({"v": 7.5, "cases": items, "end": "]"}, indent=indent)
        return whole.replace("7.5", "7.50").replace("\n", ending)

    first, second = {"query": "é", "ideal": 7.5}, {"query": "r", "status": "draft"}
    by = dataset(shop, "a.json", text(first, second)).run(*APPROVE).json["by"]
    second |= {"status": "approved", "reviewed_by": by}
    assert raw(shop, "a.json").decode() == text(first, second)
    assert shop.run(*ADD).code == 0
    added = {"name": "n", "query": "=1+1", "ideal": "2"}
    assert raw(shop, "a.json").decode() == text(first, second, added)


@pytest.mark.parametrize("content", ["", "[]", "[\n]\n"])
def test_a_first_item_is_added_to_an_empty_json_file(shop, content):
    assert dataset(shop, "a.json", content).run(*ADD).code == 0
    assert json.loads(raw(shop, "a.json")) == [{"name": "n", "input": "=1+1", "expected": "2"}]


@pytest.mark.parametrize(
    ("record", "columns", "command", "words"),
    [
        ({"turns": ["q"]}, {"input": "turns.0"}, ADD, "at 'turns.0'"),
        ({"input": "q", "m": ["draft"]}, {"status": "m.0"}, APPROVE, "at 'm.0'"),
        ({"input": "q", "name": "Ann"}, {"name": None}, ADD, "no place for name"),
        ({"name": "q"}, {"input": "name"}, ADD, "no place for name"),
    ],
)
def test_an_edit_with_no_sure_place_is_refused(shop, record, columns, command, words):
    run = dataset(shop, "a.jsonl", lines(record), columns=columns).run(*command)
    assert (run.code, raw(shop, "a.jsonl").decode()) == (2, lines(record))
    assert words in run.out + run.err
