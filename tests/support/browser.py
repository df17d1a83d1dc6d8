"""Chromium, for tests of HTML pages."""

import shutil
from unittest import mock

import pytest

PATIENCE = 120_000  # Milliseconds. A passing test never waits for it.


def then_loaded(owner, name):
    """Playwright goes on once the next page has begun, which may be before its scripts have run."""
    action = getattr(owner, name)

    def act(self, *args, **options):
        action(self, *args, **options)
        getattr(self, "page", self).wait_for_load_state()

    return mock.patch.object(owner, name, act)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if found is None:
        pytest.skip("Chromium is not installed")
    with (
        api.sync_playwright() as playwright,
        then_loaded(api.Locator, "click"),
        then_loaded(api.Locator, "press"),
        then_loaded(api.Page, "click"),
    ):
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails if the page logs an error or asks for anything remote."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(PATIENCE)
    faults = []

    def open_file(path, scheme="light"):
        page = context.new_page()
        page.emulate_media(color_scheme=scheme)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
