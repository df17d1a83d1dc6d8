"""The HTML report: the findings, every case and item behind a filter, and what the cases guard."""

from collections import Counter

from dna_ci.comparison.report import Report
from dna_ci.report import outline
from dna_ci.report.headline import first_line, tone
from dna_ci.report.page import page
from dna_ci.report.reading import readings
from dna_ci.report.tally import Tally
from dna_ci.report.text import plain

# The rows that a browser lays out at once. The others wait in the page as text.
_AT_ONCE = 100


def render(report: Report) -> str:
    tally, rows = Tally(report), readings(report)
    verdict = first_line(tally)
    kinds = {"cases": report.suites, "items": report.experiments}
    listed = [noun for noun, suites in kinds.items() if any(each.cases for each in suites)]
    return page(
        "report.html",
        plain(verdict),
        "filter.js" if rows else None,
        verdict=verdict,
        tone=tone(tally),
        about=(*outline.footer(tally), " · ", *outline.reproduce(report)),
        sections=outline.sections(tally),
        rows=rows,
        rows_title=" and ".join(listed).capitalize(),
        at_once=_AT_ONCE,
        failures=sum(row.is_failure for row in rows),
        results=Counter(row.result for row in rows),
        tags=sorted(Counter(tag for row in rows for tag in row.tags).items()),
        prompts=report.coverage,
    )
