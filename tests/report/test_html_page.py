"""The HTML report, in a browser."""

import pytest

from dna_ci.comparison import report as v
from dna_ci.report import html
from tests.support import reports as r
from tests.support.failures import broken, clerk

# The elements that reach past the screen, or past a box that cuts them off.
CUT_OFF = """[...document.querySelectorAll("main *:not(.gist)")].filter((each) =>
    each.checkVisibility() && (each.getBoundingClientRect().right > innerWidth
      || (each.matches("div, td") && each.scrollWidth > each.clientWidth + 1))
  ).map((each) => each.outerHTML.slice(0, 80))"""


def item(number):
    fails = number % 50 == 0
    status, said = ("failed", "No") if fails else ("passed", "Yes")
    answers = (v.Answer(status, output=f"{said} <b>&</b> {number}.</script>"),)
    return r.case(
        f"item-{number}",
        status,
        change="regression" if fails else "unchanged",
        tags=("even",) if number % 2 == 0 else (),
        input=f"Is it {number}?",
        answers=answers,
    )


def with_items():
    items = v.SuiteReport("shop", ".dna", "quality", tuple(map(item, range(1, 251))))
    return r.everything()._replace(experiments=(items,))


@pytest.fixture
def show(tmp_path, open_page):
    def shown(report=None, scheme="light"):
        path = tmp_path / "report.html"
        path.write_text(html.render(report or r.everything()), encoding="utf-8")
        return open_page(path, scheme)

    return shown


@pytest.fixture
def real(repo, model, open_page):
    model.script = clerk
    broken(repo).run("check", "--html", "report.html")
    return open_page(repo.path / "report.html")


def listed(page):
    return page.locator(".reading:visible .name").all_inner_texts()


def opened(page, name):
    row = page.locator(".reading").filter(has=page.locator(f".name:text-is('{name}')"))
    row.locator("summary").first.focus()
    page.keyboard.press("Enter")
    return row


def test_a_case_an_item_and_a_conversation_open_with_the_keyboard(real):
    row = opened(real, "refunds")
    was, now = row.locator(".reply").all()
    assert was.inner_text() == "For refunds, it is 30 days."
    assert now.inner_text() == "I do not know about refunds."
    assert was.bounding_box()["y"] == now.bounding_box()["y"]
    for said in (
        "Tell me about refunds",
        "It gives up.",
        "0.00",
        "samples passed",
        "--case refunds",
    ):
        assert said in row.inner_text()
    assert "For hours, it is 9 hours." in opened(real, "opening").inner_text()
    assert "It answers the question." in opened(real, "export").inner_text()
    calls = opened(real, "talk").locator(".side").last.locator(".call").all_inner_texts()
    assert calls == ['calls find_order {"order": 7}', 'calls refund {"order": 7}']


def test_nothing_is_cut_off_on_a_phone(real, show):
    long = r.case("x" * 90, input="y" * 300, tags=("z" * 90,), answers=item(1).answers)
    others = (r.everything(), r.report(long))
    for page in (real, *map(show, others)):
        page.set_viewport_size({"width": 390, "height": 800})
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert page.evaluate(CUT_OFF) == []
    assert real.locator("td[data-label=Gate]").inner_text() == "missed"


def test_other_samples_open_too(show):
    answers = (v.Answer("failed", 2, "No."), v.Answer("passed", 3, "Yes."))
    row = opened(show(r.report(r.case("a", "failed", answers=answers))), "a")
    assert "3 of 5 samples passed" in row.inner_text() and "Yes." not in row.inner_text()
    row.get_by_text("3 other samples").click()
    assert "Yes." in row.inner_text()


def test_the_filter_narrows_the_cases_by_result_and_by_text(show):
    page = show()
    assert len(listed(page)) == 12
    page.select_option("#result", "regression")
    assert listed(page) == ["refund-window", "ghost", "angry"]
    page.fill("#search", "DAYS refund")
    assert listed(page) == ["refund-window"]
    assert page.inner_text("#shown") == "1 of 12"
    page.fill("#search", "no such words")
    page.get_by_text("Clear the filters").click()
    assert len(listed(page)) == 12


def test_the_filters_reach_the_items_that_are_not_laid_out_yet(show):
    page = show(with_items())
    assert (len(listed(page)), page.inner_text("#shown")) == (100, "262 of 262")
    page.click("#more")
    assert len(listed(page)) == 200
    page.select_option("#result", "failures")
    assert {"angry", "farewell", "slow", "item-250"} <= {*listed(page)} and len(listed(page)) == 13
    page.select_option("#tag", "even")
    assert listed(page) == [f"item-{number}" for number in range(50, 251, 50)]
    page.select_option("#result", "")
    page.fill("#search", "<b>&</b> 248.")
    assert listed(page) == ["item-248"]
    assert "Yes <b>&</b> 248.</script>" in opened(page, "item-248").inner_text()


def test_the_filters_are_right_after_back_and_a_reload(show, tmp_path):
    page = show(with_items())
    page.select_option("#result", "failures")
    page.fill("#search", "item-2")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.click("nav a[href='#coverage']")
    page.goto((tmp_path / "other.html").as_uri())
    for move in (page.go_back, page.go_back, page.reload):
        move()
        assert (page.input_value("#result"), page.input_value("#search")) == ("failures", "item-2")
        assert listed(page) == ["item-200", "item-250"]


def test_a_diff_stands_side_by_side_and_coverage_names_its_lines(show):
    page = show()
    old, new = page.locator(".diff del").first, page.locator(".diff ins").first
    assert (old.inner_text(), new.inner_text()) == ("for 30 days", "case by case")
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert page.locator(".passage.unguarded").all_inner_texts() == ["Ask why."]
    assert page.locator(".numbered .line").all_inner_texts() == ["line 3", "line 7 unguarded"]


def test_coverage_counts_an_agents_live_cases(real):
    assert "3 live cases, which cannot guard" in real.locator(".card summary").inner_text()


def test_the_page_follows_the_colour_scheme(show):
    background = "getComputedStyle(document.body).backgroundColor"
    assert show().evaluate(background) != show(scheme="dark").evaluate(background)
