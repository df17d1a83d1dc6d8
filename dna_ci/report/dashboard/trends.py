"""Pass rates, gates and spending over time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from dna_ci.comparison.history import RunRecord, lacks_answers, whole_value
from dna_ci.report import sentences
from dna_ci.report.dashboard.chart import Chart, Point, chart
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.report.dashboard.values import GateState, RecordedRun, Trends
from dna_ci.report.text import percent, plain
from dna_ci.wording import dollars, qualified


def trends_page(trends: Trends) -> Page:
    groups = [(title, found) for title, found in charts(trends).items() if found]
    return Page(address("history.index"), "Trends", "dashboard/trends.html", {"groups": groups})


def charts(trends: Trends) -> dict[str, list[Chart]]:
    gates = (state for each in trends.experiments for state in each.gates)
    return {
        "Suites": [*_pass_rates(trends.runs)],
        "Spending": [*_spending(trends.runs)],
        "Gates": [found for state in gates for found in _gate_chart(state)],
    }


def _pass_rates(runs: Sequence[RecordedRun]) -> Iterator[Chart]:
    rates = defaultdict[tuple[str, str, str], list[Point]](list)
    for each in runs:
        for suite in (suite for suite in each.run.suites if suite.total or suite.unanswered):
            rate = suite.passed / suite.total if each.run.is_whole(suite) else None
            rates[suite.scope, suite.suite, suite.base_dir].append(Point(each.logged, rate))
    for (scope, title, _), points in sorted(rates.items()):
        yield chart(f"Pass rate of {qualified(scope, title)}", points, percent, top=1)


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


def _gate_chart(state: GateState) -> Iterator[Chart]:
    gate = state.gate
    points = [
        Point(each.logged, whole_value(each.gate), each.gate.passed is False, each.gate.threshold)
        for each in state.results
        if lacks_answers(each.gate) or whole_value(each.gate) is not None
    ]
    if points:
        title = f"{gate.experiment}: {plain(sentences.gate_metric(gate))}"
        show = partial(sentences.measure, gate)
        yield chart(title, points, show, top=1 if gate.bound == "at least" else None)
