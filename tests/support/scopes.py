"""Scopes written file by file, for the tests of reading and composing."""

from dna_ci.files.tree import Tree
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.folder import DnaFolder
from dna_ci.sources.dna.kinds import BUILT_IN
from dna_ci.sources.dna.parser import Parser


def doc(kind, name, *spec):
    """A document whose name is on line 4, and whose lines of spec start on line 6."""
    api_version = BUILT_IN[kind].api_version if kind in BUILT_IN else "acme.test/v1"
    head = f"apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\nspec:\n"
    return head + "".join(f"  {line}\n" for line in spec)


def agent(*spec):
    return doc("Agent", "a", *spec)


def card_kind(*more, body_as="text"):
    """The definition of `Card`, a Kind of bundles with the marker CARD.md."""
    return doc(
        "KindDefinition",
        "card",
        *("target_api_version: acme.test/v1", "target_kind: Card", "alias: acme-card"),
        *("origin: acme.test", "approved_by: dev", "plane: composition"),
        f"storage: {{type: bundle, container: cards, marker: CARD.md, body_as: {body_as}}}",
        *more,
    )


class Link(str):
    """In place of a file's content: a link to this path."""


def write_scope(project, files):
    """Paths start from the scope `s`, which has the agent `a` unless `a.yaml` is None."""
    scope = project.path / ".dna" / "s"
    scope.mkdir(parents=True, exist_ok=True)
    for path, content in {"a.yaml": agent("instruction: Hi."), **files}.items():
        if isinstance(content, Link):
            (scope / path).parent.mkdir(parents=True, exist_ok=True)
            (scope / path).symlink_to(content)
        elif content is not None:
            project.write(f".dna/s/{path}", content)
    return project


def diagnostics(project):
    run = project.run("validate", "--json")
    found = run.json["diagnostics"]
    assert run.code == (2 if any(d["severity"] == "error" for d in found) else 0)
    return found


class Memory:
    """Files in a dict as `Files`, for property tests that need hundreds of scopes."""

    def __init__(self, files):
        self.read = files.__getitem__
        self._folders = {}
        for path in files:
            kind = "file"
            while path:
                path, _, name = path.rpartition("/")
                self._folders.setdefault(path, {})[name] = kind
                kind = "folder"

    def kind(self, path):
        folder, _, name = path.rpartition("/")
        return self._folders[folder].get(name)

    def entries(self, folder):
        return self._folders[folder]


def composer_of(files, parser=None):
    return Composer(DnaFolder(Tree(Memory(files)), ".dna", parser or Parser()))
