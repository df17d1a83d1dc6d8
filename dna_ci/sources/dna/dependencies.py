"""The documents that a Genome's `dependencies` bring in."""

import re
from collections.abc import Callable, Iterator
from posixpath import basename
from typing import Any

from dna_ci.documents.document import Document, brief, sequence
from dna_ci.errors import Undecided
from dna_ci.files.tree import FOLDERS, Tree, Unreadable, join
from dna_ci.model.diagnostic import Severity
from dna_ci.sources.dna.reading import LoadFault, Reading, absent, combined
from dna_ci.sources.dna.scan import Markers, Scanner

FetchTree = Callable[[str, str, str | None], Tree]

_CACHE_ONLY = ("http", "https", "registry", "helix")
_OLD_KEYS = ("skills", "souls", "agents", "actors", "guardrails")
_GITHUB = r"github:([^/@]+)/([^/@]+)(?:/([^@]*))?(?:@(.+))?"


class Dependencies:
    def __init__(self, scanner: Scanner, dna_path: str, fetch: FetchTree | None) -> None:
        self._scanner = scanner
        self._tree = scanner.tree
        self._dna_path = dna_path
        self._fetch = fetch
        self._fetched: dict[tuple[str, str, str | None], Scanner | Undecided] = {}

    def read(self, scope: str, genome: Document, markers: Markers, *, remote: bool) -> Reading:
        """What they hold. With `remote`, also those outside the repository, which may raise."""
        declared = genome.spec.get("dependencies") or []
        if not isinstance(declared, list) or not all(map(_is_well_formed, declared)):
            return _malformed(genome)
        readings, taken = [], set()
        for index, entry in enumerate(declared):
            one = _Dependency(genome, index, entry, markers)
            if one.cache_name in taken:
                cause = (
                    "DNA takes it for an earlier dependency, whose cache folder has the same name"
                )
                readings.append(one.lost(cause, "list all its items under the first one"))
                continue
            readings.append(self._one(scope, one, remote))
            if readings[-1].documents:
                taken.add(one.cache_name)
        return combined(readings)

    def _one(self, scope: str, one: "_Dependency", remote: bool) -> Reading:
        cache = join(self._dna_path, "..", ".dna-cache", scope, one.cache_name)
        cached = None
        if self._tree.kind(cache) == "folder":
            cached = one.load(self._scanner, self._scanner.subfolders(cache))
        if one.scheme not in ("local", "github", *_CACHE_ONLY):
            return one.lost("its scheme is unknown", "start it with `local:` or `github:`")
        if cached is not None and one.scheme != "local":
            return cached
        if old := next((key for key in _OLD_KEYS if key in one.entry), None):
            return one.lost(f"DNA no longer reads `{old}` here", "write `items: [{kind, names}]`")
        if one.scheme == "local":
            return one.compare(self._local(one), cached)
        return self._remote(one) if remote else Reading()

    def _local(self, one: "_Dependency") -> Reading:
        path = one.source.removeprefix("local:")
        try:
            folder = self._tree.resolve(
                path if path.startswith("/") else join(self._dna_path, path)
            )
        except Unreadable as error:
            message = f"the dependency {one.source!r} leads outside the repository or in a circle"
            return one.fault(error.code, message, error.hint or "", fatal=True)
        if fault := next(absent(self._tree, folder), None):
            message = f"the dependency {one.source!r} is in a submodule that is not checked out"
            return one.fault("bad-dependency", message, fault.diagnostic.hint, fatal=True)
        return one.select(self._scanner, folder)

    def _remote(self, one: "_Dependency") -> Reading:
        match = re.fullmatch(_GITHUB, one.source)
        if one.scheme == "github" and not match:
            return one.lost("it names no repository", "write `github:OWNER/REPO[/PATH][@REF]`")
        if not match or not self._fetch:
            message = f"the dependency {one.source!r} of {one.genome.path} is not in .dna-cache"
            hint = "let DNA load the scope once, and keep the .dna-cache it writes"
            raise Undecided(message, hint)
        owner, repo, path, ref = match.groups()
        if (owner, repo, ref) not in self._fetched:
            try:
                tree, label = self._fetch(owner, repo, ref), f"github:{owner}/{repo}/"
                self._fetched[owner, repo, ref] = Scanner(tree, self._scanner.parser, label)
            except Undecided as error:
                self._fetched[owner, repo, ref] = error
        scanner = self._fetched[owner, repo, ref]
        if isinstance(scanner, Undecided):
            raise scanner
        return one.select(scanner, (path or "").strip("/"))


class _Dependency:
    def __init__(self, genome: Document, index: int, entry: dict[str, Any], markers: Markers):
        self.genome = genome
        self.entry = entry
        self.source: str = entry.get("source", "")
        self.scheme, _, rest = self.source.partition(":")
        self.cache_name = f"{self.scheme}-{re.sub(r'[^A-Za-z0-9_-]', '-', rest).strip('-')}"
        self._at = ("spec", "dependencies", index, "source")
        self._markers = markers

    def select(self, scanner: Scanner, root: str) -> Reading:
        if scanner.tree.kind(root) != "folder":
            hint = "correct the path; after `local:` it starts from the .dna folder"
            return self.lost("there is no such folder", hint)
        items = [item for item in sequence(self.entry.get("items")) if item.get("kind")]
        groups = [(join(root, f"{item['kind'].lower()}s"), item.get("names")) for item in items]
        if not all(_are_names(names) for group, names in groups if scanner.tree.kind(group)):
            return _malformed(self.genome)
        wanted = list(_wanted(scanner, root, groups))
        taken = {name: folder for name, folder in wanted if folder}
        readings = [self.load(scanner, [taken[name] for name in sorted(taken)])]
        for name, folder in wanted:
            if folder is None or taken[name] != folder:
                cause = "it has no such folder" if folder is None else f"{taken[name]} replaces it"
                message = f"{name!r} is not loaded from {self.source!r}: {cause}"
                hint = "give the two folders different names" if folder else "correct the name"
                readings.append(self.fault("missing-dependency", message, hint, subject=name))
        if not wanted:
            hint = "point it at a folder that holds folders such as skills/NAME"
            return self.lost("it holds no bundle folders", hint, "warning")
        return combined(readings)

    def load(self, scanner: Scanner, folders: list[str]) -> Reading:
        return combined([scanner.dependency(f, self._markers) for f in folders]).uncompared()

    def compare(self, fresh: Reading, cached: Reading | None) -> Reading:
        envelopes = [document.envelope for document in fresh.documents]
        if cached is None or envelopes == [document.envelope for document in cached.documents]:
            return fresh
        message = f"DNA still composes from its older copy of {self.source!r} in .dna-cache"
        hint = f"delete the {self.cache_name} folder of .dna-cache wherever the agent runs"
        return combined([fresh, self.fault("stale-cache", message, hint, severity="warning")])

    def lost(self, cause: str, hint: str, severity: Severity = "error") -> Reading:
        message = f"the dependency {brief(self.source)} adds nothing: {cause}"
        return self.fault("missing-dependency", message, hint, severity=severity)

    def fault(
        self,
        code: str,
        message: str,
        hint: str,
        *,
        severity: Severity = "error",
        subject: str = "",
        fatal: bool = False,
    ) -> Reading:
        subject = f"{self.source} {subject}".strip()
        found = self.genome.diagnostic(code, message, hint, self._at, subject, severity)
        return Reading(faults=(LoadFault(found, fatal),))


def _wanted(
    scanner: Scanner, root: str, groups: list[tuple[str, Any]]
) -> Iterator[tuple[str, str | None]]:
    """Each name that is asked for, and its folder if there is one."""
    if not groups:
        groups = [(path, None) for path in scanner.subfolders(root) if basename(path)[0] != "."]
    for group, names in groups:
        if scanner.tree.kind(group) == "absent":
            yield basename(group), group
        elif scanner.tree.kind(group) != "folder":
            yield basename(group), None
        elif not names:
            yield from ((basename(path), path) for path in scanner.subfolders(group))
        else:
            for name in names:
                places = [] if ".." in name.split("/") else [join(group, name), join(root, name)]
                yield name, next((p for p in places if scanner.tree.kind(p) in FOLDERS), None)


def _is_well_formed(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("source", ""), str):
        return False
    items = entry.get("items") or []
    return isinstance(items, list) and all(
        isinstance(item, dict) and isinstance(item.get("kind") or "", str) for item in items
    )


def _are_names(names: Any) -> bool:
    is_list = isinstance(names, list | str | dict)
    return not names or (is_list and all(isinstance(name, str) for name in names))


def _malformed(genome: Document) -> Reading:
    message = "`dependencies` has the wrong shape, so DNA cannot load the scope"
    hint = "write `- source: local:PATH`, and under its `items` write `- {kind: Skill, names: [a]}`"
    found = genome.diagnostic("bad-dependency", message, hint, at=("spec", "dependencies"))
    return Reading(faults=(LoadFault(found, fatal=True),))
