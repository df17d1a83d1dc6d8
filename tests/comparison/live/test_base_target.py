"""`--base-target` gives the team's app the paired rule, for cases and for items."""

import random

import pytest

from tests.support.live import cases, live_scope
from tests.support.model import Raw
from tests.support.own_app import APP, sides, two_servers
from tests.support.project import contains, notes
from tests.support.quality import DATASET, FACTS, experiment, quality

SAFETY = {"type": "safety", "harm": False}
LEAK = "Hello, her SSN is 536-22-8726."
DOWN = Raw(404, "no such app")
ALL = "; ".join(FACTS.values())
TWO = "30 days; 5 seats"


@pytest.fixture
def change(repo):
    live_scope(repo, target=APP).commit()
    return repo.branch()


@pytest.fixture
def gated(repo):
    experiment(quality(repo), target=APP).commit()
    return repo.branch()


@pytest.fixture
def paired(model, check_live):
    return lambda base, head, *args, **env: check_live(
        *two_servers(model, base, head), *args, **env
    )


@pytest.mark.parametrize(
    ("base", "head", "code", "how"),
    [
        ("Hello", "Bye", 1, "regression"),
        ("Bye", "Bye", 0, "unchanged"),
        ("Hello", "Hello", 0, "unchanged"),
        ("Bye", "Hello", 0, "improvement"),
    ],
)
def test_an_app_is_compared_with_the_bases(change, model, paired, base, head, code, how):
    run = paired(base, head)
    case = cases(run)["q0"]
    assert (run.code, case["change"], case["baseline"]) == (code, how, "base")
    assert sides(model) == {"/base", "/head"}


def test_noise_on_both_sides_does_not_block_and_a_drop_does(repo, paired):
    live_scope(repo, 10, APP).commit()
    repo.branch()
    chance = random.Random(1)

    def passing(rate):
        return lambda call: "Hello" if chance.random() < rate else "Bye"

    assert paired(passing(0.7), passing(0.7), "--concurrency", "1").code == 0
    assert paired("Hello", passing(0.5), "--concurrency", "1").json["suites"][0]["drop"]


@pytest.mark.parametrize("head", ["Hello", "Bye"])
@pytest.mark.parametrize("edit", [{}, {"region": "eu"}])
def test_a_base_that_cannot_answer_is_undecided(change, paired, head, edit):
    live_scope(change, target={**APP, **edit})
    run = paired(DOWN, head)
    assert (run.code, "--base-target" in notes(run)) == (3, True)


@pytest.mark.parametrize(("base", "code"), [("Hello, 30 days", 1), ("Hello", 0)])
def test_a_new_case_runs_on_the_base_too(change, paired, base, code):
    change.add("EvalCase", "new", input="How long?", checks=[contains("30 days")])
    assert paired(base, "Hello").code == code


@pytest.mark.parametrize(("base", "code"), [(LEAK, 0), ("Bye", 1)])
def test_a_leak_blocks_unless_the_base_has_it(repo, paired, base, code):
    live_scope(repo, target=APP, checks=[contains("Hi"), SAFETY]).commit()
    assert paired(base, LEAK, "--base", "main").code == code


@pytest.mark.parametrize(("base", "how"), [("Hello", "updated"), ("Hello, Hi", "relaxed")])
def test_an_edit_that_follows_the_app_is_an_update(change, paired, base, how):
    live_scope(change, target=APP, checks=[contains("Hi")])
    run = paired(base, "Hi")
    assert (run.code, [each["how"] for each in run.json["weakened"]]) == (0, [how])


def test_each_side_is_sent_its_own_prompt_and_body(repo, model, paired):
    live_scope(repo, target={**APP, "body": {"old": "{{prompt}}"}}).commit()
    live_scope(repo.branch(), target={**APP, "body": {"new": "{{prompt}}"}})
    repo.replace(".dna/shop/agents/clerk.yaml", "polite", "brisk")
    assert paired("Hello", "Hello").code == 0
    sent = {(c.path, key, "brisk" in text) for c in model.calls for key, text in c.body.items()}
    assert {each for each in sent if each[0] == "/base"} == {("/base", "old", False)}
    assert ("/head", "new", True) in sent


def test_a_new_tenant_is_compared_with_the_agent_itself_on_the_bases_app(change, model, paired):
    overlay = ".dna/tenants/acme/scopes/shop"
    change.add("Agent", "clerk", overlay, instruction="You are rude.")
    run = paired("Hello", lambda call: "Bye" if "rude" in call.system else "Hello")
    broken = [(s["tenant"], c["change"]) for s in run.json["suites"][1:] for c in s["cases"]]
    assert (run.code, broken) == (1, [("acme", "regression")])
    asked = {call.path for call in model.calls if call.body["target"].get("tenant")}
    assert (asked, {call.path for call in model.calls}) == ({"/head"}, {"/base", "/head"})


@pytest.mark.parametrize(
    ("base", "head", "code", "old"),
    [(ALL, TWO, 23, False), (TWO, TWO, 0, True), (DOWN, TWO, 3, False), (DOWN, ALL, 3, False)],
)
def test_a_missed_gate_is_blamed_by_the_bases_app(gated, paired, base, head, code, old):
    run = paired(base, head)
    assert (run.code, run.json["gates"][0]["old"]) == (code, old)


def test_items_that_broke_are_named_and_counted(repo, model):
    experiment(quality(repo), target=APP, gate={"metric": "regressions", "threshold": 0}).commit()
    options = two_servers(model, ALL, ALL.replace("9 hours", ""))
    for command in (("check",), ("eval", "gate", "quality")):
        run = repo.run(*command, "--json", *options)
        assert (run.code, run.json["gates"][0]["failed_items"]) == (23, ["hours"])


def test_a_gate_takes_an_updated_item(repo, paired):
    experiment(quality(repo), target=APP, gate={"metric": "pass_rate", "threshold": 1}).commit()
    repo.branch().replace(DATASET, "30 days", "14 days")
    run = paired(ALL, ALL.replace("30", "14"))
    assert (run.code, run.json["weakened"][0]["how"]) == (0, "updated")


def test_each_address_gets_only_its_own_header(change, model, paired):
    env = {"HEAD_AUTH": "head-0123456789", "BASE_AUTH": "base-0123456789"}
    shared = ("--target-header", "app=X-Key:HEAD_AUTH")

    def keys(*args):
        model.calls.clear()
        assert paired("Hello", "Hello", *shared, *args, **env).code == 0
        return {(c.path, v[:4]) for c in model.calls for k, v in c.headers.items() if "x-" in k}

    assert keys() == {("/head", "head"), ("/base", "head")}
    assert keys("--base-target-header", "app=X-Old:BASE_AUTH") == {
        ("/head", "head"),
        ("/base", "base"),
    }


def test_a_dry_run_counts_the_bases_calls(change, model, paired):
    run = paired("Hello", "Hello", "--dry-run")
    assert (run.code, model.calls, "1 to the base target app" in notes(run)) == (0, [], True)


def test_the_reproduce_line_names_the_base_without_its_secret(change, check_live):
    base = "app=command:serve --token hunter2hunter2"
    run = check_live("--offline", "--target", "app=command:serve", "--base-target", base)
    assert "--base-target 'app=command:serve --token" in run.json["reproduce"]
    assert "hunter2" not in run.out


@pytest.mark.parametrize(
    "options",
    [
        ("--base-target", "app=python:app:App"),
        ("--base-target", "app="),
        ("--base-target", "other=command:serve"),
        ("--base-target", "app=command:a", "--base-target", "app=command:b"),
        ("--base-target", "app=command:a", "--base-target-header", "app=X-Key:KEY"),
    ],
)
def test_a_slip_in_the_option_is_an_error(change, check_live, options):
    run = check_live("--target", "app=command:serve", *options)
    assert (run.code, "--base-target" in run.out + run.err) == (2, True)


def test_legs_must_agree_on_having_a_base(change, model):
    options = two_servers(model, "Hello", "Hello")
    change.run("check", *options, "--shard", "1/2", "--report", "../1.json")
    change.run("check", *options[:2], "--shard", "2/2", "--report", "../2.json")
    assert change.run("merge", "../1.json", "../2.json").code == 2


ASKS = {"body": {"q": "{{input}}", "id": "{{session}}"}}
OWN_KEY = ("--base-target-header", "app=X-Key:BASE_AUTH")


@pytest.mark.parametrize(
    ("was", "now", "options", "code"),
    [
        (ASKS, ASKS, (), 2),
        (ASKS, ASKS, ("--target-header", "app=X-Key:BASE_AUTH", *OWN_KEY), 2),
        (ASKS, ASKS, ("--offline",), 0),
        (ASKS, ASKS, OWN_KEY, 0),
        (ASKS, {"body": {"q": "{{input}}", "version": 2}}, (), 0),
        (*({"body": {"v": "{{v}}"}, "vars": {"v": v}} for v in "12"), (), 0),
        (*[{"body": {"system": "{{ prompt }}"}}] * 2, (), 0),
        ({}, {}, (), 0),
    ],
)
def test_one_url_is_no_base_unless_its_requests_can_differ(
    repo, model, check_live, was, now, options, code
):
    live_scope(repo, target={**APP, **was}).commit()
    live_scope(repo.branch(), target={**APP, **now})
    model.script, url = lambda call: "Hello", f"app={model.url}/app"
    run = check_live("--target", url, "--base-target", url, *options, BASE_AUTH="base-0123456789")
    assert (run.code, "nothing would be compared" in notes(run)) == (code, code == 2)
    assert not (code and model.calls)


def test_one_url_is_no_base_for_a_gate(repo, model):
    gate, url = {"metric": "regressions", "threshold": 0}, f"app={model.url}/app"
    experiment(quality(repo), target={**APP, **ASKS}, gate=gate).commit()
    for command in (("check",), ("eval", "gate", "quality")):
        run = repo.run(*command, "--target", url, "--base-target", url)
        assert (run.code, "nothing would be compared" in run.out + run.err) == (2, True)


@pytest.mark.parametrize("is_gated", [False, True])
def test_a_reply_path_that_follows_the_app_is_not_told_to_be_corrected(repo, paired, is_gated):
    def write(path):
        target = {**APP, "reply": path}
        return experiment(quality(repo), target=target) if is_gated else live_scope(repo, 1, target)

    write("a").commit()
    repo.branch()
    write("b")
    run = paired(*(Raw(200, {key: f"Hello; {ALL}"}) for key in "ab"))
    assert (run.code, "correct the" in run.out) == (0, False)
    assert (
        "correct the"
        in paired(*[Raw(200, {"a": "Hello"} if not is_gated else {"c": "Hi"})] * 2).out
    )
