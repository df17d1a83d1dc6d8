"""The overview, the trends and the audit log in a browser."""

import re
import subprocess
from html import unescape

import pytest

from dna_ci.ledger.entry import Draft
from tests.support.ledger import append, tampering, worsen
from tests.support.project import ROOT
from tests.support.serving import fits

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def past(shop):
    shop.run("check", "--record")
    shop.run("agent", "publish", "clerk")
    worsen(shop).run("agent", "publish", "clerk")
    return shop


def test_the_audit_log_is_searched_and_paged(past, serve, visit):
    append(past, *[Draft("refusal", "dev", data={"summary": "refused to override #7"})] * 60)
    page = visit(serve(past), "history/audit", width=390)
    rows, search = page.locator("tbody tr"), page.get_by_role("searchbox")
    expect(rows).to_have_count(50)
    fits(page)
    search.fill("Refused PUBLISH")
    search.press("Enter")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("it missed its quality bar")
    search.fill("refused")
    search.press("Enter")
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(11)
    page.get_by_label("Action").select_option("run")
    search.press("Enter")
    expect(page.get_by_text("No entry matches")).to_be_visible()
    page.get_by_role("link", name="show all entries").click()
    expect(page.get_by_role("status")).to_have_text("63 of 63 entries")


def test_a_keyboard_skips_the_navigation_and_opens_a_chart(past, serve, visit):
    page = visit(serve(past), "history/", width=390)
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Skip to the content")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Trends")
    chart = page.locator("figure", has_text="quality: pass_rate")
    chart.locator("summary").press("Enter")
    assert chart.locator("td:last-child").all_inner_texts() == ["50% (missed)", "100%", "100%"]
    fits(page)
    chart.get_by_role("link", name="1").press("Enter")
    expect(page.locator("table", has_text="No answer")).to_contain_text("shop/all")


def test_pages_follow_the_ledger_and_tell_when_it_is_damaged(past, serve):
    site = serve(past)
    assert "The ledger is intact: 3 entries." in site.post("history/verify").text
    append(past, Draft("test-user", "dev", data={"experiment": "quality"}))
    assert "experiment quality" in site.get("history/entry/4").text
    assert site.get("history/entry/5").status_code == 422
    with tampering(past) as clone:
        clone.replace("entries/000/0000001.jsonl", "it missed", "it passed")
    for answer in (site.get(), site.get("history/audit"), site.post("history/verify")):
        assert (answer.status_code, "entry 3 was altered" in answer.text) == (503, True)


def test_only_the_newest_results_are_charted_and_a_rare_gate_stays(past, serve):
    gate = {"scope": "shop", "experiment": "gone", "metric": "cost", "threshold": 1, "value": 1}
    other = Draft("refusal", "dev", data={"summary": "", "gates": [{**gate, "passed": True}]})
    append(past, *[other] * 200)
    assert "1 gate not met" in serve(past).get().text


def test_with_nothing_recorded_each_page_says_what_to_do(repo, serve):
    site = serve(repo.shop())
    assert "--record" in site.get().text and "--record" in site.get("history/").text
    assert "The ledger has no entries" in site.get("history/audit").text


def test_each_entry_of_a_ledger_of_format_1_opens(shop, serve):
    sample = (ROOT / "tests/ledger/format-1.fast-import").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=shop.path, input=sample, check=True)
    site = serve(shop)
    run, publish, refusal, override, forced = (
        site.get(f"history/entry/{number}").text for number in range(1, 6)
    )
    assert "shop/all" in run and "<b>100%</b>" in publish
    assert 'data-result="failed"' in refusal and "<b>50%</b>" in forced
    assert "Legal changed the policy" in override
    assert "<ins>for 30 days</ins>" in site.get("agents/show?scope=.dna/shop&name=clerk").text


def test_a_remote_out_of_reach_is_never_an_empty_ledger(past, serve):
    past.git("remote", "add", "origin", str(past.path.parent / "gone.git"))
    answer = serve(past).get("history/audit")
    assert (answer.status_code, "Cannot reach the remote" in answer.text) == (503, True)


def test_each_link_of_the_overview_an_agent_and_an_entry_leads_to_a_page(past, serve):
    past.add("Dataset", "new", agent="clerk", items=[{"input": "Hi", "status": "draft"}])
    site = serve(past.add("Agent", "porter", instruction="Carry."))
    agents = (f"agents/show?scope=.dna/shop&name={name}" for name in ("clerk", "porter"))
    pages = "".join(site.get(path).text for path in ("", "history/entry/1", *agents))
    links = {unescape(link) for link in re.findall(r'href="/[^/]+/([^"]*)"', pages)}
    assert {"datasets/review", "experiments/new"} <= {link.partition("?")[0] for link in links}
    assert {link for link in links if site.get(link).status_code != 200} == set()
