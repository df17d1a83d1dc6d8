"""entrypoint.py as a runner starts it: a process of its own, with inputs in the environment."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.actions import pull_request
from tests.support.github import REPOSITORY, TOKEN, FakeGitHub
from tests.support.model import Model
from tests.support.project import ROOT, Run, contains

SKILL = ".dna/shop/skills/refunds/SKILL.md"
RUNNER_UID = 1001


def entrypoint(project, *args, env=None, flags=("-I",)):
    done = subprocess.run(
        [sys.executable, *flags, ROOT / "entrypoint.py", *args],
        cwd=project.path,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
    )
    assert "Traceback" not in done.stderr and "crashed" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr)


def step(project, env=None, **inputs):
    """A run, and the outputs that it set."""
    file = project.path.parent / "output"
    file.write_text("")
    given = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    run = entrypoint(project, env={**(env or {}), **given, "GITHUB_OUTPUT": str(file)})
    outputs = dict(line.split("=", 1) for line in file.read_text().splitlines())
    report = json.loads(project.read(outputs["report_path"]))
    assert outputs["exit_code"] == str(run.code) == str(report["exit_code"])
    assert outputs["verdict"] == report["verdict"]
    return run, outputs


def job_step(job, env=None, **inputs):
    """A step of a job, where the token is an input and not a variable."""
    (job.temp / "event.json").write_text(json.dumps(job.payload))
    return step(job, {**job.env, "GITHUB_TOKEN": "", **(env or {})}, **inputs)


@pytest.fixture
def broken(repo):
    """A branch on which `refund-window` has regressed."""
    repo.shop().commit()
    repo.branch().replace(SKILL, "for 30 days", "case by case").commit()
    return repo


@pytest.mark.parametrize("flags", [(), ("-I",)])
def test_with_nothing_set_it_checks_and_writes_no_file(broken, flags):
    run = entrypoint(broken, flags=flags)
    assert run.code == 1
    assert "refund-window" in run.out
    assert broken.git("status", "--porcelain", "--ignored") == ""


def test_arguments_reach_the_cli_and_inputs_are_then_ignored(broken):
    run = entrypoint(broken, "check", "--json", env={"INPUT_FAIL_ON": "none"})
    assert (run.code, run.json["verdict"]) == (1, "regression")


@pytest.mark.parametrize("flags", [(), ("-I",)])
def test_nothing_in_the_checkout_is_imported(broken, flags):
    names = ("csv", "glob", "json", "sitecustomize", "subprocess", "yaml", "dna_ci/__init__")
    for name in names:
        broken.write(f"{name}.py", "raise SystemExit(99)\n")
    env = {"INPUT_JUNIT": "junit.xml", "INPUT_COMMAND": "check --scope sho[p]"}
    broken.write("shop", "")
    assert entrypoint(broken, env=env, flags=flags).code == 1


@pytest.mark.parametrize("flags", [(), ("-I",)])
def test_beside_entrypoint_py_only_dna_ci_is_imported(folder, flags):
    shutil.copy(ROOT / "entrypoint.py", folder.path)
    shutil.copytree(ROOT / "dna_ci", folder.path / "dna_ci")
    folder.write("dna_ci/version.py", '__version__ = "of this copy"\n')
    folder.write("argparse.py", "raise SystemExit(99)\n")
    command = [sys.executable, *flags, folder.path / "entrypoint.py", "--version"]
    assert subprocess.check_output(command, text=True) == "dna-ci of this copy\n"


def test_outputs_and_a_report_that_git_ignores(broken):
    _, outputs = step(broken)
    assert (outputs["verdict"], outputs["regressions"]) == ("regression", "1")
    assert not os.path.isabs(outputs["report_path"])
    assert "refund-window" in broken.read(outputs["report_path"])
    assert broken.git("status", "--porcelain") == ""

    _, later = step(broken, fail_on="none")
    assert later["verdict"] == "pass"
    assert json.loads(broken.read(outputs["report_path"]))["verdict"] == "regression"


def test_a_named_report_is_given_relative_to_the_workspace(broken):
    assert step(broken, report=str(broken.path / "out/a.json"))[1]["report_path"] == "out/a.json"
    _, outputs = step(broken, command="check --report b.json", report="c.json")
    assert outputs["report_path"] == "b.json"
    assert "refund-window" in broken.read("b.json")


def test_an_old_report_does_not_speak_for_a_run_that_stopped(broken):
    step(broken, report="report.json", fail_on="none")
    _, outputs = step(broken, report="report.json", offline="yes")
    assert (outputs["verdict"], outputs["report_path"]) == ("invalid", "report.json")
    merged = broken.run("merge", "report.json")
    assert merged.code == 2


@pytest.mark.parametrize(
    "env",
    [
        {"INPUT_FAIL_ON": " none\n"},
        {"INPUT_FAIL-ON": "none"},
        {"INPUT_FAIL-ON": "none", "INPUT_FAIL_ON": "regression"},
        {"INPUT_FAIL-ON": "", "INPUT_FAIL_ON": "none", "INPUT_BASE": "", "INPUT_OFFLINE": ""},
    ],
)
def test_either_spelling_works_and_empty_is_unset(broken, env):
    assert entrypoint(broken, env=env).code == 0


def test_a_switch_and_a_repeatable_input(broken):
    broken.shop(".dna/north").shop(".dna/south")
    run, _ = step(broken, scope="north\r\n\n  south\n", json="TRUE", dry_run="false")
    assert [suite["scope"] for suite in run.json["suites"]] == ["north", "south"]


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"offline": "1"}, "use true or false"),
        ({"concurrency": "many"}, "--concurrency"),
        ({"command": "chek"}, "did you mean"),
        ({"command": "agent publish 'clerk"}, "never closed"),
        ({"command": "prompt", "scope": "shop\nother"}, "only one `scope`"),
        ({"command": "merge reports/*.json"}, "reports/*.json"),
        ({"scope": "--fail-on=none"}, "--fail-on=none"),
        ({"scope": "shop --fail-on none"}, "shop --fail-on none"),
        ({"scope": "--"}, "--"),
    ],
)
def test_wrong_usage_is_explained_and_still_sets_the_outputs(broken, inputs, said):
    run, outputs = step(broken, **inputs)
    assert (run.code, outputs["verdict"]) == (2, "invalid")
    assert said in run.err + run.out
    assert said in broken.read(outputs["report_path"])


def test_a_command_gets_only_the_inputs_that_it_takes(broken):
    inputs = {"scope": "shop", "junit": "junit.xml", "fail_on": "regression", "record": "false"}
    run, outputs = step(broken, command="validate", **inputs)
    assert outputs["verdict"] == "pass"
    assert run.err == "warning: `dna-ci validate` has no use for the input `junit`\n"


def test_globs_are_expanded_and_a_file_name_is_never_an_option(broken):
    step(broken, shard="1/2", report="a b.json")
    step(broken, shard="2/2", report="--report=stolen.json")
    _, outputs = step(broken, command="merge *.json")
    assert outputs["verdict"] == "regression"
    assert not (broken.path / "stolen.json").exists()


def test_a_quoted_word_stays_whole_and_is_not_expanded(broken):
    broken.write("shop", "")
    assert step(broken, command="check --scope *p")[1]["verdict"] == "regression"
    assert step(broken, command="check --scope '*p'")[1]["verdict"] == "invalid"
    assert step(broken, command="check --html='my  #1.html'")[1]["verdict"] == "regression"
    assert "refund-window" in broken.read("my  #1.html")


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="needs root, as the image is"
)
def test_root_leaves_git_alone_and_its_files_to_the_workspaces_owner(broken):
    def git_files():
        return {path: path.read_bytes() for path in broken.path.glob(".git/**/*") if path.is_file()}

    target = {"type": "llm", "model": "small"}
    broken.add("EvalCase", "live", target=target, input="Hello", checks=[contains("Welcome")])
    for path in (broken.path, *broken.path.rglob("*")):
        os.chown(path, RUNNER_UID, RUNNER_UID)
    before = git_files()
    with Model(lambda call: "Welcome") as model:
        run, _ = step(broken, model.env, junit="out/deep/junit.xml", cache="out/cache")
    assert run.code == 1
    assert list(broken.path.glob("out/cache/*"))
    assert step(broken, command="dashboard site")[1]["verdict"] == "pass"
    assert git_files() == before
    assert [path for path in broken.path.rglob("*") if path.stat().st_uid != RUNNER_UID] == []


@pytest.mark.parametrize("name", ["github_token", "github-token"])
def test_the_token_input_fetches_the_base_and_posts_the_comment(broken, tmp_path, name):
    with FakeGitHub(tmp_path / "github") as hub:
        inputs = {"github_token": "the-default-of-action-yml", name: TOKEN}
        run, _ = job_step(pull_request(hub, broken), **inputs)
    assert run.code == 1
    assert "refund-window" in hub.comments[1][0]["body"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_private_ca_is_trusted_by_both_git_and_http(broken, tmp_path):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    with FakeGitHub(tmp_path / "github", pem) as hub:
        job = pull_request(hub, broken)
        assert job_step(job, github_token=TOKEN)[1]["verdict"] == "undecided"
        assert not hub.requests and not hub.git_requests
        assert job_step(job, github_token=TOKEN, ca_bundle=str(pem))[1]["verdict"] == "regression"
    assert len(hub.comments[1]) == 1


def test_a_proxy_is_used_by_both_git_and_http(broken, tmp_path):
    with FakeGitHub(tmp_path / "github") as hub, socket.socket() as deaf:
        # Nothing answers at this address, so the fake is reached only as the proxy for it.
        deaf.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        job = pull_request(hub, broken)
        job.git("remote", "set-url", "origin", f"{server}/{REPOSITORY}")
        env = {"http_proxy": hub.url, "GITHUB_SERVER_URL": server, "GITHUB_API_URL": ""}
        assert job_step(job, env, github_token=TOKEN)[1]["verdict"] == "regression"
    assert hub.git_requests
    assert len(hub.comments[1]) == 1


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs a POSIX bash")
def test_the_composite_action_without_python_is_undecided_and_says_what_to_add(tmp_path):
    env = {
        "PATH": str(tmp_path),
        "GITHUB_ACTION_PATH": str(ROOT / "composite"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "RUNNER_TEMP": str(tmp_path),
    }
    command = [shutil.which("bash"), ROOT / "composite/run.sh"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 3
    assert "actions/setup-python" in done.stdout
    assert (tmp_path / "output").read_text() == "verdict=undecided\nexit_code=3\n"
