"""`experiment run` and `eval gate`."""

import itertools

import pytest

from tests.support.model import Raw, Says, verdict
from tests.support.quality import ITEMS, experiment, forget, with_file
from tests.support.snapshots import assert_snapshot

RELEVANCE = {"type": "llm_judge", "template": "relevance", "model": "judge"}
FACTUALITY = {"type": "llm_judge", "template": "factuality", "model": "judge"}


def gate(project, *args):
    run = project.run("eval", "gate", "quality", "--json", *args)
    return run.code, run.json["gates"][0]


def failing_on(*words):
    return lambda call: Raw(400, "no") if call.input.split()[-1] in words else call.system


def test_run_shows_each_score_and_leaves_the_verdict_to_the_gate(shop, model):
    evaluators = [{"type": "reference_match"}, {"type": "contains", "value": "You"}]
    experiment(forget(shop, "export", "seats"), evaluators=evaluators)
    run = shop.run("experiment", "run", "quality")
    assert run.code == 0
    steady = "".join(line for line in run.out.splitlines(True) if "latency" not in line)
    assert_snapshot("experiment-run.txt", steady)

    data = shop.run("experiment", "run", "quality", "--json").json
    assert (data["metrics"]["pass_rate"], data["metrics"]["mean_score"]) == (0.6, 0.8)
    assert data["metrics"]["interval"] == [0.2307, 0.8824]
    assert [each["pass_rate"] for each in data["evaluators"]] == [0.6, 1]
    assert [check["score"] for check in data["items"][1]["checks"]] == [0, 1]
    assert (data["usage"]["calls"], data["usage"]["cached"]) == (0, 5)

    run = shop.run("eval", "gate", "quality")
    assert (run.code, len(model.calls)) == (23, 15)
    assert_snapshot("eval-gate.txt", run.out)


def test_repeats_do_not_narrow_the_interval(shop, model):
    once = gate(shop)[1]["interval"]
    assert gate(experiment(shop, repeat=4))[1]["interval"] == once == [0.5655, 1]
    assert len(model.calls) == 20


def test_each_repeat_counts(shop, model):
    turn = itertools.count()
    model.script = lambda call: call.system if next(turn) % 2 else "Pardon?"
    args = ("--repeat", "2", "--concurrency", "1", "--json")
    data = shop.run("experiment", "run", "quality", *args).json
    assert data["metrics"]["pass_rate"] == 0.5
    assert {(item["status"], item["passed"]) for item in data["items"]} == {("failed", 1)}


@pytest.mark.parametrize(
    ("condition", "code", "value"),
    [
        ({"metric": "pass_rate", "threshold": 0.8}, 0, 0.8),
        ({"metric": "pass_rate", "threshold": 0.8000001}, 23, 0.8),
        ({"metric": "mean_score", "threshold": 0.9}, 0, 0.9),
        ({"metric": "mean_score", "threshold": 0.9, "evaluator": "reference_match"}, 23, 0.8),
        ({"metric": "pass_rate", "threshold": 1, "evaluator": "relevance"}, 0, 1),
        ({"metric": "cost", "threshold": 0.00006}, 0, 0.00006),
        ({"metric": "cost", "threshold": 0.00005}, 23, 0.00006),
    ],
)
def test_metrics_meet_their_thresholds_exactly(shop, model, condition, code, value):
    model.script = lambda call: verdict(True) if call.model == "judge" else call.system
    experiment(
        forget(shop, "seats"), gate=condition, evaluators=[{"type": "reference_match"}, RELEVANCE]
    )
    for _ in ("cold", "warm"):
        found = gate(shop, "--price", "small=0.1/0.2", "--price", "judge=1/1")
        assert (found[0], found[1]["value"]) == (code, value)


def test_every_gate_of_a_list_must_hold(shop, model):
    conditions = [{"metric": "p95_latency", "threshold": limit} for limit in (600, 0)]
    run = experiment(shop, gate=conditions).run("eval", "gate", "quality", "--json")
    assert (run.code, [each["passed"] for each in run.json["gates"]]) == (23, [True, False])


def test_a_cost_gate_needs_a_price(shop, model):
    code, found = gate(experiment(shop, gate={"metric": "cost", "threshold": 100}))
    assert (code, found["value"]) == (3, None)
    assert "--price" in found["reason"]


@pytest.mark.parametrize(
    ("lost", "forgotten", "code", "value"),
    [
        (["seats"], [], 0, 0.8),
        (["seats"], ["export"], 3, 0.6),
        (["seats"], ["export", "hours"], 23, 0.4),
    ],
)
def test_an_item_that_could_not_run_decides_only_when_it_could_matter(
    shop, model, lost, forgotten, code, value
):
    model.script = failing_on(*lost)
    found = gate(forget(shop, *forgotten))
    assert (found[0], found[1]["value"], found[1]["items"]) == (code, value, 5)
    assert shop.run("experiment", "run", "quality").code == 3


def test_no_answer_meets_no_threshold(shop, model):
    model.script = lambda call: Says("No.", "refused")
    assert gate(experiment(shop, gate={"metric": "pass_rate", "threshold": 0}))[0] == 3


def test_a_lost_answer_may_have_been_slow(shop, model):
    model.script = failing_on("seats")
    assert gate(experiment(shop, gate={"metric": "p95_latency", "threshold": 600}))[0] == 3


@pytest.mark.parametrize("metric", ["pass_rate", "cost"])
def test_a_dataset_of_drafts_cannot_pass(shop, model, metric):
    shop.add("Dataset", "goldens", items=[{**item, "status": "draft"} for item in ITEMS])
    code, found = gate(experiment(shop, gate={"metric": metric, "threshold": 0}))
    assert (code, found["drafts"], model.calls) == (23, 5, [])
    assert shop.run("experiment", "run", "quality").code == 2


def test_a_blank_cell_is_no_check_and_no_check_is_no_pass(shop, model):
    model.script = lambda call: verdict(True) if call.model == "judge" else call.system
    with_file(shop, "a.csv", "name,input,expected,expected_facts\na,q,,30 days\nb,r,,\n")
    experiment(shop, evaluators=[{"type": "reference_match"}, FACTUALITY])
    code, found = gate(shop)
    assert (code, found["value"], found["failed_items"]) == (23, 0.5, ["b"])
    assert "unchecked-item" in shop.run("validate").out

    experiment(shop, evaluators=[{"type": "reference_match"}, RELEVANCE])
    assert gate(shop)[1]["value"] == 1


def test_an_item_may_have_turns_and_checks_of_its_own(shop, model):
    turns = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Again"}]
    item = {"input": turns, "checks": [{"type": "contains", "value": "absent"}]}
    shop.add("Dataset", "goldens", items=[*ITEMS, item])
    assert gate(shop)[1]["failed_items"] == ["again"]


def test_a_prompt_target_needs_no_model(shop):
    assert gate(experiment(shop, target={"type": "prompt"}), "--offline")[0] == 0


@pytest.mark.parametrize("flag", ["--offline", "--dry-run"])
def test_no_call_decides_no_gate(shop, model, flag):
    assert (gate(shop, flag)[0], model.calls) == (3, [])


def test_a_dry_run_counts_the_calls(shop, model):
    run = experiment(shop, repeat=3).run("experiment", "run", "quality", "--dry-run")
    assert (run.code, model.calls) == (0, [])
    assert "15 calls would be made" in run.out


@pytest.mark.parametrize(
    ("changes", "name", "words"),
    [
        ({"gate": None}, "quality", "has no gate"),
        ({}, "qualty", "did you mean 'quality'"),
        ({"agent": "clark"}, "quality", "did you mean 'clerk'"),
        ({"dataset": "golden"}, "quality", "did you mean 'goldens'"),
        ({"gate": {"metric": "pas_rate", "threshold": 1}}, "quality", "quality.yaml:"),
    ],
)
def test_a_gate_that_cannot_be_run_is_invalid(shop, model, changes, name, words):
    run = experiment(shop, **changes).run("eval", "gate", name)
    assert (run.code, model.calls) == (2, [])
    assert words in run.err


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"dataset": "gone"}, "unknown-dataset"),
        ({"agent": "gone"}, "unknown-agent"),
        ({"quality_bar": True, "gate": None}, "bad-quality-bar"),
        ({"quality_bar": True, "target": {"type": "llm", "agent": "other"}}, "bad-quality-bar"),
        ({"quality_bar": True, "target": {"type": "llm", "path": "p.md"}}, "bad-quality-bar"),
        ({"target": {"type": "llm", "agent": "other"}}, "bad-experiment"),
        ({"target": {"type": "llm", "modle": "small"}}, "unknown-key"),
        ({"gate": {"metric": "pass_rate", "threshold": 80}}, "bad-experiment"),
        ({"gate": {"metric": "cost", "threshold": float("nan")}}, None),
        ({"gate": {"metric": "pass_rate", "threshold": 1, "evaluator": "x"}}, "unknown-evaluator"),
        ({"evaluators": [{"type": "regex", "value": "("}]}, "bad-regex"),
        ({"evaluators": [{"type": "llm_judge", "model": "judge"}]}, "bad-check"),
        ({"test_end_user": {"end_user_id": "someone"}}, "unknown-test-user"),
    ],
)
def test_validate_finds_what_is_wrong_with_an_experiment(shop, changes, code):
    forget(shop, agent="other").write("p.md", "A prompt")
    run = experiment(shop, **changes).run("validate", "--json")
    [found] = run.json["diagnostics"]
    assert (run.code, found["code"]) == (2, code or found["code"])


def test_an_agent_has_one_bar(shop):
    experiment(experiment(shop, quality_bar=True), "second", quality_bar=True)
    [found] = shop.run("validate", "--json").json["diagnostics"]
    assert "two quality bars" in found["message"]


def test_a_score_on_another_scale_does_not_go_into_a_mean(shop, model):
    judge = {"type": "llm_judge", "rubric": "It helps.", "model": "judge"}
    experiment(shop, evaluators=[judge], gate={"metric": "mean_score", "threshold": 0.9})
    model.script = lambda call: '{"verdict": "pass", "score": 6}'
    assert shop.run("eval", "gate", "quality").code == 3
