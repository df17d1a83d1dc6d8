"""The dashboard: static pages with the look of the HTML report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from dna_ci.compare.history import AgentState, Logged, Publication, Run, lacks_answers, whole_value
from dna_ci.compare.report import Gate
from dna_ci.report import history, sentences
from dna_ci.report.dashboard.chart import Point, chart
from dna_ci.report.dashboard.values import (
    Board,
    DatasetState,
    ExperimentState,
    GateState,
    RecordedRun,
)
from dna_ci.report.page import asset, badge, code, escape, page, table
from dna_ci.report.text import clip, count, dollars, percent, plain

_RECENT = 20
_DRAFTS = 200
_ACTION_TONES = {"publish": "good", "refusal": "bad", "override": "warn", "bar-removed": "warn"}
_FILTER = '<p class="filters"><input type="search" aria-label="Filter" placeholder="Filter"></p>'


def site(board: Board) -> dict[str, str]:
    """The text of each file, by its name."""
    style = f"<style>\n{asset('dashboard.css')}</style>\n"
    sections = {
        "Agents": "".join(map(_agent, board.agents)) or _none("No agent was found."),
        "Trends": _trends(board.runs),
        "Experiments": _experiments(board.experiments),
        "Datasets": _datasets(board.datasets),
        "Audit log": _recent(board.log),
    }
    links = "".join(f'<a href="#{_anchor(title)}">{title}</a>' for title in sections)
    parts = (f'<h2 id="{_anchor(title)}">{title}</h2>\n{body}' for title, body in sections.items())
    front = f"{style}{_banner(board)}<nav>{links}</nav>\n" + "\n".join(parts)
    back = '<nav><a href="index.html">Back to the dashboard</a></nav>'
    log = f"{style}<h1>Audit log</h1>{back}{_FILTER}{_log(board.log)}"
    return {
        "index.html": page("Agent quality", front),
        "audit.html": page("Audit log", log, asset("dashboard.js")),
        ".nojekyll": "",
    }


def _anchor(title: str) -> str:
    return title.split()[0].lower()


def _none(words: str) -> str:
    return f'<p class="muted">{words}</p>'


def _banner(board: Board) -> str:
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
    facts = [count(*fact) for fact in waiting if fact[0]]
    if board.runs:
        facts.append(f"last run: {escape(board.runs[-1].run.summary)}")
    if board.commit:
        facts.append(f"commit {code(board.commit[:7])}")
    verdict = board.runs[-1].run.verdict if board.runs else "pass"
    failing = board.errors or unmet or verdict not in ("pass", "undecided")
    tone = "bad" if failing else "warn" if forced or undecided or verdict != "pass" else "good"
    title = f"{len(live):,} of {count(len(board.agents), 'agent')} live"
    return f'<div class="banner {tone}"><h1>{title}</h1><p>{" · ".join(facts)}</p></div>'


def _agent(state: AgentState) -> str:
    head = [f"<b>{escape(state.scope)}/{escape(state.agent)}</b>"]
    head.append(_standing(state.live) if state.live else badge("never published", "muted"))
    if state.unpublished:
        head.append(f"{badge('unpublished', 'warn')} {code(state.unpublished)}")
    elif not state.working:
        head.append(badge("not in the working tree", "warn"))
    body = _evidence(state.live) if state.live else ""
    if state.earlier:
        earlier = _log([each.logged for each in reversed(state.earlier[:_RECENT])])
        body += _folded(count(len(state.earlier), "earlier publish", "earlier publishes"), earlier)
    return f'<section class="card"><p class="heading">{" ".join(head)}</p>{body}</section>\n'


def _standing(live: Publication) -> str:
    attempt = live.attempt
    words = ("live", "good") if attempt.bar == "passed" else ("live with no bar", "muted")
    words = ("live by override", "bad") if attempt.override else words
    return f"{badge(*words)} {code(attempt.version)}"


def _evidence(live: Publication) -> str:
    facts = [*history.facts(live)]
    facts += [("Gate", plain(sentences.gate_summary(gate))) for gate in live.attempt.gates]
    rows = (f"<dt>{label}</dt><dd>{escape(clip(text, 1000))}</dd>" for label, text in facts)
    return f"<dl>{''.join(rows)}</dl>"


def _folded(summary: str, body: str, *, shown: bool = False) -> str:
    return f"<details{' open' * shown}><summary>{summary}</summary>{body}</details>"


def _trends(runs: Sequence[RecordedRun]) -> str:
    if not runs:
        return _none(f"No run yet: add {code('--record')} to the check on the default branch.")
    rates = defaultdict[tuple[str, str, str], list[Point]](list)
    for each in runs:
        for suite in (suite for suite in each.run.suites if suite.total or suite.unanswered):
            rate = suite.passed / suite.total if each.run.is_whole(suite) else None
            rates[suite.scope, suite.suite, suite.base_dir].append(Point(each.logged, rate))
    charts = [
        chart(f"Pass rate of {scope}/{suite}", points, percent, top=1)
        for (scope, suite, _), points in sorted(rates.items())
    ]
    return _charts([*charts, *_spending(runs)])


def _spending(runs: Sequence[RecordedRun]) -> Iterator[str]:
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


def _all_answered(run: Run) -> bool:
    return all(map(run.is_whole, run.suites)) and not any(map(lacks_answers, run.gates))


def _charts(charts: Iterable[str]) -> str:
    return f'<div class="charts">{"".join(charts)}</div>'


def _experiments(experiments: Sequence[ExperimentState]) -> str:
    if not experiments:
        return _none("No experiment is defined.")
    rows = []
    for each in experiments:
        name = (
            f"{escape(each.scope)}/{escape(each.name)} {badge('bar', 'muted') * each.quality_bar}"
        )
        about = (name, escape(each.agent or ""), escape(each.dataset))
        gates = [row for state in each.gates for row in _gate_rows(state)] or [("no gate", "", "")]
        rows += [(*about, *cells) for cells in gates]
    columns = ("Experiment", "Agent", "Dataset", "Gate", "Last result", "Measured")
    charts = (chart for each in experiments for state in each.gates for chart in _gate_chart(state))
    return table(columns, rows, "wide") + _charts(charts)


def _metric(gate: Gate) -> str:
    return plain(sentences.gate_metric(gate))


def _need(gate: Gate) -> str:
    return escape(f"{_metric(gate)} {sentences.gate_need(gate)}")


def _gate_rows(state: GateState) -> Iterator[tuple[str, str, str]]:
    """The newest result beside the gate that it was held to, then today's gate if that differs."""
    last = state.results[-1] if state.results else None
    if last:
        value, result = whole_value(last.gate), sentences.GATE_RESULTS[last.gate.passed]
        shown = "" if value is None else escape(sentences.measure(last.gate, value))
        source = f"{_time(last.logged)} ({escape(last.logged.action)})"
        yield _need(last.gate), f"{badge(result.text, result.style)} {shown}", source
    if not last or last.gate.threshold != state.gate.threshold:
        yield _need(state.gate), badge("not recorded", "muted"), ""


def _gate_chart(state: GateState) -> Iterator[str]:
    gate = state.gate
    points = [
        Point(each.logged, whole_value(each.gate), each.gate.passed is False, each.gate.threshold)
        for each in state.results
        if lacks_answers(each.gate) or whole_value(each.gate) is not None
    ]
    if points:
        title, show = f"{gate.experiment}: {_metric(gate)}", partial(sentences.measure, gate)
        yield chart(title, points, show, top=1 if gate.bound == "at least" else None)


def _datasets(datasets: Sequence[DatasetState]) -> str:
    if not datasets:
        return _none("No dataset is defined.")
    rows = [
        (
            f"{escape(each.scope)}/{escape(each.name)} {code(each.path)}",
            *(f"{number:,}" for number in (each.approved, len(each.drafts), each.rejected)),
        )
        for each in datasets
    ]
    queues = "".join(_queue(each) for each in datasets if each.drafts)
    return table(("Dataset", "Approved", "Drafts", "Rejected"), rows, "wide numbers") + queues


def _queue(dataset: DatasetState) -> str:
    drafts = dataset.drafts[:_DRAFTS]
    rows = [[escape(clip(text, 300)) for text in (d.name, d.input, d.expected)] for d in drafts]
    body = table(("Draft", "Input", "Expected"), rows, "wide")
    if more := len(dataset.drafts) - len(drafts):
        body += _none(f"{code('dna-ci dataset review')} lists the other {more:,}.")
    summary = f"Review queue of {escape(dataset.name)}: {count(len(dataset.drafts), 'draft')}"
    return _folded(summary, body, shown=len(drafts) <= _RECENT)


def _recent(log: Sequence[Logged]) -> str:
    if not log:
        return _none("The ledger has no entries.")
    link = f'<p><a href="audit.html">Search all {count(len(log), "entry", "entries")}</a></p>'
    return _log(log[-_RECENT:]) + link


def _log(log: Sequence[Logged]) -> str:
    rows = (
        (
            str(each.number),
            _time(each),
            badge(each.action, _ACTION_TONES.get(each.action, "muted")),
            escape(each.actor),
            escape(history.subject(each)),
            code(each.commit[:7]) if each.commit else "",
            escape(clip(each.summary, 1000)),
        )
        for each in reversed(log)
    )
    return table(history.LOG_COLUMNS, rows, "wide log")


def _time(logged: Logged) -> str:
    return f"<time>{escape(history.when(logged.time))}</time>"
