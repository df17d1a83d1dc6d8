"""The HTML report: the findings, every case and item behind a filter, and what the cases guard."""

from collections import Counter
from itertools import islice

from dna_ci.comparison.report import Report
from dna_ci.report import outline
from dna_ci.report.headline import first_line, tone
from dna_ci.report.page import page
from dna_ci.report.reading import readings
from dna_ci.report.tally import Tally
from dna_ci.report.text import Line, Section, plain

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
        sections=[*map(_shortened, outline.sections(tally, replies=False))],
        rows=rows,
        rows_title=" and ".join(listed).capitalize(),
        at_once=_AT_ONCE,
        failures=sum(row.is_failure for row in rows),
        results=Counter(row.result for row in rows),
        tags=sorted(Counter(tag for row in rows for tag in row.tags).items()),
        prompts=report.coverage,
    )


def _shortened(section: Section) -> Section:
    if not section.of_cases or section.size <= _AT_ONCE:
        return section
    rest = [Line(("The list below has the others, under all failures or their outcome.",), 0)]
    return section._replace(entries=[*islice(section.entries, _AT_ONCE), rest])
