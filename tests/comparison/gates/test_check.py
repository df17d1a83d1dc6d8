"""Gates in `check`, and the ways in which a change might try to move them."""

import shutil

import pytest

from tests.support.actions import pull_request
from tests.support.github import FakeGitHub
from tests.support.model import Raw, verdict
from tests.support.quality import (
    AGENT,
    DATASET,
    EXPERIMENT,
    ITEMS,
    SCOPE,
    experiment,
    forget,
    quality,
    with_file,
)
from tests.support.shop import merge

LIB = ".dna/_lib"
LOW = {"metric": "pass_rate", "threshold": 0.1}
RETIRED = Raw(404, {"error": {"message": "no such model"}})


def decide(project, *args):
    run = project.run("check", "--json", *args)
    return run.code, run.json


def outcomes(report):
    return [(gate["defined_by"], gate["value"], gate["passed"]) for gate in report["gates"]]


def notices(report):
    return "\n".join(note["message"] for note in report["notes"] if note["level"] == "notice")


def forget_two(project, **where):
    return forget(project, "export", "seats", **where)


def move(project, old, new):
    (project.path / new).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(project.path / old, project.path / new)
    return project


def test_a_breach_shows_the_value_at_the_base(change, model):
    code, report = decide(forget_two(change))
    [gate] = report["gates"]
    assert (code, gate["value"], gate["base_value"]) == (23, 0.6, 1)
    assert gate["failed_items"] == ["export", "seats"]
    assert decide(change)[1]["usage"]["calls"] == 0


def test_an_unaffected_experiment_makes_no_call(change, model):
    forget(change, agent="other").write(DATASET, "# Goldens\n" + change.read(DATASET))
    code, report = decide(change, "--offline")
    assert (code, report["gates"], notices(report)) == (0, [], "")
    assert (decide(change)[0], model.calls) == (0, [])


def test_the_agents_own_model_affects_an_experiment_that_names_none(change, model):
    experiment(change, target={"type": "llm"}).write(AGENT, change.read(AGENT) + "  model: one\n")
    merge(change).replace(AGENT, "model: one", "model: two")
    assert outcomes(decide(change)[1]) == [("trusted", 1, True)]
    assert {call.model for call in model.calls} == {"one", "two"}


def point_elsewhere(project):
    experiment(forget(project, agent="other"), agent="other")


def rename_scope(project):
    project.remove(EXPERIMENT).add("Genome", "store", default_agent="clerk")
    move(project, SCOPE, ".dna/store")


def move_agent(project):
    project.add("Genome", "shop").remove(EXPERIMENT).remove(DATASET)
    move(project, AGENT, ".dna/other/agents/clerk.yaml")


def rename_agent(project):
    forget_two(project.remove(AGENT), agent="seller").add("Genome", "shop", default_agent="seller")
    experiment(project.replace(DATASET, "clerk", "seller"), agent="seller", gate=LOW)


TRICKS = {
    "lower the threshold": lambda p: experiment(p, gate=LOW),
    "drop the gate": lambda p: experiment(p, gate=None),
    "swap the evaluator": lambda p: experiment(p, evaluators=[{"type": "min_length", "value": 1}]),
    "test the prompt instead": lambda p: experiment(p, target={"type": "prompt"}, gate=LOW),
    "delete items": lambda p: p.add("Dataset", "goldens", items=ITEMS[3:]),
    "re-draft items": lambda p: p.add(
        "Dataset", "goldens", items=[*({**i, "status": "draft"} for i in ITEMS[:3]), *ITEMS[3:]]
    ),
    "use another dataset": lambda p: experiment(
        p.add("Dataset", "easy", items=ITEMS[:1]), dataset="easy"
    ),
    "remove the experiment": lambda p: p.remove(EXPERIMENT),
    "remove it and its dataset": lambda p: p.remove(EXPERIMENT).remove(DATASET),
    "rename it": lambda p: experiment(p.remove(EXPERIMENT), "easy", gate=LOW),
    "move it": lambda p: move(experiment(p, gate=LOW), EXPERIMENT, f"{LIB}/quality.yaml"),
    "point it at another agent": point_elsewhere,
    "rename the scope": rename_scope,
    "move the base folder": lambda p: move(p.remove(EXPERIMENT), ".dna", "app/.dna"),
    "move the agent": move_agent,
    "rename the agent": rename_agent,
}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_change_cannot_move_its_own_gate(change, model, trick):
    TRICKS[trick](forget_two(change))
    code, report = decide(change)
    assert (code, outcomes(report)[0]) == (23, ("trusted", 0.6, False))
    assert "the gated experiment 'quality'" in notices(report)
    assert change.run("eval", "gate", "quality").code == 23


def test_items_in_a_file_come_from_the_trusted_commit_too(change, model):
    rows = "name,input,expected_facts\nrefunds,a,30 days\n"
    merge(with_file(change, "a.csv", rows + "seats,b,5 seats\n"))
    code, report = decide(with_file(forget_two(change), "a.csv", rows))
    assert (code, outcomes(report)) == (23, [("trusted", 0.5, False), ("change", 1, True)])
    assert "dataset 'goldens' no longer runs seats" in notices(report)


@pytest.mark.parametrize("shadow", ["experiment", "dataset"])
def test_shadowing_an_inherited_document_changes_nothing(change, model, shadow):
    move(move(change, EXPERIMENT, f"{LIB}/quality.yaml"), DATASET, f"{LIB}/goldens.yaml")
    assert merge(change).run("validate").code == 0
    if shadow == "experiment":
        experiment(change, gate=LOW)
    else:
        change.add("Dataset", "goldens", items=ITEMS[:1])
    code, report = decide(forget_two(change))
    assert (code, outcomes(report)[0]) == (23, ("trusted", 0.6, False))


def test_a_lower_threshold_applies_once_it_is_merged(change, model):
    code, report = decide(experiment(change, gate=LOW))
    assert (code, outcomes(report)) == (0, [("change", 1, True)])
    assert "gate from pass_rate ≥ 0.8 to pass_rate ≥ 0.1" in notices(report)
    assert decide(forget_two(merge(change)))[0] == 0


def test_a_stricter_gate_applies_at_once(change, model):
    experiment(forget(change, "seats"), gate={"metric": "pass_rate", "threshold": 1})
    code, report = decide(change, "--no-cache")
    assert (code, outcomes(report)) == (23, [("trusted", 0.8, True), ("change", 0.8, False)])
    assert report["gates"][1]["blame"] == "stricter"


def test_a_gate_that_main_gained_since_the_base_applies(change, model):
    base = merge(change.remove(EXPERIMENT)).git("rev-parse", "HEAD")
    merge(experiment(change)).git("checkout", "-q", "-B", "feature", base)
    code, report = decide(forget_two(change))
    assert (code, notices(report)) == (23, "")


def test_removing_an_agent_with_its_experiment_is_weakened(change, model):
    forget(change.remove(AGENT).remove(EXPERIMENT).remove(DATASET), agent="other")
    code, report = decide(change.add("Genome", "shop", default_agent="other"))
    [weakened] = report["weakened"]
    assert (code, weakened["case"], weakened["how"], model.calls) == (0, "quality", "removed", [])
    assert decide(change, "--fail-on", "weakened")[0] == 1


def test_an_edit_to_access_is_called_out(change):
    change.add("Access", "access", permissions={"agent:publish:force": {"users": ["dev"]}})
    assert "edits Access" in notices(decide(change)[1])


def test_the_first_gate_runs_as_the_change_defines_it(repo, model):
    repo.commit()
    code, report = decide(forget_two(quality(repo.branch())))
    assert (code, outcomes(report)) == (23, [("change", 0.6, False)])


def test_offline_and_dry_runs_leave_an_affected_gate_undecided(change, model):
    code, report = decide(forget_two(change), "--offline")
    assert (code, outcomes(report)) == (3, [("trusted", None, None)])
    code, report = decide(change, "--dry-run")
    assert (code, model.calls) == (3, [])
    assert "10 calls would be made" in notices(report)


def test_the_budget_goes_first_to_the_verdict(change, model):
    code, report = decide(forget(change, "seats"), "--max-calls", "5")
    assert (code, report["gates"][0]["base_value"]) == (0, None)


def test_each_experiment_goes_to_one_shard(change, model, tmp_path):
    for name in "abc":
        experiment(change, name)
    forget_two(merge(change))
    files = [tmp_path / f"{leg}.json" for leg in (1, 2)]
    legs = [decide(change, "--shard", f"{n}/2", "--report", f)[1] for n, f in enumerate(files, 1)]
    names = [gate["experiment"] for leg in legs for gate in leg["gates"]]
    assert sorted(names) == ["a", "b", "c", "quality"]
    whole = change.run("merge", *files, "--json")
    assert (whole.code, len(whole.json["gates"])) == (23, 4)


def test_narrowing(change, model):
    forget_two(merge(change.shop(".dna/other")))
    assert decide(change, "--scope", "other")[0] == 0
    code, report = decide(change, "--suite", "all")
    assert (code, model.calls) == (0, [])
    assert "--suite leaves out the gated experiments quality" in notices(report)
    assert decide(change, "--scope", "shop")[0] == 23


def test_a_recorded_run_runs_what_is_unaffected(change, model):
    change.git("checkout", "-q", "main")
    assert outcomes(decide(change, "--record")[1]) == [("trusted", 1, True)]


def test_a_scheduled_run_asks_afresh(change, model, tmp_path):
    change.git("checkout", "-q", "main")
    (tmp_path / "event.json").write_text('{"schedule": "0 0 * * *"}')
    env = {
        "GITHUB_EVENT_NAME": "schedule",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_REF": "refs/heads/main",
        "GITHUB_SHA": change.git("rev-parse", "HEAD"),
    }
    usages = [change.run("check", "--json", env=env).json["usage"] for _ in range(2)]
    assert usages[0] == usages[1] and usages[1]["calls"] == len(model.calls) / 2 > 0


def test_a_registered_target_is_never_unaffected(change, model):
    merge(experiment(change, target={"type": "app"}))
    assert decide(change)[0] == 3
    code, report = decide(change, "--target", f"app={model.url}/app")
    assert (code, report["gates"][0]["base_value"], len(model.calls)) == (0, None, 15)


@pytest.mark.parametrize(("lost", "code"), [(["seats"], 0), (["seats", "export"], 23)])
def test_a_retired_model_gives_way_but_its_gate_does_not(change, model, lost, code):
    model.script = lambda call: RETIRED if call.model == "small" else call.system
    experiment(forget(change, *lost), target={"type": "llm", "model": "next"}, gate=LOW)
    found, report = decide(change)
    assert (found, report["gates"][0]["threshold"]) == (code, 0.8)
    assert "no longer answers" in notices(report)


def test_a_retired_judge_gives_way(change, model):
    judge = {"type": "llm_judge", "template": "factuality", "model": "old"}
    answers = {"old": RETIRED, "next": verdict(True)}
    model.script = lambda call: answers.get(call.model, call.system)
    merge(experiment(change, evaluators=[judge]))
    assert decide(forget(change, "seats"))[0] == 3
    code, report = decide(experiment(change, evaluators=[{**judge, "model": "next"}]))
    assert (code, outcomes(report)[0]) == (0, ("trusted", 1, True))


def test_a_model_that_only_the_changes_prompt_breaks_is_not_replaced(change, model):
    too_long = Raw(400, "the prompt is too long")
    model.script = lambda c: (
        too_long if c.model == "small" and "seats" not in c.system else c.system
    )
    experiment(forget(change, "seats"), target={"type": "llm", "model": "next"})
    assert decide(change)[0] == 3


def test_a_broken_dataset_on_main_blocks_its_agent_but_not_its_repair(change, model):
    merge(with_file(change, "a.csv", "input,expcted_facts\na,30 days\n"))
    assert decide(change)[0] == 0
    assert decide(forget(change, "seats"))[0] == 3
    assert decide(with_file(change, "a.csv", "input,expected_facts\na,30 days\n"))[0] == 0
    assert change.run("eval", "gate", "quality").code == 0
    assert change.remove(EXPERIMENT).run("eval", "gate", "quality").code == 2


def test_a_pull_request_shows_the_gate_the_base_and_the_edit(change, model, tmp_path):
    draft = {"input": "New", "status": "draft"}
    experiment(forget_two(change), gate=LOW).add(
        "Dataset", "goldens", items=[*ITEMS, draft]
    ).commit()
    with FakeGitHub(tmp_path / "github") as hub:
        job = pull_request(hub, change)
        assert job.run("check").code == 23
    for words in ("100%", "60%", "at least 80%", "1 draft waiting", "edits the gated experiment"):
        assert words in job.summary


def test_a_gate_on_a_plain_file_outlives_its_scope(change, model):
    target = {"type": "llm", "model": "small", "path": "prompt.md"}
    experiment(change, agent=None, target=target).write("prompt.md", change.read(AGENT))
    shutil.rmtree(merge(change.shop(".dna/other")).path / SCOPE)
    assert decide(change.write("prompt.md", "Nothing"))[0] == 23
    assert decide(change.remove("prompt.md"))[1]["weakened"][0]["kind"] == "experiment"


BREAKS = {
    "wrong type": lambda project: experiment(project, repeat="twice"),
    "misspelt key": lambda project: project.replace(EXPERIMENT, "threshold", "treshold"),
    "bad YAML": lambda project: project.write(EXPERIMENT, project.read(EXPERIMENT) + "x: [\n"),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_gate_that_does_not_load_on_main_blocks_its_agent_and_no_other(change, model, fault):
    merge(BREAKS[fault](change))
    code, report = decide(change.add("Agent", "other", SCOPE, instruction="New."))
    assert (code, "did not load" in notices(report)) == (0, True)
    assert decide(forget_two(change))[0] == 3
    assert decide(experiment(change))[0] == 23


def test_a_broken_experiment_with_no_gate_blocks_nothing(change):
    merge(change.remove(EXPERIMENT).add("Experiment", "idle", SCOPE, dataset="goldens", repeat=0))
    assert decide(forget_two(change))[0] == 0
