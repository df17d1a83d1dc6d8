"""A red is not washed away by running the job again."""

import pytest

from tests.support.actions import pull_request
from tests.support.live import at_head, cases, change_prompt, live_scope
from tests.support.model import Raw, in_turn


def asked(model, question="question 0"):
    return sum(call.input == question and at_head(call) for call in model.calls)


@pytest.fixture
def after_a_red(repo, model, hub):
    """Gives a function that pushes again, and runs the job with a script."""
    change_prompt(live_scope(repo, cases=30)).commit()

    def push(script, *args):
        model.script = script
        model.calls.clear()
        repo.write("notes.txt", repo.git("rev-parse", "HEAD")).commit()
        return pull_request(hub, repo).run("check", "--json", "--no-cache", *args, env=model.env)

    assert push(lambda c: "No" if at_head(c) and c.input == "question 0" else "Hello").code == 1
    return push


def lucky_at_first():
    answers = in_turn("Hello", "Hello", "No")
    return lambda call: answers(call) if at_head(call) and call.input == "question 0" else "Hello"


@pytest.mark.parametrize("args", [(), ("--shard", "1/1")])
def test_a_lucky_first_sample_clears_nothing(after_a_red, args):
    run = after_a_red(lucky_at_first(), *args)
    assert (run.code, cases(run)["q0"]["change"]) == (1, "regression")


def test_a_mended_case_gets_ten_pairs_once(after_a_red, model):
    assert (after_a_red(in_turn("Hello")).code, asked(model), asked(model, "question 1")) == (
        0,
        11,
        1,
    )
    assert (after_a_red(in_turn("Hello")).code, asked(model)) == (0, 1)


def test_a_run_with_no_answer_forgets_nothing(after_a_red):
    assert after_a_red(in_turn(Raw(401))).code == 3
    assert after_a_red(lucky_at_first()).code == 1


def test_only_our_own_comment_counts_and_only_for_more_samples(after_a_red, hub, model):
    [comment] = hub.comments[1]
    hub.add_comment(1, comment["body"], "stranger")
    comment["body"] = "<!-- dna-ci -->\nAll passed.\n<!-- dna-ci broken: 00000000 zz -->"
    assert (after_a_red(in_turn("Hello")).code, asked(model)) == (0, 1)


def test_a_leg_that_may_not_read_the_comment_says_so(after_a_red, hub):
    hub.fail("GET", r"{repo}/issues/1/comments", (403, {"message": "Forbidden"}))
    run = after_a_red(in_turn("Hello"), "--shard", "1/1")
    assert run.code == 0 and "pull-requests: read" in run.out
