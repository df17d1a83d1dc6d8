"""A suite file's app gets its variables, its base and its paths as a DNA scope's does."""

import pytest
import yaml

from tests.support.live import cases
from tests.support.model import Raw
from tests.support.own_app import PATHS, two_servers, with_app
from tests.support.project import contains, notes

BODY = {"q": "{{input}}", "size": "{{size}}", "system": "{{prompt}}"}
TARGET = {"type": "app", "body": BODY, "reply": "out"}
CASE = {"name": "fit", "vars": {"thing": "{{size}} boots", "size": 42}, "checks": [contains("Yes")]}


def says(text):
    return lambda call: Raw(200, {"out": text})


def suite(repo, **changes):
    spec = {"prompt": "system.md", "target": TARGET, "cases": [CASE], **changes}
    spec.setdefault("messages", [{"role": "user", "content": "Any {{thing}}?"}])
    repo.write("system.md", "You sell size {{size}}.")
    return with_app(repo).write("dna-ci.yaml", yaml.safe_dump(spec))


def test_a_cases_variables_fill_the_body_once(repo, model, alone):
    suite(repo)
    assert alone(*two_servers(model, "", says("Yes"))[:2]).code == 0
    assert model.calls[0].body == {
        "q": "Any {{size}} boots?",
        "size": 42,
        "system": "You sell size 42.",
    }


@pytest.mark.parametrize("own", [{}, {"target": {**TARGET, "path": "system.md"}, "input": "Hi"}])
def test_the_base_of_a_filled_case_goes_to_the_bases_app(repo, model, check_live, own):
    suite(repo, cases=[{**CASE, **own}]).commit()
    repo.branch()
    options = two_servers(model, says("Yes"), says("No"))
    assert cases(check_live(*options, *PATHS))["fit"]["status"] == "unaffected"
    assert cases(check_live(*options))["fit"]["change"] == "regression"


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({}, 0),
        ({"messages": [{"role": "user", "content": "Got {{thing}}?"}]}, 23),
        ({"model": "openai:new"}, 23),
    ],
)
def test_a_gate_on_a_datasets_columns(repo, model, check_live, edit, code):
    gated = {"cases": [], "dataset": {"file": "rows.csv"}, "checks": [contains("Yes")]}
    gated["gate"] = {"metric": "pass_rate", "threshold": 1}
    suite(repo, **gated).write("rows.csv", "input,thing,size\nHi,boots,42\nHo,hats,7\n").commit()
    suite(repo.branch(), **gated, **edit)
    run = check_live(*two_servers(model, says("Yes"), says("No")), *PATHS)
    assert run.code == code, notes(run)
    assert {str(call.body["size"]) for call in model.calls} == ({"42", "7"} if code else set())


def test_with_a_credential_the_body_is_the_merged_suites(repo, model, check_live):
    suite(repo).commit()
    suite(repo.branch(), target={**TARGET, "body": {"drop": "all"}})
    options = two_servers(model, says("Yes"), says("Yes"))
    assert check_live(*options, "--target-header", "app=X-Key:KEY", KEY="0123456789").code == 0
    assert {tuple(sorted(call.body)) for call in model.calls} == {("q", "size", "system")}


def test_a_new_case_meets_the_bases_app_in_the_form_that_it_knows(repo, model, check_live):
    suite(repo).commit()
    both = [CASE, {**CASE, "name": "new", "vars": {"thing": "hats", "size": 7}}]
    suite(repo.branch(), target={**TARGET, "reply": "said"}, cases=both)
    run = check_live(*two_servers(model, says("Yes"), lambda call: Raw(200, {"said": "Yes"})))
    assert (run.code, cases(run)["new"]["status"]) == (0, "passed")


@pytest.mark.parametrize("key", ["toolcalls", "toolCalls", "tool-calls", "tool_call"])
def test_a_misspelt_path_to_the_calls_is_an_error(repo, key):
    run = suite(repo, target={**TARGET, key: "steps"}).run("validate")
    assert run.code == 2 and "did you mean 'tool_calls'?" in run.out


GATED = {
    "cases": [],
    "dataset": {"items": [{"name": n, "vars": {"thing": n, "size": 7}} for n in ("hat", "cap")]},
    "checks": [contains("Yes")],
    "gate": {"metric": "pass_rate", "threshold": 1},
}
RESHAPED = {**TARGET, "body": {"ask": "{{input}}"}, "reply": "said"}


def reshaped(repo, **changes):
    suite(repo, **GATED).commit()
    return suite(repo.branch(), **{**GATED, "target": RESHAPED, **changes})


def in_new_shape(text):
    return lambda call: Raw(200, {"said": text}) if "ask" in call.body else Raw(422, {})


@pytest.mark.parametrize("options", [2, 4], ids=["alone", "with the base's app"])
def test_a_gate_follows_its_app_to_a_new_shape(repo, model, check_live, options):
    reshaped(repo)
    apps = two_servers(model, says("Yes"), in_new_shape("Yes"))[:options]
    run = check_live(*apps)
    assert run.code == 0, notes(run)
    assert [(g["defined_by"], g["passed"]) for g in run.json["gates"]] == [("trusted", True)]
    assert [(each["kind"], each["how"]) for each in run.json["weakened"]] == [
        ("experiment", "relaxed")
    ]
    assert not any("ask" in call.body for call in model.calls if call.path == "/base")
    assert check_live(*apps, "--fail-on", "weakened").code == 1


def test_a_new_shape_brings_no_other_edit_with_it(repo, model, check_live):
    reshaped(repo, checks=[contains("No")], gate={"metric": "pass_rate", "threshold": 0})
    assert check_live(*two_servers(model, says("Yes"), in_new_shape("No"))).code == 23


def test_a_gate_is_not_pointed_away_from_a_reply_that_is_still_there(repo, model, check_live):
    reshaped(repo, target={**TARGET, "reply": "said"})
    options = two_servers(model, says("Yes"), lambda call: Raw(200, {"out": "No", "said": "Yes"}))
    assert check_live(*options).code == 23


def test_with_a_credential_a_gate_keeps_the_merged_shape(repo, model, check_live):
    reshaped(repo)
    options = two_servers(model, says("Yes"), in_new_shape("Yes"))
    assert check_live(*options, "--target-header", "app=X-Key:KEY", KEY="0123456789").code == 3


@pytest.mark.parametrize(("before", "after"), [({}, {"plan": "team"}), ({"plan": "team"}, {})])
def test_each_side_gets_its_own_variables_for_an_edited_item_too(
    repo, model, check_live, before, after
):
    def write(variables, tag):
        gated = {**GATED, "dataset": "rows.csv", "target": {"type": "app"}, "vars": variables}
        repo.write("dna-ci.yaml", yaml.safe_dump({"prompt": "system.md", **gated}))
        repo.write("system.md", f"You sell {tag}.")
        return repo.write("rows.csv", f"name,input,tags\nsame,Hi,\nedited,Ho,{tag}\n")

    write(before, "hats").commit()
    repo.branch()
    write(after, "caps")
    assert check_live(*two_servers(model, "Yes", "Yes")).code == 0
    for call in model.calls:
        assert call.body["case"].get("vars", {}) == (before if call.path == "/base" else after)
    assert len({(call.path, call.body["case"]["name"]) for call in model.calls}) == 4
