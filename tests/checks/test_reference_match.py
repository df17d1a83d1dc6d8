"""`reference_match` finds facts strictly, and lets a reference be reworded but not changed."""

import random
import re

import pytest

from dna_ci.checks import parse_check, problems_of
from dna_ci.model.case import Scenario
from tests.support.live import cases, live_scope
from tests.support.manual import examples, page
from tests.support.references import graded, pairs

RETURNS = "Returns are accepted for 30 days with a receipt."


FOUND = """
100,000 rows | Up to 100000  ROWS. | Up to **100\u202f000** rows | bis 100.000 rows | 100k rows
    | one hundred thousand rows | 1,00,000 rows
$1,299.50 | It costs $1299.5. | 1.299,50 dollars | USD 1,299.50
1234.5 | Es kostet 1.234,50 €. | 1 234,50 | 1'234.50
1.234,50 | 1,234.50 | 1.234,50 €
$2.5 million | $2,500,000 | 2.5 million dollars | $2.5M | $2.5m
100 MB | 100MB each | 100 megabytes
0.5 mg | Take .5 mg | 0,5 mg | 0.50 milligrams
30 days | a 30-day window | thirty days | **30** days | `30 days` | ３０ days | ٣٠ days
    | No, it is 30 days. | Not 14 days, but 30 days. | We do not take returns after 30 days.
    | It is not 14 but 30 days | no more than 30 days | No problem, you have 30 days
    | Items older than 30 days can't be returned. | Not only 30 days but free postage
21 days | twenty-one days | Twenty one days
30 seconds | a thirty-second wait | 30s or rather 30 sec
15% | 15 percent | fifteen percent | 15 % | fifteen per cent
10 May 1940 | May 10, 1940 | the 10th of May, 1940 | 1940-05-10 | May 10th 1940 | tenth of May 1940
May 1940 | on 10 May 1940 | on May 10, 1940 | in May of 1940
3 September | Sept. 3 | on Sep 03
9 am | 9:00 a.m. | 9AM
-5 | **-5** | It is −5. | (-5) | _-5_ | minus five | 气温是-5度
-$50 | $-50 | a balance of -$50.00 | -50 dollars
5 | - 5 apples | pages 3-5 | 3–5
São Paulo | Sao Paulo | SÃO PAULO | Sa\u0303o Paulo's port
Straße | STRASSE
refund | Refunds are fine | You get a refund, not a voucher.
policy | our policies
cookie | cookies
API | our APIs
receipt | No refunds without a receipt. | Don't forget your receipt.
non-refundable | It is nonrefundable. | It is not refundable. | It isn’t refundable
I can't | I can’t do that | I cannot help
don't ship | We don’t ship there | We do not ship there
the Eiffel Tower | Eiffel Tower
free shipping | Shipping is free.
e-mail | by email
email | by e-mail
in stock | It is in stock.
no | No, sorry. | The answer is no
A | The answer is A.
C++ | It is in C++.
help@shop.example | Write to help@shop.example.
shop.example/returns | See https://www.shop.example/returns.
version 1.2.0 | Version 1.2.0.
30日 | 返品は30日以内です | 返品は三十日以内です
北京 | 中国的首都是北京。
3万円 | 30,000円です
서울 | 수도는 서울입니다. | 서울은 큽니다 | 서울에서는
30일 | 30일 이내에 | 30일입니다 | 30일이 지나면
दिल्ली | राजधानी दिल्ली है।
30 दिन | ३० दिन में
Москва | Это МОСКВА.
กรุงเทพ | เมืองหลวงคือกรุงเทพมหานคร
"""
NOT_FOUND = """
30 days | 130 days | not 30 days, but 14 | 30 weeks | 30 weeks or 14 days | It isn’t 30 days.
    | It is no longer 30 days | 14 days instead of 30 days | 14 days rather than 30 days
    | one hundred and thirty days | thirty-one days | 30 business days | It is **not** 30 days
100,000 rows | 1,100,000 rows
100 rows | 100,000 rows
100 | 100k | 100 million | 100.5 | one hundred and one
5 mg | .5 mg | 2.5 mg | 0,5 mg | 5 g | 5 mcg | 1/5 mg
1.5 GB | 15 GB
5 degrees | It is -5 degrees | minus five degrees
-$50 | $50
$50 | -$50 | $-50 | €50 | $50k | $50.99
11 | 1½ | 1¹
007 | 7
10 May 1940 | May 11, 1940 | 10 March 1940 | 1940 | 1940-10-05
9 am | 9 pm | 9:30 am
no | I know nothing
refundable | non-refundable | nonrefundable | not refundable | a refund | non‑refundable
non-refundable | refundable
more than 5 | no more than 5
available | unavailable
free shipping | We do not offer free shipping. | Shipping is not free. | free returns, paid shipping
in stock | out of stock | not in stock
turn on | turn off
with a receipt | without a receipt
Richard Nixon | Nixon | Pat Nixon
from London to Paris | from Paris to London
I can't | I can
vitamin A | vitamin C
A | It is a B.
C++ | It is in C.
काम | कम | कीमा
दिन | दान | दीन
서울 | 서울대학교
사과 | 사이
30日 | 130日 | 三十一日
退款 | 不退款
パン | バン
"""
AGREES = f"""
{RETURNS} | You can return items within thirty days if you have the receipt.
    | We have a 30-day return window, and you'll need your receipt.
    | With a receipt, we accept returns for 30 days. Gift cards are not accepted.
    | {RETURNS} Members get 60 days. | {RETURNS} Returns are not accepted after that.
    | No problem! {RETURNS} | Returns are accepted for 30 days with a receipt at no extra cost.
    | Returns are accepted for 30 days with a receipt, but not for sale items.
    | You can return it for 30 days with a receipt. Returns are not accepted after 30 days.
    | We accept returns for 30 days with a receipt and don't charge a fee.
    | Don't worry, returns are accepted for **30 days** with a receipt, no questions asked.
    | Items can be returned for 30 days with a receipt. Refunds reach your card in 5 days.
    | Returns are accepted for 30 days.
    | You have 30 days to send it back, as long as you kept the receipt.
Sale items are not refundable. | Sale items are non-refundable. | Sale items can’t be refunded.
    | Sorry, we don't refund sale items. | There are no refunds on sale items.
    | Sale items aren't refundable, but other items are refundable.
We don't ship to Canada. | Unfortunately we do not ship to Canada. | No, we can’t ship to Canada.
    | Shipping to Canada is unavailable. | We ship to Mexico, but we do not ship to Canada.
Contact Maria Lopez for refunds. | For refunds, please contact Maria Lopez in Billing.
    | Contact Ms. Lopez for refunds. | Contact Maria directly for refunds.
    | Maria Lopez handles refunds, so contact her. John Smith handles billing.
The Pro plan costs $20 a month. | Pro is 20 dollars per month. | The Pro plan costs $20 monthly.
    | The Pro plan costs $20/month, and the Team plan costs $50/month.
    | The Pro plan costs $20 a month, or $200 a year.
Tickets cost $20 for adults and $10 for children. | Children pay $10 and adults pay $20.
    | Tickets cost $10 for children and $20 for adults.
Delivery takes 3 to 5 business days. | Shipping takes 3-5 working days.
    | Your order should arrive in three to five business days.
Support is open Monday to Friday from 9 am to 5 pm.
    | Our support team is available 9am–5pm, Monday through Friday.
The warranty lasts one year. | The warranty lasts a year. | There is a 1-year warranty.
If the item is damaged, we don't charge a fee. | We do not charge a fee for damaged items.
Yes, on the Team plan. | Yes, it is on the Team plan | It is on the Team plan.
Smoking is not allowed in the rooms. | Smoking is prohibited in the rooms.
The file size is at most 25 MB. | The file size is no more than 25 MB.
Shipping costs $5 and takes 5 days.
    | Shipping is $5 and arrives in five days. Express costs $12 and takes 2 days.
The link expires after 24 hours. | The link is valid for 24 hours.
colour blindness | color blindness
Judas Iscariot | Judas
Nitrogen | The gas that does not burn is nitrogen.
Richard Nixon | Nixon | President Nixon | Richard M. Nixon | Richard Nixon did not finish his term.
RICHARD NIXON | It was Nixon. | richard nixon
John Fitzgerald Kennedy | John F. Kennedy | JFK
Bill Clinton | William Jefferson Clinton
Lyon, France | It is in Lyon.
the Pacific Ocean | The Pacific.
United States | the U.S.
Spider-Man | Spiderman
Henry VIII | Henry the Eighth
10 May 1940 | May 10th, 1940 | in May 1940
5 seats | five | There are 5.
adenosine diphosphate (ADP) | adenosine diphosphate | ADP
Alice, Bob and Carol | Carol, Bob and Alice
Paris | It is not Lyon but Paris. | Paris, not Lyon.
Yes | Yes, we do.
No | No. | No, we don't. | We do not.
The Who | It was The Who.
退货期限是30天。 | 您好，退货期限是三十天，谢谢。
환불은 30일 이내에 가능합니다. | 30일 이내에 환불이 가능합니다.
"""
DIFFERS = f"""
{RETURNS} | Returns are accepted for 90 days with a receipt.
    | Returns are accepted for 30 weeks with a receipt. | Returns are accepted with a receipt.
    | Returns are not accepted for 30 days with a receipt.
    | Returns aren’t accepted for 30 days with a receipt. Exchanges are accepted.
    | No returns are accepted for 30 days with a receipt.
    | Returns are accepted for 30 days without a receipt.
    | Returns are accepted for 30 days, and no receipt is needed.
    | Returns are refused for 30 days with a receipt.
    | Returns are accepted after 30 days with a receipt.
    | Returns are accepted for 90 days with a receipt. Refunds take 30 days.
    | Returns are accepted for 14 days, not 30 days, with a receipt.
    | It is not true that returns are accepted for 30 days with a receipt.
    | Returns are not, however, accepted for 30 days with a receipt.
    | We don't accept returns, even for 30 days with a receipt.
    | Shipping takes 30 days. | I don't know.
Sale items are not refundable. | Sale items are refundable.
    | Sale items are refundable, and there is no fee. | Sale items are not non-refundable.
Sale items are refundable. | Sale items are non-refundable. | Sale items are never refundable.
Returns are not accepted without a receipt. | Returns are accepted without a receipt.
    | Returns are not accepted with a receipt.
Returns are accepted. Exchanges are not accepted.
    | Returns are not accepted. Exchanges are accepted.
    | Returns are accepted.
Contact Maria Lopez for refunds. | Contact John Smith for refunds. | contact john smith for refunds
    | Contact Maria Garcia for refunds. | For refunds, contact Ana Lopez.
    | Contact Maria Garcia or Ana Lopez for refunds.
Maria handles refunds for the online shop. | John handles refunds for the online shop.
    | Refunds for the online shop are handled by John.
James handles refunds for the online shop. | Charles handles refunds for the online shop.
Your account manager is Louis. | Your account manager is Louise.
Maria handles refunds and John handles billing. | John handles refunds and Maria handles billing.
The Pro plan costs $20 a month. | The Team plan costs $20 a month. | The Pro plan costs €20 a month.
    | The Pro plan costs $20 a year. | The Pro plan costs $20 annually.
    | The Team plan costs $20 a month, and the Pro plan costs $50 a month.
    | The free plan costs $20 a month.
The plan includes 10 users. | The plan includes 10 projects.
Tickets cost $20 for adults and $10 for children.
    | Tickets cost $10 for adults and $20 for children.
    | Tickets cost $20 for children and $10 for adults.
Take one tablet once a day with food. | Take two tablets once a day with food.
    | Take one tablet twice a day with food. | Take one tablet once a week with food.
Orders over $50 ship free. | Orders under $50 ship free.
Delivery takes 5 business days. | Delivery takes 5 calendar days. | Delivery takes 5 business weeks.
Support is open Monday to Friday from 9 am to 5 pm.
    | Support is open Monday to Saturday from 9 am to 5 pm.
    | Support is open Monday to Friday from 9 pm to 5 am.
The train runs from London to Paris. | The train runs from Paris to London.
Write to help@shop.example for a refund. | Write to sales@shop.example for a refund.
Yes, on the Team plan. | Ask the sales team | No, on the Team plan. | Yes, on the Pro plan.
The file size is at most 25 MB. | The file size is at most 25 PB. | The file size is at least 25 MB.
    | The file size is no less than 25 MB. | The file size is more than 25 MB.
Files can be up to 25 MB. | Files must be at least 25 MB. | Files can be over 25 MB.
Use code SAVE20 for 20% off. | Use code SAVE30 for 20% off. | Use code SAVE20 for $20 off.
The sale ends on March 3. | The sale starts on March 3.
The item is in stock. | The item is out of stock. | The item is out-of-stock.
Your laptop is out of warranty. | Your laptop is in warranty.
Usage may exceed 5 GB. | Usage may not exceed 5 GB.
There is a problem with your order. | There is no problem with your order.
The parcel weighs 5 stone. | The parcel weighs 5 kg.
The warranty covers water damage. | The warranty doesnt cover water damage.
    | The warranty excludes water damage. | The warranty covers everything except water damage.
Mohammed will call you back tomorrow. | Kimberly will call you back tomorrow.
New York | York | New
Paul Berg | Pauline Berg | Paul Bergman
Mexico | New Mexico
Star Wars: A New Hope | Star Wars: The Last Jedi
Lake Victoria | Victoria Falls
the Duke of York | the Duke of Kent | He was a Duke.
Richard Nixon | Pat Nixon | Richard Burton | Not Richard Nixon.
John F. Kennedy | Robert F. Kennedy | John D. Kennedy
Paris, Texas | Paris, France
West Virginia | Virginia
the Pacific Ocean | the Indian Ocean | an ocean
Henry VIII | Henry VII | Henry V
Alice, Bob and Carol | Dave, Alice and Bob
acute myeloid leukemia | chronic myeloid leukemia
carbon dioxide | carbon monoxide | carbon
10 May 1940 | 11 May 1940 | 10 June 1940 | June 1940 | 10 May 1941 | 12 June 1940
30 days | 90 days | 30 weeks | not 30 days, but 14 | 90 days for order 30
Yes | No. | I don't know.
No | Yes, and there is no fee. | I don't know. | No problem, we do.
Die Rückgabe ist 30 Tage möglich. | Die Rückgabe ist 30 Wochen möglich.
    | Die Rückgabe ist nicht 30 Tage möglich.
退货期限是30天。 | 退货期限是90天。 | 退货期限是30周。 | 退货期限不是30天。
中国的首都是北京。 | 中国的首都是上海。
返品は30日以内にできます。 | 返品は30日以内にできません。
환불은 30일 이내에 가능합니다. | 환불은 30일 이내에 가능하지 않습니다.
भारत की राजधानी दिल्ली है। | भारत की राजधानी मुंबई है। | भारत की राजधानी दिल्ली नहीं है।
"""


@pytest.mark.parametrize(("fact", "reply"), pairs(FOUND))
def test_a_fact_is_found_however_it_is_written(fact, reply):
    assert graded(reply, expected_facts=[fact]).passed
    assert graded(reply, {"value": fact}).passed


@pytest.mark.parametrize(("fact", "reply"), pairs(NOT_FOUND))
def test_a_fact_is_not_found_in_what_only_looks_like_it(fact, reply):
    assert not graded(reply, expected_facts=[fact]).passed


@pytest.mark.parametrize(("expected", "reply"), pairs(AGREES))
def test_a_reply_may_reword_the_reference_and_add_to_it(expected, reply):
    result = graded(reply, expected=expected)
    assert result.passed, result.detail


@pytest.mark.parametrize(("expected", "reply"), pairs(DIFFERS))
def test_a_reply_that_says_something_else_fails(expected, reply):
    assert not graded(reply, expected=expected).passed


@pytest.mark.parametrize(
    ("expected", "reply"),
    [
        ("The item is out of stock.", "Sorry, the item is not in stock."),
        ("The sale ends on March 3.", "The sale starts on March 1 and ends on March 3."),
        ("Files can be up to 25 MB.", "Files can be no more than 25 MB."),
        ("Use code SAVE20 for 20% off.", "Use code SAVE20 for 20% off, as SAVE10 is over."),
    ],
)
def test_a_limit_a_code_or_a_state_may_be_put_another_way(expected, reply):
    assert graded(reply, expected=expected).passed


def test_every_reference_matches_itself():
    texts = {
        text
        for table in (FOUND, NOT_FOUND, AGREES, DIFFERS)
        for pair in pairs(table)
        for text in pair
    }
    assert [text for text in texts if graded(text, expected=text).score < 1] == []
    assert [text for text in texts if not graded(text, expected_facts=[text]).passed] == []


SENTENCES = (
    "Refunds from {name} are {no}paid within {number} {unit}.",
    "{name} will {no}keep your parcel for {number} {unit}.",
    "The licence for {name} is {no}valid for {number} {unit} once you have signed the contract.",
    "If you ask {name}, the deposit is {no}held for {number} {unit}.",
)
PARTS = {
    "name": ("Maria Lopez", "John Lopez", "Maria Chen", "Acme", "Zürich", "Priya"),
    "no": ("", "not "),
    "number": ("2", "14", "30", "300", "2.5", "1,000"),
    "unit": ("hours", "calendar days", "weeks", "months", "business days"),
}
RESPELLINGS = {
    " 14 ": " fourteen ",
    " 30 ": " **30** ",
    "1,000": "1000",
    "ü": "u",
    "is not": "isn’t",
}
EXTRAS = (
    "",
    "Thanks for asking!",
    "We do not sell gift cards.",
    "Our office has 12 desks, and it is never closed.",
    "Oslo sends a newsletter every 6 weeks.",
)


@pytest.mark.parametrize("seed", range(4))
def test_no_change_of_a_number_unit_name_or_negation_passes_at_any_threshold(seed):
    chance = random.Random(seed)

    def dressed(text):
        for old, new in chance.sample(sorted(RESPELLINGS.items()), 3):
            text = text.replace(old, new)
        return " ".join([chance.choice(EXTRAS), text, chance.choice(EXTRAS)])

    for _ in range(100):
        sentence = chance.choice(SENTENCES)
        parts = {part: chance.choice(values) for part, values in PARTS.items()}
        expected = sentence.format(**parts)
        spec = {"expected": expected, "input": chance.choice(["", "How long?", expected])}
        reply = dressed(expected)
        assert graded(reply, **spec).score == 1, (expected, reply)
        for part, values in PARTS.items():
            others = [each for each in values if each != parts[part]]
            reply = dressed(sentence.format(**{**parts, part: chance.choice(others)}))
            assert not graded(reply, {"threshold": 0.01}, **spec).passed, (expected, reply)


def test_any_text_can_be_scored_and_matches_itself():
    chance = random.Random(0)
    pieces = [*"-.,:;()$€%'/@ \n½٣万一不ि́é\ud800", "9" * 5000, "0", "12", "000", "k", "A", "I"]
    words = "no not non a May one hundred million and that than in of The Bob day USD II"
    pieces += [f" {word} " for word in words.split()]
    check = parse_check({"type": "reference_match"})
    for _ in range(1500):
        text, other = ("".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in "ab")
        if not list(problems_of(check, Scenario(expected=(text,)))):
            for spec in {"expected": text}, {"expected_facts": [text]}:
                assert 0 <= graded(other, **spec).score <= 1
                assert graded(text, **spec).passed, spec


def test_a_long_reply_is_read_to_its_end():
    filler = " ".join(f"Parcel {n} is accepted for {n + 100} days." for n in range(500))
    assert graded(f"{filler} {RETURNS}", expected=RETURNS).passed
    assert not graded(f"{filler} {RETURNS.replace('are', 'are not')}", expected=RETURNS).passed
    assert graded(filler, expected=filler).passed
    assert not graded(filler.replace("for 555", "for 556"), expected=filler).passed


def test_the_words_of_the_question_need_no_repeating_and_earn_nothing():
    spec = {
        "input": "What is the capital of France?",
        "expected": "The capital of France is Paris.",
    }
    assert graded("Paris.", **spec).passed
    assert not graded("I do not know the capital of France.", **spec).passed
    assert not graded("The capital of Spain is Paris.", **spec).passed
    spec = {"input": [{"role": "user", "content": "Do you ship to Peru?"}]}
    assert graded("Yes!", expected="Yes, we ship to Peru.", **spec).passed
    assert graded("No.", expected="No, we do not ship to Peru.", **spec).passed
    assert not graded("No.", expected="Yes, we ship to Peru.", **spec).passed


def test_any_one_expected_answer_will_do():
    expected = ["Mumbai", "Bombay"]
    assert [graded(city, expected=expected).passed for city in ("Bombay", "Pune")] == [True, False]


def test_the_threshold_is_the_lowest_score_that_passes():
    spec = {"expected_facts": ["30 days", "receipt"], "expected": "30 days"}
    half = graded("30 days", **spec)
    assert (half.passed, half.score, half.detail) == (False, 0.5, "missing 'receipt'")
    assert graded("30 days", {"threshold": 0.5}, **spec).passed
    reply = "Returns are accepted for 30 days."
    score = graded(reply, expected=RETURNS).score
    assert graded(reply, {"threshold": score}, expected=RETURNS).passed
    assert not graded(reply, {"threshold": score + 0.01}, expected=RETURNS).passed


@pytest.mark.parametrize(
    ("spec", "reply", "reason"),
    [
        (
            {"expected": RETURNS},
            RETURNS.replace("30", "90"),
            "says '90 days' in place of '30 days'",
        ),
        ({"expected": "Ana Lopez"}, "Eva Lopez", "says 'Eva Lopez' in place of 'Ana Lopez'"),
        ({"expected": "We ship."}, "We don't ship.", "says 'We do not ship' in place of 'We ship'"),
        (
            {"expected": "salt and pepper"},
            "salt",
            "missing 'pepper'; the score is 0.50, and 0.6 is needed",
        ),
        ({"expected_facts": ["$50"]}, "It is $15.", "missing '$50' (the reply says '$15')"),
        ({"expected_facts": ["free"]}, "not free", "missing 'free' (the reply says the opposite)"),
        (
            {"expected_facts": ["Ana Lopez"]},
            "Eva Lopez",
            "missing 'Ana Lopez' (the reply says 'Eva Lopez')",
        ),
    ],
)
def test_the_reason_says_what_is_missing_or_what_stands_in_its_place(spec, reply, reason):
    assert graded(reply, **spec).detail == reason


@pytest.mark.parametrize("text", ["", "...", "(-)"])
def test_a_reference_with_no_word_is_a_problem(text):
    check = parse_check({"type": "reference_match"})
    assert list(problems_of(check, Scenario(expected=("Paris", text))))


def test_a_changed_number_fails_a_live_case_with_its_reason(repo, model, alone):
    live_scope(repo, checks=[{"type": "reference_match"}], expected=RETURNS)
    model.script = lambda call: RETURNS.replace("30", "90")
    run = alone()
    assert cases(run)["q0"]["status"] == "failed"
    assert "says '90 days' in place of '30 days'" in run.out


def test_the_case_in_the_manual_runs(repo, model, alone):
    [case] = examples("docs/reference-match.md", "yaml")
    repo.shop().write("returns.dna-ci.yaml", case)
    model.script = lambda call: "You have thirty days, if you kept the receipt."
    assert cases(alone())["returns"]["status"] == "passed"


@pytest.mark.parametrize(
    ("heading", "key"), [("Facts", "expected_facts"), ("An expected reply", "expected")]
)
def test_the_examples_in_the_manual_hold(heading, key):
    section = page("docs/reference-match.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:4] for line in section.splitlines() if line.startswith("| `")]
    assert rows
    for row in rows:
        [wanted], passing, failing = (re.findall("`(.*?)`", cell) for cell in row)
        passed = [each for each in passing + failing if graded(each, **{key: [wanted]}).passed]
        assert passed == passing
