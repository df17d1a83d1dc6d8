"""Agreement with people's labels, and the benchmark that prints it."""

import json
import subprocess
import sys

import pytest

from dna_ci.comparison.agreement import Agreement
from tests.support.project import ROOT


def test_the_figures_of_a_worked_example():
    verdicts = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10
    found = Agreement.of(verdicts + [(False, False)] * 15)
    assert found == (20, 5, 10, 15)
    figures = found.accuracy, found.false_pass_rate, found.false_fail_rate, found.kappa
    assert figures == pytest.approx((0.7, 0.25, 1 / 3, 0.4))


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [
        ((3, 0, 0, 2), 1),
        ((0, 2, 2, 0), -1),
        ((9, 1, 0, 0), 0),
        ((5, 0, 0, 0), None),
        ((0,) * 4, None),
    ],
)
def test_kappa_at_its_ends(counts, kappa):
    assert Agreement(*counts).kappa == kappa


def test_a_rate_with_nothing_to_count_is_none():
    assert Agreement(5, 0, 1, 0).false_pass_rate is None


def benchmark(path):
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks.agreement", path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def test_the_benchmark_prints_the_check_beside_its_baselines(tmp_path):
    labels = {"30 days": True, "thirty days": True, "130 days": False, "Ask us": False}
    replies = [{"reply": reply, "human": label} for reply, label in labels.items()]
    path = tmp_path / "labelled.jsonl"
    path.write_text(
        json.dumps({"question": "When?", "references": ["30 days"], "replies": replies})
    )
    printed = benchmark(path).stdout
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines()]
    assert ["`reference_match`", "4", "100.0%", "0.0%", "0.0%", "1.000"] in rows
    assert ["Substring", "4", "50.0%", "50.0%", "50.0%", "0.000"] in rows
    assert ["ROUGE-L", "4", "75.0%", "50.0%", "0.0%", "0.500"] in rows
    assert "Scoring 10,000 replies took" in printed


def test_the_benchmark_names_a_line_that_it_cannot_read(tmp_path):
    path = tmp_path / "labelled.jsonl"
    path.write_text('\n{"question": "When?"}\n')
    assert benchmark(path).stderr.startswith(f"{path}:2: KeyError('references')")
