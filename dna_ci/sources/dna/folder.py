"""One `.dna` folder: its scopes, and the documents that each of them sees."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from posixpath import basename

from dna_ci.documents.document import Document
from dna_ci.files.tree import FOLDERS, Tree, join
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.sources.dna import lint
from dna_ci.sources.dna.dependencies import Dependencies, FetchTree
from dna_ci.sources.dna.kinds import Marker
from dna_ci.sources.dna.known_kinds import KnownKinds
from dna_ci.sources.dna.lint import EvalDocuments
from dna_ci.sources.dna.overlays import Policies, apply
from dna_ci.sources.dna.parser import Parser
from dna_ci.sources.dna.reading import (
    LoadFault,
    Reading,
    absent,
    first_genome,
    linked_scope,
    unused_overlay,
)
from dna_ci.sources.dna.scan import Scanner

LIBRARY = "_lib"
_LONGEST_CHAIN = 16


class DnaFolder:
    def __init__(
        self, tree: Tree, path: str, parser: Parser, fetch: FetchTree | None = None
    ) -> None:
        self.tree = tree
        self.path = path
        self.parser = parser
        self._scanner = Scanner(tree, parser)
        self._dependencies = Dependencies(self._scanner, path, fetch)
        self.chain = cache(self._chain)
        self.kinds = cache(self._kinds)
        self.policies = cache(lambda scope: Policies(self.own(scope).documents, self.kinds(scope)))
        self._inherited = cache(self._inherit)
        self._own_records = cache(lambda scope: EvalDocuments(self._plain(scope), parser))
        self._pool = cache(self._gather)
        self._depended = cache(self._read_dependencies)

    @cached_property
    def scope_names(self) -> list[str]:
        if self.tree.kind(self.path) == "absent":
            return [LIBRARY]  # It stands for the scopes that cannot be listed, and does not load.
        names = self._folders(self.path)
        return [name for name in names if name not in ("tenants", "_legacy") and name[0] != "."]

    def path_of(self, scope: str) -> str:
        return join(self.path, scope)

    def tenants(self, scope: str) -> list[str]:
        older = self._folders(join(self.path, scope, "layers/tenant"))
        return sorted({*self._tenants.get(scope, ()), *older})

    def records(self, scope: str, kind: str) -> Mapping[str, Document]:
        """The valid eval documents of a Kind by name, inherited ones last."""
        return self._pool(scope, kind)[0]

    def rejected(self, scope: str, kind: str) -> set[str]:
        """The names that are written, but not in a valid document."""
        return self._pool(scope, kind)[1]

    def own(self, scope: str) -> Reading:
        """What the scope's own folder holds."""
        return self._scanner.scan(self.path_of(scope), self.kinds(scope).markers)

    def overlay(self, scope: str, tenant: str | None) -> Reading:
        """What a tenant's folder holds for the scope."""
        folder = self._overlay_folder(scope, tenant) if tenant else None
        return self._scanner.scan(folder, self.kinds(scope).markers) if folder else Reading()

    def load(self, scope: str, tenant: str | None = None, *, remote: bool = True) -> Reading:
        """The documents that prompts are composed from, in load order, with the faults met.

        With `remote`, raises Undecided for a dependency that cannot be had.
        """
        own, overlay = self.own(scope), self.overlay(scope, tenant)
        if own.faults and self._stands_alone(scope):
            own = own.uncompared()
        path = join(self._newer_overlay(scope, tenant or ""), "Genome.yaml")
        genome = next((d for d in overlay.documents if d.path == path), first_genome(own.documents))
        depended = self._depended(scope, genome, remote)
        documents = (*self._inherited(scope), *depended.documents)
        if late := self.kinds(scope).late_markers:
            documents += self._late_bundles(scope, late, {d.key for d in documents})
        if overlay.documents:
            documents = tuple(apply(documents, overlay.documents, self.policies(scope)))
        faults = [*linked_scope(self.tree, self.path, self.path_of(scope)), *own.faults]
        faults += [*depended.faults, *overlay.faults]
        if any(overlay):
            faults = [_for_tenant(fault, path) for fault in faults]
        return Reading(documents, (), tuple(faults))

    def fatal(self, scope: str) -> Diagnostic | None:
        """What stops DNA from loading the scope."""
        return self.load(scope, remote=False).fatal

    def eval_errors(self, scope: str) -> list[Diagnostic]:
        """The errors that may have cost the scope a case, suite, run or pin."""
        found = [f.diagnostic for f in self.load(scope, remote=False).faults if f.fatal]
        for source in self.sources(scope, "EvalCase"):
            found += self._own_records(source).errors
            found += lint.misspelt_records(self._plain(source), self.kinds(source))
        return list(dict.fromkeys(found))

    def diagnostics(self, scope: str) -> list[Diagnostic]:
        """All that can be said without composing, also of the scopes that this one draws on."""
        found = self.eval_errors(scope)
        for source in filter(self._exists, self.chain(scope)):
            found += self._own_records(source).warnings
            found += lint.reading(self.own(source), self.kinds(scope), self.parser)
            found += lint.genomes(source, self._plain(source), self._exists)
        found += self._orphans
        found += self.absent_overlays(scope)
        found += lint.definitions(self.kinds(scope))
        found += [fault.diagnostic for fault in self.load(scope, remote=False).faults]
        for tenant in self.tenants(scope):
            older = self._older_overlay(scope, tenant)
            used = self._overlay_folder(scope, tenant)
            if self.tree.kind(older) == "folder" and used != older:
                found.append(unused_overlay(older, f"{used} replaces it"))
            found += [fault.diagnostic for fault in self.load(scope, tenant, remote=False).faults]
            overlay = self.overlay(scope, tenant)
            found += lint.reading(overlay, self.kinds(scope, tenant), self.parser)
        return list(dict.fromkeys(found))

    def absent_overlays(self, scope: str) -> list[Diagnostic]:
        """The submodules that are not checked out, and may hold tenants of the scope."""
        newer, older = join(self.path, "tenants"), join(self.path, scope, "layers/tenant")
        folders = [newer, *(join(newer, name, "scopes", scope) for name in self._folders(newer))]
        if self.tree.kind(join(self.path, scope, "layers")) == "folder":
            folders += [older, *self._scanner.subfolders(older)]
        return [fault.diagnostic for folder in folders for fault in absent(self.tree, folder)]

    def _plain(self, scope: str) -> Reading:
        """The scope's own folder, read before its custom Kinds are known."""
        return self._scanner.scan(self.path_of(scope))

    def _chain(self, scope: str) -> tuple[str, ...]:
        """The scope and then its ancestors."""
        if self._stands_alone(scope):
            return (scope,)
        chain = [scope]
        while len(chain) < _LONGEST_CHAIN:
            named = self._parent(chain[-1])
            parent = named if named and not self._plain(chain[-1]).fatal else LIBRARY
            if parent in chain:
                break
            chain.append(parent)
        return tuple(chain)

    def _stands_alone(self, scope: str) -> bool:
        return scope == LIBRARY or self._parent(scope) == scope

    def _parent(self, scope: str) -> str | None:
        found = self._plain(scope) if self._exists(scope) else Reading()
        genome = next((d for d in found.documents if d.key == ("Genome", scope)), None)
        parent = genome.spec.get("parent_scope") if genome else None
        return parent if isinstance(parent, str) else None

    def _exists(self, scope: str) -> bool:
        is_inside = ".." not in scope.split("/") and not scope.startswith("/")
        return is_inside and self.tree.kind(self.path_of(scope)) in FOLDERS

    def _loadable(self, scope: str) -> Iterator[str]:
        """The scope, and the ancestors that DNA can load. It passes over the others."""
        yield scope
        ancestors = filter(self._exists, self.chain(scope)[1:])
        yield from (ancestor for ancestor in ancestors if not self._plain(ancestor).fatal)

    def _kinds(self, scope: str, tenant: str | None = None) -> KnownKinds:
        added = [d for d in self.overlay(scope, tenant).documents if d.kind == "KindDefinition"]
        if tenant and not added:
            return self.kinds(scope)
        chain = [self._plain(source).documents for source in self._loadable(scope)]
        return KnownKinds(chain, added)

    def _inherit(self, scope: str) -> tuple[Document, ...]:
        kinds = self.kinds(scope)
        found = {document.key: document for document in self.own(scope).documents}
        for ancestor in list(self._loadable(scope))[1:]:
            scan = self._scanner.scan(self.path_of(ancestor), kinds.markers)
            for document in filter(kinds.is_inherited, scan.documents):
                found.setdefault(document.key, document)
        return tuple(found.values())

    def _late_bundles(
        self, scope: str, late: tuple[Marker, ...], taken: set[tuple[str, object]]
    ) -> tuple[Document, ...]:
        found = self._scanner.scan(self.path_of(scope), self.kinds(scope).markers + late)
        return tuple(d for d in found.documents if d.marker and d.key not in taken)

    def _read_dependencies(self, scope: str, genome: Document | None, remote: bool) -> Reading:
        if not genome or not genome.spec.get("dependencies"):
            return Reading()
        return self._dependencies.read(scope, genome, self.kinds(scope).markers, remote=remote)

    def sources(self, scope: str, kind: str = "EvalCase") -> list[str]:
        """The scopes whose eval documents of a Kind a scope has."""
        mandatory = self._mandatory if kind == "EvalCase" else []
        return list(dict.fromkeys([scope, *mandatory, *filter(self._exists, self.chain(scope))]))

    @cached_property
    def _mandatory(self) -> list[str]:
        """The scopes whose cases every scope runs."""
        genomes = {scope: self._scanner.genome(self.path_of(scope)) for scope in self.scope_names}
        specs = ((scope, genome.spec) for scope, genome in genomes.items() if genome)
        return [s for s, spec in specs if spec.get("mandatory") and not spec.get("owner_tenant")]

    def _gather(self, scope: str, kind: str) -> tuple[dict[str, Document], set[str]]:
        valid: dict[str, Document] = {}
        rejected: set[str] = set()
        for source in self.sources(scope, kind):
            records = self._own_records(source)
            for name, document in records.valid.get(kind, {}).items():
                if name not in rejected:
                    valid.setdefault(name, document)
            rejected |= records.rejected.get(kind, set()) - valid.keys()
        return valid, rejected

    @cached_property
    def _tenants(self) -> dict[str, list[str]]:
        by_scope: dict[str, list[str]] = {}
        for tenant in self._folders(join(self.path, "tenants")):
            for scope in self._folders(join(self.path, "tenants", tenant, "scopes")):
                by_scope.setdefault(scope, []).append(tenant)
        return by_scope

    @cached_property
    def _orphans(self) -> list[Diagnostic]:
        return [
            unused_overlay(self._newer_overlay(scope, tenant), "there is no such scope")
            for scope in sorted(self._tenants.keys() - self.scope_names)
            for tenant in self._tenants[scope]
        ]

    def _overlay_folder(self, scope: str, tenant: str) -> str | None:
        folders = self._newer_overlay(scope, tenant), self._older_overlay(scope, tenant)
        is_name = "/" not in tenant and tenant not in (".", "..")
        return next((f for f in folders if is_name and self.tree.kind(f) == "folder"), None)

    def _newer_overlay(self, scope: str, tenant: str) -> str:
        return join(self.path, "tenants", tenant, "scopes", scope)

    def _older_overlay(self, scope: str, tenant: str) -> str:
        return join(self.path, scope, "layers/tenant", tenant)

    def _folders(self, folder: str) -> list[str]:
        return [basename(path) for path in self._scanner.subfolders(folder)]


def _for_tenant(fault: LoadFault, genome_path: str) -> LoadFault:
    """The fault, made fatal if it is one of two that DNA passes over only without an overlay."""
    found = fault.diagnostic
    is_broken_genome = found.path == genome_path and found.code in ("bad-yaml", "unread-file")
    stops = found.severity == "error" and (is_broken_genome or fault.is_bad_name)
    return fault._replace(fatal=True) if stops else fault
