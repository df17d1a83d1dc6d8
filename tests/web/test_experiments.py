"""The Experiments area of `dna-ci serve`, in a real browser."""

import re
import threading

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.model import Raw, verdict
from tests.support.project import contains
from tests.support.quality import (
    EXPERIMENT,
    FACTS,
    ITEMS,
    SCOPE,
    experiment,
    inline_items,
    quality,
    typo,
)
from tests.support.serving import fits

AT = f"scope={SCOPE}&name=quality"
SHOW = f"experiments/show?{AT}"
LACKS = {"small": ["price"], "large": ["seats", "hours"]}


def knowing(call):
    """`small` does not know the price, and `large` neither the seats nor the hours."""
    if "You grade" in call.system:
        return verdict(True)
    name = call.input.split()[-1]
    return "I do not know." if name in LACKS[call.model] else f"It is {FACTS[name]}."


@pytest.fixture
def shop(repo, model):
    model.script = knowing
    tagged = [
        {**item, "tags": ["money" if item["name"] in ("price", "refunds") else "limits"]}
        for item in ITEMS
    ]
    quality(repo).add("Dataset", "goldens", agent="clerk", items=tagged).commit()
    return repo


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def names(page):
    return page.locator(".reading .name")


def titled(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def ran(project, *args):
    assert project.run("experiment", "run", "quality", *args).code == 0
    return project


def gate_of(project):
    return yaml.safe_load(project.read(EXPERIMENT))["spec"].get("gate")


def test_from_no_experiment_to_a_gate_that_is_met(shop, model, serve, visit):
    shop.remove(EXPERIMENT).commit()
    page = visit(serve(shop, "--price", "small=1/4"), "experiments/")
    expect(page.get_by_text("No experiment yet")).to_be_visible()
    follow(page, "New experiment")
    page.get_by_label("Name", exact=True).fill("quality")
    page.get_by_label("Meets your own rubric").check()
    press(page, "Create the experiment")
    expect(page.get_by_label("What a good reply does")).to_be_focused()
    page.keyboard.type("It is polite.")
    press(page, "Create the experiment")
    expect(page.locator("#new-model-about")).to_contain_text("has no model")
    assert shop.git("status", "--porcelain") == ""
    page.get_by_label("Model", exact=True).fill("small")
    page.keyboard.press("Enter")

    titled(page, "quality")
    assert yaml.safe_load(shop.read(EXPERIMENT))["spec"]["evaluators"] == [
        {"type": "reference_match"},
        {"type": "llm_judge", "label": "rubric", "rubric": "It is polite."},
    ]
    expect(page.get_by_label("Uncommitted changes")).to_contain_text("1 changed file")
    expect(page.locator(".expect")).to_contain_text("10 calls, about $")
    assert not model.calls
    press(page, "Run the experiment")
    titled(page, "Run 1")
    expect(names(page)).to_have_text(["price", "refunds", "export", "seats", "hours"])
    assert len(model.calls) == 10

    follow(page, "Set a gate")
    page.get_by_label("Threshold", exact=True).fill("80")
    press(page, "Save the gate")
    expect(page.locator("#gate-threshold0-about")).to_contain_text("80% with its sign")
    page.get_by_label("Threshold", exact=True).fill("80%")
    press(page, "Save the gate")
    press(page, "Check the last run")
    titled(page, "The gate is met")
    assert gate_of(shop) == {"metric": "pass_rate", "threshold": 0.8}
    assert len(model.calls) == 10
    assert shop.run("eval", "gate", "quality", "--last").code == 0
    assert shop.git("branch", "--format=%(refname:short)") == "main"


def test_every_evaluator_of_the_form_is_valid(shop, serve):
    kinds = "reference_match factuality relevance groundedness rubric safety contains not_contains"
    answer = serve(shop).post(
        "experiments/new",
        name="all",
        agent=f'["{SCOPE}", "clerk"]',
        dataset="goldens",
        model="small",
        evaluators=[*kinds.split(), "max_length", "is_json", "more"],
        match_score="0,5",
        rubric="Kind.",
        harm="on",
        judge="wise",
        contains="no",
        not_contains="30",
        max_length="600",
        more="- {type: regex, value: It}",
    )
    assert answer.status_code == 200
    written = yaml.safe_load(shop.read(f"{SCOPE}/experiments/all.yaml"))["spec"]["evaluators"]
    assert (len(written), written[0]["threshold"]) == (11, 0.5)
    assert [each["model"] for each in written[1:6]] == ["wise"] * 5
    assert [each["value"] for each in written[6:9]] == ["no", "30", 600]
    assert shop.run("validate").code == 0


def test_a_run_is_filtered_and_read_and_a_reply_labelled(shop, serve, visit):
    page = visit(serve(ran(shop)), f"experiments/run?{AT}&run=1")
    follow(page, "money")
    expect(names(page)).to_have_text(["price", "refunds"])
    page.get_by_label("Outcome").select_option("passed")
    press(page, "Search")
    expect(names(page)).to_have_text(["refunds"])
    page.get_by_role("searchbox").fill("NOT know")
    press(page, "Search")
    follow(page, "Show all items")
    expect(names(page)).to_have_count(5)
    page.get_by_role("searchbox").fill("NOT know")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["price"])
    for text in ("Tell me about price", "I do not know.", "20 dollars", "reference_match"):
        expect(page.locator(".reading-body").get_by_text(text).first).to_be_visible()
    press(page, "Label fail")
    expect(page.get_by_role("status")).to_be_visible()
    expect(names(page)).to_have_text(["price"])
    price = inline_items(shop)[-1]
    assert (price["reply"], price["label"]) == ("I do not know.", "fail")
    assert shop.run("eval", "gate", "quality", "--last").code == 0


def test_two_models_are_compared_on_a_phone(shop, serve, visit):
    page = visit(serve(ran(shop)), SHOW, width=390, scheme="dark")
    fits(page)
    page.get_by_text("Try another model").click()
    page.get_by_label("Another model").fill("large")
    press(page, "Run the experiment")
    titled(page, "Run 2")
    fits(page)
    follow(page, "Compare with run 1")
    expect(page.locator(".reading .badge")).to_have_text(
        ["worse", "worse", "better", "same", "same"]
    )
    follow(page, "1 better")
    expect(page.locator(".side .reply")).to_have_text(["I do not know.", "It is 20 dollars."])
    fits(page)
    follow(page, "Run 1")
    press(page, "Check against the gate")
    titled(page, "The gate is met")
    fits(page)
    assert shop.git("status", "--porcelain") == ""


def test_a_run_of_older_files_is_undecided_until_the_gate_runs(shop, serve, visit):
    page = visit(serve(typo(ran(shop))), SHOW)
    press(page, "Check the last run")
    titled(page, "The gate is undecided")
    expect(page.get_by_text("The agent changed since run 1")).to_be_visible()
    press(page, "Run the gate now")
    titled(page, "The gate is met")
    follow(page, "Back to the experiment")
    page.get_by_label("Condition 2").select_option("mean_score")
    page.get_by_label("Threshold 2").fill("0.95")
    press(page, "Save the gate")
    press(page, "Check the last run")
    titled(page, "The gate is missed")
    follow(page, "Read the failures")
    expect(names(page)).to_have_text(["price"])
    assert [each["threshold"] for each in gate_of(shop)] == [0.8, 0.95]


def test_a_model_that_is_down_is_named_and_meets_no_gate(shop, model, serve, visit):
    model.script = lambda call: Raw(401, {"error": {"message": "The key was revoked."}})
    site = serve(shop)
    page = visit(site, SHOW)
    press(page, "Run the experiment")
    expect(page.locator(".message.bad")).to_contain_text("5 of 5 items could not be scored")
    expect(page.locator(".message.bad")).to_contain_text("The key was revoked")
    assert "The gate is undecided" in site.finish(site.post(f"experiments/check?{AT}")).text


def test_a_cancelled_run_stops_calling_and_meets_no_gate(shop, model, serve, visit):
    ran(shop)
    asked, released = threading.Event(), threading.Event()

    def held(call):
        asked.set()
        released.wait()
        return knowing(call)

    model.script = held
    page = visit(serve(shop, "--no-cache"), SHOW)
    try:
        press(page, "Run the experiment")
        expect(page.get_by_role("progressbar")).to_be_visible()
        asked.wait()
        press(page, "Cancel")
        expect(page.get_by_text("Stopping…").or_(page.get_by_text("Cancelled"))).to_be_visible()
    finally:
        released.set()
    expect(page.get_by_text("Cancelled: Running quality")).to_be_visible()
    expect(page.locator(".runs tbody tr").first).to_contain_text("did not finish")
    press(page, "Check the last run")
    titled(page, "The gate is undecided")


def test_a_gate_is_not_saved_over_a_file_that_was_edited_meanwhile(shop, serve, visit):
    page = visit(serve(shop), SHOW)
    edited = shop.replace(EXPERIMENT, "0.8", "0.7").read(EXPERIMENT)
    page.get_by_label("Threshold", exact=True).fill("90%")
    press(page, "Save the gate")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.get_by_label("Threshold", exact=True)).to_have_value("90%")
    press(page, "Save the gate")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    follow(page, "Show the gate as it is now")
    expect(page.get_by_label("Threshold", exact=True)).to_have_value("70%")
    assert shop.read(EXPERIMENT) == edited


def test_saving_an_untouched_gate_changes_no_byte(shop, serve, visit):
    gates = [
        {"metric": "pass_rate", "threshold": 0.575},
        {"metric": "mean_score", "threshold": 1, "evaluator": "reference_match"},
        {"metric": "cost", "threshold": 0.00005},
    ]
    before = experiment(shop, gate=gates).read(EXPERIMENT)
    page = visit(serve(shop), SHOW)
    press(page, "Save the gate")
    expect(page.get_by_text("The gate is as it was")).to_be_visible()
    assert shop.read(EXPERIMENT) == before


def test_each_suite_of_a_file_has_its_own_pages(repo, model, serve, visit):
    suite = "prompt: p.md  # Ours\nmodel: small\ncases: [{input: Hi, checks: [{type: is_json}]}]\n"
    repo.write("dna-ci.yaml", f"name: bot\n{suite}").write("p.md", "Refunds: 30 days.")
    repo.write("items.csv", "input,expected\nHow long?,30 days\n").commit()
    site = serve(repo)
    page = visit(site, "agents/show?scope=dna-ci.yaml&name=bot")
    follow(page, "Create an experiment")
    page.get_by_label("Name", exact=True).fill("facts")
    page.get_by_label("Or a file of items").fill("items.csv")
    press(page, "Create the experiment")
    page.get_by_label("Threshold", exact=True).fill("1")
    press(page, "Save the gate")
    expect(page.get_by_text("Saved the gate")).to_be_visible()
    press(page, "Run the experiment")
    expect(page.locator(".reading .badge")).to_have_text(["passed"])
    assert repo.read("dna-ci.yaml").startswith(f"name: bot\n{suite}---\nname: facts\n")
    assert repo.run("eval", "gate", "facts", "--last").code == 0
    for area in ("agents", "datasets"):
        assert site.get(f"{area}/show", scope="dna-ci.yaml", name="facts").status_code == 200


def test_the_failures_of_a_recorded_check_can_be_read(shop, serve, visit):
    shop.add("EvalCase", "tone", checks=[contains("courteous")]).add("EvalSuite", "all").commit()
    shop.run("check", "--record")
    site = serve(shop)
    page = visit(site, "experiments/")
    follow(page, "gate met")
    expect(names(page)).to_have_text(["tone", "price"])
    names(page).first.click()
    expect(page.get_by_text("courteous")).to_be_visible()
    page.goto(site.url + SHOW)
    follow(page, "Run ledger-1")
    expect(names(page).first).to_have_text("price")
    ran(shop, "--model", "large")
    assert "better" in site.get(f"experiments/compare?{AT}&first=ledger-1&second=1").text


def test_a_long_run_is_paged_and_its_replies_stay_text(shop, model, serve, visit):
    model.script = lambda call: "<img src=x onerror=alert(1)><script>alert(2)</script>"
    many = [{"name": f"item-{n}", "input": "Hi", "expected": "Hello"} for n in range(60)]
    ran(shop.add("Dataset", "goldens", agent="clerk", items=many))
    page = visit(serve(shop), f"experiments/run?{AT}&run=1&outcome=failed")
    follow(page, "Next")
    expect(names(page)).to_have_text([f"item-{n}" for n in range(50, 60)])
    expect(page.locator(".reply").first).to_contain_text("<img src=x")
    assert page.locator("main img, main script").count() == 0


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        (f"show?scope={SCOPE}&name=gone", 404, "has no experiment named"),
        ("show?scope=elsewhere&name=quality", 404, "is at &#39;elsewhere&#39;"),
        (f"run?{AT}&run=../1", 404, "has no run"),
        (f"compare?{AT}", 422, "needs two finished runs"),
        ("recorded?entry=3", 404, "no recorded check"),
        (f"show?scope={SCOPE}&name=broken", 200, "cannot run until"),
        (f"show?scope={SCOPE}&name=lost", 200, "does not exist"),
        (SHOW.removeprefix("experiments/"), 200, "has no approved item"),
    ],
)
def test_what_is_missing_is_explained(shop, serve, path, status, said):
    experiment(experiment(shop, "broken", evaluators=[{"type": "no"}]), "lost", dataset="none")
    shop.add("Dataset", "goldens", agent="clerk", items=[{**ITEMS[0], "status": "draft"}])
    answer = serve(shop).get(f"experiments/{path}")
    assert answer.status_code == status and said in answer.text


def test_the_static_site_has_the_pages_and_no_action(shop, tmp_path):
    shop.run("check", "--record")
    ran(ran(shop), "--model", "large")
    assert shop.run("dashboard", tmp_path / "site").code == 0
    pages = {path.name: path.read_text() for path in (tmp_path / "site").glob("*experiments*")}
    kinds = {name.split("-")[3] for name in pages if name.count("-") > 2}
    assert kinds == {"show", "run", "compare", "recorded"}
    assert not any("<form" in text or "<button" in text for text in pages.values())
    assert any("I do not know." in text for text in pages.values())


def test_an_item_that_nothing_checks_says_why_it_failed(shop, serve):
    shop.add("Dataset", "goldens", agent="clerk", items=[*ITEMS, {"input": "And hours"}])
    site = serve(ran(shop))
    assert site.get(f"experiments/run?{AT}&run=1").text.count("No evaluator applies") == 1
    listed = site.get("datasets/show", scope=SCOPE, name="goldens")
    assert listed.text.count("No good answer is given") == 1


def test_a_suite_that_loses_its_gate_leads_back_to_the_list(repo, serve):
    suite = {"prompt": "bot.md", "cases": [{"name": "a", "checks": [contains("Hi")]}]}
    gate = {"metric": "pass_rate", "threshold": 1}
    repo.write("bot.md", "Hi").write("bot.dna-ci.yaml", yaml.safe_dump({**suite, "gate": gate}))
    site, at = serve(repo), "scope=bot.dna-ci.yaml&name=bot"
    seen = re.search(r'name="seen" value="(.*?)"', site.get(f"experiments/show?{at}").text)[1]
    answer = site.post(f"experiments/gate?{at}", seen=seen, metric0="pass_rate", threshold0="")
    assert answer.ok and "Removed the gate." in answer.text
    assert yaml.safe_load(repo.read("bot.dna-ci.yaml")) == suite


def test_a_run_that_kept_only_its_totals_says_so(shop, serve, monkeypatch):
    monkeypatch.setattr("dna_ci.commands.keeping.MOST_FREE_ITEMS", 4)
    experiment(shop, target={"type": "prompt"}).commit()
    assert shop.run("eval", "gate", "quality").code == 0
    assert "Only the totals of this run" in serve(shop).get(f"experiments/run?{AT}&run=1").text


def test_a_threshold_out_of_range_is_not_shown_as_a_percentage(shop, serve):
    site = serve(experiment(shop, gate={"metric": "pass_rate", "threshold": 80}))
    pages = [site.get(path).text for path in ("", "experiments/", SHOW)]
    assert not any("8000" in page for page in pages)
    assert "at least 80 (invalid: it must be from 0 to 1)" in pages[0]


def test_a_rate_is_rounded_alike_on_a_run_s_page_and_in_a_gate(shop, serve):
    shop.add("Dataset", "goldens", agent="clerk", items=ITEMS[-3:])
    assert "66.6%" not in (out := shop.run("experiment", "run", "quality").out)
    assert "66.7%" in out and "66.7%" in serve(shop).get(f"experiments/run?{AT}&run=1").text
