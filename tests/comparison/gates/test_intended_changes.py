"""An update lands in one change, and a relaxation waits until it is merged."""

import random
import shutil
from collections import Counter

import pytest

from tests.support.actions import pull_request
from tests.support.live import LLM
from tests.support.project import check, contains
from tests.support.quality import AGENT, DATASET, EXPERIMENT, ITEMS, experiment, forget
from tests.support.shop import merge

ALL = {"metric": "pass_rate", "threshold": 1}


def weakened(report):
    return [(each["kind"], each["case"], each["how"]) for each in report["weakened"]]


def as_case(project, **spec):
    (project.path / EXPERIMENT).unlink(missing_ok=True)
    project.add("EvalSuite", "live", target=LLM)
    checks = [{"type": "reference_match"}] * ("expected_facts" in spec) + spec.pop("checks", [])
    return project.add("EvalCase", "refunds", **{"input": "Refunds?", **spec}, checks=checks)


def as_item(project, **spec):
    item = {"name": "refunds", "input": "Refunds?", **spec}
    return experiment(project.add("Dataset", "goldens", items=[item, *ITEMS[1:]]), gate=ALL)


def facts(*texts, **more):
    return {"expected_facts": list(texts), **more}


def checks(*written):
    return {"checks": list(written)}


def forbids(text):
    return {"type": "not_contains", "value": text}


@pytest.mark.parametrize("written", [as_case, as_item])
@pytest.mark.parametrize(
    ("old", "new", "how"),
    [
        (facts("30 days"), facts("14 days"), "updated"),
        (checks(contains("30 days")), checks(contains("14 days"), forbids("30")), "updated"),
        (facts("30 days"), facts("days"), "relaxed"),
        (facts("30 days", "5 seats"), facts("14 days"), "relaxed"),
        (facts("30 days"), facts("14 days", input="Returns?"), "relaxed"),
        (facts("30 days", critical=True), facts("14 days", critical=True), "relaxed"),
        (checks(forbids("14 days")), checks(forbids("30 days")), "relaxed"),
        (checks(contains("30 days")), checks(contains("days"), forbids("30")), "relaxed"),
    ],
)
def test_an_edit_is_an_update_only_when_the_base_fails_its_new_values(
    change, model, written, old, new, how
):
    merge(written(change, **old))
    written(change, **new).replace(AGENT, "30 days", "14 days")
    report, is_item = check(change), written is as_item
    assert weakened(report) == [("item" if is_item else "case", "refunds", how)]
    assert report["exit_code"] == (23 if is_item and how == "relaxed" else 0)
    assert check(change, "--fail-on", "weakened")["exit_code"] != 0


def test_people_read_what_was_updated_and_a_publish_waits_for_the_merge(change, model):
    merge(experiment(change, gate=ALL, quality_bar=True))
    run = (
        change.replace(AGENT, "30 days", "14 days")
        .replace(DATASET, "30 days", "14 days")
        .run("check")
    )
    assert run.code == 0 and "1 updated item (refunds)" in run.out.splitlines()[0]
    assert 'Item refunds in shop was updated, from "30 days" to "14 days"' in run.out
    assert len(check(change)["gates"]) == 1
    assert change.run("agent", "publish", "clerk").code == 23
    assert merge(change).run("agent", "publish", "clerk").code == 0


def test_an_update_carries_no_other_edit_along(change, model):
    merge(experiment(change, gate=ALL))
    items = [{**ITEMS[0], "expected_facts": ["14 days"]}, *ITEMS[1:-1]]
    forget(change, "price").replace(AGENT, "30 days", "14 days").add(
        "Dataset", "goldens", items=items
    )
    report = check(change)
    assert weakened(report) == [("item", "refunds", "updated"), ("item", "price", "removed")]
    assert (report["exit_code"], report["gates"][0]["failed_items"]) == (23, ["price"])
    assert "Merge that edit by itself first" in change.run("check").out


def test_with_no_base_to_replay_an_edit_is_relaxed(change, model):
    merge(experiment(change, target={"type": "app"}))
    change.replace(AGENT, "30 days", "14 days").replace(DATASET, "30 days", "14 days")
    report = check(change, "--target", f"app={model.url}/app")
    assert weakened(report) == [("item", "refunds", "relaxed")]


def test_a_lower_threshold_and_an_easier_evaluator_are_weakenings(change, model):
    experiment(change, gate={"metric": "pass_rate", "threshold": 0.5})
    assert weakened(check(change)) == [("experiment", "quality", "relaxed")]
    experiment(forget(change, "seats"), evaluators=[contains("You")])
    [found] = check(change)["weakened"]
    assert found["detail"] == "its old evaluators or target would fail 1 item (seats)"


def test_one_unlucky_sample_of_an_old_form_is_no_weakening(change, model):
    merge(as_case(change, **checks(contains("30 days"))))
    replies = iter(["Some days."])
    model.script = lambda call: next(replies, call.system)
    report = check(as_case(change, **checks(contains("days"))), "--concurrency", 1)
    assert weakened(report) == []


def test_a_week_on_a_gated_agent(repo, model, hub):
    """The agent knows six answers of ten, and gives each of those nine times in ten."""
    known = {f"topic {n}": f"{n + 20} units" for n in range(10)} | {"topic 0": "30 days"}
    asked = Counter()

    def script(call):
        asked[key := (call.system, call.input)] += 1
        fact = next((line for line in call.system.splitlines() if line.startswith(call.input)), "")
        return fact if fact and random.Random(f"{key} {asked[key]}").random() < 0.9 else "No idea."

    def write(topics, rule="Answer breifly.", agent="clerk"):
        lines = [f"{topic}: {known[topic]}" for topic in list(known)[:topics]]
        items = [{"input": topic, "expected_facts": [fact]} for topic, fact in known.items()]
        shutil.rmtree(repo.path / ".dna", ignore_errors=True)
        repo.add("Agent", agent, instruction="\n".join([rule, *lines]))
        experiment(repo.add("Dataset", "goldens", items=items), agent=agent)

    def push(*args):
        write(*args)
        repo.commit()
        job = pull_request(hub, repo)
        run = job.run("check")
        merge(repo)
        return run.code, job.summary.splitlines()[0]

    model.script = script
    write(6)
    repo.commit()
    repo.branch()
    week = [push(6, "Answer briefly."), push(6, "Keep each answer short.")]
    known["topic 0"] = "14 days"
    week.append(push(6, "Keep each answer short."))
    week.append(push(6, "Keep each answer short.", "helper"))
    week.append(push(7, "Keep each answer short.", "helper"))
    week.append(push(4, "Keep each answer short.", "helper"))
    assert [code for code, _ in week] == [0, 0, 0, 0, 0, 23], week
    assert "1 updated item" in week[2][1] and "old miss" in week[4][1]
    assert "3 items broken" in week[5][1]
