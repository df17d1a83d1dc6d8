"""The rules of docs/architecture.md. Imports inside functions and for types count too."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from tests.support.project import ROOT

LAYERS = (
    *(
        "version",
        "errors",
        "limits",
        "tables",
        "wording",
        "search",
        "leaks",
        "redaction",
        "net",
        "children",
    ),
    *("model", "files", "documents", "datasets", "checks", "sources", "run", "comparison"),
    *("review", "report", "forge", "ledger", "release", "commands", "compat", "web", "cli"),
    *("__init__", "__main__"),
)
PURE = ("model", "documents", "comparison", "review", "report")
EFFECTS = {"subprocess", "socket", "requests", "tempfile", "shutil", "time", "random", "dna_ci.net"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(ROOT.glob("dna_ci/**/*.py"))
}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                forms = (f"{node.module}.{alias.name}", f"{node.module}.__init__")
                yield next((name for name in forms if name in MODULES), node.module)


def layer(module):
    return LAYERS.index(module.split(".")[1])


def outside(*prefixes):
    allowed = tuple(f"dna_ci.{prefix}" for prefix in prefixes)
    return {name: tree for name, tree in MODULES.items() if not name.startswith(allowed)}


def test_no_module_imports_from_a_layer_after_its_own():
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
    for name in (name for name in MODULES if name.startswith(f"dna_ci.{pure}.")):
        assert not EFFECTS.intersection(imports(MODULES[name])), name


def test_dna_is_known_to_its_source_and_its_own_commands_alone():
    others = outside("sources.dna.", "sources.table", "compat.", "cli.evals")
    knowing = [name for name, tree in others.items() if "sources.dna" in " ".join(imports(tree))]
    assert knowing == []


def test_only_the_server_needs_the_extra():
    for name, tree in outside("web.").items():
        used = {other.removeprefix("dna_ci.").partition(".")[0] for other in imports(tree)}
        assert not used & {"flask", "waitress", "werkzeug", "web"}, name


def test_only_an_entry_point_prints_or_reads_the_environment():
    banned = {
        "print",
        "sys.stdout.write",
        "sys.stderr.write",
        "os.environ",
        "os.getenv",
        "os.getcwd",
    }
    found = [
        (name, node.lineno)
        for name, tree in outside("cli.", "compat.kernel").items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in banned
    ]
    assert found == []


def test_imports_stand_at_the_top_but_for_a_few_doors():
    doors = {
        (name, other)
        for name, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for other in imports(node)
    }
    assert len(doors) <= 18, sorted(doors)


def test_no_two_classes_share_a_name():
    tops = (node for tree in MODULES.values() for node in tree.body)
    names = Counter(node.name for node in tops if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []
