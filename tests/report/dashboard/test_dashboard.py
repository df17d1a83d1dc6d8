import re

import pytest

from tests.support.ledger import allow, give_roles, worsen
from tests.support.model import KEY

HOSTILE = '</td><img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture
def site(shop, hub, tmp_path):
    hub.login = "admin"
    give_roles(hub, admin="admin")
    record = ("check", "--record", "--no-cache", "--price", "small=1000/1000")
    shop.run(*record)
    shop.run("agent", "publish", "clerk")
    allow(worsen(shop), roles=["admin"]).commit()
    shop.run(*record)
    shop.run("agent", "publish", "clerk", "--force", "--reason", HOSTILE, env=hub.env)
    shop.add("Agent", "porter", instruction="Carry.")
    drafts = [{"name": "odd", "input": HOSTILE, "expected": "x" * 290 + KEY, "status": "draft"}]
    shop.add("Dataset", "new", agent="clerk", items=drafts)
    assert shop.run("dashboard", tmp_path / "site").code == 0
    return tmp_path / "site"


def test_the_site_in_a_browser(site, open_page):
    page = open_page(site / "index.html")
    assert page.inner_text("h1") == "1 of 2 agents live"
    clerk, porter = page.locator("section.card").all_inner_texts()
    assert "live by override" in clerk and HOSTILE in clerk
    assert "never published" in porter and "unpublished" in porter
    assert [svg.get_attribute("aria-label") for svg in page.locator("svg").all()] == [
        "Pass rate of shop/all: from 100% to 50%",
        "Cost of a run: from $2.42 to $0.22",
        "Tokens of a run: from 2,420 to 220",
        "quality: pass_rate: from 100% to 50%",
    ]
    assert page.locator("main img, main script").count() == 0
    assert KEY[:8] not in page.content()
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.click("text=Search all 5 entries")
    page.wait_for_url("**/audit.html")
    page.fill("input", "OVERRIDE admin")
    assert page.locator("tbody tr:visible").count() == 1
    assert page.title() == "Audit log"
    page.fill("input", "refused publish")
    assert page.is_visible("text=No entry matches")
    dark = open_page(site / "index.html", "dark")
    assert dark.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 24)"


def test_the_site_has_the_served_pages_with_no_action_and_no_dead_link(site, open_page):
    page = open_page(site / "index.html")
    page.click("text=shop/clerk")
    assert "case by case" in page.inner_text("pre.prompt")
    page.click("text=Read the evidence")
    assert HOSTILE in page.inner_text("dl")
    page.click("text=Overview")
    page.click("text=1 to review")
    page.wait_for_url("**/dna-ci-datasets-review-*")
    assert HOSTILE in page.inner_text("main")
    for file in site.glob("*.html"):
        text = file.read_text(encoding="utf-8")
        assert "<form" not in text and KEY[:8] not in text
        links = set(re.findall(r'<a [^>]*href="([^"#][^"]*)"', text))
        assert {link for link in links if not (site / link).is_file()} == set()


def test_a_refused_version_stands_on_the_first_page_and_is_found_in_the_log(shop, open_page):
    assert worsen(shop).run("agent", "publish", "clerk").code == 23
    assert shop.run("dashboard", "site").code == 0
    page = open_page(shop.path / "site/index.html")
    assert "pass_rate is 50% and must be at least 100%" in page.inner_text("section.card")
    assert "1 refused version" in page.inner_text(".banner.bad")
    page.click("text=Search all 1 entry")
    page.wait_for_url("**/audit.html")
    page.fill("input", "refused publish")
    assert page.locator("tbody tr:visible").count() == 1


def test_with_no_ledger_it_shows_the_documents(folder):
    folder.shop().add("Tool", "refund", description="Pays back.")
    folder.add("Agent", "porter", instruction="Carry.", tools=["refund"])
    assert folder.run("dashboard", "out").code == 0
    assert "never published" in folder.read("out/index.html")
    assert "--record" in folder.read("out/index.html")


def test_a_cheap_run_shows_plain_dollars_and_its_gates(shop):
    assert shop.run("check", "--record", "--price", "small=0.1/1").code == 0
    assert shop.run("dashboard", "site").code == 0
    page = shop.read("site/index.html")
    assert "$0.00044" in page
    assert "pass: 2 of 2 cases passed, 1 of 1 gate met" in page


def test_it_needs_no_default_branch(shop):
    run = shop.run("dashboard", "site", "--default-branch", "gone")
    [page] = shop.path.glob("site/dna-ci-agents-show-*.html")
    assert (run.code, "default branch has is not known" in page.read_text("utf-8")) == (0, True)
