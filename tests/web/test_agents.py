"""The Agents area in a browser: versions, the bar, publishing, forcing and rolling back."""

import re
from threading import Event

import pytest

from tests.support.browser import press
from tests.support.ledger import actions, add_bar, add_origin, allow, entries, give_roles, worsen
from tests.support.model import KEY, Raw
from tests.support.serving import fits

expect = pytest.importorskip("playwright.sync_api").expect

CLERK = "agents/show?scope=.dna/shop&name=clerk"
PUBLISH = CLERK.replace("show", "publish")
BAR = ".dna/shop/experiments/quality.yaml"
STRICT = BAR.replace("quality", "strict")
HOSTILE = '</textarea><img src=x onerror="document.title=1"><script>document.title=1</script>'
SUITE_FILE = """\
name: support  # Also the agent.
prompt: support.md
model: openai:small
dataset:
  items: [{name: window, input: window, expected_facts: [30 days]}]
checks: [{type: reference_match}]
# Agreed with the shop.
gate: {metric: pass_rate, threshold: 1}
"""


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def headline(page, text):
    expect(page.locator("h1")).to_contain_text(text)


def waiting(project):
    return project.run("agent", "list", "--json").json["agents"][0]["unpublished"]


def live_prompt(project):
    return project.run("prompt", "clerk", "--live").out


def test_publish_miss_and_roll_back(shop, serve, visit):
    page = visit(serve(shop), width=390)
    follow(page, "shop/clerk")
    expect(page.locator("pre.prompt")).to_contain_text("Refunds are accepted for 30 days.")
    press(page, "Publish")
    headline(page, "clerk is live")
    first = live_prompt(shop)

    worsen(shop)
    follow(page, "Back to clerk")
    expect(page.locator(".diff del")).to_have_text("for 30 days")
    expect(page.locator(".diff ins")).to_have_text("case by case")
    fits(page)
    press(page, "Publish")
    headline(page, "clerk missed its quality bar")
    expect(page.locator("h2", has_text="did not pass")).to_have_text("1 of 2 items did not pass")
    expect(page.locator(".reading .reply")).to_contain_text("case by case")
    fits(page)
    assert (actions(shop), live_prompt(shop)) == (["publish", "refusal"], first)

    follow(page, "Overview")
    expect(page.locator(".banner")).to_contain_text("1 refused version")
    expect(page.locator("section.card")).to_contain_text("pass_rate is 50% and must be at least")
    follow(page, "Read the verdict")
    expect(page.locator(".reading").first).to_contain_text("failed window")
    fits(page)

    shop.git("checkout", ".")
    shop.replace(".dna/shop/agents/clerk.yaml", "polite", "kind").run("agent", "publish", "clerk")
    follow(page, "Agents")
    follow(page, "shop/clerk")
    follow(page, "Review and roll back")
    expect(page.locator(".diff ins")).to_have_text("polite")
    expect(page.locator(".diff th")).to_have_text(["Live version", "Earlier version"])
    earlier = page.get_by_role("region", name="Earlier version")
    expect(earlier).to_contain_text(re.compile("Published.*met 100%.*changes no file", re.S))
    fits(page)
    press(page, "Roll back")
    headline(page, "clerk is live again")
    expect(page.locator(".message")).to_contain_text("A rollback changes no file")
    follow(page, "Audit log")
    page.get_by_role("searchbox").fill("rollback")
    press(page, "Search")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert (live_prompt(shop), entries(shop)[-1].data["rollback"]) == (first, True)


def test_forcing_needs_a_reason_and_the_permission(shop, hub, serve, visit):
    give_roles(hub, admin="admin", dev="write")
    allow(shop, roles=["admin"]).commit()
    hub.login = "dev"
    page = visit(serve(worsen(shop), env=hub.env), CLERK)

    def force(reason):
        page.get_by_label("Reason").fill(reason)
        press(page, "Force")

    page.get_by_text("Publish whatever the bar says").click()
    force("  ")
    expect(page.locator(".field .error")).to_have_text("Give a reason for the audit log.")
    expect(page.get_by_label("Reason")).to_be_focused()
    assert actions(shop) == []
    force("In a hurry")
    headline(page, "was not forced out")
    expect(page.locator(".banner")).to_contain_text("dev (write) does not have agent:publish:force")
    assert actions(shop) == ["refusal"]

    hub.login = "admin"
    follow(page, "Back to clerk")
    page.get_by_text("Publish whatever the bar says").click()
    force(HOSTILE)
    headline(page, "clerk was forced out")
    assert actions(shop) == ["refusal", "override", "publish"]
    assert (entries(shop)[1].actor, entries(shop)[1].data["reason"]) == ("admin", HOSTILE)
    follow(page, "Back to clerk")
    follow(page, "Read the evidence")
    expect(page.locator("dl")).to_contain_text(f"admin (admin): {HOSTILE}")
    assert page.locator("main img, main script").count() == 0
    expect(page.locator(".heading .badge.warn")).to_have_text("forced publish")


def test_with_no_token_nobody_may_force(shop, serve):
    site, version = serve(shop), waiting(shop)
    page = site.finish(site.post(PUBLISH, form="force", reason="Why not", version=version)).text
    assert "there is no token" in page and "GITHUB_TOKEN" in page
    assert actions(shop) == ["refusal"]


def test_a_model_that_is_down_publishes_nothing_and_says_why(shop, model, serve, visit):
    model.script = lambda call: Raw(401, f"no such key: {KEY}")
    page = visit(serve(shop), CLERK)
    press(page, "Publish")
    headline(page, "its quality bar was undecided")
    expect(page.locator(".message")).to_contain_text("OPENAI_API_KEY")
    assert KEY not in page.content()
    assert actions(shop) == ["refusal"]


def test_a_version_that_nobody_saw_is_not_published(shop, model, serve, visit):
    page = visit(serve(shop), CLERK)
    shop.replace(".dna/shop/agents/clerk.yaml", "polite", "rude")
    press(page, "Publish")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile, so nothing was published")
    assert (actions(shop), model.calls) == ([], [])
    expect(page.locator("pre.prompt")).to_contain_text("rude")


def test_a_page_that_showed_another_live_version_publishes_nothing(shop, serve, visit):
    site = serve(shop)
    first, second = visit(site, CLERK), visit(site, CLERK)
    press(first, "Publish")
    headline(first, "clerk is live")
    press(second, "Publish")
    expect(second.locator(".message.bad")).to_contain_text("live version of 'clerk' changed")
    assert actions(shop) == ["publish"]


def test_a_form_comes_back_exactly_as_it_was_typed(shop, serve, visit):
    page, reason = visit(serve(shop), CLERK), f"\n::x ##[y] \u202e\tz {KEY}\n\n{HOSTILE} 🚲 "
    page.get_by_text("Publish whatever the bar says").click()
    page.get_by_label("Reason").fill(reason)
    worsen(shop)
    press(page, "Force")
    expect(page.get_by_role("alert")).to_be_focused()
    assert (page.get_by_label("Reason").input_value(), actions(shop)) == (reason, [])


def test_a_miss_shows_the_live_versions_reply_where_it_was_asked(shop, serve):
    add_bar(shop, gate={"metric": "regressions", "threshold": 0}).commit()
    assert shop.run("agent", "publish", "clerk").code == 0
    site = serve(worsen(shop))
    page = site.finish(site.post(PUBLISH, version=waiting(shop))).text
    before, now = page.partition("The live version")[2].split("<h4>This version")
    assert "for 30 days" in before and "case by case" in now


def test_a_miss_that_called_no_model_gives_its_reason(shop, serve):
    site = serve(worsen(add_bar(shop, target={"type": "prompt"})))
    page = site.finish(site.post(PUBLISH, version=waiting(shop))).text
    assert "1 of 2 items did not pass" in page
    assert "30 days" in page.partition("quality, as the working tree had it</span>")[2]


def test_a_publish_shows_its_progress_and_can_be_cancelled(shop, model, serve, visit):
    release = Event()
    model.script = lambda call: release.wait() and call.system
    try:
        page = visit(serve(shop), CLERK)
        press(page, "Publish")
        expect(page.get_by_role("status")).to_contain_text("0 of 2 done")
        follow(page, "History")
        follow(page, "Watch or cancel it")
        press(page, "Cancel")
        expect(page.locator(".message")).to_have_text("Cancelled: Publishing clerk.")
    finally:
        release.set()
    expect(page.get_by_label("Jobs")).to_have_count(0)
    assert actions(shop) == []


def test_the_bar_moves_to_another_gated_experiment(shop, serve, visit):
    shop.add("Agent", "porter", instruction="Carry.")
    text = shop.read(BAR).replace("  quality_bar: true\n", "")
    strict = "# Ours.\n" + text.replace("name: quality", "name: strict")
    shop.write(STRICT, strict)
    shop.write(
        BAR.replace("quality", "other"), text.replace("quality", "other").replace("clerk", "porter")
    )
    shop.write(
        BAR.replace("quality", "loose"), text.replace("quality", "loose").partition("  gate")[0]
    )
    shop.commit()
    page = visit(serve(shop), CLERK)
    assert [each.get_attribute("value") for each in page.get_by_role("radio").all()] == ["strict"]
    expect(page.locator("main")).to_contain_text("these cannot be the bar: loose.")

    shop.write(BAR, "# Edited meanwhile.\n" + shop.read(BAR))
    press(page, "Set as the quality bar")
    expect(page.get_by_role("alert")).to_contain_text(f"{BAR} changed meanwhile")
    assert shop.read(STRICT) == strict

    press(page, "Set as the quality bar")
    expect(page.locator("main")).to_contain_text("The default branch's bar, quality, applies")
    expect(page.get_by_label("Uncommitted changes")).to_contain_text("2 changed files are not")
    assert shop.read(BAR) == "# Edited meanwhile.\n" + text
    assert shop.read(STRICT) == strict + "  quality_bar: true\n"
    shop.commit()
    page.reload()
    expect(page.locator(".heading", has_text="strict")).to_have_text("strict merged")

    page.once("dialog", lambda asked: asked.accept())
    press(page, "Remove the bar")
    expect(page.locator("main")).to_contain_text("This agent has no quality bar")
    assert shop.read(STRICT) == strict


def test_a_suite_file_gets_a_bar_and_is_published(repo, model, serve, visit):
    repo.write("dna-ci.yaml", SUITE_FILE).write("support.md", "Refunds take 30 days.\n").commit()
    page = visit(serve(repo), "agents/", scheme="dark")
    follow(page, "support")
    page.once("dialog", lambda asked: asked.dismiss())
    press(page, "Publish")
    press(page, "Set as the quality bar")
    expect(page.locator("main")).to_contain_text("not merged yet")
    assert (repo.read("dna-ci.yaml"), actions(repo)) == (SUITE_FILE + "quality_bar: true\n", [])
    press(page, "Publish")
    headline(page, "support is live")
    assert entries(repo)[0].data["bar"] == "passed"

    repo.replace("dna-ci.yaml", "openai:small", "openai:large").write("support.md", "No.\n")
    follow(page, "Back to support")
    expect(page.locator("h3")).to_have_text(["Model", "Prompt"])
    expect(page.get_by_label("Uncommitted changes")).to_contain_text("support.md")


def test_the_second_suite_of_a_file_is_an_agent_of_its_own(repo, model, serve):
    second = SUITE_FILE.replace("name: support", "name: sales")
    repo.write("dna-ci.yaml", f"{SUITE_FILE}---\n{second}").write("support.md", "30 days").commit()
    site, sales = serve(repo), "?scope=dna-ci.yaml&name=sales"
    for name in ("support", "sales"):
        assert f"<h1>{name}</h1>" in site.get("agents/show", scope="dna-ci.yaml", name=name).text
        assert site.get("datasets/show", scope="dna-ci.yaml", name=name).status_code == 200
    [seen] = re.findall(r'name="seen" value="(.*?)"', site.get(f"agents/show{sales}").text)
    site.post(f"agents/bar{sales}", experiment="sales", seen=seen)
    assert repo.read("dna-ci.yaml") == f"{SUITE_FILE}---\n{second}quality_bar: true\n"


def test_the_agent_of_a_namesake_scope_is_the_one_that_is_published(shop, serve):
    shop.shop("other/.dna/shop").commit()
    rows = shop.run("agent", "list", "--json").json["agents"]
    site, [row] = serve(shop), [each for each in rows if each["path"] == "other/.dna/shop"]
    site.finish(
        site.post(f"agents/publish?scope={row['path']}&name=clerk", version=row["unpublished"])
    )
    assert "live other/.dna/shop clerk" in entries(shop)[0].keys


def test_a_publish_to_a_remote_ledger_shows_at_once(shop, serve):
    origin, site = add_origin(shop), serve(shop)
    assert "never published" in site.get(CLERK).text
    site.finish(site.post(PUBLISH, version=waiting(shop)))
    assert "Read the evidence" in site.get(CLERK).text
    assert "dna-ci/ledger" in origin.git("branch")


def test_tools_and_tenants_are_shown_and_compared(shop, serve, visit):
    shop.add("Tool", "refund", description="Pays back.", input_schema={"type": "object"})
    shop.add("Agent", "clerk", instruction="Be polite.", skills=["refunds"], tools=["refund"])
    shop.add("Agent", "clerk", ".dna/tenants/alpine/scopes/shop", instruction="Yodel.").commit()
    assert shop.run("agent", "publish", "clerk").code == 0
    shop.replace(".dna/shop/tools/refund.yaml", "Pays back.", "Pays twice.")
    shop.replace(".dna/tenants/alpine/scopes/shop/agents/clerk.yaml", "Yodel", "Whisper")
    page = visit(serve(shop), CLERK)
    expect(page.locator("h3")).to_have_text(["Tools", "Prompt for the tenant alpine"])
    expect(page.locator(".diff ins")).to_have_text(["twice", "Whisper"])
    expect(page.locator(".tool").first).to_contain_text("refund Pays twice.")


def test_errors_and_a_folder_outside_git_take_the_place_of_the_button(shop, folder, serve):
    shop.add("EvalCase", "odd", checks=[{"type": "nonsense"}])
    for project, said in ((shop, "eval-cases/odd.yaml"), (folder.shop(), "needs a git repository")):
        page = serve(project).get(CLERK).text
        assert said in page and ">Publish</button>" not in page


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (CLERK + "s", 404),
        (CLERK.replace("shop", "gone"), 404),
        (CLERK + "&version=abcdef", 422),
        ("agents/show", 400),
        ("agents/publish", 405),
        ("agents/?page=x&q=%ff", 200),
        ("jobs/7", 404),
    ],
)
def test_a_wrong_address_gets_a_page_with_the_navigation(shop, serve, path, status):
    answer = serve(shop).get(path)
    assert (answer.status_code, 'aria-label="Areas"' in answer.text) == (status, True)
