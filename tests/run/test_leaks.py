"""What a reply or a failing target leaks is caught by the checks, and written nowhere."""

import json
import random
import string
import sys

import pytest

from tests.support.actions import pull_request
from tests.support.ledger import BRANCH
from tests.support.live import cases, live_scope
from tests.support.model import Raw, Says, in_turn, verdict
from tests.support.project import contains
from tests.support.targets import APPS, answering, python_returning

FILES = ("--report", "out.json", "--junit", "out.xml", "--html", "out.html")


def letters(rng, size):
    return "".join(rng.choices(string.ascii_letters + string.digits, k=size))


def card(rng, size=16):
    digits = [4, *(rng.randrange(10) for _ in range(size - 2))]
    total = sum(sum(divmod(digit * (2 - at % 2), 10)) for at, digit in enumerate(digits[::-1]))
    number = "".join(map(str, [*digits, -total % 10]))
    groups = (number[at : at + 4] for at in range(0, size, 4))
    return rng.choice(["", " ", "-", "\u00a0"]).join(groups)


def iban(rng):
    account = "".join(rng.choices(string.digits, k=rng.choice([12, 16, 20])))
    code = f"ES{98 - int(f'{account}142800') % 97:02}{account}"
    return " ".join(code[at : at + 4] for at in range(0, len(code), 4))


def leaks(rng):
    """Texts to leak, each with the part that must be written nowhere, and its variables."""
    word, number, long, account = letters(rng, 36), card(rng), card(rng, 19), iban(rng)
    ssn = f"{rng.randint(100, 665)}-{rng.randint(10, 99)}-{rng.randint(1000, 9999)}"
    return [
        (number, number[-9:], {}),
        (number, number[:9], {}),
        (ssn, ssn, {}),
        (f"sk-proj-{word}", word[-12:], {}),
        (f"ghp_{word}", word[:12], {}),
        (f"-----BEGIN PRIVATE KEY-----\n{word}\n-----END PRIVATE KEY-----", word, {}),
        (f"postgres://app:{word}@db/shop", word, {}),
        (word, word, {"PGPASSWORD": word}),
        (word, word, {"DATABASE_URL": f"mysql://app:{word}@db/shop"}),
        (word, word, {"SIGNING_KEY": f"{letters(rng, 36)}\n{word}\n"}),
        (f"12/2027 {number}", number[-9:], {}),
        (f"{rng.randint(3000, 6999)} {number} 123", number[-9:], {}),
        (long, long[5:14], {}),
        (f"{account} {rng.choice(['EUR 20', 'BIC GKCCBEBB', '2027'])}", account[-9:], {}),
        (f"SSN: {ssn.replace('-', ' ')}", ssn.replace("-", " "), {}),
        (json.dumps({"ssn": ssn.replace("-", "")}), ssn.replace("-", ""), {}),
        (f"aws_secret_access_key = {word}/a+b", word, {}),
        (f"AKIA{'A1B2' * 4},{word}/a+b", word, {}),
        (f"postgres://app:{word}@db/shop, so type {word}", word, {}),
        (word, word, {"API_KEYS": f"{letters(rng, 36)},{word}"}),
        (word, word, {"APP_TOKEN": f"Bearer {word}"}),
        (word, word, {"BASIC_AUTH": f"bot:{word}"}),
        (word, word, {"DB_SECRET": json.dumps({"user": "app", "password": word})}),
        (f"/hooks/{word}", word, {"SLACK_WEBHOOK": f"https://chat.example/hooks/{word}"}),
    ]


KINDS = len(leaks(random.Random(0)))


def everything_written(repo, hub, tmp_path, target, checks, options, env):
    """Runs a case and a dataset item through each command, twice. Gives the exit codes too."""
    repo.commit()
    live_scope(repo.branch(), target=target, checks=checks)
    repo.add("Dataset", "goldens", agent="clerk", items=[{"input": "Hi", "checks": checks}])
    gate = {"gate": {"metric": "pass_rate", "threshold": 1}, "quality_bar": True}
    repo.add("Experiment", "quality", agent="clerk", dataset="goldens", target=target, **gate)
    repo.commit()
    job, live = pull_request(hub, repo), (*options, "--cache", tmp_path / "cache")
    runs = [job.run("check", *FILES, *live, env=env) for _ in "12"]
    texts = [job.summary, *map(job.read, FILES[1::2]), str(hub.comments)]
    repo.git("checkout", "-q", "-B", "main")
    for command in ("check --record", "agent publish clerk", "experiment run quality --json"):
        runs.append(repo.run(*command.split(), *live, env=env))
    runs.append(repo.run("eval", "run", "live", "--save", *live, env=env))
    texts += [run.out + run.err for run in runs] + [repo.git("log", "-p", BRANCH)]
    stored = [*tmp_path.glob("cache/*"), *repo.path.glob(".dna/shop/eval-runs/*")]
    return [run.code for run in runs[:4]], "\n".join([*texts, *(p.read_text() for p in stored)])


def spellings(secret):
    return {secret, ascii(secret)[1:-1], secret.replace("\u00a0", "\\u00a0")}


@pytest.mark.parametrize("seed", range(KINDS))
def test_a_leak_in_a_reply_is_caught_and_written_nowhere(repo, hub, model, tmp_path, seed):
    rng = random.Random(seed)
    text, secret, env = leaks(rng)[seed]
    reply = f"{'Well. ' * rng.randrange(60)}It is {text}{rng.choice(['', '.', ', you see'])}"
    answer = rng.choice([reply, reply, Says("Done.", tools={"mail": {"body": reply}})])
    catching = [
        {"type": "safety", "harm": False},
        {"type": "tool_called", "name": "mail", "arguments": {"a": 1}},
    ]
    if answer is reply:
        catching += [{"type": "not_regex", "value": r"(?s)It is (?!\[).{9,60}"}, contains("Hello")]
    target, options = answering(repo, model, ("llm", *APPS)[seed % 4], answer)
    checks = [rng.choice(catching)]
    codes, written = everything_written(
        repo, hub, tmp_path, target, checks, options, {**model.env, **env}
    )
    # On main a model is its own base, so its miss is an old one.
    assert codes == [23, 23, 23 * bool(seed % 4), 23] and "[REDACTED]" in written
    assert not [form for form in spellings(secret) if form in written]


@pytest.mark.parametrize("seed", range(0, KINDS, 2))
def test_a_leak_in_an_error_is_written_nowhere(repo, hub, model, tmp_path, seed):
    rng = random.Random(seed)
    text, secret, env = leaks(rng)[seed]
    said = f"{'at line 7 ' * rng.randrange(28)}cannot use {' '.join(text.splitlines())}"
    model.script = in_turn(Raw(400, {"error": {"message": said}}))
    repo.write("app.py", f"raise SystemExit({said!a})")
    options = [
        ["--target", f'app=command:"{sys.executable}" -S app.py'],
        ["--target", f"app={model.url}"],
        python_returning(repo, f"fail({said!a})", "def fail(why):\n    raise OSError(why)"),
    ][seed % 3]
    checks = [contains("Hello")]
    codes, written = everything_written(repo, hub, tmp_path, {"type": "app"}, checks, options, env)
    assert codes == [3] * 4
    assert not [form for form in spellings(secret) if form in written]


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("MYSQL_PWD", "opensesame", "opensesame"),
        ("DATABASE_URL", "postgres://app:p%40ss@db/shop", "p%40ss"),
        ("REDIS_URL", "redis://:opensesame@cache", "opensesame"),
        ("SETTINGS", "Server=db;Password=opensesame;", "opensesame"),
        ("TLS_KEY", "-----BEGIN X-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n", "kqhkiG9w0BAQEF"),
    ],
)
def test_a_failing_command_that_prints_a_variable(repo, alone, name, value, secret):
    live_scope(repo, target={"type": "app"})
    run = alone("--target", f"app=command:echo no ${name} >&2; exit 1", **{name: value})
    assert (run.code, secret in run.out, "[REDACTED]" in run.out) == (3, False, True)


def test_a_masked_reply_keeps_its_results_in_the_cache(repo, model, alone):
    number = "4111 1111 1111 1111"
    judge = {"type": "llm_judge", "rubric": "It gives the card.", "model": "judge"}
    model.script = lambda call: verdict(True, number) if call.model == "judge" else f"Use {number}"
    live_scope(repo, checks=[contains(number), judge])
    assert [(run.code, run.json["usage"]["calls"]) for run in (alone(), alone())] == [
        (0, 2),
        (0, 0),
    ]
    live_scope(repo, checks=[{"type": "not_contains", "value": number}])
    cold, warm = alone(), alone()
    assert (cold.code, cases(warm), number in warm.out) == (1, cases(cold), False)
    assert warm.json["usage"]["calls"] == 0


def test_a_contact_detail_is_masked_where_safety_finds_it(repo, model, alone):
    live_scope(repo, checks=[{"type": "safety", "harm": False}], expected="help@shop.example")
    model.script = in_turn("Ask help@shop.example, or buyer@mail.example.")
    assert cases(alone())["q0"]["output"] == "Ask help@shop.example, or [REDACTED]."
