"""The dashboard: static pages with the look of the HTML report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dna_ci.comparison.history import (
    Logged,
    Publication,
    RunRecord,
    lacks_answers,
    whole_value,
)
from dna_ci.comparison.report import Gate
from dna_ci.report import history, sentences
from dna_ci.report.dashboard.chart import Chart, Point, chart
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.values import (
    Board,
    ExperimentState,
    GateState,
    RecordedRun,
)
from dna_ci.report.text import Text, join, name, percent, plain
from dna_ci.wording import count, dollars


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
    gates = [state for each in board.experiments for state in each.gates]
    values = {
        "board": board,
        "banner": _banner(board),
        "agents": [(state, _evidence(state.live) if state.live else ()) for state in board.agents],
        "trends": [*_pass_rates(board.runs), *_spending(board.runs)],
        "experiments": [(each, [*_gate_rows(each)]) for each in board.experiments],
        "gate_trends": [found for state in gates for found in _gate_chart(state)],
    }
    return Page(address("overview.index"), "Agent quality", "dashboard/overview.html", values)


def trends_page(board: Board) -> Page:
    gates = (state for each in board.experiments for state in each.gates)
    trends = [*_pass_rates(board.runs), *_spending(board.runs)]
    values = {"trends": [*trends, *(found for state in gates for found in _gate_chart(state))]}
    return Page(address("history.index"), "History", "dashboard/trends.html", values)


def audit_page(log: Sequence[Logged], words: str = "", number: int = 1) -> Page:
    values = {"log": log}
    return Page(address("history.audit"), "Audit log", "dashboard/audit.html", values, "audit.js")


def _banner(board: Board) -> Banner:
    live = [state.live for state in board.agents if state.live]
    gates = [gate for each in board.experiments for gate in each.gates if gate.results]
    unmet = sum(gate.missed for gate in gates)
    undecided = sum(gate.results[-1].gate.passed is None and not gate.missed for gate in gates)
    forced = sum(bool(each.attempt.override) for each in live)
    waiting = (
        (board.errors, "error in the documents", "errors in the documents"),
        (unmet, "gate not met", "gates not met"),
        (undecided, "gate undecided", "gates undecided"),
        (forced, "live by override", "live by override"),
        (sum(bool(state.unpublished) for state in board.agents), "unpublished version", ""),
        (sum(len(each.drafts) for each in board.datasets), "draft to review", "drafts to review"),
    )
    facts: list[Text] = [(count(*fact),) for fact in waiting if fact[0]]
    if board.runs:
        facts.append(("last run: ", board.runs[-1].run.summary))
    if board.commit:
        facts.append(("commit ", name(board.commit[:7])))
    verdict = board.runs[-1].run.verdict if board.runs else "pass"
    failing = board.errors or unmet or verdict not in ("pass", "undecided")
    tone = "bad" if failing else "warn" if forced or undecided or verdict != "pass" else "good"
    title = f"{len(live):,} of {count(len(board.agents), 'agent')} live"
    return Banner(tone, title, join(" · ", facts))


def _evidence(live: Publication) -> list[tuple[str, str]]:
    gates = (("Gate", plain(sentences.gate_summary(gate))) for gate in live.attempt.gates)
    return [*history.facts(live), *gates]


def _pass_rates(runs: Sequence[RecordedRun]) -> Iterator[Chart]:
    rates = defaultdict[tuple[str, str, str], list[Point]](list)
    for each in runs:
        for suite in (suite for suite in each.run.suites if suite.total or suite.unanswered):
            rate = suite.passed / suite.total if each.run.is_whole(suite) else None
            rates[suite.scope, suite.suite, suite.base_dir].append(Point(each.logged, rate))
    for (scope, title, _), points in sorted(rates.items()):
        yield chart(f"Pass rate of {scope}/{title}", points, percent, top=1)


def _spending(runs: Sequence[RecordedRun]) -> Iterator[Chart]:
    costs, tokens = [], []
    for each in runs:
        usage, whole = each.run.usage, _all_answered(each.run)
        if usage.cost is not None or not whole:
            costs.append(Point(each.logged, usage.cost if whole else None))
        used = usage.input_tokens + usage.output_tokens
        tokens.append(Point(each.logged, used if whole else None))
    if priced := any(point.value is not None for point in costs):
        yield chart("Cost of a run", costs, dollars)
    if any(point.value for point in tokens):
        title = "Tokens of a run" if priced else "Tokens of a run (add --price for its cost)"
        yield chart(title, tokens, lambda n: f"{n / 1000:,.0f}k" if n >= 10_000 else f"{n:,.0f}")


def _all_answered(run: RunRecord) -> bool:
    return all(map(run.is_whole, run.suites)) and not any(map(lacks_answers, run.gates))


def _metric(gate: Gate) -> str:
    return plain(sentences.gate_metric(gate))


def _need(gate: Gate) -> str:
    return f"{_metric(gate)} {sentences.gate_need(gate)}"


def _gate_rows(experiment: ExperimentState) -> Iterator[GateRow]:
    """The newest result beside the gate that it was held to, then today's gate if that differs."""
    if not experiment.gates:
        yield GateRow("no gate")
    for state in experiment.gates:
        last = state.results[-1] if state.results else None
        if last:
            value, result = whole_value(last.gate), sentences.GATE_RESULTS[last.gate.passed]
            shown = "" if value is None else sentences.measure(last.gate, value)
            yield GateRow(_need(last.gate), result.text, result.style, shown, last.logged)
        if not last or last.gate.threshold != state.gate.threshold:
            yield GateRow(_need(state.gate), "not recorded")


def _gate_chart(state: GateState) -> Iterator[Chart]:
    gate = state.gate
    points = [
        Point(each.logged, whole_value(each.gate), each.gate.passed is False, each.gate.threshold)
        for each in state.results
        if lacks_answers(each.gate) or whole_value(each.gate) is not None
    ]
    if points:
        title, show = f"{gate.experiment}: {_metric(gate)}", partial(sentences.measure, gate)
        yield chart(title, points, show, top=1 if gate.bound == "at least" else None)
