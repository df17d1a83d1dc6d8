"""`dna-ci accept`."""

import pytest

from tests.support.project import check, contains
from tests.support.suite_files import suite

PROMPT = """\
Refunds in Europe are accepted for 30 days.
Refunds in Asia are accepted for 20 days.

Never promise a delivery date.
"""
SUITE = """\
# Ours.
prompt: prompt.md
cases:
- name: europe  # The law.
  checks:
  - type: keeps
    value: >-  # Word for word.
      Refunds in Europe are
      accepted for 30 days.

- {name: days, checks: [{type: contains, value: '30 days'}, {type: contains, value: Asia}]}
# Sales asked for this.
- name: date
  checks: [{type: keeps, value: Never promise a delivery date.}]
# The end.
"""


@pytest.fixture
def shop(repo):
    repo.write("prompt.md", PROMPT).write("dna-ci.yaml", SUITE).commit()
    return repo.branch()


def weakened(repo):
    report = check(repo)
    assert report["exit_code"] == 0
    return sorted((each["case"], each["how"]) for each in report["weakened"])


def actions(run):
    return [(each["case"], each["action"], each["new"]) for each in run.json["checks"]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_intended_edit_lands_as_an_update(shop, ending):
    shop.write("dna-ci.yaml", SUITE.replace("\n", ending)).replace("prompt.md", "30", "14").commit()
    assert "dna-ci accept" in shop.run("check").out
    run = shop.run("accept")
    assert (run.code, "  - 30 days\n  + 14 days" in run.out) == (0, True)
    wanted = SUITE.replace("30", "14").replace("are\n      ", "are ").replace("\n", ending)
    assert (shop.path / "dna-ci.yaml").read_bytes() == wanted.encode()
    assert weakened(shop) == [("days", "updated"), ("europe", "updated")]
    assert "nothing to accept" in shop.run("accept").out
    assert shop.replace("prompt.md", "14", "21").run("accept").code == 0
    assert weakened(shop) == [("days", "updated"), ("europe", "updated")]


@pytest.mark.parametrize(
    "now",
    ["Promise a delivery date.", "Never promise a delivery date, unless it's: [sure] # so."],
)
def test_a_negation_or_an_exception(shop, now):
    shop.replace("prompt.md", "Never promise a delivery date.", now)
    assert actions(shop.run("accept", "--json")) == [("date", "updated", now)]
    assert weakened(shop) == [("date", "updated")]


def test_only_the_named_cases(shop):
    shop.replace("prompt.md", "30", "14")
    assert actions(shop.run("accept", "days", "--json")) == [("days", "updated", "14 days")]
    run = shop.run("accept", "europa")
    assert (run.code, "'europe'" in run.err) == (2, True)


def test_a_value_that_the_base_has_too_takes_its_sentence_along(shop):
    run = shop.replace("prompt.md", "30", "20").run("accept", "days", "--json")
    assert actions(run) == [("days", "updated", "Refunds in Europe are accepted for 20 days.")]


@pytest.mark.parametrize("asia", ["20", "25"])
def test_a_rule_that_is_gone_needs_remove_though_a_similar_one_remains(shop, asia):
    shop.write("prompt.md", PROMPT.partition("\n")[2].replace("20", asia))
    run = shop.run("accept", "--json")
    assert (run.code, actions(run)) == (1, [("europe", "gone", None), ("days", "gone", None)])
    assert shop.read("dna-ci.yaml") == SUITE
    assert shop.run("accept", "--remove").code == 0
    rest = SUITE[SUITE.index("\n- {name: days") :].replace(
        "{type: contains, value: '30 days'}, ", ""
    )
    assert shop.read("dna-ci.yaml") == "# Ours.\nprompt: prompt.md\ncases:\n" + rest
    assert weakened(shop) == [("days", "relaxed"), ("europe", "removed")]


def test_a_suite_goes_with_its_last_case(repo):
    repo.write("a.md", "Never lie.\n").write("b.md", "Never shout.\n").run("init", "a.md", "b.md")
    repo.commit()
    assert repo.write("a.md", "Hello.\n").run("accept", "--remove").code == 0
    assert weakened(repo) == [("never-lie", "removed")]


def test_an_old_failure_is_left_unless_it_is_named(shop):
    shop.git("checkout", "-q", "main")
    shop.replace("prompt.md", "30", "14").commit()
    assert actions(shop.run("accept", "--json")) == []
    run = shop.run("accept", "europe", "--json")
    assert actions(run) == [("europe", "updated", "Refunds in Europe are accepted for 14 days.")]


def test_with_no_base(folder):
    folder.write("prompt.md", PROMPT.replace("30", "14")).write("dna-ci.yaml", SUITE)
    assert folder.run("accept", "europe").code == 0
    assert "accepted for 14 days." in folder.read("dna-ci.yaml")


def test_with_no_base_another_checks_rule_is_not_the_new_text(folder):
    folder.write("prompt.md", PROMPT).run("init", "prompt.md")
    run = folder.write("prompt.md", PROMPT.partition("\n")[2]).run("accept", "--json")
    assert actions(run) == [("refunds-europe-accepted-days", "gone", None)]


def test_equals_and_a_check_that_every_case_shares(repo):
    suite = "prompt: p.md\nchecks:\n- type: equals\n  value: |\n    Hi.\n    Wait 3 days.\n"
    suite += "cases: [{name: a}, {name: b}]\n"
    repo.write("p.md", "Hi.\nWait 3 days.\n").write("dna-ci.yaml", suite).commit()
    assert repo.replace("p.md", "3", "4").run("accept").code == 0
    assert repo.read("dna-ci.yaml") == suite.replace("3", "4")


@pytest.mark.parametrize(
    "cases",
    [
        "[{name: a, checks: [{type: regex, value: 3 days}]}]",
        "[{name: a, vars: {n: 3}, checks: [{type: contains, value: 'Wait {{n}} days'}]}]",
    ],
)
def test_what_it_cannot_rewrite_is_named_and_left(repo, cases):
    suite = f"prompt: p.md\ncases: {cases}\n"
    repo.write("p.md", "Wait 3 days.\n").write("dna-ci.yaml", suite).commit()
    run = repo.replace("p.md", "3", "4").run("accept", "--remove")
    assert (run.code, "by hand" in run.out, repo.read("dna-ci.yaml")) == (1, True, suite)


SKILL = ".dna/shop/skills/refunds/SKILL.md"


def test_dna_cases(repo):
    repo.shop().replace(SKILL, "Ask for", "Always ask for").run("init")
    repo.commit()
    repo.replace(SKILL, "30", "14").replace(SKILL, "Always ask for the receipt.", "")
    assert repo.run("accept", "--remove").code == 0
    assert weakened(repo) == [("clerk-always-ask-receipt", "removed"), ("refund-window", "updated")]
    assert check(repo)["diagnostics"] == []


def test_a_case_that_two_suites_aim_at_different_agents_is_left(repo):
    repo.shop().add("Agent", "buyer", instruction="Be polite. Refunds take 30 days.")
    repo.add("EvalSuite", "buying", target={"agent": "buyer"})
    repo.add("EvalCase", "refund-window", checks=[contains("30 days")]).commit()
    run = repo.replace(SKILL, "30", "14").run("accept", "--json")
    assert (run.code, actions(run)) == (1, [("refund-window", "left", None)])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("prompt.md", "<<<<<<< HEAD\n" + PROMPT.replace("30", "14") + "=======\n>>>>>>> other\n"),
        ("prompt.md", b"\xff"),
        ("dna-ci.yaml", SUITE + "cases: ["),
        ("dna-ci.yaml", SUITE.replace("prompt.md", "moved.md")),
    ],
)
def test_nothing_is_accepted_from_what_cannot_be_read(shop, path, text):
    before = shop.write(path, text).read("dna-ci.yaml")
    run = shop.run("accept", "--remove")
    assert (run.code, "error[" in run.err, shop.read("dna-ci.yaml")) == (2, True, before)


@pytest.mark.parametrize(
    ("row", "fares"),
    [
        ("| Oban to {} | £{} |", (27, 35, 40)),
        ("| Oban to {} | £{} |", (27, 18, 40)),
        ("| Oban | {0} | £{1} | {1} miles | {1} seats |", (27, 35, 40)),
        ("| {0} | £{1} | {1} miles |", (35, 18, 27)),
        ("- Oban to {} costs £{}", (27, 35, 40)),
        ("- {}: £{}", (27, 35, 40)),
    ],
)
def test_each_check_follows_its_own_row_when_values_move(repo, row, fares):
    def write(numbers):
        rows = [*map(row.format, ("Mull", "Coll", "Tiree"), numbers)]
        repo.write("prompt.md", "\n".join(rows) + "\n")
        return [each.removeprefix("- ") for each in rows]

    cases = [{"checks": [{"type": "keeps", "value": each}]} for each in write((18, 27, 35))]
    suite(repo, prompt="prompt.md", cases=cases).commit()
    repo.branch()
    rows = write(fares)
    for case, now in zip(check(repo)["suites"][0]["cases"], rows, strict=True):
        assert case["failures"][0]["detail"].endswith(f"the text now says {now!r}")
    assert [new for *_, new in actions(repo.run("accept", "--json"))] == rows
