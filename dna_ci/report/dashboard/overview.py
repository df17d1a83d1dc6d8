"""The first page: how things stand, and what waits for a person."""

from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.comparison.history import Logged
from dna_ci.report import sentences
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.gates import value
from dna_ci.report.dashboard.trends import charts
from dna_ci.report.dashboard.values import AgentRow, Board, ExperimentState
from dna_ci.report.sentences import gate_condition
from dna_ci.report.text import Text, join, name
from dna_ci.wording import count


class Banner(NamedTuple):
    tone: str
    title: str
    facts: Text


class GateRow(NamedTuple):
    need: str
    result: str = ""
    tone: str = "muted"
    value: str = ""
    logged: Logged | None = None


def overview_page(board: Board) -> Page:
    values = {
        "board": board,
        "banner": _banner(board),
        "agents": sorted(board.agents, key=_urgency),
        "trends": [each for group in charts(board.trends).values() for each in group],
        "experiments": [(each, [*_gate_rows(each)]) for each in board.trends.experiments],
    }
    return Page(address("overview.index"), "Agent quality", "dashboard/overview.html", values)


def _urgency(row: AgentRow) -> tuple[bool, ...]:
    state = row.state
    return not state.refused, not (state.live and state.live.attempt.override), not state.live


def _banner(board: Board) -> Banner:
    agents, runs = [row.state for row in board.agents], board.trends.runs
    live = [state.live for state in agents if state.live]
    gates = [gate for each in board.trends.experiments for gate in each.gates if gate.results]
    unmet = sum(gate.missed for gate in gates)
    undecided = sum(gate.results[-1].gate.passed is None and not gate.missed for gate in gates)
    forced = sum(bool(each.attempt.override) for each in live)
    refused = sum(bool(state.refused) for state in agents)
    waiting = (
        (len(board.errors), "error in the documents", "errors in the documents"),
        (unmet, "gate not met", "gates not met"),
        (undecided, "gate undecided", "gates undecided"),
        (forced, "live by override", "live by override"),
        (refused, "refused version", ""),
        (sum(bool(state.unpublished) for state in agents) - refused, "unpublished version", ""),
        (sum(each.drafts for each in board.datasets), "draft to review", "drafts to review"),
    )
    facts: list[Text] = [(count(*fact),) for fact in waiting if fact[0]]
    if runs:
        facts.append(("last run: ", runs[-1].run.summary))
    if board.commit:
        facts.append(("commit ", name(board.commit[:7])))
    verdict = runs[-1].run.verdict if runs else "pass"
    failing = board.errors or unmet or verdict not in ("pass", "undecided")
    doubtful = forced or refused or undecided or verdict != "pass"
    tone = (
        "bad" if failing else "warn" if doubtful else "good" if live or runs or gates else "muted"
    )
    title = f"{len(live):,} of {count(len(agents), 'agent')} live"
    return Banner(tone, title, join(" · ", facts))


def _gate_rows(experiment: ExperimentState) -> Iterator[GateRow]:
    """The newest result beside the gate that it was held to, then today's gate if that differs."""
    if not experiment.gates:
        yield GateRow("no gate")
    for state in experiment.gates:
        last = state.results[-1] if state.results else None
        if last:
            result, shown = sentences.GATE_RESULTS[last.gate.passed], value(last.gate)
            yield GateRow(gate_condition(last.gate), result.text, result.style, shown, last.logged)
        if not last or last.gate.threshold != state.gate.threshold:
            yield GateRow(gate_condition(state.gate), "not recorded")
