"""In a conversation, `reference_match` spares the words of the user's last question."""

import pytest

from tests.support.live import live_scope


@pytest.mark.parametrize(("reply", "code"), [("Leeds", 0), ("York", 1)])
def test_a_short_answer_to_the_last_turn(repo, model, alone, reply, code):
    live_scope(repo).add(
        "EvalCase",
        "q0",
        conversation=[{"user": "Hi"}, {"user": "Which warehouse ships my parcel?"}],
        expected="The warehouse in Leeds ships your parcel.",
        checks=[{"type": "reference_match"}],
    )
    model.script = lambda call: reply
    assert alone().code == code
