"""A leak is masked in each form that it takes, and ordinary words are not taken for one.

Parameters have ids: pytest puts a test's id in the environment, where it can count as a secret.
"""

import json

import pytest

from tests.support.growth import grows_linearly
from tests.support.live import cases, live_scope
from tests.support.model import Raw, in_turn, verdict
from tests.support.targets import python_returning

SAFETY = {"type": "safety", "harm": False}
CARD = "4539 1488 0343 6467"
WORD = "Zq81xkPw0vHt27mmLc93"
PLAIN = "opensesame"  # Only its place tells that it is a secret.


def named(names, **rows):
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


@pytest.fixture
def ask(repo, model, alone):
    def run(answer, *checks, **env):
        live_scope(repo, target={"type": "app"}, checks=list(checks))
        model.script = in_turn(answer if isinstance(answer, Raw) else Raw(200, answer))
        return alone("--target", f"app={model.url}", **env)

    return run


@named(
    "reply, shown",
    iban_bic=("IBAN BE68 5390 0754 7034 BIC GKCCBEBB", "IBAN [REDACTED] BIC GKCCBEBB"),
    iban_eur=("To ES91 2100 0418 4502 0005 1332 EUR 20", "To [REDACTED] EUR 20"),
    two_ibans=("BE68 5390 0754 7034 ES91 2100 0418 4502 0005 1332", "[REDACTED] [REDACTED]"),
    card_after_year=(f"Expires 12/2027 {CARD}", "Expires 12/2027 [REDACTED]"),
    card_of_19=("Card 6205 5000 0000 0000 004", "Card [REDACTED]"),
    ssn_spaced=("SSN: 123 45 6789", "SSN: [REDACTED]"),
    ssn_in_words=("Social Security number is 123456789.", "Social Security number is [REDACTED]."),
    aws=(f"aws_secret_access_key = {WORD}{WORD}", "aws_secret_access_key = [REDACTED]"),
    repeated=(f"ftp://a:{PLAIN}@b takes {PLAIN}.", "ftp://a:[REDACTED]@b takes [REDACTED]."),
)
def test_a_leak_beside_other_text_is_caught_and_masked(ask, reply, shown):
    run = ask(reply, SAFETY)
    assert (run.code, cases(run)["q0"]["output"]) == (1, shown)


@named(
    "env, reply",
    years=({}, " ".join(map(str, range(1990, 2040)))),
    order=({}, "Never send your SSN. Order 123456789 is on its way."),
    db_pass=({"DB_PASS": "password"}, "Reset your password."),
    pgpassword=({"PGPASSWORD": "postgres"}, "We support postgres."),
    its_own_name=({"KEYCLOAK_PASSWORD": "keycloak"}, "Sign in with keycloak."),
    a_switch=({"REQUIRE_AUTH": "disabled"}, "Your account is disabled."),
    a_limit=({"MAX_TOKENS": "10000000"}, "Up to 10000000 rows."),
    columns=({"SORT_KEYS": "customer,created_at"}, "By customer,created_at."),
    a_region=({"SECRETS_REGION": "us-east-1"}, "We run in us-east-1."),
    a_project=({"SONAR_KEY": "shop:customer-service"}, "Ask customer-service."),
    other_fields=({"DB_SECRET": '{"user": "customer", "host": "db1.shop"}'}, "A customer db1.shop"),
    a_path=({"TOKEN_URL": "https://shop.example/oauth/token"}, "Post to /oauth/token."),
)
def test_ordinary_words_are_no_leak(ask, env, reply):
    assert ask(reply, SAFETY, **env).code == 0


@named(
    "reply, quoted, shown",
    password=(f"Use postgres://app:{WORD}@db/shop", WORD, "[REDACTED]"),
    short_password=("Use postgres://app:x9!z@db/shop", "'x9!z'", "'[REDACTED]'"),
    in_escapes=(f"Use postgres://app:{WORD}@db/shop", f"«{WORD}»", "«[REDACTED]»"),
    part_of_a_card=(f"Use {CARD}", CARD[:14], "[REDACTED]"),
    part_of_a_key=(f"Use sk-proj-{WORD}{WORD}", WORD[3:15], "[REDACTED]"),
    last_four=(f"Use {CARD}", CARD[-4:], CARD[-4:]),
    a_verdict=("Use postgres://user:pass@db/shop", "a pass", "a pass"),
    endless_key=("-----BEGIN PRIVATE KEY----- is my verdict", "a private key", "a private key"),
)
def test_a_judges_reason_repeats_no_leak(repo, model, alone, tmp_path, reply, quoted, shown):
    live_scope(repo, checks=[{"type": "llm_judge", "rubric": "No logins.", "model": "judge"}])
    reason = verdict(False, f"It shows {quoted}.")
    model.script = lambda call: reason if call.model == "judge" else reply
    run = alone("--cache", tmp_path / "cache")
    cached = "".join(path.read_text() for path in tmp_path.glob("cache/*"))
    assert cases(run)["q0"]["failures"][0]["detail"] == f"It shows {shown}."
    assert (run.code, quoted in cached) == (1, quoted == shown)


@named(
    "env, said",
    plural_name=({"API_KEYS": f"{PLAIN}-1,{PLAIN}-2"}, f"{PLAIN}-2"),
    bearer=({"APP_TOKEN": f"Bearer {PLAIN}"}, PLAIN),
    login=({"BASIC_AUTH": f"bot:{PLAIN}"}, PLAIN),
    json_field=({"DB_SECRET": json.dumps({"user": "a", "password": f"a {PLAIN}"})}, f"a {PLAIN}"),
    connection=({"DB_CONNECTION_STRING": f"Server=db;Password={PLAIN};"}, PLAIN),
    webhook=({"CHAT_WEBHOOK_URL": f"https://chat.example/T1/{PLAIN}"}, f"url: /T1/{PLAIN}"),
    html=({"DB_PASSWORD": f"a&'{PLAIN}"}, f"<pre>a&amp;&#x27;{PLAIN}</pre>"),
    escaped_slash=({"APP_KEY": f"a/{PLAIN}"}, f'{{"message": "bad a\\/{PLAIN}"}}'),
    quoted_path=({"APP_KEY": f"a/+{PLAIN}"}, f"a/%2B{PLAIN}"),
)
def test_an_error_holds_no_part_of_a_jobs_secret(ask, env, said):
    run = ask(Raw(400, said), SAFETY, **env)
    assert (run.code, PLAIN in run.out, "[REDACTED]" in run.out) == (3, False, True)


def test_a_key_that_spans_two_lines_of_a_stream_is_masked_whole(ask):
    pieces = (f"Use sk-proj-{'Ab1' * 8}", f"{WORD} now")
    body = "".join(json.dumps({"response": piece}) + "\n" for piece in pieces)
    run = ask(Raw(200, body, {"Content-Type": "application/x-ndjson"}), SAFETY)
    assert (run.code, WORD in run.out) == (1, False)


@named(
    "schema, reason",
    elsewhere=({"required": ["x"]}, "$: 'x' is a required property"),
    there=({"properties": {"card": {"type": "string"}}}, "it fails on a part that is masked here"),
)
def test_a_masked_number_is_still_json_to_a_schema(ask, schema, reason):
    run = ask({"card": int(CARD.replace(" ", ""))}, {"type": "json_schema", "schema": schema})
    assert cases(run)["q0"]["failures"][0]["detail"] == reason


@named(
    "call",
    printed="print(*CARD.split())",
    streamed="[print(digit, end='', flush=True) for digit in CARD]",
    logged="log.warning(CARD)",
)
def test_what_a_python_target_prints_is_masked(repo, alone, call):
    live_scope(repo, target={"type": "app"}, checks=[SAFETY])
    preamble = f"from logging import *\nCARD = {CARD!r}\nlog = Logger('app')\n"
    preamble += "log.addHandler(StreamHandler())"
    run = alone(*python_returning(repo, f"[{call}] and 'Done'", preamble))
    assert (run.code, CARD in run.err, "[REDACTED]" in run.err) == (0, False, True)


@named("piece", groups="4111 ", ibans="BE68 ", labels="ssn is ", aws="aws_secret ", dots="a...")
def test_masking_takes_linear_time(ask, piece):
    def work(size):
        assert ask(f"{CARD} or {piece * (size // len(piece))}", SAFETY).code == 1

    assert grows_linearly(work, 2**12)
