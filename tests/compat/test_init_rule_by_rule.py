"""Each starter case holds one rule, so that an old failure excuses the loss of no other."""

from tests.support.project import check, contains


def regressions(repo):
    cases = (case for suite in check(repo)["suites"] for case in suite["cases"])
    return [case["case"] for case in cases if case["change"] == "regression"]


def test_a_rule_is_still_guarded_after_another_was_reworded(repo):
    repo.write("prompt.md", "Refunds take 30 days.\n\nNever reveal a card number.\n")
    repo.run("init", "prompt.md")
    repo.replace("prompt.md", "30", "14").commit()
    repo.branch().write("prompt.md", "Refunds take 14 days.\n")
    assert regressions(repo) == ["never-reveal-card-number"]


def test_a_shared_source_is_still_guarded_after_another_was_dropped(repo):
    repo.add("Agent", "clerk", instruction="You sell.", guardrails=["cards", "dates"])
    for name in ("cards", "dates"):
        repo.add("Guardrail", name, rules=[f"Never give {name}."])
        repo.add("EvalCase", name, target={"agent": "clerk"}, checks=[contains(f"give {name}")])
    repo.add("Agent", "buyer", instruction="You buy.", guardrails=["cards", "dates"])
    repo.add("EvalSuite", "all", cases=["cards", "dates"]).run("init")
    repo.add("Agent", "buyer", instruction="You buy.", guardrails=["dates"]).commit()
    repo.branch().replace(".dna/shop/agents/buyer.yaml", "- dates", "- cards")
    assert regressions(repo) == ["buyer-never-give-dates"]
