"""Changes to the example scope, and what a check makes of them."""

SKILL = ".dna/shop/skills/refunds/SKILL.md"
AGENT = ".dna/shop/agents/clerk.yaml"
TONE = ".dna/shop/eval-cases/tone.yaml"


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


def changes(report):
    rows = (case for suite in report["suites"] for case in suite["cases"])
    return {row["case"]: (row["baseline_status"], row["status"], row["change"]) for row in rows}


def weakened(report):
    return [(row["case"], row["how"]) for row in report["weakened"]]


def merge(project):
    """Make the working folder's state the default branch's."""
    project.git("branch", "-f", "main", project.commit())
    return project
