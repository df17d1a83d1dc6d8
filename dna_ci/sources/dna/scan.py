"""Finds the documents below a folder, in the order in which DNA loads them."""

from collections.abc import Iterator
from functools import cache
from posixpath import basename

from dna_ci.documents.document import Document
from dna_ci.files.tree import FOLDERS, Tree, Unreadable, join
from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.sources.dna.bundles import SOUL_FILES, BundleFile
from dna_ci.sources.dna.kinds import MARKERS, Marker
from dna_ci.sources.dna.parser import Parser
from dna_ci.sources.dna.reading import (
    OVERLAYS,
    LoadFault,
    Reading,
    absent,
    combined,
    first_genome,
    refused,
    same_name,
    short_path,
    stray,
)

_BINARY = tuple(str.split(".png .jpg .jpeg .gif .pdf .zip .gz .tar .exe .so .dylib .bin .wasm"))
_MARKER_FILES = frozenset(marker.file for marker in MARKERS)
_IN_PROMPTS = ("Agent", "Skill", "Soul", "Guardrail", "KindDefinition")

Markers = tuple[Marker, ...]


class Scanner:
    def __init__(self, tree: Tree, parser: Parser, label: str = "") -> None:
        self.tree = tree
        self.parser = parser
        self._label = label  # Goes before the paths of a tree that is not the repository.
        self._scans: dict[tuple[str, Markers], Reading] = {}
        self._yaml = cache(lambda folder: combined([self._absent(folder), *self._files(folder)]))

    def scan(self, folder: str, custom: Markers = ()) -> Reading:
        if (folder, custom) not in self._scans:
            found = combined([*self._bundles(folder, MARKERS + custom), self._yaml(folder)])
            self._scans[folder, custom] = _first_of_each(found)
        return self._scans[folder, custom]

    def genome(self, folder: str) -> Document | None:
        """The first Genome, found without reading the files after it."""
        return first_genome(each for found in self._files(folder) for each in found.documents)

    def dependency(self, folder: str, custom: Markers) -> Reading:
        """A dependency's folder: a bundle, else its own YAML files, else its subfolders."""
        readings, pending, seen = [], [folder], set()
        while pending:
            folder = pending.pop()
            if self.tree.resolve(folder) in seen:
                continue
            seen.add(self.tree.resolve(folder))
            found = combined([self._absent(folder), self._bundle(folder, MARKERS + custom)])
            if not found.documents:
                names = [name for name in self.tree.entries(folder) if name.endswith(".yaml")]
                found = combined([found, *(self._file(join(folder, n), False) for n in names)])
            if not found.documents and not found.records:
                pending += reversed(self.subfolders(folder))
            readings.append(found)
        return combined(readings)

    def subfolders(self, folder: str) -> list[str]:
        return [
            join(folder, name)
            for name, kind in self.tree.entries(folder).items()
            if kind in FOLDERS or (kind == "link" and self.tree.kind(join(folder, name)) in FOLDERS)
        ]

    def _absent(self, folder: str) -> Reading:
        return Reading(faults=tuple(absent(self.tree, folder, fatal=True)))

    def _bundles(self, root: str, markers: Markers) -> Iterator[Reading]:
        read = set()
        for marker in self._markers(root, markers):
            if marker.file not in read:
                yield (found := self._read_bundle(root, marker))
                read |= {document.marker for document in found.documents}
        pending, seen = self._entered(root), {self.tree.resolve(root)}
        while pending:
            folder = pending.pop()
            found = self._bundle(folder, markers)
            yield found
            if found.documents:
                yield Reading(faults=tuple(self._hidden(folder, found.documents[0], markers)))
            elif self.tree.resolve(folder) not in seen:
                seen.add(self.tree.resolve(folder))
                pending += self._entered(folder)

    def _entered(self, folder: str) -> list[str]:
        """The subfolders that may hold bundles, last first."""
        names = ((path, basename(path)) for path in reversed(self.subfolders(folder)))
        return [path for path, name in names if name not in OVERLAYS and name[0] != "_"]

    def _markers(self, folder: str, markers: Markers) -> list[Marker]:
        entries = self.tree.entries(folder)
        found = [m for m in markers if m.file in entries and self.tree.kind(join(folder, m.file))]
        names = {marker.file for marker in found}
        if "SOUL.md" in names or "soul.json" in names:
            outranked = ("AGENTS.md", "soul.json" if "SOUL.md" in names else "")
            return [marker for marker in found if marker.file not in outranked]
        return found

    def _bundle(self, folder: str, markers: Markers) -> Reading:
        readings = []
        for marker in self._markers(folder, markers):
            readings.append(self._read_bundle(folder, marker))
            if readings[-1].documents:
                break
        return combined(readings)

    def _read_bundle(self, folder: str, marker: Marker) -> Reading:
        path = join(folder, marker.file)
        if self.tree.kind(path) != "file":
            return Reading()
        try:
            files = {marker.file: self._read(path)}
            for name in SOUL_FILES if marker.kind.name == "Soul" else ():
                if self.tree.kind(path := join(folder, name)) == "file":
                    files[name] = self._read(path)
        except Unreadable as error:
            return self._refused(path, error, fatal=True) if marker.kind.composed else Reading()
        if marker.file == "SKILL.md":
            files.update(self._companions(folder, ""))
        elif marker.file == "AGENT.md" and b"instruction_file" in (data := files[marker.file].data):
            files.update(self._companions(folder, data.decode(errors="replace")))
        return self.parser.bundle(basename(folder), marker, files)

    def _companions(self, folder: str, naming: str) -> Iterator[tuple[str, BundleFile]]:
        """A bundle's other files. A prompt needs only those that stand in `naming`."""
        for path, _ in self._walk(folder, ()):
            name = path[len(folder) + 1 :]
            try:
                if not path.endswith(_BINARY):
                    yield name, self._read(path, needed=name in naming)
            except Unreadable:
                continue  # No layout reads these, and `_files` reports a link that leads nowhere.

    def _hidden(self, folder: str, winner: Document, markers: Markers) -> Iterator[LoadFault]:
        """The bundles that DNA never finds, because it takes the folder for another one."""
        lost = {m.file for m in markers if m.kind.name in _IN_PROMPTS or m.kind.custom}
        own = SOUL_FILES if winner.kind == "Soul" else (winner.marker,)
        for path, _ in self._walk(folder, OVERLAYS):
            inside = path[len(folder) + 1 :]
            if basename(path) in lost and inside not in own and "/_" not in f"/{inside}":
                # A skill may well carry samples of other bundles.
                is_sample = winner.kind == "Skill" and "/" in inside
                severity: Severity = "warning" if is_sample else "error"
                message = f"this is never loaded: {winner.path} makes its folder one {winner.kind}"
                hint = f"move or rename {winner.marker}, or give this bundle a folder outside it"
                shown, subject = self._label + path, short_path(path)
                found = Diagnostic("hidden-bundle", shown, 1, message, hint, severity, "", subject)
                yield LoadFault(found)

    def _walk(self, root: str, skipped: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
        """Each path below a folder, and whether it is in a bundle.

        A folder that is linked or skipped is given, and not entered.
        """
        pending = [(root, iter(self.tree.entries(root).items()), False)]
        while pending:
            folder, entries, in_bundle = pending[-1]
            for name, kind in entries:
                path = f"{folder}/{name}"
                if kind != "folder" or name.endswith(".yaml") or name in skipped:
                    yield path, in_bundle
                else:
                    inner = self.tree.entries(path)
                    is_bundle = in_bundle or not _MARKER_FILES.isdisjoint(inner)
                    pending.append((path, iter(inner.items()), is_bundle))
                    break
            else:
                pending.pop()

    def _files(self, root: str) -> Iterator[Reading]:
        for path, in_bundle in self._walk(root, OVERLAYS):
            if path.endswith((".yaml", ".yml")):
                yield self._file(path, in_bundle)
            else:
                yield Reading(faults=tuple(stray(self.tree, root, path, in_bundle)))

    def _file(self, path: str, in_bundle: bool) -> Reading:
        try:
            found = self.parser.file(*self._read(path), in_bundle)
        except Unreadable as error:
            return self._refused(path, error, fatal=path.endswith(".yaml"))
        if in_bundle and found.faults:
            # Bundles carry templates and samples, which need not be valid YAML.
            errors = (fault for fault in found.faults if fault.diagnostic.severity == "error")
            return found._replace(faults=tuple(errors))
        return found

    def _read(self, path: str, *, needed: bool = True) -> BundleFile:
        shown = self._label + self.tree.resolve(path)
        return BundleFile(shown, self.tree.read(path, needed=needed))

    def _refused(self, path: str, error: Unreadable, *, fatal: bool) -> Reading:
        return Reading(faults=(refused(self.tree, path, error, fatal=fatal),))


def _first_of_each(found: Reading) -> Reading:
    first: dict[object, Document] = {}
    faults = list(found.faults)
    for document in found.documents:
        kept = first.setdefault(document.key, document)
        is_snapshot = document.kind == "Genome" and "/versions/" in document.path
        differs = kept.path != document.path and kept.spec != document.spec
        if differs and document.name and not is_snapshot:
            faults.append(LoadFault(same_name(document, kept, "shadowed-document", "warning")))
    return Reading(tuple(first.values()), found.records, tuple(faults))
