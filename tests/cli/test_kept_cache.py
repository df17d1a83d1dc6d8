"""The reply cache that the composite action restores and saves."""

import json
import os
import shutil

import pytest
import yaml

from dna_ci.cli import action
from dna_ci.run import kept_cache
from tests.support.live import CHANGE, at_head, change_prompt, live_scope
from tests.support.model import KEY, Model
from tests.support.project import ROOT


class Jobs:
    """Steps of the composite action, with a stand-in for GitHub's store of caches."""

    def __init__(self, repo, model, root, monkeypatch):
        self.repo, self.model, self.monkeypatch = repo, model, monkeypatch
        self.temp, self.store = root / "temp", root / "store"
        self.folder = self.temp / "dna-ci-replies"
        self.store.mkdir()

    def new(self, **env):
        shutil.rmtree(self.temp, ignore_errors=True)
        shutil.copytree(self.store, self.folder)
        return self.step(**env)

    def step(self, **env):
        output = self.temp / "output"
        output.write_text("")
        self.model.calls.clear()
        env |= {"DNA_CI_KEPT_CACHE": str(self.folder), "GITHUB_OUTPUT": str(output)}
        with self.monkeypatch.context() as patch:
            patch.chdir(self.repo.path)
            for name, value in {**self.model.env, "INPUT_COMMAND": "eval run live", **env}.items():
                patch.setenv(name, value)
            self.code = action.main()
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        self.report = self.repo.read(outputs["report_path"])
        self.saved, self.calls = bool(outputs["save_as"]), len(self.model.calls)
        if self.saved:
            shutil.rmtree(self.store)
            shutil.copytree(self.folder, self.store)
        return self


@pytest.fixture
def jobs(repo, tmp_path, monkeypatch):
    change_prompt(live_scope(repo, cases=2)).commit()
    with Model() as model:
        yield Jobs(repo, model, tmp_path, monkeypatch)


def test_a_second_push_pays_only_for_its_own_side(repo, jobs):
    assert (jobs.new(INPUT_COMMAND="check").code, jobs.saved) == (0, True)
    assert not all(map(at_head, jobs.model.calls))
    assert (jobs.new(INPUT_COMMAND="check").calls, jobs.saved) == (0, False)
    repo.replace(".dna/shop/agents/clerk.yaml", CHANGE, f"{CHANGE} Smile.").commit()
    assert jobs.new(INPUT_COMMAND="check").calls and jobs.saved
    assert all(map(at_head, jobs.model.calls))
    assert not any(KEY in entry.read_text() for entry in jobs.store.iterdir())


def reworded(entries):
    return [text.replace("Sorry", "Hello") for text in entries]


def unsigned(entries):
    stripped = (json.loads(text) for text in reworded(entries))
    return [json.dumps({k: v for k, v in each.items() if k != "signature"}) for each in stripped]


def moved(entries):
    return entries[1:] + entries[:1]


def garbled(entries):
    forms = ('{"signature": "\\ud800"}', '{"signature": [1]}', "[" * 100_000, "null")
    return [forms[number % len(forms)] for number in range(len(entries))]


@pytest.mark.parametrize("alter", [reworded, unsigned, moved, garbled])
def test_an_entry_that_was_altered_is_asked_for_again(jobs, alter):
    jobs.model.script = lambda call: "Sorry"
    first = jobs.new().calls
    files = sorted(jobs.store.iterdir())
    for file, text in zip(files, alter([file.read_text() for file in files]), strict=True):
        file.write_text(text)
    assert (jobs.new().code, jobs.calls, jobs.saved) == (1, first, True)
    assert (jobs.new().code, jobs.calls) == (1, 0)


def test_only_a_job_with_the_same_secret_is_believed(jobs):
    first = jobs.new().calls
    keyless = {name: "" for name in jobs.model.env if name.endswith("KEY")}
    assert (jobs.new(**keyless).code, jobs.saved) == (1, False), "no case has an answer"
    assert jobs.new(OPENAI_API_KEY="sk-another-0123456789").calls == first
    assert jobs.new(DNA_CI_CACHE_KEY="a-secret-of-its-own").calls == first
    assert jobs.new(DNA_CI_CACHE_KEY="a-secret-of-its-own", OPENAI_API_KEY="sk-new").calls == 0
    assert "DNA_CI_CACHE_KEY" in jobs.new(INPUT_COMMAND="check").report


@pytest.mark.parametrize(
    "env",
    [
        {"INPUT_TARGET": "web=http://127.0.0.1:1\napp=command:true"},
        {"INPUT_TARGET": "app=python:json:dumps"},
        {"INPUT_TARGET": "app=http://127.0.0.1:1", "INPUT_BASE-TARGET": "app=command:true"},
        {"INPUT_CHECK": "mine=command:true"},
        {"INPUT_COMMAND": "eval run live --target app=comm'and':true"},
        {"INPUT_COMMAND": "eval run live --check=mine=python:json:dumps"},
    ],
)
def test_no_step_saves_once_the_job_has_registered_code(jobs, env):
    assert jobs.new(**env).calls and not jobs.saved
    assert jobs.step().calls and not jobs.saved
    assert not list(jobs.folder.iterdir())
    assert jobs.new().saved
    assert jobs.new(**env).calls == 0, "it still reads what was saved"


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_a_privileged_event_saves_nothing(jobs, event):
    assert jobs.new(GITHUB_EVENT_NAME=event).calls
    assert not jobs.saved and not list(jobs.folder.iterdir())


def test_a_url_target_is_no_code(jobs):
    assert jobs.new(INPUT_TARGET="app=http://127.0.0.1:1").saved


def test_the_cache_input_names_a_folder_that_needs_no_key(jobs, tmp_path):
    own = {"INPUT_CACHE": str(tmp_path / "own")}
    assert jobs.new(**own).calls and not jobs.saved
    assert (jobs.new(**own, OPENAI_API_KEY="").code, jobs.calls) == (0, 0)
    assert jobs.new(**own, DNA_CI_CACHE_KEY="now-it-must-be-signed").calls
    assert jobs.new(INPUT_NO_CACHE="true").calls and not jobs.saved


def test_what_was_used_longest_ago_is_dropped(repo, jobs, monkeypatch):
    assert jobs.new().calls == 2
    for entry in jobs.store.iterdir():
        os.utime(entry, (1, 1))
    (jobs.store / "newer-but-unused.json").write_text("")
    os.utime(jobs.store / "newer-but-unused.json", (2, 2))
    monkeypatch.setattr(kept_cache, "MOST_BYTES", 2 * 4096)
    repo.replace(".dna/shop/eval-cases/q1.yaml", "question 1", "another question")
    assert (jobs.new().calls, len(list(jobs.store.iterdir()))) == (1, 2)
    assert jobs.new().calls == 0


def test_action_yml_carries_the_folder_that_run_sh_names():
    steps = yaml.safe_load((ROOT / "composite/action.yml").read_text())["runs"]["steps"]
    restore, _, save = steps
    assert restore["with"]["path"] == save["with"]["path"] == "${{ runner.temp }}/dna-ci-replies"
    assert "=$RUNNER_TEMP/dna-ci-replies\n" in (ROOT / "composite/run.sh").read_text()
    assert save["with"]["key"].startswith(restore["with"]["restore-keys"].splitlines()[0])
    assert save["if"].startswith("always() && ") and "||" not in save["if"]
    for event in ("pull_request_target", "workflow_run"):
        assert all(f"github.event_name != '{event}'" in step["if"] for step in (restore, save))
