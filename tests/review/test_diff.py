"""`dna-ci diff`: what each agent is now told, and the line that did it."""

import random

import pytest

from tests.support.project import CORE, contains
from tests.support.snapshots import assert_snapshot

SHOP = ".dna/shop"
SKILL = f"{SHOP}/skills/refunds/SKILL.md"
CLERK = f"{SHOP}/agents/clerk.yaml"
OVERLAY = ".dna/tenants/acme/scopes/shop"


@pytest.fixture
def shop(repo):
    """`refunds` ends the prompt of `clerk`, and is followed by another skill in that of `buyer`."""
    repo.shop().add("Agent", "buyer", instruction="You buy.", skills=["refunds", "stock"])
    repo.write(f"{SHOP}/skills/stock/SKILL.md", "Count the shelves.\n\nOrder on Mondays.\n")
    repo.commit()
    return repo


def diff(repo, *args):
    run = repo.run("diff", "--json", *args)
    assert run.code == 0, run.err
    return run.json


def reached(report):
    return {(prompt["agent"], prompt["tenant"]): prompt["sources"] for prompt in report["prompts"]}


def texts(hunk, op):
    return [line["text"] for line in hunk["lines"] if line["op"] == op and line["text"]]


def blamed(repo, hunk):
    """The file of a hunk, and the text of its line today."""
    return hunk["path"], repo.read(hunk["path"]).splitlines()[hunk["line"] - 1].strip()


def test_with_no_change_it_says_so(shop):
    shop.write("README.md", "Not a prompt.\n").replace(CLERK, "spec:", "# A comment.\nspec:")
    assert (shop.run("diff").out, diff(shop)["prompts"]) == ("No prompt changed.\n", [])


def test_an_edit_that_reaches_two_agents_is_one_hunk(shop):
    shop.replace(SKILL, "the receipt.\n", "the receipt.\n\nNever refund cash.\n")
    report = diff(shop)
    (hunk,) = report["hunks"]
    assert reached(report) == {("buyer", None): [SKILL], ("clerk", None): [SKILL]}
    assert blamed(shop, hunk) == (SKILL, "Never refund cash.")
    assert [p["size_after"] - p["size_before"] for p in report["prompts"]] == [20, 20]


def test_the_text_report(shop):
    shop.replace(SKILL, "for 30 days.", "for 30 days, or 60 in December.")
    shop.replace(SKILL, "the receipt.", "a proof of purchase.")
    shop.replace(f"{SHOP}/skills/stock/SKILL.md", "\n\nOrder on Mondays.", "")
    shop.add("Agent", "porter", instruction="You carry.")
    assert_snapshot("review-diff.txt", shop.run("diff").out)


def test_the_same_words_in_two_files_are_two_hunks(shop):
    shop.replace(CLERK, "polite clerk.", "polite clerk.\n\n\n    Be brief.")
    shop.replace(f"{SHOP}/agents/buyer.yaml", "You buy.", "You buy.\n\n\n    Be brief.")
    assert reached(diff(shop)) == {
        ("buyer", None): [f"{SHOP}/agents/buyer.yaml"],
        ("clerk", None): [CLERK],
    }


def test_neighbouring_edits_in_two_files_keep_the_shared_one_shared(shop):
    soul = f"{SHOP}/souls/calm/SOUL.md"
    shop.write(soul, "Stay calm.\n").commit()
    shop.write(soul, "Stay cheerful.\n").replace(CLERK, "a polite clerk", "a polite cashier")
    report = diff(shop)
    assert sorted((h["path"], texts(h, "+")) for h in report["hunks"]) == [
        (CLERK, ["You are a polite cashier."]),
        (soul, ["Stay cheerful."]),
    ]


def test_removed_text_is_blamed_on_a_line_of_todays_file(shop):
    shop.write(
        SKILL, "---\nname: refunds\nx: 1\ny: 2\ndescription: Use for returns\n---\nA.\nB.\nC.\nD.\n"
    )
    shop.commit()
    shop.write(SKILL, "---\nname: refunds\ndescription: Use for returns\n---\nA.\nC.\n")
    hunks = diff(shop)["hunks"]
    assert [(texts(hunk, "-"), hunk["line"]) for hunk in hunks] == [(["B."], 6), (["D."], 6)]


def test_a_skill_that_enters_or_leaves_leads_to_the_agents_list(shop):
    shop.replace(CLERK, "- refunds", "- stock").replace(CLERK, "polite clerk", "polite stock clerk")
    report = diff(shop)
    assert reached(report) == {("clerk", None): [CLERK]}
    swap = next(hunk for hunk in report["hunks"] if "Count the shelves." in texts(hunk, "+"))
    assert blamed(shop, swap) == (CLERK, "- stock")
    assert "Ask for the receipt." in texts(swap, "-")


def test_a_new_skill_is_one_hunk_and_names_each_list_as_a_source(shop):
    new = f"{SHOP}/skills/tone/SKILL.md"
    shop.write(new, "Smile.\n").replace(CLERK, "- refunds", "- refunds\n  - tone")
    shop.replace(f"{SHOP}/agents/buyer.yaml", "- stock", "- stock\n  - tone")
    report = diff(shop)
    assert [blamed(shop, hunk) for hunk in report["hunks"]] == [(new, "Smile.")]
    assert reached(report)["clerk", None] == [CLERK, new]


def test_a_deleted_skill_is_its_own_source(shop):
    shop.remove(f"{SHOP}/skills/stock/SKILL.md")
    assert reached(diff(shop)) == {("buyer", None): [f"{SHOP}/skills/stock/SKILL.md"]}


def test_a_soul_that_leaks_in_is_blamed_for_the_one_that_it_displaces(shop):
    shop.write(f"{SHOP}/souls/calm/SOUL.md", "Stay calm.\n\nBe honest.\n\nSpeak slowly.\n").commit()
    leak = f"{SHOP}/souls/pirate/SOUL.md"
    shop.write(leak, "Talk like a pirate.\n\nBe honest.\n")
    report = diff(shop)
    assert reached(report) == {("buyer", None): [leak], ("clerk", None): [leak]}
    first = report["hunks"][0]
    assert (texts(first, "-"), blamed(shop, first)) == (
        ["Stay calm."],
        (leak, "Talk like a pirate."),
    )

    shop.commit()
    assert reached(diff(shop.remove(leak)))["clerk", None] == [leak]


def test_a_change_of_layout_leads_to_that_setting(shop):
    shop.write(f"{SHOP}/souls/calm/SOUL.md", "Stay calm.\n").commit()
    shop.replace(CLERK, "  skills:", "  layout: persona-first\n  skills:")
    assert {blamed(shop, h) for h in diff(shop)["hunks"]} == {(CLERK, "layout: persona-first")}


def test_another_instruction_file_leads_to_the_ref(shop):
    shop.write(f"{SHOP}/a.md", "Sell.\n").write(f"{SHOP}/b.md", "Listen.\n")
    shop.add("Agent", "clerk", instruction="a.md").commit()
    (hunk,) = diff(shop.add("Agent", "clerk", instruction="b.md"))["hunks"]
    assert blamed(shop, hunk) == (CLERK, "instruction: b.md")


def test_a_skills_ref_and_an_ancestors_parent_lead_to_their_settings(shop):
    skill = "apiVersion: agentskills.io/v1\nkind: Skill\nmetadata: {name: stock}\nspec:\n"
    shop.remove(f"{SHOP}/skills/stock/SKILL.md").write(f"{SHOP}/a.md", "Sell.\n")
    shop.write(f"{SHOP}/b.md", "Listen.\n").write(
        ".dna/top/s.yaml", skill + "  instruction: a.md\n"
    )
    shop.add("Genome", "shop", parent_scope="mid").add(
        "Genome", "mid", ".dna/mid", parent_scope="top"
    )
    shop.commit()
    hunks = diff(shop.replace(".dna/top/s.yaml", "a.md", "b.md"))["hunks"]
    assert {blamed(shop, hunk) for hunk in hunks} == {(".dna/top/s.yaml", "instruction: b.md")}

    shop.commit()
    (hunk,) = diff(shop.replace(".dna/mid/Genome.yaml", "top", "other"))["hunks"]
    assert blamed(shop, hunk) == (".dna/mid/Genome.yaml", "parent_scope: other")


def test_an_agents_md_is_a_prompt_when_a_case_targets_it(repo):
    repo.write(f"{SHOP}/guide/AGENTS.md", "Run the tests.\n").commit()
    repo.add("EvalCase", "tests", target={"agent": "guide"}, checks=[contains("tests")])
    repo.add("EvalSuite", "all").replace(f"{SHOP}/guide/AGENTS.md", "Run", "Skip")
    assert [(p["agent"], p["change"]) for p in diff(repo)["prompts"]] == [("guide", "changed")]


def test_a_value_that_a_template_fills_in_is_blamed_where_it_is_written(shop):
    shop.add("Agent", "clerk", instruction="You work for {{spec.owner}}, and for nobody else.")
    shop.add("Genome", "shop", default_agent="clerk", owner="Acme").commit()
    (hunk,) = diff(shop.replace(f"{SHOP}/Genome.yaml", "Acme", "Zenith"))["hunks"]
    assert blamed(shop, hunk) == (f"{SHOP}/Genome.yaml", "owner: Zenith")


def test_tenants_share_the_agents_hunk_and_an_overlay_has_its_own(shop):
    shop.add("Agent", "clerk", OVERLAY, instruction="You serve Acme.").commit()
    shop.replace(SKILL, "receipt", "invoice")
    report = diff(shop)
    assert (len(report["hunks"]), len(report["prompts"])) == (1, 4)

    shop.commit()
    report = diff(
        shop.add("Agent", "clerk", OVERLAY, instruction="You serve Acme.", skills=["stock"])
    )
    assert reached(report) == {("clerk", "acme"): [f"{OVERLAY}/agents/clerk.yaml"]}


def test_a_new_tenant_is_compared_with_the_agents_own_prompt(shop):
    report = diff(shop.add("Agent", "clerk", OVERLAY, instruction="You serve Acme."))
    (hunk,) = report["hunks"]
    assert reached(report) == {("clerk", "acme"): [f"{OVERLAY}/agents/clerk.yaml"]}
    assert (texts(hunk, "-"), texts(hunk, "+")) == (
        ["You are a polite clerk."],
        ["You serve Acme."],
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("days.\n", "days. \n"),
        ("days.\n", "days.\n\n"),
        ("days.\n\n", "days.\n"),
        ("s a", "s\xa0a"),
    ],
)
def test_a_change_of_spacing_alone_is_shown(shop, old, new):
    (hunk,) = diff(shop.replace(SKILL, old, new))["hunks"]
    assert hunk["path"] == SKILL
    assert "only spacing" in shop.run("diff").out


def test_a_blank_line_at_the_end_of_a_skill_is_blamed_on_the_skill(shop):
    assert reached(diff(shop.replace(SKILL, "receipt.\n", "receipt.\n\n"))) == {
        ("buyer", None): [SKILL]
    }


def test_added_and_removed_agents_are_listed_without_hunks(shop):
    shop.write(f"{OVERLAY}/skills/stock/SKILL.md", "Ask Acme.\n").commit()
    shop.remove(f"{SHOP}/agents/buyer.yaml").add("Agent", "porter", instruction="You carry.")
    report = diff(shop)
    assert {(p["agent"], p["tenant"], p["change"]) for p in report["prompts"]} == {
        ("porter", None, "added"),
        ("buyer", None, "removed"),
        ("buyer", "acme", "removed"),
    }
    assert report["hunks"] == []


def test_with_no_base_there_is_no_diff(folder):
    report = diff(folder.shop())
    assert (report["prompts"], report["hunks"]) == ([], [])


def test_a_removed_scope_and_the_scope_option(shop):
    shop.add("Agent", "chef", ".dna/cafe", instruction="You cook.").commit()
    shop.remove(".dna/cafe/agents/chef.yaml").replace(CLERK, "polite", "rude")
    assert set(reached(diff(shop))) == {("clerk", None), ("chef", None)}
    assert set(reached(diff(shop, "--scope", "shop"))) == {("clerk", None)}


def test_the_base_option(shop):
    shop.replace(CLERK, "polite", "rude").commit()
    assert (len(diff(shop)["hunks"]), len(diff(shop, "--base", "HEAD~1")["hunks"])) == (0, 1)


def test_an_agent_that_stopped_composing_is_an_error_and_not_a_removal(shop):
    run = shop.add("Agent", "buyer", instruction="{{#open}}").run("diff", "--json")
    assert (run.code, run.json["prompts"]) == (2, [])
    assert "buyer.yaml" in run.err


def test_a_base_that_does_not_load_does_not_block(shop):
    shop.write(f"{SHOP}/bad.yaml", f"apiVersion: {CORE}\nkind: Agent\nday: 2024-02-30\n").commit()
    assert {p["change"] for p in diff(shop.remove(f"{SHOP}/bad.yaml"))["prompts"]} == {"added"}


def unguarded(report):
    return [line["text"] for hunk in report["hunks"] for line in hunk["lines"] if line["unguarded"]]


def test_changed_text_is_marked_unless_a_case_on_any_agent_would_miss_it(shop):
    shop.replace(SKILL, "receipt.\n", "receipt.\nOffer a voucher.\nOffer tea.\n")
    shop.add("EvalCase", "voucher", target={"agent": "buyer"}, checks=[contains("voucher")])
    assert unguarded(diff(shop)) == ["Offer tea."]


def test_removed_text_is_marked_when_no_case_missed_it(shop):
    shop.write(SKILL, "---\nname: refunds\ndescription: Use for returns\n---\n")
    assert unguarded(diff(shop)) == ["Ask for the receipt."]


def test_a_line_and_the_description_derived_from_it_are_guarded_together(shop):
    shop.replace(f"{SHOP}/skills/stock/SKILL.md", "the shelves", "the shelves twice")
    assert len(unguarded(diff(shop))) == 2
    shop.add("EvalCase", "count", target={"agent": "buyer"}, checks=[contains("twice")])
    assert unguarded(diff(shop)) == []


@pytest.fixture
def plain(repo):
    repo.add("EvalCase", "any", target={"type": "file", "path": "p.md"}, checks=[contains("line")])
    return repo.add("EvalSuite", "all")


@pytest.mark.parametrize("seed", range(8))
def test_the_hunks_turn_the_old_text_into_the_new(plain, seed):
    rng = random.Random(seed)
    pool = ["", "", *(f"line {number}" for number in range(rng.choice([2, 6, 60])))]
    old = ["line", *rng.choices(pool, k=60), "end"]
    new = list(old)
    for _ in range(6):
        at = rng.randrange(1, len(new) - 4)
        new[at : at + rng.randint(0, 3)] = [*rng.choices(pool, k=2), f"new {rng.random()}"]
    plain.write("p.md", "\n".join(old)).commit()
    hunks = diff(plain.write("p.md", "\n".join(new)))["hunks"]

    def count(text):
        lines = [line["op"] for hunk in hunks for line in hunk["lines"] if line["text"] == text]
        return old.count(text) + lines.count("+") - lines.count("-")

    assert all(count(text) == new.count(text) for text in {*old, *new} - {""})
    assert all(new[h["line"] - 1] == texts(h, "+")[0] for h in hunks if texts(h, "+"))


@pytest.mark.parametrize("distinct", [3, 100_000])
def test_a_huge_prompt_gives_small_hunks(plain, distinct):
    lines = [f"line {number % distinct}" for number in range(30_000)]
    plain.write("p.md", "\n".join(lines)).commit()
    lines[100], lines[29_000] = "early", "late"
    hunks = diff(plain.write("p.md", "\n".join(lines)))["hunks"]
    assert [(h["line"], texts(h, "+")) for h in hunks] == [(101, ["early"]), (29_001, ["late"])]


def test_the_same_edit_in_two_files_is_two_hunks(repo):
    for name in "ab":
        repo.add("Agent", name, instruction="Be brief.")
    repo.commit()
    for name in "ab":
        repo.add("Agent", name, instruction="Be very brief.")
    paths = [hunk["path"] for hunk in diff(repo)["hunks"]]
    assert paths == [".dna/shop/agents/a.yaml", ".dna/shop/agents/b.yaml"]
