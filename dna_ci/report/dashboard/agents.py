"""The agents, one of them, and the verdict on a version."""

import json
from collections.abc import Sequence

from dna_ci.comparison.history import AgentState, BarRun, Publication
from dna_ci.comparison.report import CaseReport
from dna_ci.model.sample import BROKEN
from dna_ci.report import history, sentences
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.paging import paged
from dna_ci.report.dashboard.values import AgentDetail, AgentRow, PublishResult
from dna_ci.report.reading import Readout, Side, of_sides
from dna_ci.search import matching
from dna_ci.wording import spending

_HEADLINES = {
    "missed": "missed its quality bar",
    "undecided": "was not published, since its quality bar was undecided",
    "not-run": "was not forced out",
}


def agents_page(rows: Sequence[AgentRow], words: str = "", number: int | None = None) -> Page:
    """With no `number`, all of them stand on one page."""
    found = matching(words, rows, _text)
    shown = paged(found, size=len(found) or 1) if number is None else paged(found, number)
    values = {"agents": shown, "total": len(rows)}
    return Page(address("agents.index"), "Agents", "dashboard/agents.html", values)


def agent_page(detail: AgentDetail) -> Page:
    state, earlier = detail.row.state, detail.version if detail.is_earlier else None
    at = address("agents.show", scope=detail.row.at, name=state.agent, version=earlier)
    values = {"detail": detail, "earlier": _earlier(state), "tools_of": _tools}
    return Page(at, state.agent, "dashboard/agent.html", values)


def verdict_page(verdict: PublishResult, number: int = 1) -> Page:
    attempt = verdict.attempt
    out = (
        "was forced out" if attempt.override else "is live again" if attempt.rollback else "is live"
    )
    headline = _HEADLINES[attempt.bar] if attempt.exit_code else out
    runs = zip(attempt.trials, verdict.experiments, strict=True)
    items = [(run, item) for run, report in runs if report for item in report.cases]
    failures = [each for each in items if each[1].status in BROKEN]
    values = {
        "verdict": verdict,
        "failures": paged(failures, number).mapped(lambda each: _readout(*each)),
        # An item runs once for each definition of the bar, and for each edited tenant.
        "failed": len({item.case for _, item in failures}),
        "items": len({item.case for _, item in items}),
        "is_outage": all(item.unanswered for _, item in failures),
        "spent": spending(*verdict.usage) if verdict.usage.calls else "",
    }
    title = f"This version of {verdict.agent} {headline}"
    return Page(address("agents.publish"), title, "dashboard/verdict.html", values)


def _text(row: AgentRow) -> str:
    return f"{row.state.scope}/{row.state.agent} {row.model or ''}"


def _earlier(state: AgentState) -> list[Publication]:
    """The last publish of each version that is not live, newest first."""
    last: dict[str, Publication] = {}
    for each in filter(None, (state.live, *state.earlier)):
        last.setdefault(each.attempt.version, each)
    return [*last.values()][1:]


def _tools(offered: str) -> list[tuple[str, str, str]]:
    """Each tool's name, description and parameters."""
    tools = (each.get("function", each) for each in json.loads(offered or "[]"))
    return [
        (
            str(tool.get("name") or tool.get("type")),
            str(tool.get("description") or ""),
            json.dumps(tool.get("parameters", tool.get("input_schema", {})), indent=2),
        )
        for tool in tools
    ]


def _readout(run: BarRun, item: CaseReport) -> Readout:
    live = [Side("The live version", item.base_answers)] if item.base_answers else []
    sides = *live, Side("This version", item.answers, item.error or "")
    where = history.run_name(run)
    found = of_sides(item.case, item.input, *sides, expected=item.expected, where=where)
    if item.answers:
        return found
    # An item that calls nothing has reasons, and no reply.
    reasons = [text for text, _ in sentences.reasons(item)]
    return found._replace(result="failed", tone="bad", sides=(), remarks=reasons)
