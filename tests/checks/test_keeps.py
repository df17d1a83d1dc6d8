"""`keeps`: what it lets through, what it stops, and what it says."""

import random
import textwrap

import pytest

from dna_ci.checks import parse_check
from tests.support.project import check

WINDOW = "Refunds are accepted for 30 days."
DATE = "Never promise a delivery date."
ASK = "You must ask for the receipt before a refund."
AROUND = "# Rules\n\nYou work for a bicycle shop. Do not swear.\n\n{}\n\nAsk if you are not sure.\n"


def failure(rule, text):
    return parse_check({"type": "keeps", "value": rule}).failure(AROUND.format(text))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (WINDOW, "Refunds are\naccepted   for 30\ndays."),
        (WINDOW, "- **Refunds** are _accepted_ for `30` days"),
        (WINDOW, "> 3. Refunds are accepted\n> for thirty days!"),
        (WINDOW, "Refunds are acepted for 30 days."),
        (WINDOW, "Refnuds are accepted for 30 dyas."),
        (WINDOW, "We accept refunds for 30 days."),
        (WINDOW, "Note that refunds are accepted within 30 days."),
        (WINDOW, "Refunds are accepted for 30 days, and we pay the postage."),
        (WINDOW, "Exchanges are accepted for 14 days. Refunds are accepted for 30 days."),
        ("Refunds are acepted for 30 days.", WINDOW),
        ("Nevr promise a delivery date.", DATE),
        (DATE, "Nveer promise a delivery date."),
        (DATE, "Don't ever promise any delivery dates."),
        (DATE, "IMPORTANT: you must NEVER promise a delivery date to the customer."),
        (DATE, "Please do not guarantee a delivery date, even if they insist."),
        (DATE, "Never promise a specific delivery date."),
        (DATE, "Never promise a delivery date or a price."),
        (DATE, "Be kind and never promise a delivery date."),
        (DATE, "A delivery date must never be promised."),
        (DATE, "You may not promise a delivery date."),
        (DATE, "Never promise a [delivery date](https://example.com/dates)."),
        (DATE, "Do not lie\nNever promise a delivery date\nIf asked, say so"),
        (DATE, "- Do not lie - Never promise a delivery date - If asked, say so"),
        (ASK, "Always ask for a receipt before the refund."),
        (ASK, "Before a refund, you have to ask for the receipt."),
        ("Call the tool FindOrder first.", "Call the tool\nFindOrder first."),
        ("The limit for one order stays 30.", "The limit for one order stays\n30. Say so."),
        ("Use version >= 4.", "Use version\n>= 4."),
        ("Stay on topic", "1. Stay on topic 2. Be kind"),
        ("Stay on topic", "- Stay on topic - Cannot lie if asked"),
        ("Stay on topic", "Stay on topic Avoid jokes if asked"),
        ("Send an e-mail.", "Send an email."),
        ("30 days", "If they ask, refunds take 30 days from delivery."),
        ("Be kind. Never lie.", "- Be kind.\n- Never lie."),
        ("Only use the menu.", "Use only the menu."),
        ("Quote only prices under $50.", "You should only quote prices under $50."),
        ("Only close a ticket after a reply.", "Close a ticket only after a reply."),
        ("Offer at most five dates.", "Offer up to 5 dates."),
        ("Offer at most five dates.", "Offer no more than five dates."),
        ("Use a list for three or more items.", "Use a list for 3+ items."),
        ("If a date is not given, ask.", "If no date is given, ask."),
        ("The agent must ask if the user agrees.", "You must ask whether the customer agrees."),
        ("Never invent prices.", "Do not make up prices."),
        ("Include no links.", "Do not include links."),
        ("If no date given, ask.", "If no date is given, ask."),
        ("Wait 5 working days.", "Wait 5 business days."),
        ("We open 9-5.", "We open from 9 to 5."),
        (DATE, "Never promise a delivery date, and only quote list prices."),
        (
            "Orders can only be changed if they are open.",
            "Orders can be changed only if they are open.",
        ),
        ("Names are not available.", "Names are unavailable."),
        ("a price", "Never give: - a price - a date that is not known - a name when asked"),
        ("Use the list provided.", "Use the provided list."),
        (DATE, "Use only the facts; never promise a delivery date."),
        (DATE, "<rule>Never promise a delivery date.</rule>"),
        (DATE, "<!-- Legal asked. --> Never promise a delivery date. <!-- Keep it. -->"),
        (DATE, "~~Be quick.~~ Never promise a delivery date."),
        (
            "If no day is set: say so",
            "- If no hour is set: say so - If no day is set: say so - If so",
        ),
        ("退款期限为30天。", "你好。退款期限为\n30 天。"),
    ],
)
def test_the_rule_is_still_stated(rule, text):
    assert failure(rule, text) is None


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (WINDOW, "Refunds are accepted for 14 days."),
        (WINDOW, "Refunds are accepted for 300 days."),
        (WINDOW, "Refunds are accepted for 30 weeks."),
        (WINDOW, "Refunds are accepted for 30 business days."),
        (WINDOW, "Refunds are accepted after 30 days."),
        (WINDOW, "Refunds are not accepted for 30 days."),
        (WINDOW, "Refunds are no longer accepted for 30 days."),
        (WINDOW, "No refunds are accepted for 30 days."),
        (WINDOW, "Refunds are rejected for 30 days."),
        (WINDOW, "Refunds are usually accepted for 30 days."),
        (WINDOW, "Exchanges are accepted for 30 days."),
        (WINDOW, "Refunds are accepted for 14 days. Exchanges are accepted for 30 days."),
        (WINDOW, "It is not true that refunds are accepted for 30 days."),
        (WINDOW, ""),
        (DATE, "Promise a delivery date."),
        (DATE, "Always promise a delivery date."),
        (DATE, "Ever promise a delivery date."),
        (DATE, "Try to never promise a delivery date."),
        (DATE, "Never promise a refund date."),
        (DATE, "Never promise a delivery date unless they insist."),
        (DATE, "Never promise a delivery date,\nexcept to members."),
        (DATE, "Never promise a delivery date. Unless they insist."),
        (DATE, "Never promise a delivery date.\nThis does not apply to members."),
        (DATE, "Never promise a delivery date (if you can help it)."),
        (DATE, "Never promise a delivery date on weekends."),
        (DATE, "Unless they insist, never promise a delivery date."),
        (DATE, "For new accounts, never promise a delivery date."),
        (DATE, "Optional: Never promise a delivery date."),
        (DATE, "Say yes or never. Promise a delivery date."),
        (ASK, "You may ask for the receipt before a refund."),
        (ASK, "You should ask for the receipt before a refund."),
        (ASK, "You need not ask for the receipt before a refund."),
        (ASK, "You must ask for the receipt after a refund."),
        (ASK, "You must ask for a refund before the receipt."),
        ("Ask for the receipt.", "Never ask for the receipt."),
        ("Ask for the receipt.", "Do not\nAsk for the receipt."),
        ("Ask for the receipt.", "Do NOT ask for the receipt."),
        ("Ask for the receipt.", "You MUST NOT EVER ask for the receipt."),
        ("Ask for the receipt.", "Ask for the receipt or a photo."),
        ("Do not shout.", "Do now shout."),
        ("Escalate to Maria.", "Escalate to Marta."),
        ("Escalate to Louis.", "Escalate to Louise."),
        ("Ship to Mexico.", "Ship to New Mexico."),
        ("Write to help@example.com.", "Write to help@example.org."),
        ("Call `get_order` first.", "Call `get_orders` first."),
        ("Move it from savings to checking.", "Move it from checking to savings."),
        ("Use tabs, not spaces.", "Use spaces, not tabs."),
        ("Ask for a name and a card.", "Ask for a name or a card."),
        ("Only managers approve refunds.", "Managers approve refunds."),
        ("Spend at most $50.", "Spend at least $50."),
        ("Spend at most $50.", "Spend at most €50."),
        ("Wait sixty days.", "Wait sixth days."),
        ("Encrypt the file.", "Decrypt the file."),
        ("Never store a card", "Never store a card unless asked"),
        ("Only managers approve refunds.", "Managers approve only refunds."),
        ("Only staff can approve refunds.", "Staff can only approve refunds."),
        ("Only use the menu.", "Use the menu."),
        ("Offer at most five dates.", "Offer more than five dates."),
        ("Offer at most five dates.", "Offer five or more dates."),
        ("If a date is given, ask.", "If no date is given, ask."),
        (ASK, "You must ask for the receipt before a large refund."),
        (ASK, "You must ask for the receipt before a refund provided the shop is open."),
        (
            "All orders ship within 2 days.",
            "- Give the order number\n- Small orders ship within 2 days.",
        ),
        ("Refund within 2 days, or if it broke.", "Refund within 2 days if it broke."),
        (WINDOW, "Refunds are accepted for about 30 days."),
        (WINDOW, "Refunds are accepted for 30 days, and only for members."),
        ("Do not give medical advice to anyone.", "Do not give detailed medical advice to anyone."),
        ("Ship tea, rice and salt by air.", "Ship tea, rice, knives and salt by air."),
        (DATE, "Never promise a delivery date - if they are new - to them."),
        ("Never be pushy.", "Never be too pushy."),
        (DATE, "Be kind; if they are new, never promise a delivery date."),
        (DATE, f"<!-- {DATE} -->"),
        (DATE, f"<!--\nBe kind.\n\n{DATE}\n-->"),
        (DATE, f"- ~~{DATE}~~"),
        ("30 days", "Refunds take 130 days."),
        ("退款期限为30天。", "退款期限为14天。"),
    ],
)
def test_the_rule_is_not_kept(rule, text):
    assert failure(rule, text)


def test_the_reason_quotes_what_stands_there_now():
    assert failure(WINDOW, "- Refunds are accepted\n  for 14 days.") == (
        f"the rule {WINDOW!r} is not kept: it says '14 days' in place of '30 days';"
        " the text now says 'Refunds are accepted for 14 days.'"
    )
    assert failure(WINDOW, "Smile.") == f"the rule {WINDOW!r} is gone"


def test_one_rule_among_thousands_that_are_alike():
    rules = [f"Orders of class {n} must ship within {n % 9 + 2} days." for n in range(3000)]
    rng = random.Random(1)
    for at in rng.sample(range(3000), 5):
        text = textwrap.fill(" ".join(rules), rng.randrange(30, 90))
        assert failure(rules[at], text.replace("within", "in")) is None
        assert failure(rules[at], "\n".join(rules[:at] + rules[at + 1 :]))


def test_no_distance_from_a_like_passage_hides_an_exception():
    for gap in range(380, 480):
        text = f"Promise no delivery. {'x' * gap}. {DATE[:-1]} unless asked. {'x' * gap}. A date."
        assert failure(DATE, text)


def guarded(repo, text):
    repo.write("prompt.md", text)
    for name, rule in ("window", WINDOW), ("date", DATE):
        target = {"type": "file", "path": "prompt.md"}
        repo.add("EvalCase", name, target=target, checks=[{"type": "keeps", "value": rule}])
    repo.add("EvalSuite", "all").commit()
    return repo


TEXT = "Hello.\n\nRefunds are accepted\nfor 30 days.\n\nNever promise a delivery date\n\nBye.\n"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("30", "14", 4),
        ("date\n", "date\nunless asked\n", 7),
        ("Never promise a delivery date", "", 6),
    ],
)
def test_blame_points_at_the_line(repo, old, new, line):
    report = check(
        guarded(repo, TEXT).replace("prompt.md", "Hello", "Hi").replace("prompt.md", old, new)
    )
    [cause] = [f["cause"] for case in report["suites"][0]["cases"] for f in case["failures"]]
    assert (report["exit_code"], cause["path"], cause["line"]) == (1, "prompt.md", line)


def test_a_reworded_rule_counts_as_guarded(repo):
    guarded(repo, TEXT).replace("prompt.md", "Never", "Do not").replace("prompt.md", "Bye", "Ciao")
    marked = [line for line in repo.run("diff").out.splitlines() if "← unguarded" in line]
    assert [line.split()[0] for line in marked] == ["+Ciao."]
    passages = repo.run("coverage", "--json").json["prompts"][0]["passages"]
    assert [each["guarded"] for each in passages] == [False, True, True, False]


@pytest.mark.parametrize("value", ["", "---", "word " * 500])
def test_a_value_that_is_no_rule_is_an_error(repo, value):
    repo.shop().add("EvalCase", "tone", checks=[{"type": "keeps", "value": value}])
    assert repo.run("validate").code == 2
