"""The prompts that DNA 0.80.0 was recorded composing."""

import json
import shutil

import pytest

from dna_ci import Kernel
from dna_ci.sources.dna.compose.composer import ComposeError
from tests.support.project import ROOT, Project

CASES = sorted(path.parent for path in (ROOT / "tests" / "conformance").glob("*/expected.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_prompt_is_what_dna_composes(case, tmp_path):
    project = Project(shutil.copytree(case, tmp_path / "case"))
    rows = json.loads((case / "expected.json").read_bytes())["prompts"]
    assert rows
    for row in rows:
        tenant = ["--tenant", row["tenant"]] if row["tenant"] else []
        run = project.run("prompt", *filter(None, [row["agent"]]), "--scope", row["scope"], *tenant)
        assert (run.code, run.out) == ((0, row["prompt"]) if "prompt" in row else (2, "")), row
        if "error" in row:
            with pytest.raises(ComposeError) as raised:
                Kernel.quick(row["scope"], project.path / ".dna").build_prompt(row["agent"])
            assert raised.value.name == row["error"]
