"""`experiment create`, `set-gate`, `list`, `estimate` and `compare`."""

import json
import re

import pytest
import yaml

from tests.support.quality import EXPERIMENT, FACTS, ITEMS, SCOPE, experiment, forget, quality
from tests.support.snapshots import assert_snapshot

SUITE = """\
# Support's agent
prompt: support.md  # Owned by the support team
model: small
"""
GOLDENS = "input,expected\nHow long?,30 days\nHow many?,9 seats\n"


@pytest.fixture
def shop(folder, model):
    return quality(folder)


@pytest.fixture
def plain(folder, model):
    folder.write("bot/support.dna-ci.yaml", SUITE).write("bot/support.md", "Refunds: 30 days.")
    return folder.write("bot/goldens.csv", GOLDENS)


def do(project, words, *args):
    return project.run("experiment", *words.split(), *args)


def files(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}


def test_a_created_experiment_runs(shop):
    shop.remove(EXPERIMENT)
    (shop.path / SCOPE / "experiments").rmdir()
    words = "create tone --dataset goldens --model small --evaluator reference_match --evaluator"
    done = do(shop, words, "{type: contains, value: You}")
    assert done.out.startswith(f"Created tone in {SCOPE}/experiments/tone.yaml.")
    assert yaml.safe_load(shop.read(f"{SCOPE}/experiments/tone.yaml"))["spec"] == {
        "agent": "clerk",
        "dataset": "goldens",
        "target": {"type": "llm", "model": "small"},
        "evaluators": [{"type": "reference_match"}, {"type": "contains", "value": "You"}],
    }
    assert do(shop, "run tone --json").json["metrics"]["pass_rate"] == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("create quality --dataset goldens --evaluator safety", "already an experiment"),
        ("create ../up --dataset goldens --evaluator safety", "cannot name a file"),
        ("create x --dataset golden --evaluator safety --model m", "'golden' does not exist"),
        ("create x --dataset goldens --evaluator safety --agent clark", "no agent named 'clark'"),
        ("create x --dataset goldens --evaluator is_json", "has no model"),
        ("create x --dataset goldens --evaluator llm_judge --model m", "has no question to ask"),
        ("create x --dataset goldens --evaluator saftey --model m", "saftey"),
        ("create x --dataset goldens --evaluator {type: --model m", "is not an evaluator"),
        ("set-gate quality pass_rate=80", "cannot have the threshold 80"),
        ("set-gate quality pass_rate:tone=0.5", "no evaluator is called 'tone'"),
        ("set-gate quality speed=1", "'speed' is not a metric"),
        ("set-gate quality pass_rate=1.2.3", "is not a threshold"),
        ("set-gate quality 0.8", "is not METRIC=THRESHOLD"),
        ("set-gate quality", "give the conditions, or --remove"),
        ("set-gate qualty pass_rate=1", "no experiment named 'qualty'"),
    ],
)
def test_a_wrong_request_writes_nothing(shop, words, said):
    before, done = files(shop), do(shop, words)
    assert (done.code, files(shop)) == (2, before)
    assert said in done.err


def test_a_suite_becomes_its_own_experiment_and_keeps_its_comments(plain):
    assert do(plain, "create support --dataset goldens.csv --evaluator reference_match").code == 0
    assert do(plain, "set-gate support pass_rate=0.5").code == 0
    text = plain.read("bot/support.dna-ci.yaml")
    assert text.startswith(SUITE)
    assert yaml.safe_load(text)["gate"] == {"metric": "pass_rate", "threshold": 0.5}
    assert plain.run("eval", "gate", "support").code == 0
    done = do(plain, "create support --dataset support --evaluator is_json")
    assert done.code == 2 and "already an experiment" in done.err


def test_an_experiment_of_another_name_is_a_second_suite(plain):
    do(plain, "create support --dataset goldens.csv --evaluator reference_match")
    assert do(plain, "create big --dataset support --evaluator is_json --model large").code == 0
    assert [*yaml.safe_load_all(plain.read("bot/support.dna-ci.yaml"))][1] == {
        "name": "big",
        "prompt": "support.md",
        "model": "large",
        "dataset": "goldens.csv",
        "checks": [{"type": "is_json"}],
    }
    assert do(plain, "set-gate big pass_rate=1").code == 0
    assert plain.run("eval", "gate", "big").code == 23
    done = do(plain, "create x --agent support --dataset none.csv --evaluator is_json")
    assert done.code == 2 and "none.csv" in done.err


def test_saving_a_gate_changes_only_its_own_lines(shop):
    text = shop.read(EXPERIMENT).replace("threshold: 0.8", "threshold: 0.8  # Agreed")
    shop.write(EXPERIMENT, text.replace("\n", "\r\n"))
    do(shop, "set-gate quality pass_rate=85%")
    wanted = text.replace("0.8", "0.85").replace("\n", "\r\n")
    assert (shop.path / EXPERIMENT).read_bytes().decode() == wanted
    assert do(shop, "set-gate quality pass_rate=0.85").out.startswith("Nothing to change.")
    do(shop, "set-gate quality --remove")
    assert "gate" not in shop.read(EXPERIMENT)


def test_a_quality_bar_keeps_a_gate(shop):
    done = do(experiment(shop, quality_bar=True), "set-gate quality --remove")
    assert done.code == 2 and "the quality bar has no gate" in done.err


def test_the_estimate_is_the_calls_that_a_run_makes(shop, model):
    verdict = json.dumps({"reason": "Fine.", "verdict": "pass", "score": 1})
    model.script = lambda call: verdict if "You grade" in call.system else "An answer."
    judge = {"type": "llm_judge", "template": "relevance", "model": "wise"}
    experiment(shop, evaluators=[judge, {"type": "reference_match"}], repeat=2)
    assert do(shop, "estimate quality --json").json["cost"] is None
    found = do(shop, "estimate quality --json --price small=0/1000 --price wise=0/0").json
    assert [(p["to"], p["calls"]) for p in found["parts"]] == [
        ("openai:small", 10),
        ("openai:wise", 10),
    ]
    assert (found["cost"], model.calls) == (pytest.approx(10 * 300 / 1000), [])
    assert do(shop, "run quality --json").json["usage"]["calls"] == found["calls"]


@pytest.fixture
def two_models(shop, model):
    """Run 1 misses the price, and run 2 on another model misses the seats and the hours."""
    lacks = {"small": ["price"], "large": ["seats", "hours"]}
    model.script = lambda c: "; ".join(v for k, v in FACTS.items() if k not in lacks[c.model])
    do(shop, "run quality"), do(shop, "run quality --model large")
    return shop


@pytest.mark.parametrize("names", ["", "1 2", "small large", "openai:small"])
def test_two_runs_are_compared_item_by_item(two_models, names):
    found = do(two_models, f"compare quality {names} --json").json
    assert (found["first"]["model"], found["second"]["model"]) == ("openai:small", "openai:large")
    moves = [(each["name"], each["move"]) for each in found["items"]]
    assert moves[:3] == [("seats", "worse"), ("hours", "worse"), ("price", "better")]
    assert found["changed"] == []


def test_a_comparison_names_what_else_changed(shop):
    assert "needs two finished runs" in do(shop, "compare quality").err
    do(shop, "run quality")
    renamed = [*ITEMS[1:], {**ITEMS[0], "name": "returns"}]
    do(forget(shop, "seats").add("Dataset", "goldens", agent="clerk", items=renamed), "run quality")
    found = do(shop, "compare quality --json").json
    assert found["changed"] == ["the agent", "the items"]
    moved = {each["name"]: each["move"] for each in found["items"] if each["move"] != "same"}
    assert moved == {"seats": "worse", "returns": "added", "refunds": "removed"}
    assert "has no run '7'" in do(shop, "compare quality 1 7").err


def test_what_people_read(two_models):
    experiment(two_models, "broken", evaluators=[{"type": "nothing"}])
    commands = ("list", "list quality", "estimate quality --price small=1/4", "compare quality")
    texts = [f"$ dna-ci experiment {words}\n{do(two_models, words).out}" for words in commands]
    last = two_models.run("eval", "gate", "quality", "--last").out
    text = "\n".join([*texts, f"$ dna-ci eval gate quality --last\n{last}"])
    assert_snapshot(
        "experiment-setup.txt",
        re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "2000-01-01 00:00:00", text),
    )


def test_a_first_gate_is_reported_as_relaxing_the_items_and_then_as_unaffected(repo, model):
    repo.write("bot.md", "Refunds take 30 days.").write(
        "items.csv", "input,expected\nWhen?,30 days"
    )
    suite = "prompt: bot.md\nmodel: small\ndataset: items.csv\nchecks: [{type: reference_match}]\n"
    repo.write("bot.dna-ci.yaml", suite).commit()
    repo.branch().run("experiment", "set-gate", "bot", "pass_rate=50%")
    said = repo.run("check").out
    assert "when in bot was relaxed" in said and "no longer blocks by itself" in said
    assert repo.run("check", "--fail-on", "weakened").code == 1
    repo.commit()
    repo.git("branch", "-f", "main")
    assert "passed, as the change cannot affect any gate" in repo.run("check").out
