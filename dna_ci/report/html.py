"""The HTML report: the findings, every case behind a filter, and what the cases guard."""

from collections import Counter

from dna_ci.comparison.exit_code import standing
from dna_ci.comparison.report import CaseReport, Report
from dna_ci.report import outline, sentences
from dna_ci.report.headline import first_line, tone
from dna_ci.report.page import page
from dna_ci.report.tally import Tally
from dna_ci.report.text import Text, plain

# Each result's tone, in the order in which the cases are listed.
_TONES = {
    **dict.fromkeys(("leak", "regression", "no baseline"), "bad"),
    **dict.fromkeys(("unanswered", "new failure", "old failure", "noise"), "warn"),
    **dict.fromkeys(("improvement", "passed"), "good"),
    **dict.fromkeys(("dropped", "skipped", "unaffected"), "muted"),
}


def render(report: Report) -> str:
    tally = Tally(report)
    verdict = first_line(tally)
    cases = [
        (_result(case), suite, case, _details(report, case))
        for suite in report.suites
        for case in suite.cases
    ]
    cases.sort(key=lambda row: list(_TONES).index(row[0]))
    return page(
        "report.html",
        plain(verdict),
        "filter.js" if cases else None,
        verdict=verdict,
        tone=tone(tally),
        about=(*outline.footer(tally), " · ", *outline.reproduce(report)),
        sections=outline.sections(tally),
        cases=cases,
        results=Counter(result for result, *_ in cases),
        tones=_TONES,
        prompts=report.coverage,
    )


def _result(case: CaseReport) -> str:
    kind = standing(case)
    if kind != "fine":
        return kind.replace("-", " ")
    changed = {("improvement", "passed"): "improvement", ("removed", "skipped"): "dropped"}
    return changed.get((case.change, case.status), case.status)


def _details(report: Report, case: CaseReport) -> list[Text]:
    said = [text for text, _ in sentences.reasons(case)]
    return [sentences.outcome(report, case), *said] if case.evidence else said
