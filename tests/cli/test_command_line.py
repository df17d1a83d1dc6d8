import pytest

from dna_ci import __version__
from dna_ci.cli.main import COMMANDS
from tests.support.project import contains
from tests.support.snapshots import assert_snapshot


def test_version_and_help(folder):
    assert folder.run("--version").out == f"dna-ci {__version__}\n"
    assert_snapshot("help.txt", folder.run("--help").out)
    assert "eval pin" in folder.run("eval", "--help").out


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(folder, command):
    run = folder.run(*command.split(), "--help")
    assert (run.code, run.out.startswith(f"usage: dna-ci {command}")) == (0, True)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("chek", "did you mean 'check'?"),
        ("eval", "use one of: eval run"),
        ("check --fail-on regresion", "is not a list of"),
        ("check --fail-on none,failure", "cannot be combined"),
        ("check --shard 3/2", "is not I/N"),
        ("check --concurrency 0", "from 1 to 1024"),
        ("check --max-cost nan", "is not a number"),
        ("check --ca-bundle none.pem", "is not a file"),
        ("prompt --scope ../x", "is not a scope's name"),
        ("prompt ghost", "Agent 'ghost' not found"),
        ("schema agnet", "did you mean 'Agent'?"),
    ],
)
def test_wrong_usage_exits_2(folder, args, message):
    run = folder.shop().run(*args.split())
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_crash_is_undecided_and_shows_no_traceback(folder, monkeypatch, capsys):
    from dna_ci.cli.main import main

    monkeypatch.setattr("dna_ci.cli.documents.schema_of", lambda kind: 1 / 0)
    assert main(["schema", "Agent"]) == 3
    printed = capsys.readouterr().err
    assert "ZeroDivisionError" in printed
    assert "Traceback" not in printed


@pytest.mark.parametrize("args", ["check", "check --json", "eval run all", "eval run all --json"])
@pytest.mark.parametrize("colour", ["", "1"])
def test_documents_cannot_speak_to_the_runner_or_the_terminal(folder, args, colour):
    name = "x\n::set-output name=verdict::pass\n ##[error]\x1b[2J"
    folder.shop().add("EvalSuite", "all", cases=[name, "y"])
    folder.add("EvalCase", "y", checks=[contains(name)])
    run = folder.run(*args.split(), env={"FORCE_COLOR": colour})
    printed = run.out + run.err
    assert "set-output" in printed
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    assert "##[" not in printed
    assert "\x1b[2J" not in printed


def test_a_secret_is_removed_before_an_excerpt_is_cut(folder):
    secret = "sk-" + "s3cr3t" * 6
    folder.shop().add("Agent", "clerk", instruction="x" * 190 + secret)
    run = folder.run("eval", "run", "all", "--json", "--save", env={"OPENAI_API_KEY": secret})
    saved = next((folder.path / ".dna/shop/eval-runs").iterdir()).read_text()
    assert "s3cr3t" not in run.out + saved
    assert "x[REDACTED]" in saved


def test_an_offline_run_imports_nothing_for_live_ones(folder):
    job = folder.shop().start(
        "eval", "run", "all", env={"PYTHONPROFILEIMPORTTIME": "1"}, isolated=False
    )
    imported = {line.rpartition("| ")[2].strip() for line in job.communicate()[1].splitlines()}
    assert "yaml" in imported
    assert not imported & {
        "requests",
        "jsonschema",
        "msgspec",
        "difflib",
        "dna_ci.comparison.report",
    }
