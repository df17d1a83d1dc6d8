"""Finds the cells of a table that are read as text, though they may mean something else."""

import re
from collections.abc import Iterator

from dna_ci.datasets.layout import Layout
from dna_ci.datasets.rows import DatasetFile
from dna_ci.model.case import Problem

_BLANKS = ("NA", "nan", "NaN", "<NA>")  # As R and pandas write a missing value.
_NUMBERS = re.compile(r"\[\s*-?[\d.]++(?:[\s,]++-?[\d.]++)*+\s*\]")


def doubtful_cells(file: DatasetFile, layout: Layout) -> Iterator[tuple[int, str, Problem]]:
    """The first such cell of each column, with its line and its heading."""
    for column in ("input", "expected", "expected_facts", "context"):
        if not (file.is_table and (origin := layout.get(column))):
            continue
        heading = origin.headings[0]
        may_list = column == "expected" and origin.how != "named"
        for line, cells in file.rows:
            cell = cells.get(heading, "")
            if cell in _BLANKS:
                hint = "if it stands for a missing value, leave the cell blank"
            elif may_list and _NUMBERS.fullmatch(cell):
                hint = 'if any one of the numbers will do, put each in quotes, as in ["30", "31"]'
            else:
                continue
            message = f"{cell[:80]!r} under {heading.strip()!r} is read as one text"
            yield line, heading, Problem(message, hint, "doubtful-cell", "warning")
            break
