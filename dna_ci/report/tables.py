"""The suites and the gates, before and after."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dna_ci.comparison.report import Gate, Report, SuiteReport
from dna_ci.model.sample import BROKEN, Status
from dna_ci.report import sentences
from dna_ci.report.tally import shares_scope_names
from dna_ci.report.text import Cells, Line, Paragraphs, Section, Styled, Text, name, names
from dna_ci.wording import count, qualified

_FEW_SUITES = 5
_ITEMS_NAMED = 10
_TRUSTED = " as the default branch defines it"
_COLUMNS = ("Regressed", "Fixed", "Added", "Dropped", "Not run")


def suite_sections(report: Report, suites: Iterable[SuiteReport]) -> Iterator[Section]:
    """Suites in which something moved stay open. The rest are folded, unless they are few."""
    counted = [(suite, _counts(suite)) for suite in suites if suite.cases and not suite.tenant]
    moved = [pair for pair in counted if pair[0].drop or any(pair[1][:-1])]
    still = [pair for pair in counted if not (pair[0].drop or any(pair[1][:-1]))]
    if moved and len(counted) <= _FEW_SUITES:
        moved, still = moved + still, []
    yield _suite_table(report, "Suites", moved, folded=False)
    yield _suite_table(
        report,
        f"Results of {count(len(still), 'other suite' if moved else 'suite')}",
        still,
        folded=True,
    )


def _counts(suite: SuiteReport) -> tuple[int, ...]:
    """In the order of `_COLUMNS`."""
    changes = Counter(case.change for case in suite.cases if case.baseline != "none")
    idle = sum(
        case.unanswered or (case.status in ("skipped", "unaffected") and case.change != "removed")
        for case in suite.cases
    )
    return (
        changes["regression"],
        changes["improvement"],
        changes["added"],
        changes["removed"],
        idle,
    )


def _suite_table(
    report: Report, title: str, counted: list[tuple[SuiteReport, tuple[int, ...]]], *, folded: bool
) -> Section:
    used = [at for at in range(len(_COLUMNS)) if any(counts[at] for _, counts in counted)]
    replayed = all(case.baseline == "base" for suite, _ in counted for case in suite.cases)
    before = sentences.base_name(report) if replayed and report.base.ref else "Baseline"
    repeated = shares_scope_names(report)

    def row(suite: SuiteReport, counts: tuple[int, ...]) -> Paragraphs:
        label = f"{suite.base_dir}/" * repeated + qualified(suite.scope, suite.suite)
        was = _rate([case.baseline_status for case in suite.cases if case.status != "unaffected"])
        now = _rate([case.status for case in suite.cases if not case.unanswered])
        here = Styled("bad", now) if counts[0] or suite.drop else now
        numbers = ((f"{counts[at]:,}" if counts[at] else "–",) for at in used)
        return [Cells(((name(label),), (was,), (here,), *numbers))]

    columns = (("Suite",), (before,), ("Here",), *((_COLUMNS[at],) for at in used))
    return Section(title, (row(*pair) for pair in counted), len(counted), folded, columns)


def _rate(statuses: Sequence[Status | None]) -> str:
    passed = statuses.count("passed")
    ran = passed + sum(map(statuses.count, BROKEN))
    return f"{passed:,}/{ran:,}" if ran else "–"


def gate_sections(gates: Sequence[Gate], before: str | Styled) -> Iterator[Section]:
    """A table of every gate, then the reason for each that was not met or lacks answers."""
    gates = sorted(gates, key=lambda gate: (gate.passed is not False, gate.passed is True))
    compared = any(gate.base_value is not None for gate in gates)
    # Where the change edits a gate, both of its definitions are run.
    edited = {sentences.gate_name(gate) for gate in gates if gate.defined_by == "change"}

    def row(gate: Gate) -> Paragraphs:
        label = sentences.gate_name(gate)
        trusted = _TRUSTED if label in edited else ""
        cells: tuple[Text, ...] = (
            (name(label), sentences.gate_definition(gate) or trusted),
            sentences.gate_metric(gate),
            *([(sentences.measure(gate, gate.base_value),)] if compared else []),
            (sentences.measure(gate, gate.value), _interval(gate)),
            (sentences.gate_need(gate),),
            (
                f"{gate.items:,}",
                f" (+{count(gate.drafts, 'draft')} waiting)" if gate.drafts else "",
            ),
            (sentences.gate_result(gate),),
        )
        return [Cells(cells)]

    labels = ("Experiment", "Metric", *[before] * compared, "Here", "Needs", "Items", "Gate")
    doubtful = [gate for gate in gates if not gate.passed or gate.reason or gate.close]
    yield Section("Gates", map(row, gates), len(gates), columns=tuple((label,) for label in labels))
    yield Section("", map(_explained, doubtful), len(doubtful))
    for gate in {gate.failed_items: gate for gate in doubtful}.values():
        rest = gate.failed_items[_ITEMS_NAMED:]
        rows = [rest[at : at + _ITEMS_NAMED] for at in range(0, len(rest), _ITEMS_NAMED)]
        lines = ([Line(names(row, _ITEMS_NAMED))] for row in rows)
        title = f"Names of the other {count(len(rest), 'failed item')}"
        yield Section(title, lines, len(rows), folded=True, of_cases=True)


def _interval(gate: Gate) -> str:
    if gate.interval is None:
        return ""
    low, high = (sentences.measure(gate, round(end, 2)) for end in gate.interval)
    return f" (95% CI {low.rstrip('%')}–{high})"


def _explained(gate: Gate) -> Paragraphs:
    lines = [Line((*sentences.gate_summary(gate), *sentences.place(gate.path, gate.line)))]
    if gate.failed_items:
        lines.append(
            Line(
                (
                    "broke: " if gate.metric == "regressions" else "failed: ",
                    *names(gate.failed_items, _ITEMS_NAMED),
                ),
                2,
            )
        )
    return lines
