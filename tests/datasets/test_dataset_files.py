"""Datasets as spreadsheets and programs save them. Items are drafts, so `review` prints them."""

import json
import random

import pytest

from tests.support.quality import DATASET, with_file

HEADER = "name,input,expected,expected_facts,status"
ROWS = 'export,How many rows?,,"100,000 rows",draft\nsso,"Is there\nSSO?",Yes,"Team\nSAML",draft\n'
PLAIN = f"{HEADER}\n{ROWS}"
WANTED = [
    {"name": "export", "input": "How many rows?", "expected_facts": ["100,000 rows"]},
    {
        "name": "sso",
        "input": "Is there\nSSO?",
        "expected": "Yes",
        "expected_facts": ["Team", "SAML"],
    },
]
SEMICOLONS = PLAIN.replace(",", ";").replace('"100;000 rows"', "100,000 rows")
LINES = "".join(json.dumps({**item, "status": "draft"}) + "\n" for item in WANTED)


def drafts(shop):
    run = shop.run("dataset", "review", "goldens", "--json")
    assert run.code == 0, run.err
    extra = ("dataset", "path", "line", "status")
    return [{k: v for k, v in item.items() if k not in extra} for item in run.json["drafts"]]


SAME = {
    "plain.csv": PLAIN,
    "bom-crlf.csv": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr.csv": PLAIN.replace("\n", "\r"),
    "no-final-newline.csv": PLAIN.rstrip(),
    "semicolons.csv": SEMICOLONS,
    "sep-line.csv": "\ufeffsep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "tabs.csv": SEMICOLONS.replace(";", "\t"),
    "headings.CSV": " Name ,INPUT,Expected,Expected Facts,Status\n"
    + ROWS.replace("draft", "Draft "),
    "title.csv": "Golden questions,,,,\nExported,today,,,\n,,,,\n" + PLAIN,
    "empty-rows.csv": PLAIN.replace("draft\n", "draft\n\n,,,,\n"),
    "empty-columns.csv": PLAIN.replace("draft\n", "draft,,\n").replace("status\n", "status,,\n"),
    "trailing-separator.csv": PLAIN.replace("draft\n", "draft,\n"),
    "row-numbers.csv": "," + PLAIN.replace("\nexport", "\n0,export").replace("\nsso", "\n1,sso"),
    "spaces.csv": PLAIN.replace(',"', ', "'),
    "comments.csv": "# Ask support, then edit\n" + PLAIN.replace("\nsso", "\n# Logins\nsso"),
    "header-twice.csv": PLAIN.replace("\nsso", f"\n{HEADER}\nsso"),
    "json-facts.csv": PLAIN.replace('"Team\nSAML"', '"[""Team"", ""SAML""]"'),
    "markdown.csv": f"```csv\n{PLAIN}```\n",
    "usual-names.csv": PLAIN.replace("input,expected,", "Question,Ground truth,"),
    "titled-like-a-heading.csv": "Prompt,v3\n" + PLAIN.replace("input", "query"),
    "plain.json": json.dumps([{**item, "status": "draft"} for item in WANTED], indent=2),
    "wrapped.json": '\ufeff{"tags": ["a"], "data": {"cases": ['
    + LINES.replace("\n", ",", 1)
    + "]}}",
    "lines.json": LINES,
    "plain.jsonl": LINES,
    "bom-crlf.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "blanks.jsonl": LINES.replace(
        '{"name"', '{"context": null, "notes": " ", "checks": [], "Name"'
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_items(shop, name):
    assert drafts(with_file(shop, name, SAME[name])) == WANTED


REFUSED = {
    "latin.csv": (PLAIN.replace("Yes", "Sí").encode("cp1252"), 4, "not UTF-8"),
    "utf16.csv": (PLAIN.encode("utf-16-le"), 1, "not UTF-8"),
    "unquoted.csv": ("input,expected_facts\nq,a\nq2,100,000 rows\n", 3, "has 3 cells"),
    "unquoted-blank.csv": ("input,expected,expected_facts\nq,100,000 rows,\n", 2, "has 4 cells"),
    "no-heading.csv": ("input,,expected\nq,a,b\n", 2, "cell 2 of this row has no heading"),
    "open-quote.csv": ('input,expected\nq,"a\nq2,b\n', 2, "quote"),
    "misspelt.csv": ("input,expcted\nq,a\n", 1, "did you mean 'expected'"),
    "synonym.csv": ("input,Key facts\nq,a\n", 1, "did you mean 'expected_facts'"),
    "twice.csv": ("input,expected,Expected\nq,a,b\n", 1, "appears twice"),
    "status.csv": ("input,status\nq,\nq2,drafted\n", 3, "did you mean 'draft'"),
    "no-header.csv": ("text,answer\nq,a\n", 1, "no row names the column 'input'"),
    "sorted.csv": ("a,q,x\nname,input,expected\nz,q2,y\n", 1, "the header is on line 2"),
    "comment.csv": ("name,input\n# one, two\n", 2, "a comment or an item"),
    "no-input.csv": ("name,input\nTotal: 2,\n", 2, "no input"),
    "same-name.csv": ("name,input\na,q\na,q2\n", 3, "two items are named 'a'"),
    "python-list.csv": ("input,expected_facts\nq,['a']\n", 2, "double quotes"),
    "check.csv": ('input,checks\nq,"[{""type"": ""contain""}]"\n', 2, "valid checks"),
    "cut.jsonl": ('{"input": "q"}\n{"input": "q', 2, "not valid JSON"),
    "list.jsonl": ('[{"input": "q"}]\n', 1, "not a JSON object"),
    "twice.jsonl": ('{"input": "q", "input": "r"}\n', 1, "appears twice"),
    "misspelt.jsonl": ('{"input": "q"}\n{"input": "r", "staus": "draft"}\n', 2, "'status'"),
    "surrogate.jsonl": ('{"input": "\\ud800"}\n', 1, "surrogate"),
    "turns.jsonl": ('{"input": [{"role": "me"}]}\n', 1, "list of turns"),
    "sheet.xlsx": (b"PK", 1, "save it as CSV"),
    "sheet.xls": (b"PK", 1, "this kind of file"),
    "cut.json": ('[\n{"input": "q"},\n{"input": "q', 3, "not valid JSON"),
    "texts.json": ('[{"input": "q"},\n"r"]', 2, "not a JSON object"),
    "lists.json": ('{"a": [{"input": "q"}], "b": [{"input": "r"}]}', 1, "`items_at: a`"),
    "object.jsonl": ('{"input": "q", "expected": {"text": "a"}}', 1, "HEADING.text"),
    "deep.jsonl": ('{"input": "q", "a": ' + "[" * 600 + "]" * 600 + "}", 1, "too deeply"),
    "mocks.csv": ('input,mocks\nq,"{""a"": 1}"\n', 2, "mocks is not"),
    "steps.csv": ("input,max_steps\nq,0\n", 2, "max_steps is not"),
    "python-turns.csv": ("prompt\n\"[{'role': 'user', 'content': 'q'}]\"\n", 2, "not JSON"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_for_certain_is_refused_with_its_line(shop, name):
    content, line, words = REFUSED[name]
    run = with_file(shop, name, content).run("validate")
    assert run.code == 2
    assert f"datasets/{name}:{line}: error" in run.out + run.err
    assert words in run.out + run.err


def test_numbers_stay_as_typed(shop):
    line = '{"input": 0.50, "expected": 1.10, "expected_facts": [30], "status": "draft"}'
    wanted = [{"name": "0-50", "input": "0.50", "expected": "1.10", "expected_facts": ["30"]}]
    assert drafts(with_file(shop, "a.jsonl", line)) == wanted
    shop.replace(DATASET, "file: a.jsonl", f"items: [{line}]")
    assert drafts(shop) == wanted


def test_items_without_a_name_get_distinct_ones(shop):
    with_file(
        shop, "a.csv", "name,input,status\n,Hi there,draft\n,hi there!,draft\nhi-there,x,draft\n"
    )
    assert [item["name"] for item in drafts(shop)] == ["hi-there-2", "hi-there-3", "hi-there"]


@pytest.mark.parametrize("file", ["../../../../secret.csv", "/etc/secret.csv", "ignored.csv"])
def test_a_file_outside_the_repository_or_ignored_by_git_is_not_read(change, file):
    (change.path.parent / "secret.csv").write_text("input,status\nclassified,draft\n")
    with_file(change, "ignored.csv", "input,status\nclassified,draft\n").write(
        ".gitignore", "ignored.csv"
    )
    run = change.replace(DATASET, "ignored.csv", file).run("dataset", "review", "goldens")
    assert run.code == 2
    assert "classified" not in run.out + run.err


@pytest.mark.parametrize("name", ["plain.csv", "plain.jsonl", "plain.json"])
def test_any_bytes_give_items_or_a_refusal_and_an_edit_loses_none(shop, name):
    pieces = [*'",;\t\r\n#[]{}:\\\0\ufeff', '""', "sep=", "null", "input", "9" * 5000, "[" * 2000]
    chance = random.Random(name)
    for _ in range(100):
        text = SAME[name]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.randint(0, 4) :]
        before = with_file(shop, name, text).run("dataset", "review", "--json")
        assert before.code in (0, 2), text
        if before.code == 0:
            names = [item["name"] for item in before.json["drafts"]]
            run = shop.run("dataset", "approve", "goldens", "--all", "--json")
            assert (run.code, run.code or run.json["approved"]) == (0, names), text
