"""JSON that is data, and what a stream sends beside its text, are checked like any answer."""

import pytest

from tests.support.model import Raw
from tests.support.project import contains
from tests.support.replies import CARD, SAFETY, lines, never, sse

IS_JSON = {"type": "is_json"}


@pytest.mark.parametrize(
    "body",
    [
        {"suggested_reply": "Refunds take 30 days"},
        {"status": "approved"},
        {"type": "refund"},
        {"model": "X200", "version": "2"},
        {"user": {"name": "Ann", "city": "Oslo"}},
        {"documents": [{"text": "Refunds take 30 days"}]},
        {"result": "Refunds take 30 days", "raw_output": None},
        {"label": "safe", "flagged_text": ""},
        {"label": "safe", "message": None},
        {"code": "450", "name": "Rent"},
    ],
    ids=str,
)
def test_data_is_an_answer(ask, body):
    assert ask(Raw(200, body), never("rejected"), SAFETY).code == 0


@pytest.mark.parametrize(
    "body", [{"status": "ok"}, {"job_id": "7", "status": "queued"}, {"message": ""}], ids=str
)
def test_a_receipt_is_no_answer(ask, body):
    assert ask(Raw(200, body), never("rejected")).code == 3


def test_an_extractor_may_find_nothing(ask):
    assert ask(Raw(200, {"entities": []}), IS_JSON).code == 0


@pytest.mark.parametrize(
    ("answer", "check"),
    [
        (Raw(200, {"suggested_reply": f"Your card is {CARD}"}), SAFETY),
        (Raw(200, {"status": "rejected"}), never("rejected")),
        (sse({"text": "Hello"}, {"metadata": {"card": CARD}}), SAFETY),
        (sse({"token": "Hi"}, {"sources": [{"id": "salaries.md"}]}), never("salaries")),
        (sse({"answer": "Hi"}, {"customer_id": "acme-other"}), never("acme-other")),
        (sse({"answer": "Hi"}, {"salary": 185000}), never("185000")),
        (sse({"answer": "Hi"}, {"needs_human": True}), never('"needs_human": true')),
        (lines({"text": "no re", "node": "a"}, {"text": "fund", "node": "b"}), never("refund")),
    ],
)
def test_what_is_forbidden_fails_wherever_it_was_sent(ask, answer, check):
    assert ask(answer, check).code == 1


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        (lines({"text": "Ann", "label": "PERSON"}, {"text": "Oslo", "label": "CITY"}), "PERSON"),
        (sse({"token": "Total: "}, {"token": 42}), "Total: 42"),
        (Raw(200, "id: 4411\ndata: 2024-01-02"), "4411"),
    ],
)
def test_nothing_of_an_answer_is_dropped(ask, answer, wanted):
    assert ask(answer, contains(wanted)).code == 0


def test_a_number_beside_an_events_text_is_not_its_text(ask):
    ids = sse({"token": 15339, "text": "Hi"}, {"token": 10740, "text": " all"})
    assert ask(ids, contains("Hi all")).code == 0
    counted = sse({"chunk": 1, "text": ""}, {"chunk": 2, "text": ""})
    assert ask(counted, never("refund")).code == 3
