"""The `reproduce` line gives the same verdict, and shows no secret."""

import shlex
import sys

import pytest

from tests.support.project import check


@pytest.fixture
def app(repo):
    repo.shop().add("EvalSuite", "all", target={"type": "app"})
    repo.write("app.py", "def run(*_, **__): return 'polite for 30 days'\nprint(run())").commit()
    return repo


def line_for(project, *options):
    return shlex.split(check(project, *options)["reproduce"])[2:]


@pytest.mark.parametrize("where", ["{url}/app?mode=strict&v=2", "command:{python} app.py"])
def test_a_target_is_repeated(app, model, where):
    target = "app=" + where.format(url=model.url, python=shlex.quote(sys.executable))
    assert check(app, *line_for(app, "--target", target))["exit_code"] == 0


def test_the_default_branch_is_repeated(repo):
    repo.shop().commit()
    repo.branch("release").replace(".dna/shop/agents/clerk.yaml", "polite", "curt").commit()
    repo.branch().commit()
    assert check(repo)["exit_code"] == 1
    assert check(repo, *line_for(repo, "--default-branch", "release"))["exit_code"] == 0


def test_limits_are_repeated_and_what_only_writes_is_not(app):
    deciding = "--timeout 0.5 --offline --dry-run --concurrency 1 --max-calls 0 --max-cost 0.25"
    options = [*deciding.split(), "--price", "small=1/2", "--no-cache"]
    assert line_for(app, *options, "--record", "--junit", "out.xml") == options


@pytest.mark.parametrize(
    "where",
    [
        "python:my_app2024.targets:Version2Target",
        "http://127.0.0.1:8000/v1/chat?api-version=2024-10-21",
        "command:python3.11 -u tools/run_agent_v2beta.py --model gpt-4o-mini --max-tokens 50",
        "command:./app --token $APP_TOKEN --api-key=\"${KEY}\" 'two words'",
        "http://auth:8080/app",
        "command:docker run -p 8080:80 app",
    ],
)
def test_a_target_without_a_secret_is_shown_whole(app, where):
    options = ["--target", f"app={where}", "--offline"]
    assert line_for(app, *options) == options


@pytest.mark.parametrize(
    "where",
    [
        "http://bob:swordfish@127.0.0.1/app",
        "http://bob:p@ss/swordfish@127.0.0.1/app",
        "http://swordfish@127.0.0.1/app",
        "http://127.0.0.1/app?mode=a&api_key=swordfish",
        "http://127.0.0.1/app?code=swordfish",
        "http://127.0.0.1/app?t=swordfish-77",
        "http://127.0.0.1/app#access_token=swordfish",
        "http://127.0.0.1/hooks/swordfish81Ab2/run",
        "command:./app --token swordfish",
        "command:./app --password='a swordfish'",
        "command:./app -p swordfish",
        "command:mysql -pswordfish",
        "command:PGPASSWORD=swordfish ./app",
        "command:./app sk-swordfish",
        "command:./app 9f8swordfish7a6b",
        "command:./app postgres://bob:swordfish@db/shop",
        "command:curl -u bob:swordfish 127.0.0.1",
        "command:curl -H 'Authorization: Bearer swordfish' 127.0.0.1",
        'command:curl --header "X-Team: swordfish" 127.0.0.1',
        """command:curl -d '{"secret": "swordfish"}' 127.0.0.1""",
    ],
)
def test_a_secret_in_a_target_is_masked(app, where):
    run = app.run("check", "--json", "--offline", "--target", f"app={where}")
    assert "swordfish" not in run.out + run.err
    assert "[REDACTED]" in run.json["reproduce"]


def test_a_secret_of_the_environment_is_masked_whatever_quotes_it_needs(app):
    target = 'app=command:./app "it\'s swordfish"'
    report = check(app, "--offline", "--target", target, env={"APP_SECRET": "it's swordfish"})
    assert "swordfish" not in report["reproduce"]


def test_a_header_is_repeated_by_its_variable_only(app, model):
    options = ["--target", f"app={model.url}/app", "--target-header"]
    line = check(app, *options, "app=X-Key:APP", env={"APP": "swordfish"})["reproduce"]
    assert line.endswith("--target-header app=X-Key:APP")
    for mistake in ("app=Authorization:Bearer swordfish", "app=X-Key:swordfish", "swordfish"):
        assert "swordfish" not in check(app, *options, mistake)["reproduce"]


def test_a_leg_repeats_its_shard_and_the_merged_report_does_not(repo):
    repo.shop().commit()
    for leg in "12":
        assert line_for(repo, "--shard", f"{leg}/2", "--report", leg) == ["--shard", f"{leg}/2"]
    assert repo.run("merge", "1", "2", "--json").json["reproduce"] == "dna-ci check"
