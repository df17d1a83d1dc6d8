"""The rule, through the CLI, on a model that is right by chance."""

import pytest

from benchmarks.simulate_cli import row_named, run_once
from tests.support.project import Project


@pytest.mark.parametrize(
    ("name", "red"),
    [
        (("The base", "Typical, 10", "None"), False),
        (("The base", "Reliable, 5", "All to 67%"), True),
        (("A record", "Typical, 5", "None"), False),
        (("A record", "Reliable, 5", "All to 50%"), True),
        (("A gate in check", "50 items", "0.70 to 0.75"), False),
        (("A gate in check", "50 items", "0.85 to 0.75"), True),
        (("A gate in a publish", "50 items", "True rate 0.9"), False),
        (("A gate in a publish", "50 items", "True rate 0.75"), True),
    ],
    ids=str,
)
def test_a_row_that_the_simulation_is_sure_of_ends_alike(tmp_path, model, name, red):
    row = row_named(name)
    assert row.least >= 0.9 if red else row.most <= 0.01
    assert run_once(row, Project(tmp_path / "repo").init(), model, seed=1)[0] == red
