"""How far evaluators agree with people's labels, as JSON and for a terminal."""

from typing import Any

from dna_ci.comparison.labelled import Appraisal, Disagreement, Standing
from dna_ci.documents.typed_json import encode
from dna_ci.report import sentences, terminal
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
from dna_ci.wording import count, spending

_MOST_EXPLAINED = 20
_HEADINGS = ("Evaluator", "Replies", "Agreement", "False passes", "False fails", "Kappa")
_WORDS = {
    True: Styled("good", "can be trusted to gate"),
    False: Styled("bad", "cannot be trusted to gate"),
    None: Styled("warn", "is not proven"),
}
_LABELS = {True: "pass", False: "fail"}


def appraisal_json(found: Appraisal) -> dict[str, Any]:
    return {
        "scope": found.scope,
        "experiment": found.experiment,
        "dataset": found.dataset,
        "labels": {"pass": found.passing, "fail": found.failing},
        "evaluators": [{"evaluator": s.evaluator, **_figures(s)} for s in found.evaluators],
        "all": _figures(found.together),
        "disagreements": list(map(_disagreement, found.disagreements)),
        **{key: encode(getattr(found, key)) for key in ("unscored", "usage", "notes")},
    }


def render_appraisal(found: Appraisal, *, colour: bool) -> str:
    is_repeat = [each[1:] for each in found.evaluators] == [found.together[1:]]
    standings = [*found.evaluators, *([] if is_repeat else [found.together])]
    # Where the checks together were wrong matters most, and a false pass above all.
    ordered = sorted(found.disagreements, key=lambda d: (d.passed == d.should_pass, d.should_pass))
    explained, hidden = ordered[:_MOST_EXPLAINED], len(ordered[_MOST_EXPLAINED:])
    columns = tuple((heading,) for heading in _HEADINGS)
    sections = [
        paragraph(_opening(found)),
        Section("", map(_row, standings), len(standings), False, columns),
        Section("Trust", map(_trust, standings), len(standings)),
        Section("Disagreements", map(_explained, explained), len(explained)),
        paragraph((f"--json has the other {count(hidden, 'item')}",) if hidden else ()),
        Section("Notes", map(sentences.note_lines, found.notes), len(found.notes)),
        paragraph((spending(*found.usage),) if found.usage.calls or found.usage.cached else ()),
    ]
    return terminal.render_sections(sections, colour=colour)


def _figures(standing: Standing) -> dict[str, Any]:
    counts = standing.counts
    return {
        "items": counts.total,
        "agreement": counts.accuracy,
        **counts._asdict(),
        "false_pass_rate": counts.false_pass_rate,
        "false_fail_rate": counts.false_fail_rate,
        "kappa": counts.kappa,
        **standing.trust._asdict(),
    }


def _disagreement(found: Disagreement) -> dict[str, Any]:
    fields: dict[str, Any] = encode(found)
    label = _LABELS[fields.pop("should_pass")]
    return {"name": found.name, "label": label, **fields}


def _opening(found: Appraisal) -> Text:
    replies = count(found.passing + found.failing, "labelled reply", "labelled replies")
    kinds = f" ({found.passing:,} pass, {found.failing:,} fail)"
    # In a suite file, all three have one name.
    scope = () if found.scope == found.experiment else (" in ", name(found.scope))
    dataset = () if found.dataset == found.experiment else (" of ", name(found.dataset))
    return (Styled("subject", found.experiment), *scope, f": {replies}", *dataset, kinds)


def _row(standing: Standing) -> Paragraphs:
    counts = standing.counts
    cells = (
        f"{counts.total:,}",
        "–" if counts.accuracy is None else percent(counts.accuracy),
        _errors(counts.false_passes, counts.true_fails),
        _errors(counts.false_fails, counts.true_passes),
        "–" if counts.kappa is None else f"{counts.kappa:.2f}",
    )
    return [Cells(((name(standing.evaluator or "all"),), *((cell,) for cell in cells)))]


def _errors(wrong: int, right: int) -> str:
    return f"{wrong:,} of {wrong + right:,}" if wrong + right else "–"


def _trust(standing: Standing) -> Paragraphs:
    who = name(standing.evaluator) if standing.evaluator else "the whole set"
    return [Line((who, " ", _WORDS[standing.trust.trusted], ": ", prose(standing.trust.reason)))]


def _explained(found: Disagreement) -> Paragraphs:
    place, label = Styled("place", found.path, found.line), _LABELS[found.should_pass]
    lines = [
        Line((Styled("subject", found.name), " (", place, f") is labelled {label}")),
        Line(("input: ", Styled("quote", found.input)), 2),
        Line(("reply: ", Styled("quote", found.reply)), 2),
    ]
    for check in found.checks:
        did = " passed it" if check.passed else " failed it"
        reason = (": ", prose(check.reason)) if check.reason else ()
        lines.append(Line((name(check.evaluator), did, *reason), 2))
    return lines
