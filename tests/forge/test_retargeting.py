"""A pull request that is moved from a branch that had the regression to one that does not."""

import pytest

from tests.support.actions import pull_request
from tests.support.project import check
from tests.support.shop import commits, regressions


@pytest.fixture
def stacked(broken):
    broken.branch("upper").write("notes.txt", "Harmless.\n").commit()
    return broken


@pytest.mark.parametrize("merged_onto", ["main", "feature"])
def test_it_is_judged_against_its_new_base_whichever_the_test_merge_is_on(
    hub, stacked, merged_onto
):
    assert check(pull_request(hub, stacked, "upper", "feature"))["exit_code"] == 0
    job = pull_request(hub, stacked, "upper", "main", onto=merged_onto)
    job.payload |= {"action": "edited", "changes": {"base": {"ref": {"from": "feature"}}}}
    report, main = check(job), stacked.git("rev-parse", "main")
    assert (regressions(report), commits(report)) == (["refund-window"], (main, main))


def test_a_slow_run_against_the_old_base_leaves_the_comment_alone(hub, stacked):
    slow = pull_request(hub, stacked, "upper", "feature")
    assert pull_request(hub, stacked, "upper", "main").run("check").code == 1
    assert "no comment was posted" in slow.run("check").err
    assert ["refund-window" in comment["body"] for comment in hub.comments[1]] == [True]
