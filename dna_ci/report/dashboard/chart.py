"""Lays out a trend, one step for each run. The macro `charts` draws it."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from dna_ci.comparison.history import Logged

POINTS = 90
_GAP = "answers missing"
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 332, 10, 126
_PLOT = {
    "width": 340,
    "height": 150,
    "left": _LEFT,
    "right": _RIGHT,
    "top": _TOP,
    "bottom": _BOTTOM,
}


class Point(NamedTuple):
    logged: Logged
    value: float | None  # None is a gap: answers were missing.
    bad: bool = False
    threshold: float | None = None  # The one that this value was held to.


class Mark(NamedTuple):
    x: float
    y: float
    value: str
    point: Point


class Chart(NamedTuple):
    title: str
    course: str  # In words, for a screen reader.
    latest: str
    tone: str  # Of the latest value.
    step: float
    radius: float
    ticks: list[tuple[float, str]]  # Each with its y.
    thresholds: list[tuple[float, float, float]]  # Left, right and y.
    lines: list[str]  # The points of each stretch between gaps.
    marks: list[Mark]
    gaps: int
    plot: dict[str, int] = _PLOT


def chart(
    title: str, points: Sequence[Point], show: Callable[[float], str], *, top: float | None = None
) -> Chart:
    """Places the points on an axis from 0 to `top`, or to the highest value."""
    points = points[-POINTS:]
    highest = top or max(max(p.value or 0, p.threshold or 0) for p in points) or 1
    step = (_RIGHT - _LEFT) / len(points)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(max(value / highest, 0), 1), 1)

    def mark(at: int, point: Point) -> Mark:
        value = _GAP if point.value is None else show(point.value)
        return Mark(round(_LEFT + step * (at + 0.5), 1), y(point.value or 0), value, point)

    marks = [mark(at, point) for at, point in enumerate(points)]
    thresholds = []
    for threshold, group in groupby(marks, lambda each: each.point.threshold):
        if threshold is not None:
            xs = [each.x for each in group]
            thresholds.append((xs[0] - step / 2, xs[-1] + step / 2, y(threshold)))
    stretches = groupby(marks, lambda each: each.point.value is None)
    values = [each.value for each in marks if each.point.value is not None]
    return Chart(
        title,
        course=f"from {values[0]} to {values[-1]}" if values else _GAP,
        latest=marks[-1].value,
        tone="muted" if points[-1].value is None else "bad" * points[-1].bad,
        step=step,
        radius=3 if step > 8 else 1.6,
        ticks=[(y(value), show(value)) for value in (0, highest / 2, highest)],
        thresholds=thresholds,
        lines=[" ".join(f"{m.x},{m.y}" for m in run) for gap, run in stretches if not gap],
        marks=marks,
        gaps=len(points) - len(values),
    )
