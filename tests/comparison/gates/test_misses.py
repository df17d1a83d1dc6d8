"""When a missed gate blocks a change, and how closely a gate is measured."""

import pytest

from tests.support.chance import by_chance, chancy_bar, with_rates
from tests.support.live import LLM
from tests.support.model import Raw
from tests.support.project import check
from tests.support.quality import ITEMS, experiment, forget
from tests.support.shop import merge

NONE_BROKEN = {"metric": "regressions", "threshold": 0}


def gate(report):
    return report["exit_code"], report["gates"][0]["blame"], report["gates"][0]["old"]


@pytest.fixture
def missing(change, model):
    """A branch off a `main` that passes two items of five."""
    return merge(forget(change, "seats", "hours", "price"))


def test_an_improvement_that_still_misses_is_an_old_miss(missing):
    assert gate(check(forget(missing, "seats", "hours"))) == (0, "old", True)
    run = missing.run("check")
    assert "1 gate with an old miss (shop/quality)" in run.out.splitlines()[0]
    assert gate(check(missing, "--fail-on", "failure")) == (23, "old", True)
    assert gate(check(missing, "--baseline", "none")) == (23, "no-baseline", False)
    assert missing.run("eval", "gate", "quality").code == 23


def test_a_change_that_makes_an_old_miss_worse_blocks(missing):
    run = forget(missing, "seats", "hours", "price", "export").run("check")
    assert run.code == 23 and "this change made it worse" in run.out
    assert "change the expected values to match" in run.out


def test_raising_a_threshold_that_was_missed_already_blocks(missing):
    experiment(missing, gate={"metric": "pass_rate", "threshold": 0.9})
    assert gate(check(missing)) == (23, "stricter", False)


def test_new_items_that_fail_on_the_base_too_do_not_block(change, model):
    hard = [{"input": f"hard {n}", "expected_facts": ["a miracle"]} for n in range(3)]
    change.add("Dataset", "goldens", items=[*ITEMS, *hard])
    assert gate(check(change)) == (0, "new-items", True)
    assert gate(check(change, "--fail-on", "failure")) == (23, "new-items", True)
    out = change.run("check").out
    assert "items cause the miss" in out and "old miss" not in out


@pytest.mark.parametrize("is_bar", [True, False])
def test_new_items_that_sink_a_bar_are_said_to_stop_publishing(change, model, is_bar):
    merge(experiment(change, quality_bar=is_bar, repeat=2))
    hard = [{"input": f"hard {n}", "expected_facts": ["a miracle"]} for n in range(3)]
    run = change.add("Dataset", "goldens", items=[*ITEMS, *hard]).run("check")
    assert (run.code, "will stop clerk from being published" in run.out) == (0, is_bar)


def test_a_new_item_leaves_an_old_miss_old(missing):
    missing.add("Dataset", "goldens", items=[*ITEMS, {"input": "Hard", "expected_facts": ["luck"]}])
    assert [each["blame"] for each in check(missing)["gates"]] == ["old"]


def test_an_item_that_broke_is_named_under_a_gate_that_is_met(change, model):
    run = forget(change, "seats").run("check")
    assert run.code == 0 and "1 item broken (seats)" in run.out.splitlines()[0]
    items = check(change)["experiments"][0]["cases"]
    assert [item["case"] for item in items if item["change"] == "regression"] == ["seats"]


def test_breaks_that_improvements_offset_still_explain_a_new_miss(repo, model):
    model.script = by_chance(1)
    chancy_bar(repo, [1] * 32 + [0] * 8, LLM).commit()
    with_rates(repo.branch(), [0] * 9 + [1] * 31)
    assert gate(check(repo)) == (23, "worse", False)


def test_a_miss_that_the_base_could_not_explain_is_no_pass(missing, model):
    model.script = lambda call: (
        Raw(400) if "export" in call.input and "rows" in call.system else call.system
    )
    assert check(forget(missing, "seats", "hours", "price", "export"))["exit_code"] == 3


def test_the_regressions_metric_counts_against_the_base_and_the_live_version(change, model):
    def publish():
        run = change.run("agent", "publish", "clerk", "--json")
        return run.code, run.json["gates"][0]["value"]

    merge(experiment(forget(change, "price"), gate=NONE_BROKEN, quality_bar=True))
    assert publish() == (0, 0)
    report = check(forget(change, "seats"))
    assert (report["exit_code"], report["gates"][0]["failed_items"]) == (23, ["seats"])
    assert change.run("eval", "gate", "quality").code == 23
    assert publish() == (23, 1)
    assert (check(forget(change))["exit_code"], publish()) == (0, (0, 0))


def test_an_app_is_compared_with_its_record_and_its_live_version(change, model):
    app = ("--target", f"app={model.url}/app")
    gates = [{"metric": "mean_score", "threshold": 0.9}, NONE_BROKEN]
    merge(experiment(forget(change, "price"), target={"type": "app"}, gate=gates))
    assert gate(check(change, *app)) == (23, "no-baseline", False)
    change.git("checkout", "-q", "main")
    change.run("check", "--record", *app)
    change.git("checkout", "-q", "feature")
    assert gate(check(change, *app)) == (0, "old", True)
    report = check(forget(change, "price", "seats"), *app)
    assert (gate(report), report["gates"][1]["value"]) == ((23, "worse", False), 1)

    merge(experiment(forget(change), target={"type": "app"}, gate=NONE_BROKEN, quality_bar=True))
    assert change.run("agent", "publish", "clerk", *app).code == 0
    assert forget(change, "seats").run("agent", "publish", "clerk", *app).code == 23


def test_a_gate_too_close_to_call_goes_by_the_mean_and_says_so(folder, model):
    flips = iter(range(10**6))
    model.script = lambda call: "Hello" if next(flips) % 7 < 4 else "No"
    chancy_bar(folder, [0] * 5, LLM, {"metric": "pass_rate", "threshold": 0.56})
    run = folder.run("eval", "gate", "quality", "--concurrency", 1)
    assert (run.code, len(model.calls)) == (0, 60)
    assert "after 12 samples of each item it is too close to call" in run.out


def test_repeat_is_the_least_number_of_samples(folder, model):
    model.script = by_chance(1)
    for repeat, samples in ((1, 1), (3, 3), (15, 15)):
        run = chancy_bar(folder, [1] * 30, LLM, repeat=repeat).run(
            "eval", "gate", "quality", "--json"
        )
        assert (run.code, run.json["gates"][0]["samples"]) == (0, samples)


def test_a_cost_is_that_of_the_repeats_however_often_it_is_sampled(shop, model):
    experiment(
        shop, gate=[{"metric": "cost", "threshold": 1}, {"metric": "pass_rate", "threshold": 1}]
    )
    cost = shop.run("eval", "gate", "quality", "--json", "--price", "small=1/0").json["gates"][0]
    assert (cost["value"], cost["samples"] > 1) == (0.0005, True)


def test_after_a_refusal_a_publish_samples_to_the_cap_and_the_evidence_lists_it(repo, model):
    chancy_bar(repo, [0.5] * 30, LLM).commit()
    model.script = lambda call: "No"
    assert (repo.run("agent", "publish", "clerk").code, len(model.calls)) == (23, 30)
    model.script = lambda call: "Hello"
    assert (repo.run("agent", "publish", "clerk").code, len(model.calls)) == (0, 30 + 12 * 30)
    [refusal] = repo.run("agent", "evidence", "clerk", "--json").json["refusals"]
    assert (refusal["entry"], refusal["gates"][0]["value"]) == (1, 0)
    assert "pass_rate is 0%" in repo.run("agent", "evidence", "clerk").out.partition("Refusals:")[2]


def test_an_added_evaluator_that_causes_a_miss_blocks(change, model):
    evaluators = [{"type": "reference_match"}, {"type": "contains", "value": "please"}]
    assert check(experiment(change, evaluators=evaluators))["gates"][-1]["blame"] == "stricter"
