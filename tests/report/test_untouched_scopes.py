"""A comment says what the change did."""

from tests.support.actions import pull_request
from tests.support.project import contains


def test_untouched_scopes_and_old_warnings_stay_out_of_the_comment(repo, hub):
    repo.shop().shop(".dna/depot").add(
        "EvalCase", "stale", ".dna/depot", checks=[contains("x-ray")]
    )
    repo.add("Agent", "aide", ".dna/attic", instruction="Help.")
    repo.add("EvalSuite", "idle", cases=[], target={"agent": "clerk", "colour": "red"}).commit()
    repo.branch().replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "bill").commit()
    run = pull_request(hub, repo).run("check")
    [comment] = hub.comments[1]
    assert (
        run.code == 0 and "colour" in run.out and "stale" in run.out and "bill" in comment["body"]
    )
    for word in ("depot", "attic", "stale", "colour", "old failure"):
        assert word not in comment["body"] and word not in run.out.splitlines()[0]
