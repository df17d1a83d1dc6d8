"""A `command:` of `--base-target` runs in a temporary checkout of the base."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from tests.support.live import cases, live_scope
from tests.support.own_app import APP, BOTH, FACTS, PATHS, RUN, with_app
from tests.support.project import check, notes
from tests.support.submodules import plain_checkout, pointer, split_off


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def change(repo):
    with_app(live_scope(repo, target=APP)).commit()
    return repo.branch()


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("options", [("--depth=1",), ("--depth=1", "--filter=blob:none")])
def test_a_shallow_clone_is_enough_and_stays_as_it_was(change, temporary, options):
    change.git("config", "uploadpack.allowFilter", "true")
    change.write(FACTS, "Bye").commit()
    clone = plain_checkout(change, *options)
    before = files(clone.path)
    report = check(clone, *BOTH, *PATHS, "--base", "main")
    assert (report["exit_code"], report["suites"][0]["cases"][0]["change"]) == (1, "regression")
    assert (files(clone.path), [*temporary.iterdir()]) == (before, [])


def test_the_checkout_comes_first_on_the_python_path(repo):
    live_scope(repo, target=APP).write("svc/src/words.py", "SAID = 'Hello'\n")
    repo.write("svc/bin/main.py", "import words\nprint(words.SAID)\n").commit()
    repo.branch().write("svc/src/words.py", "SAID = 'Goodbye'\n")
    run = f'app=command:"{sys.executable}" -S bin/main.py'
    env = {"PYTHONPATH": str(repo.path / "svc/src")}
    report = check(repo, "--target", run, "--base-target", run, env=env, cwd="svc")
    assert report["suites"][0]["cases"][0]["change"] == "regression"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "line",
    [
        "cat {root}/app/facts.txt",
        'cat "$WORKSPACE/app/facts.txt"',
        "cd ${{WORKSPACE}} && cat app/facts.txt",
        "$WORKSPACE/.venv/show app/facts.txt",
        "{root}/.venv/show $WORKSPACE/app/facts.txt",
        "sh bin/ask",
        "ask",
    ],
)
def test_the_bases_command_never_reaches_the_changes_files(repo, line):
    with_app(live_scope(repo, target=APP)).write(".gitignore", ".venv\n")
    repo.write(".venv/show", '#!/bin/sh\ncat "$1"\n').write("bin/ask", '#!/bin/sh\ncat "$FACTS"\n')
    for script in (".venv/show", "bin/ask"):
        (repo.path / script).chmod(0o755)
    repo.commit()
    repo.branch().write(FACTS, "Bye").write("bin/ask", "#!/bin/sh\necho Bye\n")
    env = {"WORKSPACE": str(repo.path), "FACTS": str(repo.path / FACTS)}
    env["PATH"] = f"{repo.path}/bin:{os.environ['PATH']}"
    run = f"app=command:{line.format(root=repo.path)}"
    report = check(repo, "--target", run, "--base-target", run, env=env)
    assert report["suites"][0]["cases"][0]["change"] == "regression"


def test_a_package_in_src_comes_before_its_installed_copy(repo):
    live_scope(repo, target=APP).write("pyproject.toml", "")
    repo.write("src/shop/__init__.py", "print('Hello')\n").commit()
    repo.branch().write("src/shop/__init__.py", "print('Bye')\n")
    installed = f"import sys; sys.path.append({(repo.path / 'src').as_posix()!r}); import shop"
    repo.write(".git/installed.py", installed)
    run = f'app=command:"{sys.executable}" -S "{repo.path}/.git/installed.py"'
    report = check(repo, "--target", run, "--base-target", run)
    assert report["suites"][0]["cases"][0]["change"] == "regression"


def test_a_base_without_the_app_is_undecided(repo):
    live_scope(repo, target=APP).commit()
    assert check(with_app(repo.branch()), *BOTH)["exit_code"] == 3


@pytest.mark.parametrize(
    "options",
    [
        ("--target", RUN),
        (*BOTH, *PATHS),
        (*BOTH, "--dry-run"),
        (*BOTH, "--offline"),
        (*BOTH, "--baseline", "none"),
    ],
)
def test_no_checkout_is_made_unless_a_case_runs_there(change, monkeypatch, options):
    monkeypatch.delattr("dna_ci.files.objects.Objects.check_out")
    assert check(change, *options)["exit_code"] == 0


def test_the_base_has_its_own_version_of_a_submodule(repo):
    inner = split_off(with_app(live_scope(repo, target=APP)), "app")
    repo.branch()
    inner.write("facts.txt", "Bye")
    run = repo.run("check", "--json", *BOTH, "--target-paths", "app=app/*.txt")
    assert (run.code, cases(run)["q0"]["change"]) == (1, "regression")


def test_an_lfs_file_is_filled_in_or_the_run_is_undecided(repo):
    with_app(live_scope(repo, target=APP), pointer("Hello")).commit()
    report = check(repo.branch().write(FACTS, "Bye"), *BOTH)
    assert (report["exit_code"], "git lfs fetch" in notes(report)) == (3, True)
    oid = pointer("Hello").split("sha256:")[1][:64]
    repo.write(f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}", "Hello")
    assert check(repo, *BOTH)["exit_code"] == 1


@pytest.mark.parametrize("name", ["..", ".git", "link"])
def test_a_crafted_base_writes_nothing_outside(change, temporary, name):
    def git(text, *args):
        done = subprocess.run(
            ["git", *args], cwd=change.path, input=text, text=True, capture_output=True, check=True
        )
        return done.stdout.strip()

    link, blob = (git(text, "hash-object", "-w", "--stdin") for text in (str(temporary), "x"))
    inner = git(f"100644 blob {blob}\tplanted\n", "mktree")
    rows = [
        change.git("ls-tree", "main"),
        f"120000 blob {link}\tlink",
        f"040000 tree {inner}\t{name}",
    ]
    base = git("crafted", "commit-tree", git("\n".join(rows) + "\n", "mktree"))
    code = check(change, *BOTH, "--base", base)["exit_code"]
    assert (code == 3 or name == "link", [*temporary.iterdir()]) == (True, [])


@pytest.mark.skipif(os.name == "nt", reason="needs a signal")
def test_an_interrupt_removes_the_checkout(change, temporary):
    waits = "app=command:touch began && sleep 60"
    process = change.start(
        "check", "--target", RUN, "--base-target", waits, env={"TMPDIR": str(temporary)}
    )
    while process.poll() is None and not [*temporary.glob("*/began")]:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate()[1]
    assert (process.returncode, [*temporary.iterdir()]) == (3, [])
