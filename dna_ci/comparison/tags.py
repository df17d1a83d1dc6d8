"""The scores of a suite or an experiment for each tag."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from dna_ci.comparison.metrics import mean_of
from dna_ci.comparison.report import CaseReport, SuiteReport, TagScore
from dna_ci.model.case import Case
from dna_ci.model.sample import Sample


def tagged(report: CaseReport, case: Case, samples: Sequence[Sample]) -> CaseReport:
    if not (tags := case.tags):
        return report
    drawn = samples if samples and samples[0].status != "skipped" else ()
    rate, score = mean_of(case, drawn, "pass_rate"), mean_of(case, drawn, "mean_score")
    return report._replace(tags=tags, pass_rate=rate, mean_score=score)


def with_tags(suite: SuiteReport) -> SuiteReport:
    """Works the scores out from the cases, so that they also hold for the legs of a matrix."""
    groups: dict[str, list[CaseReport]] = defaultdict(list)
    for case in suite.cases:
        for tag in case.tags:
            groups[tag] += [case] if case.pass_rate is not None else []
    scores = (
        TagScore(tag, len(own), _mean(c.pass_rate for c in own), _mean(c.mean_score for c in own))
        for tag, own in sorted(groups.items())
    )
    return suite._replace(tags=tuple(scores))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None
