import pytest

from dna_ci.report import html
from tests.support.reports import everything


@pytest.fixture
def show(tmp_path, open_page):
    path = tmp_path / "report.html"
    path.write_text(html.render(everything()), encoding="utf-8")
    return lambda scheme="light": open_page(path, scheme)


def listed(page):
    return page.locator(".reading:visible .name").all_inner_texts()


def test_the_filter_narrows_the_cases_by_result_and_by_text(show):
    page = show()
    assert len(listed(page)) == 12
    page.select_option("#result", "regression")
    assert listed(page) == ["refund-window", "ghost", "angry"]
    page.fill("#search", "DAYS refund")
    assert listed(page) == ["refund-window"]
    assert page.inner_text("#shown") == "1 of 12"
    page.fill("#search", "")
    page.select_option("#result", "")
    assert len(listed(page)) == 12


def test_a_diff_stands_side_by_side_and_coverage_is_highlighted(show):
    page = show()
    old, new = page.locator(".diff del").first, page.locator(".diff ins").first
    assert (old.inner_text(), new.inner_text()) == ("for 30 days", "case by case")
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert page.locator(".passage.unguarded").all_inner_texts() == ["Ask why."]


def test_the_page_follows_the_colour_scheme(show):
    background = "getComputedStyle(document.body).backgroundColor"
    assert show("light").evaluate(background) != show("dark").evaluate(background)
