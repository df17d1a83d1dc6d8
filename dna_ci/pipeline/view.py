"""One scope of a snapshot: its suites, its prompts and the jobs that join them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dna_ci.documents.document import Document
from dna_ci.errors import DnaCiError, Invalid, Undecided
from dna_ci.evals.cases import Entry, Suite, build_suite
from dna_ci.evals.lint import lint_target
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.evals.values import Job, Result
from dna_ci.files.tree import Unreadable, join
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Prompt
from dna_ci.sources.dna.base import Base
from dna_ci.sources.dna.compose.composer import Composer

if TYPE_CHECKING:
    from dna_ci.pipeline.snapshot import Snapshot

Target = Mapping[str, Any]


class ScopeView:
    def __init__(
        self, snapshot: "Snapshot", base_dir: str, name: str, base: Base, composer: Composer
    ) -> None:
        self.snapshot = snapshot
        self.base_dir = base_dir
        self.name = name
        self.base = base
        self.composer = composer
        self._files: dict[tuple[str, str], Prompt] = {}

    def records(self, kind: str) -> Mapping[str, Document]:
        return self.base.records(self.name, kind)

    def refuse_if_fatal(self) -> None:
        """Raises for what stops DNA from loading the scope, or us from reading it."""
        self.refuse_if_unread()
        if fatal := self.base.fatal(self.name):
            raise Invalid(f"{fatal.path}:{fatal.line}: {fatal.message}", fatal.hint)

    def refuse_if_unread(self) -> None:
        """Raises Undecided if the checkout left out something that the scope needs."""
        self.base.fatal(self.name)
        self.base.absent_overlays(self.name)
        for error in self.unread().values():
            raise Undecided(error.message, error.hint)

    def unread(self) -> dict[str, Unreadable]:
        """The submodules and LFS files that the scope has needed so far, and not had."""
        if not (unread := self.snapshot.tree.unread):
            return {}
        tested = {self.name, *(entry.target.get("scope") for entry in self.entries())}
        used = {name for scope in filter(None, tested) for name in self.base.sources(scope)}
        foreign = tuple(
            f"{folder}/" if folder != self.base_dir else f"{join(folder, name)}/"
            for folder, name in self.snapshot.scopes
            if folder != self.base_dir or name not in used
        )
        return {path: why for path, why in unread.items() if not f"{path}/".startswith(foreign)}

    def owns(self, document: Document) -> bool:
        return document.path.startswith(join(self.base_dir, self.name) + "/")

    @cached_property
    def own_labels(self) -> set[tuple[str, str]]:
        """The agents and evals written in this folder, by which a moved scope is recognised."""
        documents = [*self.records("EvalCase").values(), *self.records("Experiment").values()]
        with suppress(DnaCiError):
            documents += self.composer.agents(self.name)
        return {(document.kind, document.name) for document in documents if self.owns(document)}

    @property
    def empty(self) -> bool:
        return not self.own_labels and not self.base.diagnostics(self.name)

    @cached_property
    def lint(self) -> list[Diagnostic]:
        """The faults in single cases and suites. A case with an error here does not run."""
        cases = map(self.snapshot.shared.lint_case, self.records("EvalCase").values())
        suites = (lint_target(suite) for suite in self.records("EvalSuite").values())
        return [found for group in (*cases, *suites) for found in group]

    @cached_property
    def suites(self) -> dict[str, Suite]:
        faulty = {found.document for found in self.lint if found.severity == "error"}
        written = self.records("EvalCase")
        pool = {name: case for name, case in written.items() if f"EvalCase/{name}" not in faulty}
        invalid = self.base.rejected(self.name, "EvalCase") | (written.keys() - pool.keys())
        documents = self.records("EvalSuite").items()
        return {name: build_suite(suite, pool, invalid) for name, suite in documents}

    def entries(self, suites: Collection[str] = ()) -> Iterator[Entry]:
        """The cases of the named suites, or of all."""
        chosen = (suite for name, suite in self.suites.items() if not suites or name in suites)
        return (entry for suite in chosen for entry in suite.entries)

    def prompt(self, agent: str | None = None, tenant: str | None = None) -> Prompt:
        return self.composer.prompt(self.name, agent, tenant)

    def prompts(self) -> dict[tuple[str, str | None], Prompt]:
        """By name and tenant: each agent that composes, and each targeted file, not filled in."""
        found: dict[tuple[str, str | None], Prompt] = {}
        for tenant in (None, *self.base.tenants(self.name)):
            with suppress(Invalid):
                for agent in self.composer.agents(self.name, tenant):
                    with suppress(Invalid):
                        found[agent.name, tenant] = self.prompt(agent.name, tenant)
        targets = (entry.target for entry in self.entries() if "path" in entry.target)
        for path in dict.fromkeys(filter(None, map(self._path, targets))):
            with suppress(Invalid):
                prompt = self._file(path, None)
                found[prompt.name, None] = prompt
        return found

    def source(self, target: Target) -> Prompt | None:
        """The prompt that a target tests; None for a live target that names and needs none."""
        kind = target.get("type") or "prompt"
        if path := self._path(target):
            return self._file(path, target.get("vars"))
        if kind == "file":
            hint = "add `path:`, from the repository root"
            raise Unreadable("missing-file", "the file target has no path", hint)
        scope, tenant = target.get("scope") or self.name, target.get("tenant") or None
        agent = target.get("agent") or None
        if kind != "prompt" and not (agent or self._genome(scope, tenant).get("default_agent")):
            return None
        return self.composer.prompt(scope, agent, tenant)

    def job(self, name: str, spec: Mapping[str, Any], target: Target) -> Job:
        try:
            prompt = self.source(target)
        except Invalid as error:
            return Job(self.name, name, spec, target, None, error.message, kernel=self.kernel)
        if target.get("type") == "llm" and "model" not in target:
            target = {**target, **self.model(target, prompt)}
        text = prompt.text if prompt else None
        return Job(self.name, name, spec, target, text, kernel=self.kernel)

    def not_run(self, entry: Entry) -> Result:
        """The result of an entry that is skipped, missing or invalid."""
        if entry.skipped:
            return Result("skipped")
        fault = "is invalid" if entry.invalid else "not found"
        return Result("error", error=f"EvalCase {entry.name!r} {fault} in scope {self.name!r}")

    def kernel(self) -> object:
        from dna_ci.pipeline.kernel import SnapshotKernel

        return SnapshotKernel(self.composer)

    def _path(self, target: Target) -> str | None:
        kind, path = target.get("type") or "prompt", target.get("path")
        if not path or kind == "prompt":
            return None
        # To a registered target, `path` may mean something else, such as part of a URL.
        is_file = kind in BUILT_IN_TARGETS or self.snapshot.tree.kind(path) in ("file", "absent")
        return path if is_file else None

    def _file(self, path: str, variables: Mapping[str, object] | None) -> Prompt:
        from dna_ci.evals.prompt_files import fill, read_prompt

        key = (path, repr(variables))
        if key not in self._files:
            self.snapshot.allowance.check()
            if variables is None:
                prompt = read_prompt(self.snapshot.tree, path)
            else:
                prompt = fill(self._file(path, None), variables)
            self.snapshot.allowance.spend(prompt.text)
            self._files[key] = prompt
        return self._files[key]

    def _genome(self, scope: str, tenant: str | None) -> Mapping[str, Any]:
        documents = self.composer.documents(scope, tenant)
        return next((found.spec for found in documents if found.kind == "Genome"), {})

    def model(self, target: Target, prompt: Prompt | None) -> dict[str, str]:
        """With no model of its own, a target uses the one that the agent would run on."""
        scope, tenant = target.get("scope") or self.name, target.get("tenant") or None
        agents = self.composer.agents(scope, tenant)
        own = next((a.spec.get("model") for a in agents if prompt and a.name == prompt.name), None)
        model = own or self._genome(scope, tenant).get("default_llm")
        return {"model": model} if isinstance(model, str) and model else {}
