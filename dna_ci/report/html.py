"""The HTML report: the findings, every case behind a filter, and what the cases guard."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from dna_ci.compare.exit_code import standing
from dna_ci.compare.report import CaseReport, Passage, PromptCoverage, Report, SuiteReport
from dna_ci.report import outline, page, sentences
from dna_ci.report.headline import first_line, tone
from dna_ci.report.html_blocks import inline, section
from dna_ci.report.tally import Tally
from dna_ci.report.text import Span, clip, count, plain

_LONGEST_REPLY = 10_000
# Each result's tone, in the order in which the cases are listed.
_TONES = {
    **dict.fromkeys(("regression", "no baseline"), "bad"),
    **dict.fromkeys(("unanswered", "new failure", "old failure", "noise"), "warn"),
    **dict.fromkeys(("improvement", "passed"), "good"),
    **dict.fromkeys(("dropped", "skipped", "unaffected"), "muted"),
}


def render(report: Report) -> str:
    tally = Tally(report)
    verdict = first_line(tally)
    about = inline((*outline.footer(tally), " · ", *outline.reproduce(report)))
    parts = {"Cases": _cases(report), "Coverage": coverage(report.coverage)}
    links = "".join(
        f'<a href="#{title.lower()}">{title}</a>' for title, body in parts.items() if body
    )
    body = [
        f'<header class="banner {tone(tally)}"><h1>{inline(verdict)}</h1><p>{about}</p></header>',
        f"<nav>{links}</nav>",
        *map(section, outline.sections(tally)),
        *(
            f'<h2 id="{title.lower()}">{title}</h2>\n{body}'
            for title, body in parts.items()
            if body
        ),
    ]
    script = page.asset("filter.js") if parts["Cases"] else ""
    return page.page(plain(verdict), "\n".join(body), script)


def _result(case: CaseReport) -> str:
    kind = standing(case)
    if kind != "fine":
        return kind.replace("-", " ")
    changed = {("improvement", "passed"): "improvement", ("removed", "skipped"): "dropped"}
    return changed.get((case.change, case.status), case.status)


def _cases(report: Report) -> str:
    order = {result: at for at, result in enumerate(_TONES)}
    cases = [(_result(case), suite, case) for suite in report.suites for case in suite.cases]
    if not cases:
        return ""
    cases.sort(key=lambda found: order[found[0]])
    counts = Counter(result for result, _, _ in cases)
    options = "".join(
        f'<option value="{result}">{result} ({n:,})</option>' for result, n in counts.items()
    )
    filters = (
        '<div class="filters">'
        '<input id="search" type="search" aria-label="Filter cases" placeholder="Filter by text">'
        '<select id="result" aria-label="Result">'
        f'<option value="">all results</option>{options}</select>'
        '<output id="shown" class="muted"></output></div>'
    )
    rows = (_row(report, *found) for found in cases)
    return filters + page.table(("Result", "Case", "Suite", "Target", "Detail"), rows, "wide cases")


def _row(report: Report, result: str, suite: SuiteReport, case: CaseReport) -> list[str]:
    said = [text for text, _ in sentences.reasons(case)]
    if case.evidence:
        said.insert(0, sentences.outcome(report, case))
    detail = "".join(f"<div>{inline(text)}</div>" for text in said)
    if case.output:
        reply = page.escape(clip(case.output, _LONGEST_REPLY))
        detail += f"<details><summary>Reply</summary><pre>{reply}</pre></details>"
    return [
        page.badge(result, _TONES[result]),
        page.code(case.case),
        page.escape(f"{suite.scope}/{suite.suite}"),
        page.escape(f"{case.target_type} of {case.agent}" if case.agent else case.target_type),
        detail,
    ]


def coverage(prompts: Sequence[PromptCoverage]) -> str:
    if not prompts:
        return ""
    key = (
        f"<p>{page.badge('guarded', 'good')} Deleting this text would fail a case. "
        f"{page.badge('unguarded', 'warn')} No case would notice.</p>"
    )
    return key + "\n".join(_prompt(prompt, opened=len(prompts) <= 3) for prompt in prompts)


def _prompt(prompt: PromptCoverage, *, opened: bool) -> str:
    guarded, total = sum(passage.guarded for passage in prompt.passages), len(prompt.passages)
    tenant = f" for tenant {page.code(prompt.tenant)}" if prompt.tenant else ""
    summary = (
        f"{page.code(f'{prompt.scope}/{prompt.agent}')}{tenant}"
        f'<meter value="{guarded}" max="{total or 1}"></meter>'
        f"{guarded:,} of {count(total, 'passage')} guarded"
        f' <span class="muted">· {count(prompt.cases, "case")} of its own</span>'
    )
    runs = groupby(prompt.passages, lambda passage: passage.path)
    body = f"<summary>{summary}</summary>" + "".join(_file(list(run)) for _, run in runs)
    return f'<details class="card"{" open" * opened}>{body}</details>'


def _file(passages: Sequence[Passage]) -> str:
    source = inline((Span("place", passages[0].path, passages[0].line),))
    return f'<div class="source">{source}</div>' + "".join(map(_passage, passages))


def _passage(passage: Passage) -> str:
    state = "guarded" if passage.guarded else "unguarded"
    title = f"{state}, line {passage.line}"
    return f'<div class="passage {state}" title="{title}">{page.escape(passage.text)}</div>'
