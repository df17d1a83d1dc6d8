"""A trend as inline SVG, one step for each run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dna_ci.report.history import when
from dna_ci.report.page import escape
from dna_ci.verdict.history import Logged

_POINTS = 90
_WIDTH, _HEIGHT = 340, 150
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 332, 10, 126


class Point(NamedTuple):
    logged: Logged
    value: float
    bad: bool = False


def chart(
    title: str,
    points: Sequence[Point],
    show: Callable[[float], str],
    *,
    top: float | None = None,
    threshold: float | None = None,
) -> str:
    """The axis runs from 0 to `top`, or to the highest value."""
    points = points[-_POINTS:]
    highest = top or max(threshold or 0, *(point.value for point in points)) or 1
    step = (_RIGHT - _LEFT) / len(points)
    xs = [round(_LEFT + step * (at + 0.5), 1) for at in range(len(points))]

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(max(value / highest, 0), 1), 1)

    marks = [_rule(y(value), "grid") + _tick(y(value), show(value)) for value in _ticks(highest)]
    if threshold is not None:
        marks.append(_rule(y(threshold), "threshold"))
    line = " ".join(f"{x},{y(point.value)}" for x, point in zip(xs, points, strict=True))
    marks.append(f'<polyline points="{line}"/>')
    radius = 3 if step > 8 else 1.6
    marks += [_dot(x, y(p.value), radius, p, show) for x, p in zip(xs, points, strict=True)]
    latest = show(points[-1].value)
    label = escape(f"{title}: from {show(points[0].value)} to {latest}")
    return (
        f'<figure class="card"><figcaption><span>{escape(title)}</span>'
        f'<b class="{"bad" * points[-1].bad}">{escape(latest)}</b></figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">'
        f"{''.join(marks)}{_dates(points)}</svg></figure>"
    )


def _ticks(highest: float) -> tuple[float, ...]:
    return 0, highest / 2, highest


def _rule(y: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{_LEFT}" x2="{_RIGHT}" y1="{y}" y2="{y}"/>'


def _tick(y: float, text: str) -> str:
    return f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{escape(text)}</text>'


def _dot(x: float, y: float, radius: float, point: Point, show: Callable[[float], str]) -> str:
    logged = point.logged
    said = escape(f"{show(point.value)} · {when(logged.time)} · {(logged.commit or '')[:7]}")
    shape = f'cx="{x}" cy="{y}" r="{radius + point.bad}" class="{"bad" * point.bad}"'
    return f"<circle {shape}><title>{said}</title></circle>"


def _dates(points: Sequence[Point]) -> str:
    ends = ((_LEFT, "start", points[0]), (_RIGHT, "end", points[-1]))
    return "".join(
        f'<text x="{x}" y="{_HEIGHT - 6}" text-anchor="{side}">{escape(p.logged.time[:10])}</text>'
        for x, side, p in ends
    )
