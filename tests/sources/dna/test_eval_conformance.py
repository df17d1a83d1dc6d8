import json
import shutil

import pytest

from tests.support.project import ROOT, Project

CASES = ROOT / "tests" / "conformance-eval"
RUNS = [
    pytest.param(path.parent, run, id=f"{path.parent.name}-{index}")
    for path in sorted(CASES.glob("*/expected.json"))
    for index, run in enumerate(json.loads(path.read_bytes())["runs"])
]


@pytest.mark.parametrize(("case", "expected"), RUNS)
def test_eval_run_gives_the_recorded_answer(case, expected, tmp_path):
    run = Project(shutil.copytree(case, tmp_path / "case")).run(*expected["args"])
    printed = run.json if run.out else {"run": {"spec": {"results": []}}}
    results = [
        {
            "case": row["case"],
            "status": row["status"],
            "checks": [check["passed"] for check in row.get("checks", [])],
        }
        for row in printed["run"]["spec"]["results"]
    ]
    assert results == expected["results"]
    assert printed.get("compare") == expected["compare"]
    assert run.code == expected["exit"], run.err
