"""The coverage report, for a terminal, as JSON and as a page."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dna_ci.comparison.report import FORMAT, Passage, PromptCoverage
from dna_ci.documents.typed_json import encode
from dna_ci.report.terminal import render_sections
from dna_ci.report.text import Cells, Line, Paragraphs, Section, Styled, Text, name, names, prose
from dna_ci.review.coverage import Coverage, Share, by_file
from dna_ci.wording import count


def render(coverage: Coverage, minimum: float | None, *, colour: bool) -> str:
    # The total comes last, since a long report leaves only its end on the screen.
    total = Section(_summary(coverage, minimum), [], 1)
    return render_sections([_unguarded(coverage), *_overview(coverage), total], colour=colour)


def to_html(coverage: Coverage, minimum: float | None) -> str:
    from dna_ci.report.page import page

    share, title = coverage.share, _summary(coverage, minimum)
    tone = "good" if share.reaches(100 if minimum is None else minimum) else "warn"
    sections = _overview(coverage)
    return page("coverage.html", title, tone=tone, sections=sections, prompts=coverage.prompts)


def to_json(coverage: Coverage, minimum: float | None) -> dict[str, Any]:
    def counts(passages: Sequence[Passage]) -> dict[str, Any]:
        share = Share.of(passages)
        return {"percent": share.percent, **share._asdict()}

    def files(passages: Sequence[Passage]) -> list[dict[str, Any]]:
        return [{"path": path, **counts(own)} for path, own in by_file(passages).items()]

    return {
        "format": FORMAT,
        **counts(coverage.passages),
        "min": minimum,
        "passed": coverage.share.reaches(minimum or 0),
        "prompts": [
            {**counts(prompt.passages), "files": files(prompt.passages), **encode(prompt)}
            for prompt in coverage.prompts
        ],
        "files": files(coverage.passages),
        "without_cases": [
            {"scope": prompt.scope, "agent": prompt.agent, "tenant": prompt.tenant}
            for prompt in coverage.without_cases
        ],
        "unused": encode(coverage.unused),
        "not_counted": {"live": coverage.live_cases, "failing": coverage.failing_cases},
    }


def _summary(coverage: Coverage, minimum: float | None) -> str:
    share = coverage.share
    text = f"{_percent(share)} guarded: {share.guarded:,} of "
    text += count(share.total, "paragraph or rule", "paragraphs and rules")
    if minimum is None:
        return text
    return f"{text}, which {'meets' if share.reaches(minimum) else 'is below'} --min {minimum:g}"


def _labeller(coverage: Coverage) -> Callable[[PromptCoverage], str]:
    many_scopes = len({prompt.scope for prompt in coverage.prompts}) > 1

    def label(prompt: PromptCoverage) -> str:
        scope = f"{prompt.scope}/" if many_scopes else ""
        return scope + prompt.agent + (f" (tenant {prompt.tenant})" if prompt.tenant else "")

    return label


def _unguarded(coverage: Coverage) -> Section:
    label = _labeller(coverage)
    holders: dict[str, list[str]] = {}
    for prompt in coverage.prompts:
        for path in by_file(prompt.passages):
            holders.setdefault(path, []).append(label(prompt))
    files = [
        _file(path, passages, holders[path])
        for path, passages in by_file(coverage.passages).items()
        if not all(passage.guarded for passage in passages)
    ]
    return _section("Could be deleted with no case noticing", files)


def _overview(coverage: Coverage) -> Iterator[Section]:
    label = _labeller(coverage)
    rows = [[_row(label(prompt), prompt)] for prompt in coverage.prompts]
    columns = tuple((title,) for title in ("Prompt", "Cases", "Guarded", "Share"))
    yield Section("By prompt", rows, len(rows), columns=columns)
    yield _section("With no case", [[Line((name(label(p)),))] for p in coverage.without_cases])
    unused = ((f"{u.kind} ", name(u.name), "  ", Styled("place", u.path)) for u in coverage.unused)
    yield _section("Unused by any agent", [[Line(text)] for text in unused])
    yield _section("Not counted", [[Line((text,))] for text in _left_out(coverage)])


def _section(title: str, entries: Sequence[Paragraphs]) -> Section:
    return Section(title, entries, len(entries))


def _file(path: str, passages: Sequence[Passage], holders: Sequence[str]) -> Paragraphs:
    share = Share.of(passages)
    heading: Text = (Styled("place", path), f"  {share.guarded:,} of {share.total:,} guarded")
    heading += (f" ({_percent(share)}), in ", *names(holders, 5))
    quotes = (
        (f"{'' if row else passage.line:>4} │ ", prose(text))
        for passage in passages
        if not passage.guarded
        for row, text in enumerate(passage.text.split("\n"))
    )
    return [Line(heading), *map(Line, quotes)]


def _row(label: str, prompt: PromptCoverage) -> Cells:
    share = Share.of(prompt.passages)
    figure = Styled("good" if share.reaches(100) else "warn", _percent(share))
    guarded = f"{share.guarded:,}/{share.total:,}"
    return Cells(((name(label),), (f"{prompt.cases:,}",), (guarded,), (figure,)))


def _left_out(coverage: Coverage) -> Iterator[str]:
    if coverage.live_cases:
        yield f"{count(coverage.live_cases, 'live case')}: only an offline case can guard text"
    if coverage.failing_cases:
        yield f"{count(coverage.failing_cases, 'failing case')}: a case guards only while it passes"


def _percent(share: Share) -> str:
    return "–" if share.percent is None else f"{share.percent:g}%"
