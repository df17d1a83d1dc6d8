"""`eval run|list|show|pin` print and write what DNA's commands do."""

import re
import shutil
import time

import pytest
import yaml

from tests.support.project import ROOT, Project, contains
from tests.support.snapshots import assert_snapshot

NOON = 1_800_014_400
RUN = "run-all-20270115-120000"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOON)
    source = ROOT / "tests" / "conformance-eval" / "baseline-regression"
    return Project(shutil.copytree(source, tmp_path / "shop"))


def test_text_of_each_command(shop):
    commands = [
        "eval run all --baseline baseline-all --save",
        f"eval show {RUN}",
        f"eval pin {RUN} --name next",
        "eval list",
        "eval list --json",
    ]
    runs = [(command, shop.run(*command.split())) for command in commands]
    assert_snapshot(
        "eval_commands.txt", "".join(f"$ {c}\n{run.out}[exit {run.code}]\n" for c, run in runs)
    )


def test_json_has_dnas_keys_in_order(shop):
    printed = shop.run("eval", "run", "all", "--json", "--baseline", "baseline-all").json
    assert list(printed) == ["run", "saved", "baseline", "compare"]
    spec = printed["run"]["spec"]
    assert " ".join(spec) == (
        "suite started_at finished_at target total passed failed errored skipped results"
    )
    assert spec["started_at"] == "2027-01-15T12:00:00+00:00"
    assert [list(row.items()) for row in spec["results"][3:6]] == [
        [
            ("case", "now-errors"),
            ("target_type", "prompt"),
            ("status", "error"),
            ("error", "target raised: Agent 'porter' not found"),
        ],
        [("case", "now-skipped"), ("status", "skipped")],
        [
            ("case", "regressed"),
            ("target_type", "prompt"),
            ("status", "failed"),
            (
                "checks",
                [
                    {
                        "type": "contains",
                        "passed": False,
                        "value": "Refund",
                        "detail": "text does not contain 'Refund'",
                    }
                ],
            ),
            ("output_excerpt", "Greet. Thank."),
        ],
    ]


def test_a_saved_run_reads_back_whole(shop):
    printed = shop.run("eval", "run", "all", "--json", "--save").json
    saved = yaml.safe_load(shop.read(f".dna/shop/eval-runs/{RUN}.yaml"))
    assert re.fullmatch("[a-z2-7]{12}", saved["metadata"].pop("id"))
    assert saved == printed["run"]
    assert shop.run("eval", "show", RUN, "--json").json == {"name": RUN, "spec": saved["spec"]}


def test_two_saves_in_one_second_keep_both(shop):
    names = [shop.run("eval", "run", "all", "--json", "--save").json for _ in range(2)]
    assert [each["run"]["metadata"]["name"] for each in names] == [RUN, f"{RUN}-2"]
    assert len(shop.run("eval", "list", "--json").json["runs"]) == 3


def test_parallel_saves_lose_nothing(folder):
    folder.shop()
    jobs = [folder.start("eval", "run", "all", "--save") for _ in range(4)]
    assert [(job.communicate()[1], job.returncode) for job in jobs] == [("", 0)] * 4
    assert len(list((folder.path / ".dna/shop/eval-runs").iterdir())) == 4


def test_pinning_again_overwrites_and_keeps_the_id(shop):
    shop.run("eval", "run", "all", "--save")
    shop.run("eval", "pin", RUN, "--name", "x", "--label", "après")
    first = yaml.safe_load(shop.read(".dna/shop/eval-baselines/x.yaml"))
    shop.run("eval", "pin", RUN, "--name", "x")
    second = yaml.safe_load(shop.read(".dna/shop/eval-baselines/x.yaml"))
    assert first["spec"].pop("label") == "après"
    assert first == second
    assert shop.run("eval", "run", "all", "--baseline", "x").code == 0


@pytest.mark.parametrize("name", ["../x", "a/b", "..", " ", "x" * 201])
def test_a_pin_stays_in_its_folder(shop, name):
    run = shop.run("eval", "pin", "run-all-20270102-100100", "--name", name)
    assert (run.code, "cannot be the name of a file" in run.err) == (2, True)


def test_runs_that_git_ignores_can_still_be_pinned(repo):
    repo.shop().write(".gitignore", "eval-runs/\n").commit()
    name = repo.run("eval", "run", "all", "--save", "--json").json["run"]["metadata"]["name"]
    assert repo.run("eval", "pin", name).code == 0
    assert repo.run("eval", "run", "all", "--baseline", "baseline-all").code == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("run ghost", "EvalSuite 'ghost' not found in scope 'shop'"),
        ("run all --scope ghost", "EvalSuite 'all' not found in scope 'ghost'"),
        ("run all --baseline ghost", "EvalBaseline 'ghost' not found in scope 'shop'"),
        ("show ghost", "EvalRun 'ghost' not found in scope 'shop'"),
        ("pin ghost", "EvalRun 'ghost' not found in scope 'shop'"),
    ],
)
def test_what_is_missing_exits_1(shop, args, message):
    run = shop.run("eval", *args.split())
    assert (run.code, run.out) == (1, "")
    assert message in run.err


def test_no_scopes_exits_1_and_wrong_usage_2(folder):
    assert folder.run("eval", "list").code == 1
    assert folder.run("eval", "run").code == 2
    assert folder.run("eval", "run", "all", "--sav").code == 2


def test_an_empty_table_says_so_on_stderr(folder):
    run = folder.shop().run("eval", "list")
    assert run.out.endswith("\nruns:\n\nbaselines:\n")
    assert run.err == "(no rows)\n(no rows)\n"


def test_the_environment_names_the_base_and_the_scope(folder):
    folder.shop("a/.dna/one").shop("a/.dna/two")
    run = folder.run("eval", "run", "all", env={"DNA_BASE_DIR": "a", "DNA_SCOPE_DEFAULT": "two"})
    assert run.out.startswith("suite: all (scope two)\n")


def test_a_baseline_warns_of_what_it_cannot_see(shop):
    shop.add("EvalCase", "late", checks=[contains("absent")])
    warnings = shop.run("eval", "run", "all", "--baseline", "baseline-all").err
    assert "fail, and the baseline does not hold them: late" in warnings
    assert "are in the baseline but did not run: deleted, now-skipped" in warnings
