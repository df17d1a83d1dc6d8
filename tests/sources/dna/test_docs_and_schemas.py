import ast
import re

import pytest
from jsonschema import Draft7Validator

from dna_ci.sources.dna.kinds import FIELDS
from dna_ci.sources.dna.schemas import KINDS, schema
from tests.support.manual import examples, page
from tests.support.project import ROOT

PAGE = "docs/diagnostics.md"
MAKERS = {"Diagnostic", "Unreadable", "diagnostic", "warning", "fault", "_at"}
WORD = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+"
# Codes that reach a Diagnostic by way of a variable are told by how they start.
FAMILIES = ("bad-", "unknown-", "missing-", "duplicate-", "wrong-", "dangling-")


def literals():
    """Every hyphenated word in the source, and those of them that are surely codes."""
    words, codes = set(), set()
    for path in (ROOT / "dna_ci").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and re.fullmatch(WORD, str(node.value)):
                words.add(node.value)
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in MAKERS:
                codes |= {arg.value for arg in node.args[:2] if isinstance(arg, ast.Constant)}
    return words, (codes & words) | {word for word in words if word.startswith(FAMILIES)}


def test_the_page_lists_each_code_and_no_other():
    cells = re.findall(r"(?m)^\| (`.*?) \| (?:error|warning|either) \|", page(PAGE))
    listed = re.findall(WORD, " ".join(cells))
    words, codes = literals()
    assert len(listed) == len(set(listed))
    assert codes - set(listed) == set()
    assert set(listed) - words == set()


def test_the_example_is_what_validate_prints(folder):
    folder.shop().add("Agent", "clerk", instruction="You are polite.", skills=["refund"])
    folder.replace(".dna/shop/agents/clerk.yaml", "skills:\n  - refund", "skills: [refund]")
    assert examples(PAGE, "text")[0] in folder.run("validate").out


@pytest.mark.parametrize("kind", KINDS)
def test_each_schema_is_printed_whole(folder, kind):
    printed = folder.run("schema", kind).json
    Draft7Validator.check_schema(printed)
    assert printed["properties"]["kind"] == {"const": kind}
    assert set(re.findall(r"#/\$defs/(\w+)", str(printed))) <= set(printed.get("$defs", ()))


@pytest.mark.parametrize("kind", FIELDS)
def test_each_field_that_dna_keeps_is_described(kind):
    described = schema(kind)["properties"]["spec"]["properties"]
    assert [field for field in FIELDS[kind] if "description" not in described.get(field, {})] == []
