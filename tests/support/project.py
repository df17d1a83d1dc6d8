"""A user's folder or git repository, and the CLI run inside it."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import yaml

ROOT = Path(__file__).parents[2]
CORE = "github.com/ruinosus/dna/v1"
EVAL = "github.com/ruinosus/dna/eval/v1"
API_VERSIONS = {
    **dict.fromkeys(("EvalCase", "EvalSuite", "EvalRun", "EvalBaseline"), EVAL),
    **dict.fromkeys(("Dataset", "Experiment", "Access"), "dna-ci/v1"),
}


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@contextmanager
def one_call_at_a_time():
    """A scripted model then gets its calls in the same order in every run of a test."""
    with (
        mock.patch("dna_ci.run.pool._room_for_calls", lambda: 1),
        mock.patch("dna_ci.comparison.settle.LEAST_TO_DRAW_AHEAD", sys.maxsize),
    ):
        yield


def document(kind, name, **spec):
    envelope = {"apiVersion": API_VERSIONS.get(kind, CORE), "kind": kind}
    return yaml.safe_dump({**envelope, "metadata": {"name": name}, "spec": spec}, sort_keys=False)


def contains(value):
    return {"type": "contains", "value": value}


def check(project, *args, **options):
    """The JSON report, which must agree with the exit code."""
    run = project.run("check", "--json", *args, **options)
    assert run.out, run.err
    assert run.json["exit_code"] == run.code
    return run.json


class Project:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, path):
        return (self.path / path).read_text(encoding="utf-8")

    def replace(self, path, old, new):
        assert old in self.read(path)
        return self.write(path, self.read(path).replace(old, new))

    def remove(self, path):
        (self.path / path).unlink()
        return self

    def add(self, kind, name, scope=".dna/shop", **spec):
        """Write a document to `<scope>/<folder of its kind>/<name>.yaml`."""
        folder = kind.lower().replace("eval", "eval-") + "s"
        path = "Genome.yaml" if kind == "Genome" else f"{folder}/{name}.yaml"
        return self.write(f"{scope}/{path}", document(kind, name, **spec))

    def shop(self, scope=".dna/shop"):
        """A small scope: the agent `clerk`, a skill, and the suite `all` of two passing cases."""
        self.add("Genome", scope.rpartition("/")[2], scope, default_agent="clerk")
        self.add("Agent", "clerk", scope, instruction="You are a polite clerk.", skills=["refunds"])
        self.write(
            f"{scope}/skills/refunds/SKILL.md",
            "---\nname: refunds\ndescription: Use for returns\n---\n"
            "Refunds are accepted for 30 days.\n\nAsk for the receipt.\n",
        )
        self.add("EvalCase", "refund-window", scope, checks=[contains("30 days")])
        self.add("EvalCase", "tone", scope, checks=[contains("polite")])
        return self.add("EvalSuite", "all", scope)

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def init(self, branch="main"):
        self.git("init", "-q", "-b", branch)
        return self

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, name="feature"):
        self.git("checkout", "-q", "-b", name)
        return self

    def run(self, *args, env=None, cwd="."):
        """Run `dna-ci` in this process, which is much quicker than starting one.

        Calls are made one at a time, unless `args` name a `--concurrency`.
        """
        from dna_ci.cli.main import main

        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "oe")
        with (
            chdir(self.path / cwd),
            mock.patch.dict(os.environ, {"DNA_CI_DEBUG": "1", **(env or {})}),
            nullcontext() if "--concurrency" in args else one_call_at_a_time(),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = main([str(arg) for arg in args])
        run = Run(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert "dna-ci crashed" not in run.err, run.err
        return run

    def start(self, *args, env=None, isolated=True):
        """Start `dna-ci` as a process of its own, for signals and for parallel jobs."""
        return subprocess.Popen(
            [sys.executable, "-I" if isolated else "-P", "-m", "dna_ci", *map(str, args)],
            cwd=self.path,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def notes(result):
    """The messages and hints of a run's report, or of a report."""
    report = result.json if isinstance(result, Run) else result
    return "\n".join(f"{note['message']} {note['hint']}" for note in report["notes"])
