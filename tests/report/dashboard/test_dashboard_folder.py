"""`dashboard` in a folder that has files already."""

import os

import pytest

# The head of a page as every release has written it.
EARLIER = (
    '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    "<title>Agent quality</title>\n<style>\n"
)


@pytest.mark.parametrize("name", ["index.html", "audit.html"])
@pytest.mark.parametrize("page", [b"<h1>Caf\xe9</h1>", b"<title>Agent quality</title>"])
def test_a_page_that_it_did_not_write_is_refused_and_nothing_is_written(repo, name, page):
    run = repo.shop().write(f"docs/{name}", page).run("dashboard", "docs")
    assert (run.code, name in run.err) == (2, True)
    assert os.listdir(repo.path / "docs") == [name]
    assert (repo.path / "docs" / name).read_bytes() == page


@pytest.mark.parametrize("page", [EARLIER, EARLIER.replace("\n", "\r\n"), ""])
def test_its_own_pages_are_replaced(repo, page):
    repo.shop().write("site/index.html", page)
    assert [repo.run("dashboard", "site").code for _ in range(2)] == [0, 0]
    assert "shop/clerk" in repo.read("site/index.html")


def test_it_does_not_switch_jekyll_off_for_a_site_that_is_there(repo):
    assert repo.shop().write("docs/guide.md", "# Guide").run("dashboard", "docs").code == 0
    assert [name for name in os.listdir(repo.path / "docs") if ".html" not in name] == ["guide.md"]


def test_the_page_of_an_agent_that_is_gone_is_removed_and_no_other_file(repo):
    repo.shop().add("Agent", "porter", instruction="Carry.").run("dashboard", "site")
    repo.write("site/dna-ci-notes.html", "Carry.").remove(".dna/shop/agents/porter.yaml")
    assert repo.run("dashboard", "site").code == 0
    holding = [
        page.name for page in (repo.path / "site").iterdir() if b"Carry." in page.read_bytes()
    ]
    assert holding == ["dna-ci-notes.html"]
