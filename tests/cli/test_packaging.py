"""The files that deliver dna-ci. scripts/rig.sh runs them; these keep them in step."""

import json
import os
import re
import runpy
import subprocess
import tomllib

import pytest
import yaml

from dna_ci.cli.main import parser_for
from dna_ci.version import __version__
from tests.support.project import ROOT, Project


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def load(path):
    return yaml.safe_load(read(path))


def test_the_generated_files_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "scripts/write_actions.py")["files"]().items():
        assert read(path) == text, "run `python scripts/write_actions.py`"


@pytest.mark.parametrize("path", ["action.yml", "composite/action.yml"])
def test_every_option_of_check_is_a_documented_input_without_a_default(path):
    flags = re.findall(r"\[--([\w-]+)", parser_for("check").format_usage())
    inputs = load(path)["inputs"]
    assert set(inputs) == {"command", "github_token", *(flag.replace("-", "_") for flag in flags)}
    assert {name for name in inputs if "default" in inputs[name]} == {"command", "github_token"}
    assert [name for name in inputs if f"| `{name}` |" not in read("docs/action.md")] == []


def test_the_composite_action_passes_each_input_and_output_and_never_into_its_script():
    action = load("composite/action.yml")
    (step,) = (step for step in action["runs"]["steps"] if "run" in step)
    assert step["env"] == {
        f"INPUT_{name.upper()}": f"${{{{ inputs.{name} }}}}" for name in action["inputs"]
    }
    assert {name: output["value"] for name, output in action["outputs"].items()} == {
        name: f"${{{{ steps.{step['id']}.outputs.{name} }}}}"
        for name in load("action.yml")["outputs"]
    }
    assert "${{" not in step["run"]


def test_the_image_starts_an_isolated_python_with_no_shell():
    (entry,) = re.findall(r"(?m)^ENTRYPOINT (.*)", read("Dockerfile"))
    assert json.loads(entry)[:2] == ["python", "-I"]


def test_every_dependency_is_pinned_by_hash_and_no_index_is_named():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    wanted = {re.match(r"[\w-]+", dependency)[0] for dependency in project["dependencies"]}
    lines = read("requirements.txt").replace("\\\n", "").splitlines()
    pins = [re.fullmatch(r"([\w-]+)==.*--hash=sha256:\w{64}", line) for line in lines[2:]]
    assert all(pins)
    assert wanted <= {pin[1] for pin in pins}, "run the command at the top of requirements.txt"
    assert "://" not in read("requirements.txt") + read("composite/uv.txt")
    for extra in project["optional-dependencies"].get("serve", ()):
        assert re.match(r"[\w-]+", extra)[0] not in {pin[1] for pin in pins}


def test_a_release_publishes_an_image_that_needs_no_build_on_either_architecture():
    build = load(".github/workflows/release.yml")["jobs"]["image"]["steps"][-1]["with"]
    assert (build["push"], build["platforms"]) == (True, "linux/amd64,linux/arm64")


def test_a_release_moves_its_major_tag_and_never_backwards(repo, tmp_path):
    origin = Project(tmp_path / "origin").init()
    repo.git("remote", "add", "origin", str(origin.path))
    script = load(".github/workflows/release.yml")["jobs"]["tag"]["steps"][-1]["run"]

    def release(tag):
        commit = repo.write("version", tag).commit()
        repo.git("tag", "-a", "-m", tag, tag)
        repo.git("tag", "-f", "v1.99.0-rc1")
        env = {**os.environ, "GITHUB_REF_NAME": tag}
        subprocess.run(["bash", "-ec", script], cwd=repo.path, env=env, check=True)
        return commit

    for tag in ("v1.0.0", "v1.9.0", "v1.10.0"):
        newest = release(tag)
        assert origin.git("rev-parse", "v1") == newest
    release("v1.9.1")
    assert release("v2.0.0") == origin.git("rev-parse", "v2")
    assert origin.git("rev-parse", "v1") == newest


def test_the_changelog_and_the_docs_name_this_version():
    assert re.search(r"(?m)^## (.*)", read("CHANGELOG.md"))[1] == __version__
    assert f"OWNER/dna_ci@v{__version__.partition('.')[0]}\n" in read("README.md")


def test_the_pre_commit_hook_runs_as_the_docs_configure_it(repo):
    (hook,) = load(".pre-commit-hooks.yaml")
    example = re.search(r"(?s)```yaml\n(repos:.*?)```", read("docs/other-ci.md"))[1]
    (used,) = yaml.safe_load(example)["repos"][0]["hooks"]
    assert used["id"] == hook["id"]
    words = [*hook["entry"].split()[1:], *used["args"]]
    assert repo.shop().run(*words).code == 0
    assert repo.remove(".dna/shop/skills/refunds/SKILL.md").run(*words).code == 2


def test_the_gitlab_job_of_the_docs_catches_a_regression(repo):
    example = re.search(r"(?s)```yaml\n(dna:.*?)```", read("docs/other-ci.md"))[1]
    job = yaml.safe_load(example)["dna"]
    base = repo.shop().commit()
    head = repo.branch().replace(".dna/shop/agents/clerk.yaml", "polite", "curt").commit()
    env = {
        "GITLAB_CI": "true",
        "CI_COMMIT_SHA": head,
        "CI_DEFAULT_BRANCH": "main",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
    }
    assert repo.run(*job["script"][0].split()[1:], env=env).code == 1
    for path in (*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]):
        assert "tone" in repo.read(path)
