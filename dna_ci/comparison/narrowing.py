"""`--case`: a run of some cases and items, which decides no gate and stands for no whole run."""

from collections.abc import Collection, Iterable

from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Report
from dna_ci.model.chosen_cases import only
from dna_ci.model.diagnostic import Note

NARROWED = Note(
    "notice",
    "--case leaves out every other case and item, and decides no gate",
    "run it without --case for the whole verdict",
)


def narrowed(comparisons: Iterable[Comparison], names: Collection[str]) -> list[Comparison]:
    """Those that hold a named case or item. It runs even where the change cannot affect it."""
    found = []
    for each in comparisons:
        if pairs := [pair for pair in each.pairs if pair.case.name in names]:
            pairs = pairs if each.affected else [Pair(p.case, p.case, "base") for p in pairs]
            suite, merged = only(each.suite, names), each.merged and only(each.merged, names)
            found.append(each._replace(suite=suite, pairs=pairs, merged=merged, affected=True))
    return found


def narrowed_report(report: Report) -> Report:
    """Leaves out what was weakened elsewhere, since not all of that was looked for."""
    named = (w for w in report.weakened if w.kind in ("case", "item"))
    weakened = tuple(each for each in named if each.case in report.only_cases)
    return report._replace(weakened=weakened).noted(NARROWED)
