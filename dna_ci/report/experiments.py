"""An experiment's scores, and a dataset's drafts, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.comparison.exit_code import Finding, exit_code
from dna_ci.comparison.report import Report
from dna_ci.errors import Exit
from dna_ci.report import outline, sentences, tables, terminal
from dna_ci.report.failed_items import failed_sections
from dna_ci.report.text import (
    Cells,
    Line,
    Paragraphs,
    Section,
    Styled,
    Text,
    name,
    paragraph,
    percent,
    prose,
)
from dna_ci.wording import count, dollars

Json = Mapping[str, Any]

_MOST_ROWS = 100
_MOST_EXPLAINED = 20
_VERDICTS = {
    Exit.PASS: Styled("good", "met its gate"),
    Exit.GATE_BREACH: Styled("bad", "missed its gate"),
    Exit.UNDECIDED: Styled("warn", "left its gate undecided"),
    Exit.INVALID: Styled("bad", "could not be run"),
}
_CODES = {True: Exit.PASS, False: Exit.GATE_BREACH, None: Exit.UNDECIDED}
_RESULTS = {"passed": Styled("good", "passed"), "failed": Styled("bad", "failed")}


def render_run(run: Json, report: Report, *, colour: bool) -> str:
    """An experiment's scores. `run` is its JSON, with its replies and without secrets."""
    unmet = [item for item in run["items"] if item["status"] != "passed"]
    shown = run["items"] if len(run["items"]) <= _MOST_ROWS else unmet[:_MOST_ROWS]
    labels = list(dict.fromkeys(row["evaluator"] for item in shown for row in item["checks"]))
    columns = tuple((name(label),) for label in ("Item", *labels, "Result"))
    hidden = len(run["items"]) - len(shown)
    # Items that share an error, as all do in an outage, are explained once.
    distinct = {item["error"] or item["name"]: item for item in reversed(unmet)}
    firsts = {item["name"] for item in distinct.values()}
    explained = [_explained(item) for item in unmet if item["name"] in firsts][:_MOST_EXPLAINED]
    rates = [("all", run["metrics"]), *((each["evaluator"], each) for each in run["evaluators"])]
    tags = [(each["tag"], each) for each in run["tags"]]
    more = tags[_MOST_ROWS:]
    sections = [
        paragraph(_opening(run)),
        Section(
            "", (_row(item, labels, run["repeat"]) for item in shown), len(shown), False, columns
        ),
        paragraph((f"--json has the other {count(hidden, 'item')}",) if hidden else ()),
        Section("Not passed", explained, len(explained)),
        _rates("Scores", "Evaluator", rates),
        _rates("Scores by tag", "Tag", tags[:_MOST_ROWS]),
        paragraph((f"--json has the other {count(len(more), 'tag')}",) if more else ()),
        paragraph(_speed_and_cost(run["metrics"])),
    ]
    return terminal.render_sections([*sections, *_closing(report)], colour=colour)


def render_verdict(report: Report, failed: Sequence[Finding], *, colour: bool) -> str:
    """For a report that holds nothing but the gates of one experiment."""
    code = exit_code(report)
    deciding = [gate for gate in report.gates if _CODES[gate.passed] == code] or report.gates
    labels = dict.fromkeys(map(sentences.gate_name, deciding))
    lines = [[Line((Styled("subject", label), " ", _VERDICTS[code]), 0)] for label in labels]
    opening = Section("", lines, len(lines))
    return terminal.render_sections([opening, *_closing(report, failed)], colour=colour)


def _closing(report: Report, failed: Sequence[Finding] = ()) -> Iterator[Section]:
    yield from tables.gate_sections(report.gates, "Base")
    yield from failed_sections(failed, None)
    yield Section("Notes", map(sentences.note_lines, report.notes), len(report.notes))
    yield paragraph(outline.usage(report))


def _opening(run: Json) -> Text:
    dataset = run["dataset"]
    return (
        Styled("subject", run["experiment"]),
        " in ",
        name(run["scope"]),
        ": ",
        "only " if run.get("only_cases") else "",
        f"{count(dataset['items'], 'item')} of ",
        name(dataset["name"]),
        f", {run['repeat']} times each" if run["repeat"] > 1 else "",
        f" ({count(dataset['drafts'], 'draft')} waiting for review)" if dataset["drafts"] else "",
    )


def _row(item: Json, labels: Sequence[str], repeat: int) -> Paragraphs:
    scores: dict[str, Text] = {
        row["evaluator"]: (Styled("good" if row["passed"] else "bad", _number(row["score"])),)
        for row in item["checks"]
    }
    tally = f" ({item['passed']}/{repeat} passed)" if repeat > 1 else ""
    result = (_RESULTS.get(item["status"], Styled("warn", "not scored")), tally)
    marks = (scores.get(label, ("–",)) for label in labels)
    return [Cells(((name(item["name"]),), *marks, result))]


def _explained(item: Json) -> Paragraphs:
    lines = [Line((Styled("subject", item["name"]),))]
    if item["error"]:
        lines.append(Line((prose(item["error"]),), 2))
    for row in item["checks"]:
        if not row["passed"]:
            lines.append(Line((name(row["evaluator"]), ": ", prose(row["reason"] or "failed")), 2))
    failed = [
        each.get("failed_turn", each) for each in item["samples"] if each["status"] == "failed"
    ]
    shown = failed[0] if failed else {}
    where = f" in turn {shown['number']}" if "number" in shown else ""
    if (asked := shown.get("input") or item["input"]) and not item["error"]:
        lines.append(Line((f"question{where}: ", Styled("quote", asked)), 2))
    reply = [Line(("reply: ", Styled("quote", shown["output"] or "")), 2)] if shown else []
    return [*lines, *reply]


def _rates(title: str, noun: str, rates: Sequence[tuple[str, Json]]) -> Section:
    headings = tuple((label,) for label in (noun, "Items", "Pass rate", "Mean score"))
    return Section(title, (_rate(*pair) for pair in rates), len(rates), False, headings)


def _rate(label: str, found: Json) -> Paragraphs:
    rate = "–"
    if found["pass_rate"] is not None:
        low, high = found["interval"]
        rate = f"{percent(found['pass_rate'])} (95% CI {low * 100:.0f}–{high:.0%})"
    cells = (f"{found['items']:,}",), (rate,), (_number(found["mean_score"]),)
    return [Cells(((name(label),), *cells))]


def _number(score: float | None) -> str:
    return "–" if score is None else f"{score:.2f}"


def _speed_and_cost(metrics: Json) -> Text:
    latency, cost = metrics["p95_latency"], metrics["cost"]
    parts = [f"p95 latency {latency:.2f} s"] if latency else []
    parts += [] if cost is None else [f"the answers cost {dollars(cost)}"]
    return (" · ".join(parts),) if parts else ()
