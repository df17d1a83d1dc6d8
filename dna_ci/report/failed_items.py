"""The items that count against a missed gate, for the commands that decide only gates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dna_ci.comparison.exit_code import Finding
from dna_ci.comparison.kept import KeptItem
from dna_ci.comparison.report import CaseReport, Commit, Failure, Gate, Report, SuiteReport
from dna_ci.documents.typed_json import encode
from dna_ci.model.sample import BROKEN
from dna_ci.report import sentences
from dna_ci.report.text import Line, Paragraphs, Section, Styled, name
from dna_ci.wording import count, qualified

_SHOWN = 10
_REASONS = 5


def failed_items(gates: Sequence[Gate], runs: Iterable[SuiteReport | None]) -> list[Finding]:
    """An item that failed under two definitions of its gate stands once."""
    missed = (gate for gate in gates if gate.passed is False)
    named = {(g.scope, g.experiment, g.tenant, item) for g in missed for item in g.failed_items}
    found: dict[object, Finding] = {}
    for run in filter(None, runs):
        for item in (each for each in run.cases if each.status in BROKEN and not each.unanswered):
            if (key := (run.scope, run.suite, run.tenant, item.case)) in named:
                found.setdefault((run.base_dir, key), Finding(run, item))
    return sorted(found.values(), key=lambda each: not (each.case.leaks or each.case.critical))


def as_reported(item: KeptItem) -> CaseReport:
    """An item of a kept run, as its first answer has it."""
    asked, expected, answers = item.told
    blank = CaseReport(item.name, "failed", None, "added", "none", target_type="llm")
    if not answers:
        return blank
    first = answers[0]
    failed = (check for check in first.checks if not check.passed)
    return blank._replace(
        status=first.status,
        failures=tuple(
            Failure("", c.value, c.reason or "failed", 0, label=c.label, turn=c.turn)
            for c in failed
        ),
        error=first.error,
        output=first.output,
        input=asked,
        expected=expected,
        answers=answers,
        transcript=first.turns,
    )


def failed_json(found: Sequence[Finding]) -> list[dict[str, Any]]:
    return [{"scope": run.scope, "experiment": run.suite, **encode(item)} for run, item in found]


def failed_sections(found: Sequence[Finding], base: str | None) -> Iterator[Section]:
    """`base` names what the items were compared with, if they were."""
    report = Report(base=Commit(ref=base))
    is_mixed = len({(run.base_dir, run.scope, run.suite) for run, _ in found}) > 1

    def entry(run: SuiteReport, item: CaseReport) -> Paragraphs:
        where = (" in ", name(qualified(run.scope, run.suite))) if is_mixed else ()
        tenant = (" for tenant ", name(run.tenant)) if run.tenant else ()
        opening = (Styled("subject", item.case), *where, *tenant)
        why = [Line(text, 2) for text, _ in sentences.reasons(item)[:_REASONS]]
        return [
            Line((*opening, *sentences.place(item.path, item.line))),
            *why,
            *sentences.exchange(report, item),
        ]

    entries = [entry(*each) for each in found[:_SHOWN]]
    if rest := len(found[_SHOWN:]):
        entries.append([Line((f"--json has the other {count(rest, 'item')}",))])
    yield Section("Items that fail", entries, len(entries))
