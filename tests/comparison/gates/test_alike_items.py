"""Items that are nearly alike, in one commit or in two, each keep their own result."""

from tests.support.dataset_files import lines
from tests.support.project import check
from tests.support.quality import ITEMS, experiment, forget, quality, with_file


def on_the_prompt(repo, *items, **changes):
    experiment(quality(repo), target={"type": "prompt"}, **changes)
    return with_file(repo, "items.jsonl", lines(*items))


def reported(repo):
    return [{case["case"]: case for case in each["cases"]} for each in check(repo)["experiments"]]


def test_the_question_decides_whether_a_denied_fact_is_the_answer(repo):
    asked = {"taken": "Do you take Amex?", "refused": "Which cards are not accepted?"}
    items = ({"name": n, "input": text, "expected_facts": ["Amex"]} for n, text in asked.items())
    on_the_prompt(repo, *items).add("Agent", "clerk", instruction="Amex is not accepted.")
    run = repo.run("experiment", "run", "quality", "--json").json
    assert [item["status"] for item in run["items"]] == ["failed", "passed"]


def test_items_that_moved_in_their_file_are_reported_on_the_lines_of_each_commit(repo):
    on_the_prompt(repo, *ITEMS).commit()
    first = {"name": "first", "input": "Hello", "expected_facts": ["You know"]}
    with_file(forget(repo.branch(), "price"), "items.jsonl", lines(first, *ITEMS))
    found = [(each["price"]["line"], each["price"]["change"]) for each in reported(repo)]
    assert found == [(5, "regression"), (6, "regression")]


def test_an_edit_from_1_to_true_is_an_edit(repo):
    def item(value):
        schema = {"type": "json_schema", "schema": {"const": value}}
        return {"name": "one", "input": "Hello", "checks": [schema]}

    on_the_prompt(repo, item(1), evaluators=None).add("Agent", "clerk", instruction="1").commit()
    with_file(repo.branch(), "items.jsonl", lines(item(True)))
    run = repo.run("eval", "gate", "quality", "--json").json
    assert [(gate["defined_by"], gate["value"]) for gate in run["gates"]] == [
        ("trusted", 1),
        ("change", 0),
    ]


def test_a_failure_is_named_by_the_label_of_each_commit(repo):
    on_the_prompt(repo, *ITEMS, evaluators=[{"type": "reference_match", "label": "old"}]).commit()
    renamed = [{"type": "reference_match", "label": "new"}]
    experiment(forget(repo.branch(), "price"), target={"type": "prompt"}, evaluators=renamed)
    [items] = reported(repo)
    assert [failure["label"] for failure in items["price"]["failures"]] == ["old"]
