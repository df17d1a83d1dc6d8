"""Changes to the example scope, and what a check makes of them."""

SKILL = ".dna/shop/skills/refunds/SKILL.md"
AGENT = ".dna/shop/agents/clerk.yaml"


def break_refunds(repo):
    return repo.replace(SKILL, "30 days", "a week").commit("shorten refunds")


def break_tone(repo):
    return repo.replace(AGENT, "polite", "curt").commit("be curt")


def advance(repo, branch, change=None):
    """Commit to another branch and come back."""
    repo.git("checkout", "-q", branch)
    sha = change(repo) if change else repo.commit(f"move {branch}")
    repo.git("checkout", "-q", "-")
    return sha


def regressions(report):
    cases = (case for suite in report["suites"] for case in suite["cases"])
    return [case["case"] for case in cases if case["change"] == "regression"]


def commits(report):
    return report["base"]["sha"], report["trusted"]["sha"]


def notes(report):
    return " ".join(note["message"] for note in report["notes"])
