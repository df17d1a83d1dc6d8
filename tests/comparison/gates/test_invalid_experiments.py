"""An experiment that cannot check or measure what it says is invalid, in every command."""

import json

import pytest

from tests.support.model import Says
from tests.support.project import check, contains
from tests.support.quality import ITEMS, experiment, forget, with_file

COMMANDS = ("eval gate quality", "experiment run quality", "agent publish clerk", "deploy")
LATENCY = {"metric": "p95_latency", "threshold": 600}
COST = {"metric": "cost", "threshold": 100}
TIMED = {"type": "max_latency", "value": 60}
SLOW = {"type": "not_regex", "value": r"(\D|\D\D|.)+\d\d\d\d"}
FILE = {"type": "file", "path": "prompt.md"}


def bar(project, **changes):
    return experiment(project, quality_bar=True, **changes)


def with_item(project, **values):
    return project.add("Dataset", "goldens", items=[*ITEMS, {"input": "More?", **values}])


def errors(report):
    return [d["code"] for d in report["diagnostics"] if d["severity"] == "error" and d["new"]]


def assert_invalid(project, code, words, *args, commands=COMMANDS):
    report = check(project, *args)
    assert (report["exit_code"], errors(report)) == (2, [code])
    for command in commands:
        run = project.run(*command.split(), *args)
        assert (run.code, words in run.out + run.err) == (2, True), (command, run)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"checks": [{"type": "not_contains"}]}, "missing-value"),
        ({"checks": [{"type": "max_length", "value": "short"}]}, "wrong-type"),
        ({"checks": [{"type": "not_regex", "value": "("}]}, "bad-regex"),
        ({"checks": [{"type": "tool_called"}]}, "bad-check"),
        ({"expected_facts": ["..."]}, "bad-check"),
        ({"input": " "}, "bad-dataset"),
    ],
)
@pytest.mark.parametrize("file", ["goldens.yaml", "a.jsonl"])
def test_what_makes_a_case_invalid_makes_an_item_invalid(change, model, values, code, file):
    with_item(bar(change), **values)
    if file == "a.jsonl":
        rows = [*ITEMS, {"input": "More?", **values}]
        with_file(change, file, "\n".join(map(json.dumps, rows)))
    assert_invalid(change, code, f"{file}:")
    assert model.calls == []


def test_a_faulty_item_can_be_rejected_and_then_does_not_count(shop, model):
    with_item(shop, checks=[{"type": "not_contains"}])
    assert shop.run("dataset", "reject", "goldens", "more").code == 0
    assert shop.run("eval", "gate", "quality").code == 0


def test_a_faulty_item_on_main_does_not_block_its_repair(change, model):
    with_item(change, checks=[{"type": "max_length", "value": "short"}])
    change.git("branch", "-f", "main", change.commit())
    assert check(change)["exit_code"] == 0
    assert check(forget(change, "seats"))["exit_code"] == 3
    assert check(with_item(change, checks=[contains("You")]))["exit_code"] == 0


@pytest.mark.parametrize("target", [{"type": "prompt"}, {"type": "llm", "model": "small"}])
def test_a_slow_pattern_is_invalid_and_does_not_block_its_repair(change, model, target):
    with_item(bar(change, target=target), checks=[SLOW])
    assert_invalid(change, "slow-regex", "goldens.yaml:", commands=["agent publish clerk"])
    change.git("branch", "-f", "main", change.commit())
    with_item(forget(change, "seats"), checks=[contains("You")])
    assert check(change)["exit_code"] == 0


def test_a_schema_that_cannot_be_applied_is_invalid(change, model):
    model.script = lambda call: "{}"
    bar(change, evaluators=[{"type": "json_schema", "schema": {"$ref": "#/$defs/gone"}}])
    assert_invalid(change, "bad-check", "quality.yaml:")


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ({"tenant": "nobody"}, "unknown-tenant"),
        ({**FILE, "vars": {"a": "b"}}, "undefined-variable"),
    ],
)
def test_a_fault_in_the_target_is_invalid_as_for_a_case(change, model, target, code):
    experiment(change.write("prompt.md", "Hello {{name}}"), target=target)
    assert_invalid(change, code, "quality.yaml:", commands=COMMANDS[:2])


@pytest.mark.parametrize(
    "evaluator", [{"type": "reference_match"}, {"type": "llm_judge", "template": "factuality"}]
)
def test_an_evaluator_that_applies_to_no_item_is_invalid(change, model, evaluator):
    with_file(change, "a.csv", "input,solution\nHow long?,30 days\n")
    bar(change, evaluators=[evaluator, {"type": "safety"}])
    assert_invalid(change, "unused-evaluator", "applies to no")
    assert change.run("validate").code == 2


@pytest.mark.parametrize(
    "changes",
    [
        {"target": {"type": "prompt"}, "gate": COST},
        {"target": {"type": "prompt"}, "gate": LATENCY},
        {"target": {"type": "app"}, "gate": COST},
        {"target": {"type": "prompt"}, "evaluators": [TIMED]},
        {
            "target": {"type": "prompt"},
            "gate": LATENCY,
            "evaluators": [{"type": "safety", "model": "judge"}],
        },
    ],
)
def test_time_and_cost_need_a_target_that_has_them(change, model, changes):
    assert_invalid(bar(change, **changes), "nothing-to-measure", "quality.yaml:")
    assert not [call for call in model.calls if call.model == "judge"]


def test_an_item_cannot_time_a_prompt(change, model):
    with_item(bar(change, target={"type": "prompt"}), checks=[TIMED])
    assert_invalid(change, "nothing-to-measure", "goldens.yaml:")


def test_an_app_in_place_of_a_built_in_target_has_a_time_but_no_cost(shop, model):
    experiment(shop, target={"type": "prompt"}, gate=LATENCY)
    assert shop.run("eval", "gate", "quality", "--target", f"prompt={model.url}/app").code == 0
    experiment(shop, gate=COST)
    assert shop.run("eval", "gate", "quality", "--target", f"llm={model.url}/app").code == 2


@pytest.mark.parametrize("gate", [LATENCY, COST])
def test_a_target_that_never_answers_is_neither_quick_nor_cheap(shop, model, gate):
    model.script = lambda call: Says("No.", "refused")
    run = experiment(shop, gate=gate).run("eval", "gate", "quality", "--price", "small=1/1")
    assert run.code == 3


def test_a_prompt_that_does_not_compose_meets_no_threshold(shop):
    shop.add("Agent", "clerk", instruction="Hello", layout="sideways")
    experiment(shop, target={"type": "prompt"}, gate={"metric": "pass_rate", "threshold": 0})
    assert shop.run("eval", "gate", "quality").code == 23
