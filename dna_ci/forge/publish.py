"""A report as the job summary, step outputs and a comment. None of them can change the verdict."""

import os
from collections.abc import Mapping

from dna_ci.comparison.exit_code import exit_code, findings
from dna_ci.comparison.report import Report
from dna_ci.comparison.suspects import closing_line, marks_in
from dna_ci.forge.protocol import Event, Forge
from dna_ci.forge.step import append, write_outputs
from dna_ci.report.headline import has_news
from dna_ci.report.markdown import Links, render

# Past 1 MiB the runner drops the whole summary, and masking a secret can make it longer.
SUMMARY_BYTES = 1_000_000


def publish(
    report: Report,
    *,
    env: Mapping[str, str],
    event: Event | None,
    forge: Forge | None,
    comment: str,
    comment_key: str | None,
    comment_author: str | None,
    report_path: str | None,
) -> list[str]:
    """Write the outputs, summary and comment of a redacted report. Returns warnings."""
    code = exit_code(report)
    outputs = {
        "verdict": code.name.lower(),
        "exit_code": str(code.value),
        "regressions": str(len(findings(report.deciding, "regression"))),
        "report_path": report_path or "",
    }
    # These go first: they need no token, so they survive a refused comment.
    warnings = write_outputs(env, outputs) + _summarise(report, env, event)
    if event and event.pull_number and comment != "never":
        warnings += post(
            report,
            event,
            forge,
            event.pull_number,
            head=event.head_sha,
            always=comment == "always",
            key=comment_key,
            author=comment_author,
        )
    return warnings


def post(
    report: Report,
    event: Event,
    forge: Forge | None,
    number: int,
    *,
    head: str | None,
    always: bool,
    key: str | None,
    author: str | None,
) -> list[str]:
    """Bring our comment up to date, unless the pull request has moved on from `head`."""
    if report.only_cases and not key:
        return ["no comment was posted: a run with --case needs a --comment-key of its own"]
    create = always or has_news(report)
    if not (forge and forge.repository):
        needed = "GITHUB_REPOSITORY" if forge else "GITHUB_TOKEN, with `pull-requests: write`"
        return [f"no comment was posted: set {needed}"] if create else []

    def body(budget: int, earlier: str) -> str:
        marks = closing_line(report, marks_in(earlier))
        text = render(report, _links(report, event), budget=budget - len(marks) - 2)
        return f"{text}\n{marks}\n" if marks else text

    return forge.upsert_comment(
        event, number, body, head=head, key=key, author=author, create=create
    )


def _summarise(report: Report, env: Mapping[str, str], event: Event | None) -> list[str]:
    if not (path := env.get("GITHUB_STEP_SUMMARY")):
        return []
    # The limit is on the step's whole file, which other commands may have written to.
    room = SUMMARY_BYTES - (os.path.getsize(path) if os.path.isfile(path) else 0)
    text = render(report, _links(report, event), budget=room - 1) + "\n"
    if room < len(text.encode(errors="replace")):
        return ["the job summary is full, so this part was left out"]
    return append(env, "GITHUB_STEP_SUMMARY", text)


def _links(report: Report, event: Event | None) -> Links:
    if not (event and event.repository):
        return Links()
    commits = (report.head.sha, report.test_merge)
    head, merge = (sha and f"{event.repository_url}/blob/{sha}" for sha in commits)
    return Links(head, event.run_url, merge, {shift[:2]: shift for shift in report.shifts})
