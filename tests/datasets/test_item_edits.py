"""Creating and listing datasets, and editing, labelling and removing items in every format."""

import csv
import io
import json
import random

import pytest

from tests.support.dataset_files import dataset, lines, raw
from tests.support.quality import DATASET, SCOPE, inline_items
from tests.support.snapshots import assert_snapshot

SUITE = "# Support\nname: help\nprompt: help.md\nmodel: small\nchecks: [{type: reference_match}]\n"
CASES = "cases:\n- {name: hi, input: Hello, expected: Hello}  # kept\n"


def do(project, *words):
    run = project.run("dataset", *words)
    assert run.code == 0, run.err
    return run


def shown(project, *options, name="goldens"):
    items = do(project, "show", name, "--json", *options).json["items"]
    return [{k: v for k, v in i.items() if k not in ("dataset", "path", "line")} for i in items]


def test_datasets_and_items_are_listed(shop):
    do(shop, "create", "more", "--agent", "clerk", "--csv", "--description", "From the desk")
    do(shop, "add", "more", "--input", "Is it 5?", "--tag", "a, b", "--critical", "--draft")
    assert raw(shop, "more.csv").endswith(b'is-it-5,Is it 5?,,,"a, b",true,draft\n')
    assert_snapshot("dataset-list.txt", do(shop, "list").out + do(shop, "show", "more").out)
    assert [item["name"] for item in shown(shop, "--search", "TELL rows")] == ["export"]
    assert shown(shop, "--tag", "c", name="more") == shown(shop, "--status", "draft") == []


def test_a_name_that_is_taken_creates_nothing(shop):
    shop.write(f"{SCOPE}/datasets/more.csv", "mine")
    assert "already has" in shop.run("dataset", "create", "goldens", "--agent", "clerk").err
    assert shop.run("dataset", "create", "more", "--agent", "clerk", "--csv").code == 2
    assert raw(shop, "more.csv") == b"mine"
    assert not (shop.path / SCOPE / "datasets/more.yaml").exists()


@pytest.mark.parametrize("options", [(), ("--csv",)])
def test_a_suite_gains_its_dataset(repo, options):
    repo.write("app/help.md", "Be kind.").write("app/dna-ci.yaml", SUITE + CASES)
    assert "call it 'help'" in repo.run("dataset", "create", "other", "--agent", "help").err
    do(repo, "create", "help", "--agent", "help", *options)
    assert repo.run("validate").code == 0
    do(repo, "add", "help", "--input", "Why?", "--expected", "So.")
    do(repo, "edit", "help", "why", "--expected", "Because.")
    assert shown(repo, name="help")[0]["expected"] == "Because."
    assert repo.read("app/dna-ci.yaml").startswith(SUITE + CASES + "dataset:\n")
    do(repo, "remove", "help", "why")
    assert (shown(repo, name="help"), repo.run("validate").code) == ([], 0)


def test_a_gate_on_cases_is_not_moved_to_an_empty_dataset(repo):
    text = SUITE + CASES + "gate: {metric: pass_rate, threshold: 1}\n"
    repo.write("help.md", "Be kind.").write("dna-ci.yaml", text)
    run = repo.run("dataset", "create", "help", "--agent", "help")
    assert (run.code, repo.read("dna-ci.yaml")) == (2, text)
    assert "measures its cases" in run.err


def test_a_document_changes_only_where_it_must(shop):
    top = "apiVersion: dna-ci/v1\nkind: Dataset\nmetadata: {name: goldens}\nspec:\n  items:\n"
    first = (
        "  # Prices\n  - name: a  # one\n    input: 'Cost?'\n    expected: 1.10\n"
        "    expected_facts:\n    - euro  # not dollars\n    - net\n"
        "    vars: {plan: 010, tone: dry}\n    critical: true\n"
    )
    second = "  - name: b\n    conversation: [{user: Hi}, {user: 'Yes'}]  # two turns\n"
    shop.write(DATASET, top + first + second)
    facts = ("--fact", "euro", "--fact", "gross")
    do(
        shop,
        "edit",
        "goldens",
        "a",
        "--input",
        "Price?",
        *facts,
        "--var",
        "tone=",
        "--not-critical",
    )
    do(shop, "edit", "goldens", "b", "--tag", "talk")
    for old, new in (("Cost", "Price"), ("net", "gross"), (", tone: dry", "")):
        first = first.replace(old, new)
    first = first.replace("    critical: true\n", "")
    assert shop.read(DATASET) == top + first + second + "    tags: [talk]\n"


def test_a_table_keeps_its_other_cells_and_gains_no_formula(shop):
    top = "\ufeffGoldens\r\nName;Question;_id;ideal;plan\r\n# Prices\r\n"
    dataset(shop, "a.csv", top + 'a;"q\r\nr";007;1.10;"gold"\r\nb;s;008;t;\r\nc;u;009;v;x')
    do(shop, "edit", "goldens", "b", "--expected", "=SUM(A1)", "--var", "plan=@home")
    do(shop, "remove", "goldens", "a")
    assert raw(shop, "a.csv").decode() == top + "b;s;008;'=SUM(A1);'@home\r\nc;u;009;v;x"


def test_json_keeps_what_stands_beside_a_nested_value(shop):
    line = '{"name": "a", "in": {"q": "x", "n": 1.10}, "vars": {"k": 2.50, "v": "w"}, "notes": "n"}'
    dataset(shop, "a.jsonl", line + "\n", columns={"input": "in.q"})
    do(shop, "edit", "goldens", "a", "--input", "y", "--var", "v=z", "--notes", "")
    edited = line.replace('"x"', '"y"').replace('"w"', '"z"').replace(', "notes": "n"', "")
    assert raw(shop, "a.jsonl").decode() == edited + "\n"


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("gone", ["a", "b", "c", "ab", "ac", "bc", "abc"])
def test_items_leave_a_json_list_as_if_they_had_never_been_there(shop, indent, gone):
    def text(names):
        return json.dumps({"items": [{"input": name} for name in names], "n": 1}, indent=indent)

    do(dataset(shop, "a.json", text("abc"), items_at="items"), "remove", "goldens", *gone)
    left, wanted = raw(shop, "a.json").decode(), text(n for n in "abc" if n not in gone)
    assert left == wanted if gone != "abc" else json.loads(left) == json.loads(wanted)


def test_an_item_that_is_named_after_its_input_keeps_that_name(shop):
    dataset(shop, "a.csv", "input,expected\nSame,a\nSame,b\nOther,c\n")
    do(shop, "edit", "goldens", "other", "--input", "Another")
    do(shop, "remove", "goldens", "same")
    assert raw(shop, "a.csv") == b"input,expected,name\nSame,b,same-2\nAnother,c,other\n"


def test_a_file_with_no_place_for_a_name_still_takes_an_item(shop):
    dataset(shop, "a.csv", "input,name\nq,Ann\n", columns={"name": None})
    do(shop, "add", "goldens", "--input", "r", "--var", "name=Bo")
    assert raw(shop, "a.csv") == b"input,name\nq,Ann\nr,Bo\n"


@pytest.mark.parametrize(
    ("name", "content", "words", "why"),
    [
        ("a.csv", "input,label\nq,billing\n", ("label", "q", "pass", "--reply", "r"), "else by"),
        ("a.csv", "input\nq\n", ("edit", "q", "--var", "expcted=r"), "did you mean"),
        ("a.csv", "query\nq\n", ("edit", "q", "--var", "query=r"), "one of its columns"),
        ("a.csv", "input\nq\n", ("edit", "q", "--input", ""), "needs an input"),
        ("a.csv", "input\nq\nr\n", ("edit", "q", "--name", "r"), "already has an item"),
        ("a.csv", "input\nq\n", ("label", "q", "pass"), "no saved reply"),
        ("a.jsonl", '{"conversation": ["q"]}', ("edit", "q", "--input", "r"), "a conversation"),
        ("a.json", '{"all": [{"input": "q"}]}', ("remove", "q"), "items_at"),
        ("a.json", '{"input": {"0": "q"}}', ("remove", "q"), "by columns"),
    ],
)
def test_an_edit_that_would_lose_something_is_refused(shop, name, content, words, why):
    run = dataset(shop, name, content).run("dataset", words[0], "goldens", *words[1:])
    assert (run.code, raw(shop, name).decode()) == (2, content)
    assert why in run.err


def test_labelled_replies_reach_judge_agreement(shop):
    do(shop, "label", "goldens", "seats", "pass", "--reply", "You get 5 seats.")
    do(shop, "label", "goldens", "price", "pass", "--reply", "It is free.")
    do(shop, "label", "goldens", "price", "fail")
    run = shop.run("dataset", "label", "goldens", "seats", "fail", "--reply", "None.")
    assert (run.code, inline_items(shop)[2]["reply"]) == (2, "You get 5 seats.")
    assert "--replace" in run.err
    agreed = shop.run("judge", "agreement", "quality", "--json").json
    assert agreed["disagreements"] == []
    assert "2 labelled" in shop.run("judge", "agreement", "quality").out
    do(shop, "label", "goldens", "seats", "fail", "--reply", "None.", "--replace")
    assert inline_items(shop)[2]["reply"] == "None."


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_new_item_asks_what_another_does(shop, name):
    turns = [{"role": "user", "content": "Hi"}]
    table = io.StringIO()
    csv.writer(table).writerows([["input", "plan", "expected"], [json.dumps(turns), "gold", "a"]])
    record = lines({"input": turns, "plan": "gold", "expected": "a"})
    dataset(shop, name, table.getvalue() if name == "a.csv" else record)
    do(shop, "add", "goldens", "--like", "hi", "--expected", "b")
    assert [(i["name"], i["input"], i["expected"]) for i in shown(shop)] == [
        ("hi", turns, "a"),
        ("hi-2", turns, "b"),
    ]
    assert raw(shop, name).count(b"gold") == 2


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json", None])
def test_any_run_of_edits_reads_back(shop, name):
    pieces = [*"=+-@'\",;\t|#[]{}:\\\n é😀", "no", "1.10", "1. ", "- ", "# ", '["', "---"]
    chance, wanted = random.Random(3), {}
    if name:
        dataset(shop, name, "")
    else:
        do(shop, "remove", "goldens", *(item["name"] for item in inline_items(shop)))

    def text():
        return "".join(chance.choices(pieces, k=4)).strip() + "x"

    for step in range(24):
        new = {"input": text(), "expected": chance.choice([text(), ""])}
        options = [f"--{key}={value}" for key, value in new.items()]
        new["expected_facts"] = [text() for _ in range(chance.randrange(3))]
        options += [f"--fact={fact}" for fact in new["expected_facts"] or [""]]
        item = chance.choice([*wanted, f"i{step}", f"i{step}"])
        if item in wanted and chance.random() < 0.4:
            do(shop, "remove", "goldens", item)
            del wanted[item]
            continue
        do(
            shop,
            *(("edit", "goldens", item) if item in wanted else ("add", "goldens")),
            *options,
            "--name",
            item,
        )
        wanted[item] = {"name": item, "status": "approved"} | {k: v for k, v in new.items() if v}
    assert shown(shop) == [*wanted.values()]
