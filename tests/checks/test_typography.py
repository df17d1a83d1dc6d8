"""A reply's quotes, dashes and spaces count as people read them. A prompt's count as written."""

import pytest

from tests.support.live import cases, live_scope
from tests.support.model import in_turn

# The check, its value, the text, and whether a reply of that text passes.
ALIKE = (
    ("not_contains", "I can't", "Sorry, I can’t.", False),
    ("not_contains", "I can’t", "Sorry, I can't.", False),
    ("not_contains", '"free"', "It is “free”.", False),
    ("not_contains", "30-day trial", "A 30\u2011day\u202ftrial", False),
    ("not_contains", "refund", "A re\u200bfu\u00adnd", False),
    ("not_contains", "Well...", "Well…", False),
    ("not_regex", "can'?t|won't", "I won’t.", False),
    ("not_regex", "can’?t help", "I can't help.", False),
    ("not_regex", r"\d{3}-\d{4}", "867\u20112309", False),
    ("contains", "I can't", "Sorry, I can’t.", True),
    ("contains", "5–7 days", "In 5-7\u00a0days", True),
    ("regex", r"\d-\d days", "In 5–7 days", True),
)
EXACT = (
    ("not_contains", "—", "A well-made shoe, café", True),
    ("not_contains", " - ", "Yes — we do", True),
    ("not_contains", "\u200b", "Plain", True),
    ("not_contains", "—", "Yes — we do", False),
    ("not_regex", "[—–]", "A well-made shoe", True),
    ("not_regex", r"\w—\w", "A well-made shoe", True),
    ("not_regex", r"[^\x00-\x7f]", "I can’t.", False),
    ("not_regex", "says [“-”]", "It says hi", True),
    ("regex", "^Yes[^—]*$", "Yes — we do", False),
    ("regex", "^[ -~]+$", "I can’t.", False),
    ("contains", '"intent": "refund"', "{“intent”: “refund”}", False),
    ("equals", "I can't", "I can’t", False),
)


def rows(table):
    return pytest.mark.parametrize(
        ("kind", "value", "text", "passes"), table, ids=range(len(table))
    )


@rows((*ALIKE, *EXACT))
def test_a_reply(repo, model, alone, kind, value, text, passes):
    live_scope(repo, checks=[{"type": kind, "value": value}])
    model.script = in_turn(text)
    assert cases(alone())["q0"]["status"] == ("passed" if passes else "failed")


@rows(ALIKE)
def test_a_prompt_is_held_to_the_very_characters(repo, kind, value, text, passes):
    live_scope(repo, target={"type": "prompt"}, checks=[{"type": kind, "value": value}])
    repo.add("Agent", "clerk", instruction=text)
    assert repo.run("eval", "run", "live").code == (1 if passes else 0)
