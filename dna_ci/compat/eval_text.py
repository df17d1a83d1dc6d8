"""The text of the `eval` commands, line for line as DNA prints it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.report.plain import inert, table

_MARKS = {"passed": "✓", "failed": "✗", "error": "!", "skipped": "-"}


def run_lines(spec: Mapping[str, Any]) -> Iterator[str]:
    for row in spec["results"]:
        yield f"  {_MARKS[row['status']]} {row['case']}  [{row['status']}]"
        if row.get("error"):
            yield f"      · {row['error']}"
        for check in row.get("checks") or ():
            if not check["passed"]:
                name = check.get("label", check["type"])
                yield f"      · {name}: {check.get('detail', 'failed')}"
    counts = (f"{spec.get(key, 0)} {key}" for key in ("passed", "failed", "errored", "skipped"))
    yield f"{' · '.join(counts)} (total {spec['total']})"


def comparison_lines(pin: str, run: str, compared: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"vs baseline {pin} ({run}): {len(compared['regressions'])} regression(s) · "
        f"{len(compared['improvements'])} improvement(s) · {len(compared['unchanged'])} unchanged"
    )
    yield from (f"  ✗ REGRESSION: {case}" for case in compared["regressions"])
    yield from (f"  ✓ improved: {case}" for case in compared["improvements"])


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The header, a rule and the rows. Like DNA's, the last column is padded too."""
    cells = [[inert(cell) for cell in row] for row in (header, *rows)]
    rule = ["-" * max(map(len, column)) for column in zip(*cells, strict=True)]
    return table([cells[0], rule, *cells[1:]])
