"""The step at which two transcripts part."""

import pytest

from dna_ci.comparison.report import Commit, Report
from dna_ci.model.sample import ToolCall, Transcript, Turn
from dna_ci.model.turns import where_they_part
from dna_ci.report.sentences import parting
from dna_ci.report.text import plain


def transcript(text):
    """`|` is the user's next turn, and `f=1` a call of f with an argument."""
    turns = []
    for number, part in enumerate(text.split("|")):
        turns += [Turn("user", "Next.")] * bool(number)
        for name, _, value in (word.partition("=") for word in part.split()):
            call = ToolCall(name, {"n": value}, id=text)
            turns += [Turn("assistant", "", (call,)), Turn("tool", "ok", answers=call)]
        turns.append(Turn("assistant", text))
    return Transcript(tuple(turns))


@pytest.mark.parametrize(
    ("base", "head", "words"),
    [
        ("find_order refund", "refund", "main: find_order, refund; here: refund"),
        ("", "refund", "main: no tool; here: refund"),
        ("a | b | c", "a | | d", "in turn 2, main: b; here: no tool"),
        ("a=1 b=1", "a=1 b=2", 'main: b {"n": "1"}; here: b {"n": "2"}'),
        ("a=1 | b", "a=2 | c", "in turn 2, main: b; here: c"),
        ("a | b", "a", "main: 2 turns; here: 1 turn"),
        ("a b", "a  b", None),
        (
            "a " * 20 + "b",
            "a " * 40,
            "main: …, a, a, a, a, b; here: …, a, a, a, a, a, a, a, a and 16 more",
        ),
    ],
)
def test_the_first_difference_in_calls_is_named(base, head, words):
    found = where_they_part(transcript(base), transcript(head))
    assert (found and plain(parting(Report(base=Commit("a" * 40, "main")), found))) == words
