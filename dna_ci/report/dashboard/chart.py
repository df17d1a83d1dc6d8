"""A trend as inline SVG, one step for each run."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from dna_ci.compare.history import Logged
from dna_ci.report.history import when
from dna_ci.report.page import escape
from dna_ci.report.text import count

_POINTS = 90
_GAP = "answers missing"
_WIDTH, _HEIGHT = 340, 150
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 332, 10, 126


class Point(NamedTuple):
    logged: Logged
    value: float | None  # None is a gap: answers were missing.
    bad: bool = False
    threshold: float | None = None  # The one that this value was held to.


def chart(
    title: str, points: Sequence[Point], show: Callable[[float], str], *, top: float | None = None
) -> str:
    """The axis runs from 0 to `top`, or to the highest value."""
    points = points[-_POINTS:]
    highest = top or max(max(p.value or 0, p.threshold or 0) for p in points) or 1
    step = (_RIGHT - _LEFT) / len(points)
    placed = [(round(_LEFT + step * (at + 0.5), 1), point) for at, point in enumerate(points)]

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(max(value / highest, 0), 1), 1)

    marks = [_rule(y(value), "grid") + _tick(y(value), show(value)) for value in _ticks(highest)]
    for threshold, group in groupby(placed, lambda pair: pair[1].threshold):
        if threshold is not None:
            xs = [x for x, _ in group]
            marks.append(_rule(y(threshold), "threshold", xs[0] - step / 2, xs[-1] + step / 2))
    for gap, group in groupby(placed, lambda pair: pair[1].value is None):
        if not gap:
            line = " ".join(f"{x},{y(point.value or 0)}" for x, point in group)
            marks.append(f'<polyline points="{line}"/>')
    radius = 3 if step > 8 else 1.6
    marks += [
        _gap(x, step, p) if p.value is None else _dot(x, y(p.value), radius, p, show(p.value))
        for x, p in placed
    ]
    return _figure(title, points, show, "".join(marks) + _dates(points))


def _figure(title: str, points: Sequence[Point], show: Callable[[float], str], marks: str) -> str:
    values = [show(point.value) for point in points if point.value is not None]
    span = f"from {values[0]} to {values[-1]}" if values else _GAP
    label, last = escape(f"{title}: {span}"), points[-1]
    latest, tone = (_GAP, "muted") if last.value is None else (values[-1], "bad" * last.bad)
    gaps = len(points) - len(values)
    legend = f'<p class="muted">Shaded: {count(gaps, "run")} with {_GAP}</p>' if gaps else ""
    return (
        f'<figure class="card"><figcaption><span>{escape(title)}</span>'
        f'<b class="{tone}">{escape(latest)}</b></figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">'
        f"{marks}</svg>{legend}</figure>"
    )


def _ticks(highest: float) -> tuple[float, ...]:
    return 0, highest / 2, highest


def _rule(y: float, kind: str, left: float = _LEFT, right: float = _RIGHT) -> str:
    return f'<line class="{kind}" x1="{left:.1f}" x2="{right:.1f}" y1="{y}" y2="{y}"/>'


def _tick(y: float, text: str) -> str:
    return f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{escape(text)}</text>'


def _dot(x: float, y: float, radius: float, point: Point, value: str) -> str:
    shape = f'cx="{x}" cy="{y}" r="{radius + point.bad}" class="{"bad" * point.bad}"'
    return f"<circle {shape}>{_tip(value, point.logged)}</circle>"


def _gap(x: float, step: float, point: Point) -> str:
    shape = f'x="{x - step / 2:.1f}" y="{_TOP}" width="{step:.1f}" height="{_BOTTOM - _TOP}"'
    return f"<rect {shape}>{_tip(_GAP, point.logged)}</rect>"


def _tip(value: str, logged: Logged) -> str:
    said = f"{value} · {when(logged.time)} · {(logged.commit or '')[:7]}"
    return f"<title>{escape(said)}</title>"


def _dates(points: Sequence[Point]) -> str:
    ends = ((_LEFT, "start", points[0]), (_RIGHT, "end", points[-1]))
    return "".join(
        f'<text x="{x}" y="{_HEIGHT - 6}" text-anchor="{side}">{escape(p.logged.time[:10])}</text>'
        for x, side, p in ends
    )
