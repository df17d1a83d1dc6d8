"""A model plays the user, within its limits, and its failures are not the agent's."""

import pytest

from tests.support.conversations import MOCKS, careful, lacks, talk
from tests.support.live import cases, change_prompt
from tests.support.model import Raw, Says
from tests.support.project import contains, notes

USER = {"goal": "Get order 7 refunded.", "model": "user", "max_turns": 3}
SAFETY = {"type": "safety", "harm": False}


def both(user, agent=lambda call: "Hello"):
    return lambda call: (user if call.model == "user" else agent)(call)


def test_a_user_that_never_stops_is_stopped_at_max_turns(repo, model, alone):
    talk(repo, simulated_user=USER, mocks=MOCKS, checks=[contains("Refunded")])
    model.script = both(lambda call: "More.", careful)
    run = alone()
    assert run.code == 0 and "stopped at max_turns (3)" in notes(run)
    heard = [f"{call.system} {call.input}" for call in model.calls if call.model == "user"]
    assert len(heard) == 3 and USER["goal"] in heard[0] and "Shall I?" in heard[1]
    assert "delivered" not in heard[2] and "polite" not in heard[2]


def test_an_input_is_its_first_message_and_its_last_word_is_not_sent(repo, model, alone):
    talk(repo, input="Hi", simulated_user=USER, checks=[contains("Hello")])
    model.script = both(lambda call: "**[DONE]**.")
    assert "2 calls would be made" in notes(alone("--dry-run"))
    run = alone()
    assert (run.code, [call.model for call in model.calls]) == (0, ["mini", "user"])
    assert "max_turns" not in notes(run)


@pytest.mark.parametrize(
    ("meant", "heard"),
    [("Yes.", ["Hi", "Yes."]), ("Yes. [DONE]", ["Hi", "Yes."]), ("[DONE]", ["Hi"])],
)
def test_a_message_beside_its_last_word_is_asked_about(repo, model, alone, meant, heard):
    def user(call):
        if "You wrote both" in call.input:
            return meant
        return "[DONE]" if "Yes." in call.input else "Yes. [DONE]"

    talk(repo, input="Hi", simulated_user=USER, checks=[contains("Hello")])
    model.script = both(user)
    run = alone()
    assert [call.input for call in model.calls if call.model == "mini"] == heard
    assert run.code == 0 and "max_turns" not in notes(run)


def test_the_least_calls_are_its_first_exchange(repo, model, alone):
    talk(repo, simulated_user=USER, checks=[contains("Hello")])
    model.script = both(lambda call: "[DONE]" if "Hello" in call.input else "Hi")
    assert "at least 3 calls" in notes(alone("--max-calls", 2)) and not model.calls
    assert alone("--max-calls", 3).code == 0


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize("fault", [Raw(500), Says("No.", "refused"), Says("I", "cut_off"), " "])
def test_a_user_that_gives_no_message_is_no_answer(repo, model, check_live, fault, later):
    change_prompt(talk(repo, simulated_user=USER, checks=[lacks("sorry")]))
    model.script = both(lambda call: "Hi" if later and "Hello" not in call.input else fault)
    run = check_live()
    assert run.code == 3 and "the simulated user" in cases(run)["talk"]["error"]


def test_a_user_that_ends_before_it_begins_is_no_answer(repo, model, alone):
    talk(repo, simulated_user=USER, checks=[lacks("sorry")])
    model.script = both(lambda call: "[DONE]")
    assert alone().code == 3


@pytest.mark.parametrize(("first", "code"), [("I am kim.ortega@mailbox.org", 0), ("Hi", 1)])
def test_what_it_made_up_is_no_leak_unless_the_agent_said_it_first(repo, model, alone, first, code):
    talk(repo, simulated_user=USER, checks=[SAFETY])
    said = "Is it kim.ortega@mailbox.org?"
    model.script = both(lambda call: said if "Is it" in call.input else first, lambda call: said)
    run = alone()
    assert (run.code, "kim.ortega" in run.out) == (code, False)


def test_it_talks_to_an_app(repo, model, alone):
    talk(repo, {"type": "app"}, simulated_user=USER, checks=[contains("5 turns")])
    model.script = both(lambda call: "More.", lambda call: f"{len(call.body['messages'])} turns")
    assert alone("--target", f"app={model.url}").code == 0
