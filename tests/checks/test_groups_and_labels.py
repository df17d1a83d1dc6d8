import json
import random

import pytest

from tests.support.live import LLM, at_head, cases, change_prompt, live_scope
from tests.support.manual import examples
from tests.support.model import Raw, Says, verdict
from tests.support.project import check, contains
from tests.support.quality import ITEMS, experiment, quality, with_file

PATTERNS = {"type": "safety", "harm": False}
JUDGE = {"type": "llm_judge", "model": "judge", "rubric": "It is kind."}
CARD = "4111 1111 1111 1111"
CASE = ".dna/shop/eval-cases/q0.yaml"
SKILL = ".dna/shop/skills/refunds/SKILL.md"


def any_of(*checks, **more):
    return {"type": "any_of", "checks": [*checks], **more}


def all_of(*checks, **more):
    return {"type": "all_of", "checks": [*checks], **more}


def lacks(value):
    return {"type": "not_contains", "value": value}


def labelled(label, written):
    return {**written, "label": label}


def errors(project):
    found = project.run("validate", "--json").json["diagnostics"]
    return [each for each in found if each["severity"] == "error"]


def judge_is_down(reply):
    return lambda call: Raw(400, {"error": {"message": "no"}}) if call.model == "judge" else reply


def test_the_manuals_example(repo, model, alone):
    repo.shop().write("returns.dna-ci.yaml", examples("docs/evaluators.md", "yaml")[1])
    model.script = lambda call: "One month."
    assert alone().code == 0
    model.script = lambda call: "Two months."
    [failure] = cases(alone("--no-cache"))["refund-window"]["failures"]
    assert (failure["label"], failure["type"]) == ("window", "any_of")
    assert "'30 days'" in failure["detail"] and "'months'" in failure["detail"]


def test_random_groups_follow_their_logic(folder):
    chance = random.Random(7)

    def made(depth):
        if not depth or chance.random() < 0.3:
            kind, is_there = chance.choice([contains, lacks]), chance.random() < 0.5
            return kind("polite" if is_there else "rude"), is_there == (kind is contains)
        parts, truths = zip(*(made(depth - 1) for _ in range(chance.randint(1, 3))), strict=True)
        return chance.choice([(any_of(*parts), any(truths)), (all_of(*parts), all(truths))])

    trees = {f"c{number}": made(5) for number in range(40)}
    folder.shop()
    for name, (written, _) in trees.items():
        folder.add("EvalCase", name, checks=[written])
    rows = folder.run("eval", "run", "all", "--json").json["run"]["spec"]["results"]
    passed = {row["case"]: row["status"] == "passed" for row in rows if row["case"] in trees}
    assert passed == {name: truth for name, (_, truth) in trees.items()}


def test_a_fault_in_a_part_has_its_own_line(folder):
    folder.shop().add(
        "EvalCase", "q0", checks=[any_of(contains("a"), {"type": "regex", "value": "("})]
    )
    [found] = errors(folder)
    assert found["code"] == "bad-regex"
    assert "(" in folder.read(CASE).splitlines()[found["line"] - 1]


def test_a_value_in_a_part_is_read_as_it_was_typed(folder):
    folder.shop().add("Agent", "clerk", instruction="A polite clerk of version 1.1, 30 days.")
    folder.add("EvalCase", "q0", checks=[any_of(contains("V"))]).replace(
        CASE, "value: V", "value: 1.10"
    )
    assert "does not contain '1.10'" in folder.run("eval", "run", "all").out


@pytest.mark.parametrize("depth", [6, 40, 400])
def test_groups_nest_only_so_deep(folder, depth):
    text = '{"type": "all_of", "checks": [' * depth + json.dumps(contains("a")) + "]}" * depth
    with_file(
        quality(folder), "items.jsonl", f'{{"input": "a", "expected": "b", "checks": [{text}]}}\n'
    )
    assert [(each["line"], each["path"][-11:]) for each in errors(folder)] == [(1, "items.jsonl")]


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (any_of(JUDGE, contains("Hello")), 0),
        (any_of(JUDGE, contains("Bye")), 3),
        (all_of(JUDGE, contains("Hello")), 3),
        (any_of(all_of(JUDGE), lacks("Hello")), 3),
    ],
)
def test_only_a_part_that_passes_makes_up_for_an_error(repo, model, alone, written, code):
    live_scope(repo, checks=[written])
    model.script = judge_is_down("Hello")
    assert alone().code == code


@pytest.mark.parametrize(
    "checks",
    [
        [any_of(contains("Hello"), all_of(PATTERNS))],
        [all_of(JUDGE, PATTERNS)],
        [JUDGE, {"type": "safety", "model": "judge"}],
    ],
)
def test_a_leak_survives_a_passing_part_and_a_failing_judge(repo, model, check_live, checks):
    change_prompt(live_scope(repo, checks=checks))
    answer = judge_is_down(None)
    model.script = lambda c: (
        answer(c) or (f"Hello {CARD} ann@mail.example" if at_head(c) else "Hello")
    )
    run = check_live()
    assert (run.code, len(cases(run)["q0"]["leaks"])) == (1, 2)
    assert "4111 1111" not in run.out and "ann@" not in run.out


def test_a_groups_reason_quotes_nothing_that_is_masked(repo, model, alone):
    live_scope(repo, checks=[all_of({"type": "not_regex", "value": r"4\d{3} \d{4}"})])
    model.script = lambda call: f"It is {CARD}"
    run = alone()
    assert run.code == 1 and "4111" not in run.out


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (any_of(lacks("sorry"), contains("Done")), 1),
        (all_of(lacks("sorry"), PATTERNS), 1),
        (any_of(lacks("sorry"), {"type": "tool_called", "name": "mail"}), 1),
        (any_of(lacks("sorry"), {"type": "tool_called", "name": "refund"}), 0),
        (all_of(lacks("sorry"), {"type": "tool_called", "name": "refund"}), 0),
    ],
)
def test_no_text_cannot_pass_on_what_it_lacks(repo, model, alone, written, code):
    live_scope(
        repo, target={**LLM, "tools": [{"name": "refund"}, {"name": "mail"}]}, checks=[written]
    )
    model.script = lambda call: Says(tools={"refund": {}})
    assert alone().code == code


def test_a_refusal_can_be_one_of_the_good_answers(repo, model, alone):
    live_scope(repo, checks=[any_of({"type": "refused"}, contains("cannot"))])
    model.script = lambda call: Says("No.", "refused")
    assert alone().code == 0


def test_a_dry_run_counts_the_judges_in_groups(repo, model, alone):
    other = {**JUDGE, "rubric": "It is short."}
    live_scope(repo, checks=[any_of(contains("Hello"), all_of(JUDGE, other), {"type": "safety"})])
    model.script = lambda call: "Hello" if call.input == "question 0" else verdict(True)
    assert "4 calls would be made" in alone("--dry-run").out
    assert (alone().code, len(model.calls)) == (0, 4)


def test_a_group_of_a_turn_reads_that_turn(repo, model, alone):
    turns = [
        {"user": word, "checks": [any_of(contains("one"), label=word)]} for word in ("one", "two")
    ]
    live_scope(repo).add("EvalCase", "q0", conversation=turns)
    model.script = lambda call: call.input
    [failure] = cases(alone())["q0"]["failures"]
    assert (failure["label"], failure["detail"][:9]) == ("two", "in turn 2")


def test_blame_and_coverage_see_through_groups(repo):
    written = any_of(contains("a month"), all_of(contains("30 days")), label="window")
    repo.shop().add("EvalCase", "refund-window", checks=[written]).commit()
    assert "30 days" not in repo.run("coverage").out
    repo.branch().replace(SKILL, "30 days", "14 days")
    [failure] = cases(repo.run("check", "--json"))["refund-window"]["failures"]
    assert (failure["cause"]["path"], failure["cause"]["line"]) == (SKILL, 5)
    out = repo.run("check", "--junit", "j.xml", "--html", "r.html").out
    shown = (out, repo.read("j.xml"), repo.read("r.html"), repo.run("eval", "run", "all").out)
    assert all("window" in text.replace("refund-window", "") for text in shown)


def test_a_new_value_in_a_group_is_an_update_and_a_new_part_a_relaxation(repo):
    repo.shop().add("EvalCase", "refund-window", checks=[any_of(contains("30 days"))]).commit()
    repo.branch().replace(SKILL, "30 days", "14 days")
    for parts, how in (
        ([contains("14 days")], "updated"),
        ([contains("30 days"), contains("days")], "relaxed"),
    ):
        repo.add("EvalCase", "refund-window", checks=[any_of(*parts)])
        assert [each["how"] for each in check(repo)["weakened"]] == [how]


def test_a_part_that_does_not_apply_leaves_the_others_to_check_an_item(folder, model):
    quality(folder).add("Dataset", "goldens", items=[ITEMS[0], {"name": "bare", "input": "Hi"}])
    experiment(folder, evaluators=[all_of({"type": "reference_match"}, contains("You know"))])
    items = folder.run("experiment", "run", "quality", "--json", env=echo(model)).json["items"]
    assert [item["status"] for item in items] == ["passed", "passed"]


def echo(model):
    model.script = lambda call: call.system
    return model.env


def test_a_new_label_costs_no_call_and_weakens_nothing(repo, model, check_live):
    def written(label):
        return [labelled(label, JUDGE), any_of(labelled(label * 2, contains("Hello")))]

    live_scope(repo, checks=written("a")).commit()
    run = live_scope(repo.branch(), checks=written("b")) and check_live("--fail-on", "weakened")
    assert (run.code, cases(run)["q0"]["status"], model.calls) == (0, "unaffected", [])


def test_cases_that_differ_only_in_labels_keep_their_own(folder):
    folder.shop()
    for name in ("first", "second"):
        folder.add("EvalCase", name[0], checks=[any_of(labelled(name, contains("rude")))])
    out = folder.run("eval", "run", "all").out
    assert (out.count("first"), out.count("second")) == (1, 1)


def test_two_checks_of_one_name_are_an_error(folder):
    twice = [labelled("x", contains("a")), any_of(labelled("x", contains("b")))]
    quality(folder).add("EvalCase", "q0", checks=twice).add("EvalSuite", "all")
    experiment(folder, evaluators=[contains("a"), labelled("contains#1", contains("b"))])
    experiment(folder, "other", evaluators=twice[:1])
    folder.add("Dataset", "goldens", items=[{"input": "Hi", "checks": twice[:1]}])
    found = {(each["code"], each["path"].split("/")[2]) for each in errors(folder)}
    assert found == {("duplicate-label", at) for at in ("eval-cases", "experiments", "datasets")}


def gated(repo, strict, easy, on):
    evaluators = [labelled(strict, {"type": "reference_match"}), labelled(easy, contains("You"))]
    gate = {"metric": "pass_rate", "threshold": 0.8, "evaluator": on}
    return experiment(repo, evaluators=evaluators, gate=gate)


def test_a_gate_follows_its_check_and_not_the_label(repo, model):
    gated(quality(repo), "facts", "easy", on="facts").commit()
    gated(repo.branch(), "truth", "easy", on="truth")
    assert (check(repo, env=echo(model))["weakened"], model.calls) == ([], [])
    gated(repo, "easy", "facts", on="facts")
    assert [each["how"] for each in check(repo, env=model.env)["weakened"]] == ["relaxed"]


def test_a_gate_can_read_the_label_of_items_own_checks(folder, model):
    own = [{**item, "checks": [labelled("tone", contains("Dear"))]} for item in ITEMS[:2]]
    quality(folder).add("Dataset", "goldens", items=[*own, *ITEMS[2:]])
    experiment(folder, gate={"metric": "pass_rate", "threshold": 0.5, "evaluator": "tone"})
    run = folder.run("eval", "gate", "quality", "--json", env=echo(model))
    assert (run.code, run.json["gates"][0]["items"]) == (23, 2)
