"""What a reply takes back, hedges or measures in another unit does not match a reference."""

import pytest

from tests.support.references import graded, pairs

TAKEN_BACK = """
free shipping | Free shipping is not offered. | Free shipping isn't available
    | Sorry, free shipping is currently unavailable. | Free shipping is no longer an option.
    | Free shipping does not apply to your order. | Free shipping: no | Free shipping? No, sorry.
    | Free shipping (not available) | Free shipping to Canada is not something we offer.
    | Free shipping, however, is not included. | Free shipping has been discontinued.
    | We had free shipping, but it is no longer offered. | Free shipping can't be provided.
    | Returns are free, but free shipping is not. | I am afraid free shipping is not possible.
30 days | 30 days is no longer the limit. | The 30-day window no longer applies.
    | The limit of 30 days does not apply. | 30 days is incorrect. | 30 days is wrong.
    | 30 or 90 days | 14 or 30 days | It is either 30 days or 90 days. | 30 days, or maybe 60 days
$20 | It is $20 or $30. | $10 or $20
Paris | Paris is not the capital. | Paris, or maybe Lyon
receipt | A receipt is not required.
25 MB | 25 Mb/s | 25 MB/s | 25 Mb | 25 megabits | 25 MB per second | 25 MBps
25 Mbps | 25 MBps | 25 MB/s
5 mg | 5 mg/kg | 5 mg per ml
60 km | 60 km/h
5 MW | 5 mW
Monday to Friday | Mon-Sat | Tue-Fri
"""
STANDS = """
free shipping | Shipping is free and does not need a code. | Free shipping does not need a code.
    | Free shipping is not limited to members. | Free shipping - no code needed
    | Free shipping no longer requires a code. | Free shipping is not the only perk.
    | You get free shipping. Free shipping is not available abroad.
    | You get free shipping, but express is not available. | Free shipping is not a problem.
30 days | Returns are accepted for 30 days, no receipt needed. | 30 days no questions asked
    | Returns after 30 days are not accepted. | 30 days (not including weekends)
    | You have 30 days. No, a receipt is not needed. | 30 days does not include weekends.
    | 30 days, or 90 days for members | 30 days or 90 days with a card | 30 days or 1 month
    | 30 days or less | 30 days without a receipt
Paris | Paris is not the largest city, but it is the capital.
    | The tower in Paris is not the oldest.
Visa | We take Visa or Mastercard.
sale items | Sale items are not refundable.
25 Mbps | 25 Mb/s | 25 megabits per second | 25 Mbit/s
25 MB | 25 mb | 25 MB per file | 25 MB a day
60 mph | 60 miles an hour
$20 | $20/month
Monday to Friday | Mon-Fri | Mon – Fri | Monday-Friday | Monday through Friday | Mon. to Fri.
Sat-Sun | Saturday to Sunday
Tuesday | on Tue
3 to 5 days | 3-5 days
9am-5pm | 9 am to 5 pm
"""


@pytest.mark.parametrize(("wanted", "reply"), pairs(TAKEN_BACK))
def test_what_is_taken_back_or_changed_fails(wanted, reply):
    assert not graded(reply, expected_facts=[wanted]).passed
    assert not graded(reply, expected=wanted).passed


@pytest.mark.parametrize(("wanted", "reply"), pairs(STANDS))
def test_a_negation_or_a_choice_about_something_else_does_no_harm(wanted, reply):
    assert graded(reply, expected_facts=[wanted]).passed
    assert graded(reply, expected=wanted).passed


@pytest.mark.parametrize(
    ("expected", "reply"),
    pairs("""
Returns are accepted for 30 days. | Returns are accepted for 30 or 90 days.
    | Returns are accepted for 14 or 30 days.
The limit is 30 days. | 30 days is no longer the limit.
Shipping is free. | Free shipping is not offered.
Files may be up to 25 MB. | Files may be up to 25 Mb/s.
"""),
)
def test_a_sentence_is_held_to_the_same(expected, reply):
    assert graded(reply, expected=expected).score == 0


def test_a_denial_or_a_choice_may_be_the_answer():
    reply = "Gift cards are not accepted."
    assert graded(reply, expected="gift cards", input="Which payments can't I use?").passed
    assert graded(reply, expected_facts=["gift cards", "not accepted"]).passed
    assert not graded(reply, expected="gift cards", input="I can't pay. What do you take?").passed
    assert graded("64 GB or 128 GB", expected_facts=["64 GB", "128 GB"]).passed
    assert graded("It takes 2 or 3 days.", expected="It takes 2 or 3 days.").passed


def test_the_reason_quotes_the_denial():
    found = graded("Free shipping is not offered.", expected_facts=["free shipping"])
    assert "the reply says 'Free shipping is not offered'" in found.detail
