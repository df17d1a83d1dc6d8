import csv
import io
import json
import random

import pytest

from tests.support.model import KEY, Says
from tests.support.quality import DATASET, SCOPE, inline_items, with_file
from tests.support.snapshots import assert_snapshot

HEAD = "apiVersion: dna-ci/v1\nkind: Dataset\nmetadata: {name: goldens}\n"
DRAFTS = [
    {
        "name": "Refund window",
        "input": "How long?",
        "expected": "30 days.",
        "expected_facts": ["30 days"],
    },
    {"input": "Export limit?", "expected_facts": ["100,000 rows"], "status": "approved"},
]


def raw(project, name):
    return (project.path / SCOPE / "datasets" / name).read_bytes().decode()


def add(project, *args):
    run = project.run("dataset", "add", "goldens", *args)
    assert run.code == 0, run.err


def test_add_keeps_comments_and_the_other_documents_of_the_file(shop):
    before = (
        f"# Goldens\n{HEAD}spec:\n  items:\n    # Billing\n    - name: a  # first\n"
        "      input: |\n        Héllo 😀\n\n  # Who\n  agent: clerk\n---\n"
        "apiVersion: dna-ci/v1\nkind: Access\nmetadata: {name: access}\nspec: {}\n"
    )
    shop.write(DATASET, "\ufeff" + before.replace("\n", "\r\n"))
    add(shop, "--input", "Is there SSO?", "--expected", "no", "--fact", "a, b", "--fact", "1.10")
    new = (
        '    - name: is-there-sso\n      input: Is there SSO?\n      expected: "no"\n'
        '      expected_facts: ["a, b", "1.10"]\n'
    )
    after = before.replace("\n  # Who", new + "\n  # Who")
    assert raw(shop, "goldens.yaml") == "\ufeff" + after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "spec",
    [
        "spec: {}",
        "spec: {agent: clerk}\n",
        "spec: {items: []}\n",
        "spec: {items: [{input: a},]}\n",
        "spec:\n  agent: clerk # kept",
        "spec:\n  items: [] # kept\n  agent: clerk\n",
        "spec:\n  items: # kept\n  agent: clerk\n",
        "spec:\n  items:\n  - {input: a} # kept\n",
        "spec:\n  items:\n  - input: &q a\n    expected: *q # kept\n",
        "spec:\n  items:\n  - input: a\n    expected:\n# kept\n",
        "spec:\n  items:\n  - input: a\n    expected_facts:\n    - b # kept\n",
        "spec:\n  items:\n  - input: >-\n      a\n      b",
    ],
)
def test_items_are_added_and_marked_however_the_document_is_laid_out(shop, spec):
    shop.write(DATASET, HEAD + spec)
    add(shop, "--input", "new", "--draft")
    names = [item.get("name", "a-b" if ">-" in spec else "a") for item in inline_items(shop)]
    assert shop.run("dataset", "reject", "goldens", *names).code == 0
    items = inline_items(shop)
    assert items[-1]["input"] == "new"
    assert {(item["status"], bool(item["reviewed_by"])) for item in items} == {("rejected", True)}
    assert shop.read(DATASET).count("# kept") == spec.count("# kept")


def test_an_edit_that_would_reach_another_item_is_refused(shop):
    text = HEAD + "spec:\n  items:\n  - {input: a, status: &s draft}\n  - {input: b, status: *s}\n"
    run = shop.write(DATASET, text).run("dataset", "approve", "goldens", "b")
    assert (run.code, shop.read(DATASET)) == (2, text)
    assert "cannot be edited safely" in run.err


def test_a_table_changes_only_where_it_must(change):
    top = "\ufeffsep=;\r\nGoldens\r\n"
    with_file(change, "a.csv", top + 'Input;Status\r\n"a\r\nb";"draft"\r\n\r\n"c";draft\r\nd;')
    run = change.run("dataset", "approve", "goldens", "a-b", "--json")
    by = run.json["by"]
    assert "dev" in by
    assert run.json == {"dataset": "goldens", "approved": ["a-b"], "by": by, "drafts": 1}
    add(change, "--input", "e", "--fact", "1,000", "--fact", "two")
    assert raw(change, "a.csv") == top + (
        f'Input;Status;reviewed_by;name;expected_facts\r\n"a\r\nb";approved;{by}\r\n\r\n'
        '"c";draft\r\nd;\r\ne;;;e;"1,000\ntwo"\r\n'
    )


def test_json_lines_change_only_where_they_must(change):
    first = '{"input":"a\\u00e9", "expected":1.10,"Status" : "draft" }'
    with_file(change, "a.jsonl", f'{first}\r\n\r\n{{"input":"b","status":"draft"}}')
    by = change.run("dataset", "reject", "goldens", "aé", "--json").json["by"]
    edited = first.replace('"draft"', f'"rejected", "reviewed_by": "{by}"')
    assert raw(change, "a.jsonl") == f'{edited}\r\n\r\n{{"input":"b","status":"draft"}}'


def test_a_new_dataset_needs_its_agent(shop):
    assert "did you mean 'goldens'" in shop.run("dataset", "add", "golden", "--input", "a").err
    assert shop.run("dataset", "add", "../x", "--input", "a", "--agent", "clerk").code == 2
    assert shop.run("dataset", "add", "more", "--input", "a", "--agent", "clerk").code == 0
    assert shop.run("dataset", "add", "more", "--input", "b").code == 0
    assert raw(shop, "more.yaml").endswith("  - name: a\n    input: a\n  - name: b\n    input: b\n")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (
            ("add", "goldens", "--input", "a", "--name", "seats"),
            "already has an item named 'seats'",
        ),
        (("add", "goldens", "--input", " "), "--input is blank"),
        (("reject", "goldens", "seats", "exprot"), "did you mean 'export'"),
        (("approve", "goldens"), "name the items, or give --all"),
    ],
)
def test_a_mistake_changes_nothing(shop, args, words):
    before = shop.read(DATASET)
    run = shop.run("dataset", *args)
    assert (run.code, shop.read(DATASET)) == (2, before)
    assert words in run.err


def test_drafts_wait_for_a_person(change, model):
    model.script = lambda call: f"Sure!\n```json\n{json.dumps({'items': DRAFTS * 2})}\n```"
    run = change.run("dataset", "draft", "goldens", "--model", "large", "--count", "3", "--json")
    assert [(item["status"], item["drafted_by"]) for item in run.json["added"]] == [
        ("draft", "model:large")
    ] * 2
    assert "100,000 rows" in model.calls[0].input
    assert_snapshot("dataset-review.txt", change.run("dataset", "review").out)

    model.script = lambda call: call.system
    [gate] = change.run("eval", "gate", "quality", "--json").json["gates"][-1:]
    assert (gate["items"], gate["drafts"], len(model.calls)) == (5, 2, 16)

    change.run("dataset", "reject", "goldens", "export-limit")
    assert change.run("dataset", "approve", "goldens", "--all", "--json").json["approved"] == [
        "refund-window"
    ]
    scored = change.run("experiment", "run", "quality", "--json").json
    assert (scored["dataset"]["items"], scored["dataset"]["drafts"]) == (6, 0)


def test_drafting_keeps_whole_items_of_a_cut_off_reply_and_no_secret(shop, model):
    model.script = lambda call: Says(f'[{{"input": "Is it {KEY}?"}}, {{"input": "Cut', "cut_off")
    assert shop.run("dataset", "draft", "goldens").code == 0
    assert model.calls[0].model == "small"
    assert [item["input"] for item in inline_items(shop)[5:]] == ["Is it [REDACTED]?"]


def test_a_reply_with_no_item_changes_nothing(shop, model):
    model.script = lambda call: "I would rather not."
    before = shop.read(DATASET)
    assert (shop.run("dataset", "draft", "goldens").code, shop.read(DATASET)) == (3, before)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", None])
def test_whatever_a_model_writes_reads_back_and_is_no_formula(shop, model, name):
    pieces = [*"=+-@'\",;\t|#[]{}:\\\n é😀\u2028", "no", "1.10", "SUM(A1)", "- ", "# ", '["', "---"]
    chance = random.Random(7)

    def text(number):
        return "".join(chance.choices(pieces, k=4)).strip() + str(number)

    written = [
        {"input": text(n), "expected": text(n), "expected_facts": [text(n), text(n)]}
        for n in range(150)
    ]
    written.append({"input": '[{"role": "user"', "expected": "=1", "expected_facts": ["[1]"]})
    model.script = lambda call: json.dumps(written)
    if name:
        with_file(shop, name, "")
    run = shop.run("dataset", "draft", "goldens", "--count", "200")
    assert run.code == 0, run.err
    drafts = shop.run("dataset", "review", "--json").json["drafts"]
    assert [{key: item[key] for key in written[0]} for item in drafts] == written
    if name == "a.csv":
        cells = [cell for row in csv.reader(io.StringIO(raw(shop, name))) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]
