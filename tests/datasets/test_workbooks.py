"""A workbook gives what a person sees in it, or an error."""

import io
import zipfile
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook

from dna_ci.datasets.sheet_cells import MOST_UNPACKED_BYTES
from tests.support.dataset_files import dataset, problems, raw, read

ROWS = [["Question", "Expected", "Owner"], ["q", "a", "dev"], ["r", "b", "ops"]]
ITEMS = [{"input": "q", "expected": "a"}, {"input": "r", "expected": "b"}]


def book(edit=None, rows=ROWS):
    made = Workbook()
    for row in rows:
        made.active.append(row)
    if edit:
        edit(made.active)
    made.save(saved := io.BytesIO())
    return saved.getvalue()


def rewritten(data, *pairs):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in pairs:
                content = content.replace(before, after)
            new.writestr(name, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def second_sheet(rows, state="visible"):
    def edit(sheet):
        other = sheet.parent.create_sheet("Other", 0)
        other.sheet_state, sheet.parent.active = state, 1
        for row in rows:
            other.append(row)

    return edit


def hide(kind, key):
    return lambda sheet: setattr(getattr(sheet, f"{kind}_dimensions")[key], "hidden", True)


def holding(value, form="General"):
    def edit(sheet):
        sheet["B2"], sheet["B2"].number_format = value, form

    return book(edit)


FORMULA = holding('=LOWER("A")')
CALCULATED = (b' fullCalcOnLoad="1"', b"")
SAME = {
    "plain": book(),
    "title": book(lambda sheet: sheet.merge_cells("A1:C1"), [["Goldens"], [], *ROWS]),
    "offset": book(rows=[[], *([None, *row] for row in ROWS)]),
    "hidden sheet": book(second_sheet(ROWS[:2], "hidden")),
    "sheet of notes": book(second_sheet([["Read me"]])),
    "hidden other column": book(hide("column", "C")),
    "wrong size": rewritten(book(), (b'ref="A1:C3"', b'ref="A1:A1"')),
    "formula": rewritten(
        FORMULA,
        CALCULATED,
        (b'"B2"', b'"B2" t="str"'),
        (b"<v />", b"<v>a</v>"),
        (b"<v></v>", b"<v>a</v>"),
    ),
}


@pytest.mark.parametrize("how", SAME)
def test_every_way_of_laying_out_a_sheet_gives_the_same_items(shop, how):
    assert read(shop, "a.xlsx", SAME[how]) == ITEMS


@pytest.mark.parametrize(
    ("value", "form", "seen"),
    [
        (30, "General", "30"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (1.1, "0.00", "1.10"),
        (2.5, "0", "3"),
        (0.15, "0%", "15%"),
        (501, "00000", "00501"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-5, "#,##0\\ [$€-407]", "-5 €"),
        (date(2024, 1, 2), "mm-dd-yy", "2024-01-02"),
        (date(2024, 1, 2), "dd/mm/yyyy", "02/01/2024"),
        (date(2024, 1, 2), "[$-409]mmmm\\ d\\,\\ yyyy;@", "January 2, 2024"),
        (datetime(2024, 1, 2, 3, 4), "yyyy-mm-dd h:mm:ss", "2024-01-02 3:04:00"),
        (time(15, 4), "h:mm AM/PM", "3:04 PM"),
        ("one_x000D_\ntwo", "General", "one\ntwo"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(shop, value, form, seen):
    assert read(shop, "a.xlsx", holding(value, form))[0]["expected"] == seen


def test_a_cell_that_is_merged_down_counts_for_each_of_its_rows(shop):
    found = read(shop, "a.xlsx", book(lambda sheet: sheet.merge_cells("B2:B3")))
    assert [item["expected"] for item in found] == ["a", "a"]


def test_items_at_names_the_sheet(shop):
    assert read(shop, "a.xlsx", book(second_sheet(ROWS[:2])), items_at="Other") == ITEMS[:1]


def merged(span):
    merge = f'</sheetData><mergeCells><mergeCell ref="{span}"/></mergeCells>'
    return rewritten(book(), (b"</sheetData>", merge.encode()))


REFUSED = {
    "no saved result": lambda: rewritten(FORMULA, CALCULATED),
    "its formula": lambda: rewritten(FORMULA, (b"<v />", b"<v>0</v>")),
    "shows #N/A": lambda: holding("#N/A"),
    "'# ?/?'": lambda: holding(0.5, "# ?/?"),
    "'[$-407]d mmmm'": lambda: holding(date(2024, 1, 2), "[$-407]d mmmm"),
    "input: its row or column is hidden": lambda: book(hide("row", 2)),
    "expected: its row or column is hidden": lambda: book(hide("column", "B")),
    "merged with one beside it": lambda: merged("A2:B2"),
    "merged with the cell below": lambda: merged("A1:A2"),
    "`items_at: Other` or `items_at: Sheet`": lambda: book(second_sheet(ROWS)),
    "has no heading": lambda: book(rows=[*ROWS, ["s", "c", None, "stray"]]),
    "1,000,000 cells": lambda: merged("A2:XFD1048576"),
    "unpacks to more": lambda: rewritten(
        book(), (b"</sheetData>", b" " * MOST_UNPACKED_BYTES + b"</sheetData>")
    ),
    "not a workbook": lambda: rewritten(book(), (b'<row r="3"', b'<row r="999999999"')),
    "that can be read": lambda: rewritten(
        book(), (b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet')
    ),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_a_person_might_see_otherwise_is_refused(shop, words):
    [found] = problems(dataset(shop, "a.xlsx", REFUSED[words]()))
    assert found["severity"] == "error"
    assert words in found["message"] + found["hint"]


@pytest.mark.parametrize(
    "command", ["add goldens --input s", "reject goldens q", "draft goldens --model small"]
)
def test_a_workbook_is_not_edited_and_no_model_is_called_for_it(shop, command):
    run = dataset(shop, "a.xlsx", SAME["plain"]).run("dataset", *command.split())
    assert (run.code, raw(shop, "a.xlsx")) == (2, SAME["plain"])
    assert "a workbook is not edited" in run.err
