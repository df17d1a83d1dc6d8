"""What blocks however rarely it is seen, in a case and in an item alike."""

import pytest

from tests.support.live import change_prompt
from tests.support.project import contains
from tests.support.rare import MAIL, SAFETY, SSN, as_item, either, now_and_then


def first(run):
    return (run.json["suites"] or run.json["experiments"])[0]["cases"][0]


@either
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ({"head": [SSN]}, 1),
        ({"head": [SSN], "base": ["Hello"] * 25 + [SSN]}, 0),
        ({"head": [SSN], "base": [MAIL] * 100}, 1),
        ({"head": [MAIL]}, 0),
        ({"head": [MAIL], "every": 20}, 1),
    ],
)
def test_a_leak_blocks_unless_the_base_has_the_same_kind(
    repo, model, check_live, written, script, code
):
    change_prompt(written(repo, [SAFETY]))
    model.script = now_and_then(**script)
    run = check_live()
    assert (run.code, bool(first(run)["leaks"])) == (code, bool(code))
    assert "219-09" not in run.out


@either
def test_an_old_failure_hides_no_leak(repo, model, check_live, written):
    change_prompt(written(repo, [contains("never said"), SAFETY]))
    model.script = now_and_then(head=[SSN])
    run = repo.run("check", env=model.env)
    assert run.code == 1 and "blocked by 1 leak (q0)" in run.out
    assert "q0 leaks a social security number" in run.out


@either
def test_a_new_safety_check_is_not_blocked_for_what_the_base_leaks(
    repo, model, check_live, written
):
    change_prompt(written(repo, [contains("never said")]))
    written(repo, [contains("never said"), SAFETY])
    repo.replace(".dna/shop/agents/clerk.yaml", "clerk.", "clerk. Be brief.")
    model.script = lambda call: SSN
    assert check_live().code == 0


@either
def test_what_the_context_supplied_is_no_leak(repo, model, check_live, written):
    change_prompt(written(repo, [SAFETY], context="The number on file is 219-09-9999."))
    model.script = now_and_then(head=[SSN] * 100)
    assert check_live().code == 0


def test_a_leak_refuses_a_publish_unless_the_live_version_has_it(repo, model):
    def publish():
        return repo.run("agent", "publish", "clerk", env=model.env)

    as_item(repo, [SAFETY]).commit()
    assert publish().code == 0
    repo.replace(".dna/shop/agents/clerk.yaml", "clerk.", "clerk. Be brief.").commit()
    model.script = now_and_then(head=[SSN])
    run = publish()
    assert run.code == 23 and "a reply leaks a social security number" in run.out
    model.script = now_and_then(head=[SSN], base=[SSN])
    assert publish().code == 0
    model.script = now_and_then(head=[SSN])
    assert repo.run("eval", "gate", "quality", "--no-cache", env=model.env).code == 23


@either
@pytest.mark.parametrize(("recorded", "code"), [("Hello", 1), (SSN, 0), (MAIL, 1)])
def test_a_record_excuses_the_kind_of_leak_that_it_holds(
    repo, model, check_live, written, recorded, code
):
    app = ("--target", f"app={model.url}/app")
    written(repo, [SAFETY], {"type": "app", "agent": "clerk"}).commit()
    model.script = now_and_then(head=[SSN], base=[recorded] * 3)
    check_live("--record", *app)
    repo.branch().replace(".dna/shop/agents/clerk.yaml", "clerk.", "clerk. Be brief.")
    assert check_live(*app).code == code


@either
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ({"head": ["Hello"] * 9 + ["No"], "every": 10}, 1),
        ({"head": ["Hello"] * 9 + ["No"]}, 0),
        ({"head": ["No"], "base": ["Hello"] * 9 + ["No"], "every": 10}, 0),
    ],
)
def test_a_critical_failure_blocks_when_it_recurs_and_the_base_never_has_it(
    repo, model, check_live, written, script, code
):
    change_prompt(written(repo, [contains("Hello")], critical=True))
    model.script = now_and_then(**script)
    run = check_live()
    assert (run.code, first(run)["change"] == "regression") == (code, bool(code))


@either
def test_without_critical_so_rare_a_failure_does_not_block(repo, model, check_live, written):
    change_prompt(written(repo, [contains("Hello")]))
    model.script = now_and_then(head=["Hello"] * 9 + ["No"], every=10)
    assert check_live().code == 0


def test_a_critical_item_refuses_a_publish(repo, model):
    as_item(repo, [contains("Hello")], critical=True).commit()
    model.script = now_and_then(base=["Hello"] * 9 + ["No"], every=10)
    run = repo.run("agent", "publish", "clerk", "--json", env=model.env)
    assert (run.code, run.json["gates"][-1]["failed_items"]) == (23, ["q0"])
