"""A DNA scope as a `Scope`."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from dna_ci.documents.document import Document, mapping, sequence
from dna_ci.errors import DnaCiError, Invalid, Undecided
from dna_ci.files.tree import Unreadable, join, within
from dna_ci.model.agent import Access, Agent, Equipment, Grant
from dna_ci.model.case import Problem, PromptRef
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.frozen import Frozen, ordered
from dna_ci.model.prompt import Prompt
from dna_ci.model.suite import Pin, Suite
from dna_ci.sources.cases import WrittenCase, lint_target
from dna_ci.sources.dna import cases, pins
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.compose.template_data import is_missing_agent, is_ref
from dna_ci.sources.dna.equipment import TOOL_FIELDS
from dna_ci.sources.dna.folder import LIBRARY
from dna_ci.sources.dna.reading import in_eval_folder
from dna_ci.sources.holdings import LostGate, Part
from dna_ci.sources.project import Project, Scope, ScopeId, Source

_ROLES: dict[str, Literal["steers", "sole", "optional"]] = {
    **dict.fromkeys(("Genome", "LayerPolicy", "KindDefinition"), "steers"),
    **dict.fromkeys(("Soul", "AgentDefinition"), "sole"),
    **dict.fromkeys(("Skill", "Guardrail"), "optional"),
}
_PATH = r"""\bpath["']? *: *["']?([^"'\n,}#]+)"""


class DnaScope(Scope):
    def __init__(
        self,
        project: Project,
        source: Source,
        id: ScopeId,
        composer: Composer,
        read_case: Callable[[Document], WrittenCase],
    ) -> None:
        super().__init__(project, source, id)
        self.composer, self._read_case = composer, read_case
        self.dna = self.composer.folder
        # The suites of `_lib` run in the scopes that inherit them, which supply the agents.
        self.runs_suites = id.name != LIBRARY or self.dna.scope_names == [LIBRARY]

    def records(self, kind: str) -> Mapping[str, Document]:
        return self.dna.records(self.name, kind)

    def owns(self, document: Document) -> bool:
        return document.path.startswith(f"{self.path}/")

    @cached_property
    def _cases(self) -> dict[str, WrittenCase]:
        return {
            name: cases.in_commit(self._read_case(each), each, self.project.tree)
            for name, each in self.records("EvalCase").items()
        }

    @cached_property
    def lint(self) -> list[Diagnostic]:
        """The faults in single cases and suites. A case with an error here does not run."""
        found = [each for case in self._cases.values() for each in case.lint]
        for suite in self.records("EvalSuite").values():
            found += lint_target(suite.spec.get("target"), cases.place_of(suite))
        if any(case.spec.get("vars") for case in self._cases.values()):
            found += (each for _, faults in self._suites.values() for each in faults)
        return found

    @cached_property
    def suites(self) -> dict[str, Suite]:
        return {name: suite for name, (suite, _) in self._suites.items()}

    @cached_property
    def _suites(self) -> dict[str, tuple[Suite, list[Diagnostic]]]:
        rejected, written = self.dna.rejected(self.name, "EvalCase"), self.records("EvalSuite")
        return {
            name: cases.read_suite(self, d, self._cases, rejected) for name, d in written.items()
        }

    @cached_property
    def _experiments(self) -> Any:
        """The scope's `Experiments`, or None if nothing suggests that it has any."""
        if not (self.records("Experiment") or self.records("Dataset") or self.eval_errors):
            return None
        from dna_ci.sources.dna.experiments import Experiments

        return Experiments(self, self.dna)

    @cached_property
    def eval_errors(self) -> list[Diagnostic]:
        return self.dna.eval_errors(self.name)

    @property
    def experiments(self) -> Mapping[str, Suite]:
        return self._experiments.suites if self._experiments else {}

    @property
    def datasets(self) -> Mapping[str, Dataset]:
        return self._experiments.datasets if self._experiments else {}

    def lost_gates(self) -> list[LostGate]:
        return [*self._experiments.lost_gates()] if self._experiments else []

    def why_missing(self, experiment: Suite) -> list[Diagnostic]:
        return [*self._experiments.why_missing(experiment)]

    def diagnostics(self) -> list[Diagnostic]:
        if self.unavailable():
            return [*self.prompt_diagnostics(None), *self.lint]
        found = [*self.composer.diagnostics(self.name), *self.lint]
        if not self.fatal():
            found += [*self._unused_cases(), *pins.lint(self.dna, self.name)]
            for suite in self.suites.values() if self.runs_suites else ():
                found += cases.lint_suite(self, suite, self._cases)
            found += self._experiments.diagnostics() if self._experiments else ()
            self.project.allowance.check()
        return list(dict.fromkeys(found))

    def prompt_diagnostics(self, tenant: str | None) -> list[Diagnostic]:
        return self.composer.tenant_diagnostics(self.name, tenant)

    def agents(self, tenant: str | None = None) -> list[str]:
        return [document.name for document in self.composer.agents(self.name, tenant)]

    def tenants(self) -> list[str]:
        return self.dna.tenants(self.name)

    def agent(self, name: str, tenant: str | None) -> Agent | None:
        own = next((d for d in self.composer.agents(self.name, tenant) if d.name == name), None)
        if own is None:
            return None
        ref, tools = PromptRef(name, None, tenant), tuple(map(str, sequence(own.spec.get("tools"))))
        documents = self.composer.documents(self.name, tenant)
        settings = {field: own.spec[field] for field in TOOL_FIELDS if own.spec.get(field)}
        defined = {d.name: d.spec for d in documents if d.kind == "Tool" and d.name in tools}
        model = self.equipment(ref, name).model
        return Agent(self.compose(ref).text, model, tools, {**settings, "defined": defined})

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        scope, agent, tenant = ref.scope or self.name, ref.agent or None, ref.tenant or None
        return self.composer.prompt(scope, agent, tenant, context)

    def is_missing(self, error: Invalid) -> bool:
        return is_missing_agent(error)

    def default_agent(self, ref: PromptRef) -> str | None:
        documents = self.composer.documents(ref.scope or self.name, ref.tenant or None)
        return next((d.spec.get("default_agent") for d in documents if d.kind == "Genome"), None)

    def equipment(self, ref: PromptRef, agent: str | None) -> Equipment:
        return (
            self.composer.equipment(ref.scope or self.name, ref.tenant or None).get(agent)
            or Equipment()
        )

    def overlay(self, tenant: str) -> object:
        def named(text: object) -> object:
            with suppress(DnaCiError):
                return refs.read(text) if isinstance(text, str) and is_ref(text) else None
            return None

        refs, documents = (
            self.composer.refs(self.name),
            self.dna.overlay(self.name, tenant).documents,
        )
        return [(ordered(each.envelope), [*map(named, each.spec.values())]) for each in documents]

    def new_dataset(self, name: str) -> Dataset:
        return Dataset(name, None, join(self.path, "datasets", f"{name}.yaml"), None, (), ())

    def access(self) -> Access:
        """What its Access documents allow between them."""
        documents = list(self.records("Access").values())
        grants: dict[str, Grant] = {}
        for name, given in (e for d in documents for e in d.spec.get("permissions", {}).items()):
            roles, users = (map(str.lower, given.get(key, ())) for key in Grant._fields)
            earlier = grants.get(name, Grant())
            grants[name] = Grant(earlier.roles.union(roles), earlier.users.union(users))
        test_users = (Frozen(user) for d in documents for user in d.spec.get("test_users", ()))
        return Access(grants, tuple(test_users), documents[0].path if documents else "")

    def pins(self) -> list[Pin]:
        return [
            pins.read(pin, self.records("EvalRun")) for pin in self.records("EvalBaseline").values()
        ]

    def parts(self, tenant: str | None) -> list[Part]:
        # An ancestor's Genome is not inherited, but it decides what is.
        older = (d for name in self.dna.chain(self.name)[1:] for d in self.dna.own(name).documents)
        composed = self.composer.documents(self.name, tenant)
        paths = {document.path for document in composed}
        own = self.dna.overlay(self.name, tenant).documents
        parts = (
            Part(d.path, d.name, d.kind, _ROLES.get(d.kind, "plain"))
            for d in (*own, *composed, *(d for d in older if d.kind == "Genome"))
        )
        # An overlay that is merged into another document is used wherever that one is.
        return [
            p if p.path in paths or p.role != "optional" else p._replace(role="plain")
            for p in parts
        ]

    def place_of(self, agent: str | None, tenant: str | None) -> tuple[str, int] | None:
        if agent:
            return self.composer.view(self.name, tenant).target(agent).path, 1
        genomes = (d for d in self.composer.documents(self.name, tenant) if d.kind == "Genome")
        return next(((d.path, d.line("spec", "default_agent")) for d in genomes), None)

    def labels(self) -> set[str]:
        documents = [*self.records("EvalCase").values(), *self.records("Experiment").values()]
        with suppress(DnaCiError):
            documents += self.composer.agents(self.name)
        return {document.label for document in documents if self.owns(document)}

    def documents(self) -> set[tuple[str, str]]:
        overlays = (self.dna.overlay(self.name, tenant) for tenant in self.tenants())
        return {
            (d.path, d.label)
            for each in (self.dna.own(self.name), *overlays)
            for d in each.documents
        }

    def fatal(self) -> Diagnostic | None:
        return self.dna.fatal(self.name)

    def unavailable(self) -> Undecided | None:
        try:
            for tenant in (None, *self.tenants()):
                self.dna.load(self.name, tenant)
        except Undecided as error:
            return error
        return None

    def unread(self) -> dict[str, Unreadable]:
        self.fatal()  # Reading is what finds them.
        self.dna.absent_overlays(self.name)
        if not (unread := self.project.tree.unread):
            return {}
        tested = {self.name, *(case.target.ref.scope for case in self.cases())}
        used = {name for scope in filter(None, tested) for name in self.dna.sources(scope)}
        foreign = tuple(
            f"{id.folder if id.folder != self.folder else join(*id)}/"
            for id in self.project.scopes
            if id.folder != self.folder or id.name not in used
        )
        return {path: why for path, why in unread.items() if not f"{path}/".startswith(foreign)}

    def unread_gates(self) -> dict[str, Unreadable]:
        datasets = (suite.dataset for suite in self.experiments.values() if suite.gates)
        files = [each.file for each in datasets if each and each.file]
        folders = [*map(self.dna.path_of, self.dna.sources(self.name, "Experiment"))]

        def may_hold_one(path: str) -> bool:
            has_yaml = path.endswith(".yaml") or self.project.tree.kind(path) == "absent"
            is_inside = has_yaml and any(within(path, folder) for folder in folders)
            return is_inside or any(within(each, path) for each in (*files, *folders))

        return {path: why for path, why in self.unread().items() if may_hold_one(path)}

    def named_files(self) -> set[str]:
        records = (d for name in self.dna.sources(self.name) for d in self.dna.own(name).records)
        named = [mapping(mapping(each.spec).get("target")).get("path") for each in records]
        for error in self.eval_errors:  # Where a file does not parse, only its text can tell.
            with suppress(Unreadable):
                text = self.project.tree.read(error.path).decode(errors="replace")
                named += map(str.strip, re.findall(_PATH, text))
        return {path for path in named if path and isinstance(path, str)}

    def draws_on(self) -> set[str]:
        tenants = () if self.unavailable() else (None, *self.tenants())
        parts = {part.path for tenant in tenants for part in self.parts(tenant)}
        return {*map(self.dna.path_of, self.dna.sources(self.name)), *parts}

    def invalid(self, kind: Literal["Dataset", "Experiment"]) -> dict[str, list[Diagnostic]]:
        names = sorted(self.dna.rejected(self.name, kind))
        return {n: [d for d in self.eval_errors if d.document == f"{kind}/{n}"] for n in names}

    def has_lost_cases(self) -> bool:
        return self.project.tree.kind(self.path) == "absent" or any(
            found.document.startswith(("EvalCase/", "EvalSuite/"))
            or (not found.document and in_eval_folder(found.path))
            for found in self.eval_errors
        )

    def lost_refs(self, before: Scope) -> list[Diagnostic]:
        if not isinstance(before, DnaScope):
            return []
        return self.composer.lost_refs(self.name, before.composer.refs(before.name))

    def _unused_cases(self) -> Iterator[Diagnostic]:
        unused = {name: case for name, case in self.records("EvalCase").items() if self.owns(case)}
        # A scope that inherits the case may be the one that runs it.
        for scope in (self.name, *self.dna.scope_names):
            if not unused or self.dna.rejected(scope, "EvalSuite"):
                return
            pool, rejected = (
                self.dna.records(scope, "EvalCase"),
                self.dna.rejected(scope, "EvalCase"),
            )
            # A case that an heir replaces with its own is there as a default.
            is_heir = self.name in self.dna.chain(scope)
            for suite in self.dna.records(scope, "EvalSuite").values():
                for name in unused.keys() & (suite.spec.get("cases") or {*pool, *rejected}):
                    if name in rejected or (
                        name in pool and (is_heir or pool[name] is unused[name])
                    ):
                        del unused[name]
        for name, case in unused.items():
            hint = (
                "list it in a suite's `cases`, or add a suite with no `cases`, which runs them all"
            )
            message = f"case {name!r} is in no suite, so it never runs"
            problem = Problem(message, hint, "case-in-no-suite", "warning")
            yield cases.place_of(case).diagnostic(problem)


def dna_scope(scope: Scope) -> DnaScope:
    if not isinstance(scope, DnaScope):
        raise Invalid(f"{scope.name!r} is not a DNA scope", "this command reads only DNA documents")
    return scope
