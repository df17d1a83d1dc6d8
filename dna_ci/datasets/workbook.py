"""Items in one sheet of an .xlsx workbook."""

from dna_ci.datasets import grid
from dna_ci.datasets.rows import BadFile, Edits, Unclear
from dna_ci.datasets.sheet_cells import MERGED, Seen, name_one, read_sheets
from dna_ci.errors import Invalid
from dna_ci.model.dataset import FileKeys


class Sheet:
    is_table = True

    def __init__(self, data: bytes, keys: FileKeys) -> None:
        sheets = read_sheets(data, keys.items_at)
        title, top = _choose(sheets, keys)
        records = sheets[title].records
        self.found_at = title if len(sheets) > 1 else None
        line, written = records[top]
        titles = (each for each in records[:top] if not each[1][0].startswith("#"))
        grid.refuse_items_above(((n, _unmerged(cells)) for n, cells in titles), records[top])
        width = max(len(cells) for _, cells in records[top:])
        names = grid.unique_headings(
            [*map(str, _unmerged(written)), *[""] * (width - len(written))]
        )
        body = [record for record in records[top + 1 :] if record[1] != written]
        if body and body[0][0] in sheets[title].continuing and body[0][0] == line + 1:
            raise BadFile(line, "a heading is merged with the cell below it", MERGED[1])
        grid.refuse_stray_cells(names, body, "give its column a heading, or clear the cell")
        self.headings = dict.fromkeys(filter(None, names), line)
        self.rows = [grid.row_of(names, *record) for record in body]

    def edited(self, edits: Edits) -> str:
        message = "a workbook is not edited, because its formulas, charts or styles could be lost"
        raise Invalid(message, "make the change in a spreadsheet, or keep the items as CSV")


def _unmerged(cells: list[str]) -> list[str]:
    return ["" if isinstance(cell, Unclear) and cell.why == MERGED else cell for cell in cells]


def _choose(sheets: dict[str, Seen], keys: FileKeys) -> tuple[str, int]:
    """The one sheet that has a header, and the index of that row."""
    tops, faults = {}, []
    for title, seen in sheets.items():
        try:
            tops[title] = grid.find_header(seen.records[: grid.TITLE_LINES], keys)
        except BadFile as error:
            faults.append(error)
    if len(tops) > 1:
        raise BadFile(1, "several sheets hold items", name_one(list(tops)))
    if not tops:
        raise faults[0] if faults else BadFile(1, "the workbook shows no cells", "add a header")
    return tops.popitem()
