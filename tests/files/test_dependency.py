"""`github:` dependencies, with github.com rewritten to a loopback server."""

import os
import shutil

import pytest

from tests.support.github import TOKEN
from tests.support.gitspy import git_calls
from tests.support.project import Project


@pytest.fixture
def library(hub, tmp_path):
    library = Project(tmp_path / "library").init()
    library.write("kit/skills/tone/SKILL.md", "Be old-fashioned.").commit()
    library.git("tag", "-a", "-m", "v1", "v1")
    library.git("branch", "stable")
    library.write("kit/skills/tone/SKILL.md", "Be modern.").commit()
    library.git("config", "--global", f"url.{hub.url}/.insteadOf", "https://github.com/")
    hub.push(library)
    hub.private = False
    return library


def depending_on(project, source):
    project.add("Genome", "shop", default_agent="clerk", dependencies=[{"source": source}])
    return project.add("Agent", "clerk", instruction="Serve.", skills=["tone"])


@pytest.mark.parametrize("ref", ["", "@v1", "@stable", "@SHA"])
def test_a_dependency_is_fetched_at_its_ref(folder, library, ref):
    source = "github:acme/shop/kit" + ref.replace("SHA", library.git("rev-parse", "stable"))
    run = depending_on(folder, source).run("prompt")
    assert ("Be old-fashioned." if ref else "Be modern.") in run.out
    assert [path.name for path in folder.path.iterdir()] == [".dna"]


def test_no_credential_goes_where_a_document_points(folder, library, hub):
    hub.private = True
    library.git("config", "--global", "http.extraheader", f"Authorization: Bearer {TOKEN}")
    library.git(
        "config", "--global", "credential.helper", f"!echo username=x; echo password={TOKEN}; :"
    )
    (hub.folder / ".netrc").write_text(f"default login x-access-token password {TOKEN}\n")
    shutil.copy(os.path.join(os.environ["HOME"], ".gitconfig"), hub.folder)
    env = {**hub.env, "HOME": str(hub.folder)}
    run = depending_on(folder, "github:acme/shop/kit").run("prompt", env=env)
    assert run.code == 3
    assert "cannot be had" in run.err
    assert hub.git_requests
    assert not any(request.headers["Authorization"] for request in hub.git_requests)


def test_an_unknown_ref_is_undecided(folder, library):
    run = depending_on(folder, "github:acme/shop/kit@v9").run("prompt")
    assert run.code == 3
    assert "no such branch or tag" in run.err


@pytest.mark.parametrize(
    "source", ["acme/shop@--upload-pack=id", "acme/shop@main:refs/heads/x", "acme/shop@*", "../.."]
)
def test_no_part_of_a_source_becomes_a_git_option(folder, library, source):
    with git_calls() as calls:
        run = depending_on(folder, f"github:{source}").run("validate")
    assert run.code in (2, 3)
    assert calls == []
