import json
import shlex
import sys

import pytest

from dna_ci import Kernel, run_suite
from tests.support.live import cases, change_prompt, live_scope
from tests.support.manual import examples
from tests.support.model import KEY, Says
from tests.support.project import check, contains, notes
from tests.support.quality import experiment, forget, quality

CUSTOM = {"type": "custom", "name": "mine"}
PYTHON = ("--check", "mine=python:own_checks:run")
COMMAND = ("--check", f"mine=command:{shlex.quote(sys.executable)} -SB own_checks.py")
SKILL = ".dna/shop/skills/refunds/SKILL.md"


@pytest.fixture(autouse=True)
def own_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("own_checks", "own_rules", "word_checks"):
        sys.modules.pop(name, None)


def code(project, body):
    """A check that works as a function and as a command."""
    sys.modules.pop("own_checks", None)
    main = "if __name__ == '__main__':\n    print(json.dumps(run(json.load(sys.stdin))))\n"
    text = f"import json, os, sys, time\ndef run(given):\n    {body}\n{main}"
    return project.write("own_checks.py", text)


def shop(repo, body):
    code(repo.shop().add("EvalCase", "own", checks=[CUSTOM]), body).commit()
    return repo.branch()


def test_the_manuals_example(repo):
    [case], [source], [line] = (
        examples("docs/custom-checks.md", k) for k in ("yaml", "python", "sh")
    )
    repo.write("support.md", "Ask for a receipt.\n").write("brief.dna-ci.yaml", case)
    repo.write("word_checks.py", source).commit()
    assert repo.run("validate").code == 0
    repo.branch().replace("support.md", "receipt", "receipt " * 50)
    run = repo.run(*shlex.split(line)[1:], "--offline", "--max-calls", "0")
    assert run.code == 1 and "50 are allowed" in run.out and line.strip() in run.out


@pytest.mark.parametrize("registered", [PYTHON, COMMAND])
def test_what_the_code_is_given(repo, model, alone, registered):
    written = {**CUSTOM, "with": {"n": 1}}
    live_scope(repo, checks=[written], expected="Hello", tags=["a"], mocks={"find": {"returns": 7}})
    code(repo, "return {'passed': False, 'score': 0.25, 'reason': json.dumps(given)}")
    model.script = lambda call: "Hello" if call.results else Says(tools={"find": {"id": 1}})
    repo.add("EvalSuite", "live", target={"type": "llm", "model": "m", "tools": [{"name": "find"}]})
    case = cases(alone(*registered, "--concurrency", "1"))["q0"]
    given = json.loads(case["failures"][0]["detail"])
    assert (given["reply"], given["with"], case["mean_score"]) == ("Hello", {"n": 1}, 0.25)
    assert given["case"] == {"name": "q0", "input": "question 0", "expected": "Hello"}
    assert [turn["role"] for turn in given["transcript"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "raise ValueError('no')",
        "sys.exit(0)",
        "return 1",
        "return 'true'",
        "return None",
        "return {'score': 1}",
        "return {'passed': 'false'}",
        "return {'passed': True, 'score': 5}",
        "return {'passed': True, 'score': float('nan')}",
        "return (",
    ],
)
@pytest.mark.parametrize("registered", [PYTHON, COMMAND])
def test_code_that_gives_no_verdict_is_undecided_though_the_base_has_it_too(repo, registered, body):
    shop(repo, body)
    assert check(repo, *registered)["exit_code"] == 3
    assert repo.run("eval", "run", "all", *registered).code == 3


@pytest.mark.parametrize("registered", [PYTHON, COMMAND])
def test_code_that_hangs_is_given_up_on(repo, registered):
    run = shop(repo, "time.sleep(60)").run("check", *registered, "--timeout", "0.3")
    assert run.code == 3 and "within 0.3 s" in run.out


def test_a_failure_is_not_called_old_when_the_base_gave_no_verdict(repo):
    shop(repo, "return given['reply'].index('14 days') < 0").replace(SKILL, "receipt", "14 days")
    assert check(repo, *PYTHON)["exit_code"] == 3


def test_code_that_is_missing_is_undecided_for_an_unaffected_case(repo, model, check_live):
    code(
        live_scope(repo, checks=[{"type": "any_of", "checks": [contains("Hello"), CUSTOM]}]),
        "return True",
    ).commit()
    run = repo.branch() and check_live()
    assert run.code == 3 and "--check mine=" in notes(run)
    assert check_live("--check", "mine=python:nowhere:run").code == 3
    assert (check_live(*PYTHON).code, check_live("--offline").code) == (0, 0)
    assert (repo.run("eval", "run", "live", env=model.env).code, model.calls) == (3, [])


def test_a_gate_is_not_met_without_the_items_whose_code_broke(repo, model):
    experiment(quality(repo), evaluators=[CUSTOM], quality_bar=True)
    code(repo, "return 1 / (given['case']['name'] != 'seats') > 0").commit()
    for command in (
        ["eval", "gate", "quality"],
        ["experiment", "run", "quality"],
        ["agent", "publish", "clerk"],
    ):
        assert repo.run(*command, *PYTHON, env=model.env).code == 3, command
    assert check(forget(repo.branch(), "price"), *PYTHON, env=model.env)["exit_code"] == 3


@pytest.mark.parametrize("registered", [PYTHON, COMMAND])
@pytest.mark.parametrize("edited", ["own_checks.py", "own_rules.py"])
def test_an_edit_to_the_code_is_a_relaxation(repo, registered, edited):
    repo.write("own_rules.py", "WANTED = 'receipt'\n")
    shop(repo, "from own_rules import WANTED; return WANTED in given['reply']")
    assert check(repo.write("other.py", ""), *registered)["weakened"] == []
    sys.modules.pop("own_rules", None)
    repo.replace(SKILL, "receipt", "order")
    code(repo, "return True") if edited == "own_checks.py" else repo.replace(edited, "receipt", "")
    report = check(repo, *registered, "--fail-on", "weakened")
    found = [(each["case"], each["how"], each["path"]) for each in report["weakened"]]
    assert (report["exit_code"], found) == (1, [("own", "relaxed", edited)])


def test_a_comment_or_a_new_layout_is_no_edit(repo):
    shop(repo, "return 'receipt' in given['reply']")
    code(repo, 'return ("receipt" in given["reply"])  # The law asks for it.')
    assert check(repo, *PYTHON)["weakened"] == []


def test_new_code_scores_the_cached_replies_again(repo, model, check_live):
    code(live_scope(repo, checks=[CUSTOM]), "return True")
    model.script = lambda call: "Hello"
    assert change_prompt(repo) and check_live(*PYTHON).code == 0
    repo.commit()
    model.calls.clear()
    run = code(repo, "return False") and check_live(*PYTHON, "--base", "HEAD")
    assert (run.code, cases(run)["q0"]["status"]) == (1, "failed")
    assert run.json["usage"]["cached"]


def test_a_bar_is_not_run_on_code_that_is_not_merged(repo, model):
    experiment(quality(repo), evaluators=[CUSTOM], quality_bar=True)
    code(repo, "return False").commit()
    code(repo.branch(), "return True").commit()
    run = repo.run("agent", "publish", "clerk", *PYTHON, env=model.env)
    assert run.code == 3 and "own_checks.py" in run.out + run.err
    assert "own_checks.py" in repo.run("eval", "gate", "quality", *PYTHON, env=model.env).out
    [found] = check(repo, *PYTHON, env=model.env)["weakened"]
    assert (found["case"], found["kind"]) == ("quality", "experiment")


def test_secrets_stay_out_of_a_command_and_of_what_is_shown(repo):
    said = "os.environ['OPENAI_API_KEY'] + os.environ.get('GH_TOKEN', ' no token')"
    shop(repo, f"print({said}, file=sys.stderr); return {{'passed': False, 'reason': {said}}}")
    env = {"OPENAI_API_KEY": KEY, "GH_TOKEN": "a-token-of-the-job"}
    runs = [repo.run("eval", "run", "all", *each, env=env) for each in (COMMAND, PYTHON)]
    assert "no token" in runs[0].out
    assert not any(KEY in run.out + run.err for run in runs)


def test_what_a_function_prints_stays_out_of_the_json(repo):
    shop(repo, "print('hello'); return '30 days' in given['reply']").replace(SKILL, "Ask", "Look")
    assert check(repo, *PYTHON)["exit_code"] == 0


def test_a_custom_check_guards_what_it_reads(repo):
    shop(repo, "return 'receipt' in given['reply']")
    assert "receipt" in repo.run("coverage").out
    assert "receipt" not in repo.run("coverage", *PYTHON).out


@pytest.mark.parametrize(
    "given", [["mine"], ["mine=python:a"], ["=command:a"], ["a=command:b"] * 2]
)
def test_a_registration_that_cannot_be_read_is_refused(folder, given):
    assert folder.shop().run("check", *(f"--check={each}" for each in given)).code == 2


def test_the_legs_of_a_matrix_must_run_the_same_code(repo):
    shop(repo, "return True")
    for leg, registered in enumerate((PYTHON, COMMAND), 1):
        check(repo, *registered, "--shard", f"{leg}/2", "--report", f"../{leg}.json")
    assert "different runs" in notes(repo.run("merge", "../1.json", "../2.json", "--json"))


def test_the_library_takes_functions(folder):
    async def named(given):
        return given["case"]["name"] == "a"

    folder.shop().add("EvalCase", "a", checks=[CUSTOM]).add("EvalCase", "b", checks=[CUSTOM])
    for checks, wanted in (({"mine": named}, ["passed", "failed"]), (None, ["error"] * 2)):
        rows = run_suite(Kernel(folder.path), "shop", "all", checks=checks)["spec"]["results"]
        assert [row["status"] for row in rows[:2]] == wanted


def test_a_scalar_of_an_array_library_is_read_and_a_misspelt_score_is_not_dropped(repo):
    scalar = "of = lambda v: type('Scalar', (), {'shape': (), 'item': lambda _: v})()"
    shop(repo, "return True")
    for body, wanted in (
        (f"{scalar}; return of(False)", 1),
        (f"{scalar}; return {{'passed': of(True), 'score': of(0.5)}}", 0),
        ("return {'passed': True, 'Score': 0.1}", 3),
        ("return {'passed': True, 'details': 0.1}", 0),
    ):
        assert code(repo, body).run("eval", "run", "all", *PYTHON).code == wanted, body


def test_a_script_that_is_missing_is_undecided_for_an_unaffected_case(repo, model, check_live):
    code(live_scope(repo, checks=[CUSTOM]), "return True").commit()
    repo.branch()
    for command in ("python3 -u gone.py", "./gone --fast", "checks/gone.sh"):
        run = check_live("--check", f"mine=command:{command}")
        assert run.code == 3 and "does not exist" in notes(run)
    for command in (COMMAND[1], "mine=command:cd elsewhere && python check.py"):
        assert check_live("--check", command).code == 0


def test_one_new_number_that_the_base_fails_is_an_update(repo):
    def expect(**given):
        return repo.add("EvalCase", "own", checks=[{**CUSTOM, "with": given}])

    repo.shop()
    code(expect(text="30 days", n=1), "return given['with']['text'] in given['reply']").commit()
    repo.branch().replace(SKILL, "30 days", "14 days")
    for text, n, how in (
        ("14 days", 1, "updated"),
        ("14 days", 2, "relaxed"),
        ("14", 1, "relaxed"),
    ):
        expect(text=text, n=n)
        weakened = check(repo, *PYTHON)["weakened"]
        assert [each["how"] for each in weakened if each["case"] == "own"] == [how]
