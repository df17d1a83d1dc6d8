"""What people and spreadsheets put in a table is read as it was meant, or reported."""

import pytest

from tests.support.dataset_files import dataset, problems, read, rows


@pytest.mark.parametrize("cell", ["#NAME?", "#N/A", "#REF!", "#DIV/0!"])
def test_a_failed_formula_is_no_reference(shop, cell):
    [found] = problems(dataset(shop, "a.csv", f"input,expected,other\nHi,{cell},\nHo,x,{cell}\n"))
    assert (found["severity"], found["line"]) == ("error", 2) and cell in found["message"]
    dataset(shop, "a.csv", "input,expected\nHi,x\n")
    assert shop.run("dataset", "add", "goldens", "--input", "Ho", "--expected", cell).code == 0
    assert rows(shop, "a.csv")[-1].values["expected"] == cell


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("expected", '"=""00501"""', "00501"),
        ("expected", "=SUM(A1)", "=SUM(A1)"),
        ("expected_facts", '"1. 30 days\n2) a receipt"', ["30 days", "a receipt"]),
        ("expected_facts", '"1. Mai\n3. Oktober"', ["1. Mai", "3. Oktober"]),
        ("expected_facts", "1. Mai", ["1. Mai"]),
        *(("critical", cell, True) for cell in ("x", "Y", "1.0")),
        ("critical", "0.0", False),
    ],
)
def test_a_cell_is_read_as_it_was_meant(shop, column, cell, value):
    assert read(shop, "a.csv", f"input,{column}\nHi,{cell}\n")[0][column] == value


@pytest.mark.parametrize(
    ("headings", "severity"),
    [
        ("expected_facts,expected_facts_2", "error"),
        ("expected_facts,expected_facts.1", "error"),
        ("expected_facts,Fact 2", "error"),
        ("expected,Answer 2", "warning"),
        ("expected,must_not_contain", "warning"),
        ("expected,assert", "warning"),
        ("expected,Forbidden words", "warning"),
    ],
)
def test_a_further_check_is_not_dropped_in_silence(shop, headings, severity):
    [found] = problems(dataset(shop, "a.csv", f"input,{headings}\nHi,a,b\n"))
    assert found["severity"] == severity and headings.split(",")[1] in found["message"]


def test_a_refused_edit_says_what_would_be_misread(shop):
    dataset(shop, "a.csv", "question,reference\nHi,x\n")
    run = shop.run("dataset", "add", "goldens", "--input", "Ho", "--expected", '["a", "b"]')
    assert run.code == 2 and "the expected on line 3 would be read as a list" in run.err
