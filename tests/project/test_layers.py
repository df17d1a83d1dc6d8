"""Imports run one way, and the pure layers stay pure."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.support.project import ROOT

SHARED = (
    "version",
    "errors",
    "limits",
    "diagnostics",
    "tree",
    "leaks",
    "redaction",
    "files",
    "net",
)
LAYERS = (
    *SHARED,
    *("read", "scope", "compose", "evals", "verdict", "report", "forge", "ledger", "pipeline"),
    *("api", "cli", "__init__", "__main__"),
)
PURE = ("scope", "compose", "verdict", "report")
EFFECTS = {"subprocess", "socket", "requests", "tempfile", "shutil", "time", "random"}
EFFECTS |= {"dna_ci.files", "dna_ci.net", "dna_ci.read"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(ROOT.glob("dna_ci/**/*.py"))
}


def imports(node):
    """What a module imports when it runs, inside its functions too."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            for alias in child.names:
                whole = f"{child.module}.{alias.name}"
                yield whole if whole in MODULES else child.module
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


def layer(module):
    return LAYERS.index(module.split(".")[1])


def test_no_module_imports_from_a_layer_above_its_own():
    upward = [
        (name, other)
        for name, tree in MODULES.items()
        for other in imports(tree)
        if other.startswith("dna_ci.") and layer(other) > layer(name)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {name: set(imports(tree)) & MODULES.keys() for name, tree in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("pure", PURE)
def test_a_pure_layer_imports_nothing_with_effects(pure):
    for name, tree in MODULES.items():
        if name.startswith(f"dna_ci.{pure}."):
            used = {".".join(other.split(".")[:2]) for other in imports(tree)}
            assert not used & EFFECTS, name
            assert "os.environ" not in ast.unparse(tree), name
