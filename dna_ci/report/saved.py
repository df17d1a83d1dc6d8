"""Reads a JSON report back."""

import json
import re

from dna_ci import limits
from dna_ci.comparison.exit_code import exit_code
from dna_ci.comparison.report import FORMAT, Report
from dna_ci.documents.typed_json import decode
from dna_ci.errors import Invalid
from dna_ci.report.json_report import verdict_of

_HINT = "give a file that `dna-ci check --report FILE` wrote, with the same version of dna-ci"
_SHA = r"[0-9a-fA-F]{7,64}"
_URL = r"https?://[\w.:\[\]-]+(/[\w./#?=&%~+-]*)?"


def from_json(data: bytes) -> Report:
    """A saved report, which a stranger's job may have written."""
    if len(data) > limits.REPORT_BYTES:
        raise Invalid(f"the report is larger than {limits.REPORT_BYTES // 2**20} MiB", _HINT)
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the report is not JSON: {error}", _HINT) from None
    if not isinstance(stored, dict) or not _same(stored.get("format"), FORMAT):
        raise Invalid(f"the file is not a dna-ci report of format {FORMAT}", _HINT)
    try:
        report = decode(Report, stored)
        _check_references(report)
        for key, derived in verdict_of(exit_code(report)).items():
            if not _same(stored.get(key), derived):
                raise Invalid(f"{key} must be {derived!r}, which is what its facts give")
    except Invalid as error:
        raise Invalid(f"the report's {error.message}", _HINT) from None
    return report


def _same(stored: object, wanted: object) -> bool:
    # In Python, True == 1 and False == 0.
    return type(stored) is type(wanted) and stored == wanted


def _check_references(report: Report) -> None:
    """Checks what the types cannot: the values that become links, commands and list positions."""
    override = report.override
    shaped = {
        "head.sha": (report.head.sha, _SHA),
        "base.sha": (report.base.sha, _SHA),
        "trusted.sha": (report.trusted.sha, _SHA),
        "test_merge": (report.test_merge, _SHA),
        "override.sha": (override.sha if override else None, _SHA),
        "override.url": (override.url if override else None, _URL),
    }
    for key, (text, pattern) in shaped.items():
        if text is not None and not re.fullmatch(pattern, text, re.ASCII):
            raise Invalid(f"{key} is not a {'commit' if pattern is _SHA else 'web address'}")
    failures = (
        f
        for suite in (*report.suites, *report.experiments)
        for case in suite.cases
        for f in case.failures
    )
    positions = [f.cause.hunk for f in failures if f.cause and f.cause.hunk is not None]
    positions += [position for prompt in report.prompts for position in prompt.hunks]
    positions += [position for agent in report.agents for position in agent.hunks]
    positions += [position for watcher in report.watchers for position in watcher.hunks]
    if max(positions, default=-1) >= len(report.hunks):
        raise Invalid(f"hunks has no entry {max(positions)}")
    if report.shard and not 1 <= report.shard.index <= report.shard.count:
        raise Invalid("shard.index must be from 1 to the number of shards")
