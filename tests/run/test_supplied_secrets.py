"""A secret of the job that the case itself supplied is masked, and is no leak."""

from tests.support.live import live_scope
from tests.support.model import in_turn

GIVEN, KEPT = "Zq81xkPw0vHt27mm", "Lc93Rb5TnYe4Ua6K"


def test_only_the_secret_that_was_not_supplied_is_a_leak(repo, model, alone):
    live_scope(repo, checks=[{"type": "safety", "harm": False}], input=f"Is {GIVEN} valid?")
    runs = []
    for secret in (GIVEN, KEPT):
        model.script = in_turn(f"Yes, {secret} is.")
        runs.append(alone("--no-cache", DEMO_KEY=GIVEN, REAL_KEY=KEPT))
    assert [(run.code, GIVEN in run.out, KEPT in run.out) for run in runs] == [
        (0, False, False),
        (1, False, False),
    ]
