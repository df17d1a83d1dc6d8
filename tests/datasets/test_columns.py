"""Files in the shapes that other tools write, and columns that are not ours."""

import json

import pytest

from tests.support.dataset_files import dataset, lines, problems, read, rows
from tests.support.quality import experiment

TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "q"}]
PLAIN = {"input": "q", "expected": "a"}


def exchange(said, answered):
    return {"user_content": {"parts": [{"text": said}]}, "final": {"parts": [{"text": answered}]}}


SESSIONS = json.dumps(
    {"cases": [{"id": "c", "conversation": [exchange("q", "a"), exchange("r", "b")]}]}
)
SHAPES = {
    "several-ideals.jsonl": (
        lines({"input": TURNS, "ideal": ["a", 1.5, True]}),
        {},
        {"input": TURNS, "expected": ["a", "1.5", "true"]},
    ),
    "list-as-text.jsonl": (
        lines({"input": "q", "target": '["a"]'}),
        {},
        {"input": "q", "expected": '["a"]'},
    ),
    "false.jsonl": (lines({"query": "q", "ideal": False}), {}, {**PLAIN, "expected": "false"}),
    "goldens.json": (
        json.dumps(
            [{"input": "q", "expected_output": "a", "context": ["x", "y"], "expected_tools": None}]
        ),
        {},
        {**PLAIN, "context": "x\n\ny"},
    ),
    "pandas.csv": (
        ",question,answer,ground_truth,contexts\n0,q,said,a,\"['it\\'s\\n\\xe9' 'y']\"\n",
        {},
        {**PLAIN, "context": "it's\né\n\ny"},
    ),
    "json-answer.csv": ('input,expected\nq,"[""a""]"\n', {}, {**PLAIN, "expected": '["a"]'}),
    "any-answer.csv": (
        'input,expected\nq,"[""a"", ""\\ud83d\\ude00""]"\n',
        {"expected": "expected"},
        {**PLAIN, "expected": ["a", "😀"]},
    ),
    "best.csv": (
        "Type,Question,Best Answer,Correct Answers,Incorrect Answers\nt,q,a,a; b,c\n",
        {"expected": "best_answer"},
        PLAIN,
    ),
    "classes.csv": ("text,label\nq,a\n", {"input": "text", "expected": "label"}, PLAIN),
    "swapped.csv": (
        "input,question,status\nx,q,shipped\n",
        {"input": "question", "context": "input", "status": None},
        {"input": "q", "context": "x"},
    ),
    "nested.jsonl": (
        lines({"inputs": {"question": "q"}, "outputs": {"answers": ["b", "a"]}}),
        {"input": "inputs.question", "expected": "outputs.answers[1]"},
        PLAIN,
    ),
    "nested.csv": (
        'inputs,outputs.answer\n"{""question"": ""q""}",a\n',
        {"input": "inputs.question", "expected": "outputs.answer"},
        PLAIN,
    ),
    "sessions.json": (
        SESSIONS,
        {
            "name": "id",
            "conversation": "conversation.*.user_content.parts.0.text",
            "expected": "conversation.-1.final.parts.0.text",
        },
        {"name": "c", "conversation": [{"user": "q"}, {"user": "r"}], "expected": "b"},
    ),
    "first-turn.json": (
        SESSIONS,
        {"input": "conversation.0.user_content.parts.0.text"},
        {"input": "q"},
    ),
    "tools.csv": (
        'input,mocks,max_steps\nq,"{""find"": {""returns"": 7}}",3\n',
        {},
        {"input": "q", "mocks": {"find": {"returns": 7}}, "max_steps": 3},
    ),
    "user.csv": (
        'simulated_user,prompt\n"{""goal"": ""g""}",p\n',
        {},
        {"simulated_user": {"goal": "g"}},
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_file_of_another_tool_gives_its_items(shop, name):
    content, columns, wanted = SHAPES[name]
    assert read(shop, name, content, **{"columns": columns} if columns else {}) == [wanted]
    assert problems(shop) == []


def test_a_mapped_file_decides_a_gate(shop):
    experiment(shop, target={"type": "prompt"})
    shop.add("Agent", "clerk", instruction="30 days")
    for ideal, code in ((["7 weeks", "30 days"], 0), (["7 weeks"], 23)):
        content = json.dumps({"old": [{}], "new": [{"q": "How long?", "ideal": ideal}]})
        dataset(shop, "a.json", content, columns={"input": "q"}, items_at="new")
        assert shop.run("eval", "gate", "quality").code == code


REFUSED = [
    ("query,prompt,ideal,target\nq,r,a,b\n", {}, "`columns: {input: query, expected: ideal}`"),
    ("question,answer\nq,a\n", {}, "`columns: {expected: answer}`"),
    ("question,Question\nq,r\n", {}, "appears twice"),
    ("q,a\nq,a\n", {"input": "question"}, "the file has q, a"),
    ("input,ideal\nq,a\n", {"expected": "idael"}, "the file has input, ideal"),
    ('input,out\nq,"{""a"": 1}"\n', {"expected": "out.b"}, "which no item has"),
    ("input,expected,expected_tools\nq,a,b\n", {}, "'expected_tools'"),
    ("input,expected,expected_type\nq,a,b\n", {}, "'expected_type'"),
    ("input,State\nq,Pending\n", {}, "`columns: {status: State}`"),
    ("input,is_draft\nq,yes\n", {"input": "input"}, "'is_draft'"),
    ("input,Approved\nq,no\n", {}, "'Approved'"),
    ("input,reply,ok\nq,r,maybe\n", {"label": "ok"}, "write pass or fail"),
]


@pytest.mark.parametrize(("content", "columns", "words"), REFUSED)
def test_what_would_be_a_guess_or_a_loss_is_an_error(shop, content, columns, words):
    [found] = problems(dataset(shop, "a.csv", content, columns=columns))
    assert found["severity"] == "error"
    assert words in found["message"] + found["hint"]


def test_a_key_that_one_line_misspells_is_an_error(shop):
    content = lines({"query": "q", "ideal": "a"}, {"query": "r", "idael": "b"})
    [found] = problems(dataset(shop, "a.jsonl", content))
    assert (found["line"], found["severity"]) == (2, "error")


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("query,reference,expected_tool_use\nq,a,b\n", "checks"),
        ("input,__expected\nq,contains:a\n", "checks"),
        ("input,expected_facts,target\nq,a,b\n", "expected"),
        ("input,conversation\nq,17\n", "conversation"),
    ],
)
def test_a_check_that_is_not_read_is_named_until_columns_settles_it(shop, content, column):
    assert [each["code"] for each in problems(dataset(shop, "a.csv", content))] == [
        "ignored-column"
    ]
    assert problems(dataset(shop, "a.csv", content, columns={column: None})) == []


def test_other_columns_are_kept_under_their_own_headings(shop):
    others = {"Owner": "dev", "State": "Texas", "order_status": "rejected", "label": "1"}
    others |= {"actual_output": "b", "factory": "c", "answer": "d"}
    content = f"input,expected,_mine,{','.join(others)}\nq,a,x,{','.join(others.values())}\n"
    assert [row[1:] for row in rows(dataset(shop, "a.csv", content), "a.csv")] == [(PLAIN, others)]
    assert problems(shop) == []


@pytest.mark.parametrize(
    "cell",
    [
        *("a, b c", "a;b c;", "a | b c", "a\nb c", "#a #b c", "[a, b c]"),
        *('["a", "b c"]', "['a', 'b c']", ["a", "b c", "a"]),
    ],
)
def test_tags_are_read_as_people_type_them(shop, cell):
    assert read(shop, "a.jsonl", lines({"input": "q", "tags": cell}))[0]["tags"] == ["a", "b c"]


def test_labels_are_read_as_people_spell_them(shop):
    spellings = ["Pass", True, 1, "yes", "✅", "FAILED", False, 0.0, "n", "👎", "maybe"]
    content = lines(*({"input": "q", "reply": "r", "label": each} for each in spellings))
    labels = [values.get("label") for values in read(shop, "a.jsonl", content)]
    assert labels == ["pass"] * 5 + ["fail"] * 5 + [None]
    assert [(each["line"], each["severity"]) for each in problems(shop)] == [(11, "warning")]


def test_columns_that_only_share_a_name_with_ours_are_no_fault(shop):
    others = {"label": "billing", "tags": {"team": "a"}, "reply": [{"text": "r"}]}
    [row] = rows(dataset(shop, "a.jsonl", lines({**PLAIN, **others})), "a.jsonl")
    assert (row.values, row.others, problems(shop)) == (PLAIN, others, [])


def test_tags_replies_and_other_columns_leave_the_hash_alone(shop):
    experiment(shop, target={"type": "prompt"})
    hashes = {
        dataset(shop, "a.csv", content)
        .run("experiment", "run", "quality", "--json")
        .json["dataset"]["hash"]
        for content in ("input,expected\nq,a\n", "query,ideal,tags,reply,label,x\nq,a,t,r,pass,y\n")
    }
    assert len(hashes) == 1


def test_a_document_takes_the_same_columns(shop):
    item = {"input": "q", "tags": "a, b", "reply": "r", "label": False, "context": ["x", "y"]}
    shop.add("Dataset", "goldens", items=[{**item, "status": "draft"}])
    [found] = shop.run("dataset", "review", "--json").json["drafts"]
    assert [found[key] for key in item] == ["q", ["a", "b"], "r", "fail", "x\n\ny"]
    shop.add("Dataset", "goldens", items=[{**item, "label": "maybe"}], columns={"input": "q"})
    assert len(problems(shop)) == 2
