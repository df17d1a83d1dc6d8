import json
import signal
import socket
import sys

import pytest

from tests.support.live import cases, live_scope
from tests.support.model import Raw, in_turn
from tests.support.project import contains, notes
from tests.support.quality import experiment, quality, with_file

APP = {"type": "app", "region": "eu"}
COMMAND = ("--target", f'app=command:"{sys.executable}" -S app.py')


@pytest.fixture(autouse=True)
def forget_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    sys.modules.pop("app", None)


def python_target(repo, *body):
    lines = "\n        ".join(body)
    repo.write(
        "app.py",
        f"class App:\n    def run(self, target, case, *, kernel, scope):\n        {lines}\n",
    )
    return "--target", "app=python:app:App"


def test_an_unregistered_type_is_undecided_and_imports_nothing(repo, alone):
    live_scope(repo, target=APP).write("app.py", "open('imported', 'w')")
    run = alone()
    assert run.code == 3 and "--target app=" in notes(run)
    assert cases(run)["q0"]["error"].startswith(
        "no EvalTargetPort registered for target type 'app'"
    )
    assert not (repo.path / "imported").exists()


def test_a_python_target_gets_copies_and_a_kernel(repo, alone):
    target = python_target(
        live_scope(repo, target=APP),
        "print('chatter')",
        "case.pop('checks').clear()",
        "return str([target, case, scope, kernel.instance(scope).build_prompt()])",
    )
    prompt = repo.run("prompt").out
    assert cases(alone(*target))["q0"]["output"] == str(
        [APP, {"input": "question 0"}, "shop", prompt]
    )


def test_a_python_target_may_mean_its_own_thing_by_agent(repo, alone):
    live_scope(repo, target={**APP, "agent": "Hello"})
    assert cases(alone(*python_target(repo, "return target['agent']")))["q0"]["status"] == "passed"


@pytest.mark.parametrize(
    ("line", "seconds", "error"),
    [
        ("raise ValueError('no database')", 120, "target raised: no database"),
        ("raise SystemExit(0)", 120, "target raised: 0"),
        ("__import__('time').sleep(600)", 0.3, "the Python target gave no answer within 0.3 s"),
    ],
)
def test_a_python_target_that_gives_no_answer(repo, alone, line, seconds, error):
    run = alone(*python_target(live_scope(repo, target=APP), line), "--timeout", seconds)
    assert (run.code, cases(run)["q0"]["error"]) == (3, error)


def test_a_command_gets_json_and_no_github_token(repo, alone):
    checks = [{"type": "max_length", "value": 1}]
    live_scope(repo, target=APP, checks=checks).write(
        "app.py", "import os\nprint(input(), os.environ.get('GITHUB_TOKEN'), sep='\\n')"
    )
    run = alone(*COMMAND, GITHUB_TOKEN="short")
    payload, token = cases(run)["q0"]["output"].split("\n")
    assert token == "None"
    assert json.loads(payload) == {
        "prompt": repo.run("prompt").out,
        "input": "question 0",
        "case": {"name": "q0", "input": "question 0", "checks": checks},
        "target": APP,
        "end_user": None,
    }


@pytest.mark.parametrize(
    ("code", "seconds", "error"),
    [
        ("print('Hello'); raise SystemExit('no database')", 120, "exited with 1: no database"),
        ("import time; time.sleep(60)", 0.2, "no answer within 0.2 s"),
        ("while True: print('x' * 9999)", 120, "larger than 4 MiB"),
    ],
)
def test_a_command_that_gives_no_answer(repo, alone, code, seconds, error):
    live_scope(repo, target=APP).write("app.py", code)
    run = alone(*COMMAND, "--timeout", seconds)
    assert run.code == 3 and error in cases(run)["q0"]["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_cancelled_job_ends_its_commands(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        code = f"import socket\nsocket.create_connection({server.getsockname()}).recv(1)"
        job = live_scope(repo, target=APP).write("app.py", code).start("check", *COMMAND)
        with server.accept()[0] as command:
            command.settimeout(120)
            job.send_signal(signal.SIGTERM)
            job.communicate(timeout=120)
            assert (job.returncode, command.recv(1)) == (3, b"")


def test_a_url_gets_its_header_and_is_never_cached(repo, model, alone):
    live_scope(repo, target=APP)
    target = ("--target", f"app={model.url}/chat?v=1", "--target-header", "app=Authorization:APP")
    model.script = in_turn(Raw(503), "Hello", "You sent open-sesame-42")
    assert alone(*target, APP="Bearer open-sesame-42").code == 0
    call = model.calls[1]
    assert (call.path, call.input) == ("/chat?v=1", "question 0")
    assert call.headers["authorization"] == "Bearer open-sesame-42"
    assert (
        cases(alone(*target, APP="Bearer open-sesame-42"))["q0"]["output"] == "You sent [REDACTED]"
    )
    assert "APP: ${{ secrets.APP }}" in notes(alone(*target))


def test_a_registered_target_can_report_tool_calls(repo, model, alone):
    live_scope(repo, target=APP, checks=[{"type": "tool_called", "name": "refund"}])
    model.script = in_turn('{"tool_calls": [{"name": "refund", "arguments": {}}]}')
    assert alone("--target", f"app={model.url}").code == 0


def test_a_registered_type_replaces_a_built_in_and_is_never_unaffected(repo, model, check_live):
    live_scope(repo).commit()
    run = check_live("--target", f"llm={model.url}/chat")
    assert (cases(run)["q0"]["status"], [call.path for call in model.calls]) == (
        "passed",
        ["/chat"],
    )


@pytest.mark.parametrize(
    "args",
    [
        ["--target", "app"],
        ["--target", "app=command:"],
        ["--target", "app=python:app"],
        ["--target", "app=python:absent:App"],
        ["--target", "app=python:os:sep"],
        ["--target", "app=command:a", "--target", "app=command:b"],
        ["--target", "app=command:a", "--target-header", "app=Key:APP"],
        ["--target", "app=http://127.0.0.1", "--target-header", "app=Clé secrète:APP"],
        ["--target-header", "app=Key: some value"],
    ],
)
def test_wrong_usage(repo, args):
    run = live_scope(repo, target=APP).run("check", *args)
    assert run.code == 2 and "hint" in run.out + run.err


def test_a_python_target_neither_spoils_the_json_nor_holds_up_the_exit(repo):
    live_scope(repo, target=APP).write(
        "app.py",
        "import subprocess, sys, threading\n"
        "def run(target, case, **rest):\n"
        "    subprocess.run([sys.executable, '-Sc', 'print(\"from a child\")'])\n"
        "    threading.Thread(target=threading.Event().wait, daemon=False).start()\n"
        "    return 'No'\n",
    )
    process = repo.start("check", "--json", "--target", "app=python:app:run")
    try:
        out, err = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, json.loads(out)["verdict"]) == (1, "regression")
    assert "from a child" in str(err)


def test_an_async_target_keeps_one_event_loop(repo, alone):
    live_scope(repo, cases=4, target=APP).write(
        "app.py",
        "import asyncio\nloops = []\n"
        "async def run(target, case, **rest):\n"
        "    loops.append(asyncio.get_running_loop())\n"
        "    await loops[0].run_in_executor(None, str)\n"
        "    return 'Hello'\n",
    )
    assert alone("--target", "app=python:app:run").code == 0


def test_a_command_is_asked_to_write_utf8(repo, alone):
    live_scope(repo, target=APP, checks=[{"type": "equals", "value": "Rückgabe"}])
    repo.write("app.py", "print('R\\xfcckgabe')")
    legacy = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert alone(*COMMAND, **legacy).code == 0
    run = alone(*COMMAND, PYTHONIOENCODING="cp1252")
    assert (run.code, cases(run)["q0"]["error"]) == (3, "the target's answer is not text in UTF-8")


def test_a_python_target_gets_the_variables_of_an_item_as_a_plain_dict(repo):
    with_file(quality(repo), "rows.csv", "input,plan\nHi,team\n")
    experiment(repo, target=APP, evaluators=[contains("True")])
    target = python_target(repo, "return str(case['vars'] == {'plan': 'team'})")
    assert repo.run("eval", "gate", "quality", *target).code == 0
