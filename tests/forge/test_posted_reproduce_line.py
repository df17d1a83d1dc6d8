"""`dna-ci comment` posts only the options that are safe to paste, whoever wrote the report."""

import json
import re

import pytest

from tests.support.actions import pull_request

MORE = " # and the other options of the workflow"
SAFE = "--scope shop --default-branch release/2 --timeout 0.5 --max-calls 9 --price a=1/2 --offline"


@pytest.fixture
def posted(hub, broken):
    job = pull_request(hub, broken)
    report = job.run("check", "--json", "--comment", "never").json

    def post(options):
        job.write("report.json", json.dumps(report | {"reproduce": f"dna-ci check {options}"}))
        assert job.run("comment", "report.json").code == 0
        return re.search("reproduce: `dna-ci check(.*?)`", hub.comments[1][0]["body"])[1]

    return post


def test_harmless_options_are_kept(posted):
    assert posted(SAFE) == f" {SAFE}"


def test_what_could_run_send_trust_or_spend_is_left_out_and_the_line_says_so(posted):
    for forged in (
        "--target 'app=command:echo --offline'",
        "--target app=python:app:run",
        "--target app=https://example.invalid --target-header app=X:GITHUB_TOKEN",
        "--ca-bundle theirs.pem",
        "--max-calls 999999",
        "--report notes.txt --record",
        "--base '$(echo)'",
        "--base --record",
        "&& echo",
    ):
        assert posted(f"--scope shop {forged}") == f" --scope shop{MORE}"
    assert posted("--scope 'shop") == MORE
