"""The scopes of one commit, whichever source they come from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

from dna_ci.errors import DnaCiError, Invalid, Undecided
from dna_ci.files.tree import Tree, Unreadable, join, within
from dna_ci.model.agent import Equipment
from dna_ci.model.case import (
    OFFLINE_TARGETS,
    Case,
    PromptId,
    PromptRef,
    Subject,
    TargetSpec,
    equipped,
)
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Allowance, Prompt
from dna_ci.sources.holdings import Holdings
from dna_ci.sources.prompt_files import ENGINES, fill, read_prompt
from dna_ci.tables import load

READS_A_FILE = ("file", "llm")  # To an app, `path` may mean something else, such as part of a URL.


class ScopeId(NamedTuple):
    folder: str  # The one that holds it.
    name: str


class Scope(Holdings):
    """What a source holds, in its place in a commit: it finds the prompt that a target tests."""

    def __init__(self, project: "Project", source: "Source", id: ScopeId) -> None:
        super().__init__(project.tree, id.name, join(*id))
        self.project, self.source, self.id, self.folder = project, source, id, id.folder
        self._subjects: dict[TargetSpec, Subject] = {}

    def restored(self, recipe: str) -> "Scope":
        """Itself with the agent that an `Agent.recipe` was made of."""
        return self

    def left_behind(self, before: "Scope") -> "Scope | None":
        """Itself on the prompt file that it had before, if the change edits that and leaves it."""
        return None

    def lost_refs(self, before: "Scope") -> list[Diagnostic]:
        """The files that its documents still name, and that only the base has."""
        return []

    def holds(self, path: str) -> bool:
        """Whether a file is one of its own documents."""
        return within(path, self.path)

    def beside(self, name: str) -> "Scope":
        """The scope of this name in the same folder."""
        return self.project.load(self.source, ScopeId(self.folder, name))

    def filler(self, target: TargetSpec) -> Any:
        """The `Filler` of the cases that have a target."""
        templates = self.project.templates
        return templates.filler(self.engine(target) or "plain", self.variables(target))

    def variables(self, target: TargetSpec) -> Mapping[str, Any]:
        """Those that a case's own go over."""
        return target.ref.vars or {}

    def engine(self, target: TargetSpec) -> str | None:
        """How a target's prompt is filled in. With None, only a case's `vars` ask for that."""
        named = target.settings.get("template") if target.type in READS_A_FILE else None
        return named if named in ENGINES else None

    def cases(self, suites: Collection[str] = ()) -> Iterator[Case]:
        """The cases of the named suites, or of all."""
        chosen = (suite for name, suite in self.suites.items() if not suites or name in suites)
        return (case for suite in chosen for case in suite.cases)

    def all_agents(self) -> list[str]:
        """Its own and its tenants'."""
        return sorted({name for tenant in (None, *self.tenants()) for name in self.agents(tenant)})

    def refuse_if_unread(self) -> None:
        """Raises Undecided if the checkout left out something that it needs."""
        for error in self.unread().values():
            raise Undecided(error.message, error.hint)

    def refuse_if_broken(self) -> None:
        self.refuse_if_unread()
        if fatal := self.fatal():
            raise Invalid(f"{fatal.path}:{fatal.line}: {fatal.message}", fatal.hint)

    def prompt_of(self, target: TargetSpec) -> tuple[PromptId, Prompt] | None:
        """The prompt that a target tests; None for a live target that names and needs none."""
        kind, ref = target.type, target.ref
        exists = ref.path and self.project.tree.kind(ref.path) in ("file", "absent")
        if ref.path and kind != "prompt" and (exists or kind in READS_A_FILE):
            variables = ref.vars
            if kind == "llm" and variables is not None:  # Each case fills this one in.
                variables = Frozen({"context": "{{context}}", **variables})
            prompt = self.project.file(ref.path, variables)
            return PromptId(prompt.name), prompt
        if kind == "file":
            hint = "add `path:`, from the repository root"
            raise Unreadable("missing-file", "the file target has no path", hint)
        if kind != "prompt" and not (ref.agent or self.default_agent(ref)):
            return None
        prompt = self.compose(ref)
        return PromptId(
            prompt.name, ref.tenant or None, ref.scope or self.name, self.folder
        ), prompt

    def subject(self, target: TargetSpec) -> Subject:
        if target not in self._subjects:
            found = self._subject(target)
            if (
                target.ref.path
                and target.type != "prompt"
                and self.project.tree.kind(target.ref.path) == "file"
            ):
                found = self._fillable(found, target)
            on_base_app = target.type in self.project.base_apps
            self._subjects[target] = found._replace(on_base_app=on_base_app)
        return self._subjects[target]

    def prompts(self) -> dict[PromptId, Prompt]:
        """Each agent's prompt that composes, and each targeted file, not filled in."""
        if not self.runs_suites:
            return {}
        refs = [PromptRef(a, None, t) for t in (None, *self.tenants()) for a in self.agents(t)]
        tested = dict.fromkeys(case.target for case in self.cases())
        files = [TargetSpec(t.type, PromptRef(path=t.ref.path)) for t in tested if t.ref.path]
        # Other documents are prompts of their own once they are the default or a target.
        named = [PromptRef(), *(PromptRef(t.ref.agent) for t in tested if not t.ref.scope)]
        found: dict[PromptId, Prompt] = {}
        for target in (
            *(TargetSpec(ref=r) for r in refs),
            *files,
            *(TargetSpec(ref=r) for r in named),
        ):
            with suppress(Invalid):
                found.update(filter(None, [self.prompt_of(target)]))
        return found

    def _fillable(self, subject: Subject, target: TargetSpec) -> Subject:
        """A file stays as its target's `vars` left it, unless a case or an engine asks for more."""
        engine, variables = self.engine(target), self.variables(target)

        def fill(case: Case) -> Case:
            if not (engine or case.asked.vars):
                return case
            filled: Case = self.project.templates.fill_file(case, engine, variables)
            return filled

        if engine:
            subject = self.project.templates.bare(subject, target, engine)
        return subject._replace(fill=fill)

    def _subject(self, target: TargetSpec) -> Subject:
        settings = target.settings
        try:
            key, prompt = self.prompt_of(target) or (None, None)
            own = Equipment()
            if target.type not in OFFLINE_TARGETS:
                own = self.equipment(target.ref, None if key is None or key.is_file else key.name)
        except Unreadable as error:
            there = self.project.tree.kind(str(target.ref.path)) == "file"
            return Subject(None, None, settings, error.message, "broken" if there else "missing")
        except Invalid as error:
            gone = self.is_missing(error)
            return Subject(None, None, settings, error.message, "missing" if gone else "broken")
        except Undecided as error:
            return Subject(None, None, settings, error.message, "unavailable")
        return equipped(Subject(key, prompt.text if prompt else None, settings), target, own)


class Source(Protocol):
    """One way of writing scopes. A run has one of each, so that equal bytes are parsed once."""

    def find(self, project: "Project") -> list[ScopeId]: ...

    def load(self, project: "Project", id: ScopeId) -> Scope:
        """A scope that has no files is an empty one."""

    def choose(self, project: "Project", name: str | None, agent: str | None) -> ScopeId:
        """The scope for a command that works in one. Only the first source is asked."""
        raise NotImplementedError


class Project:
    """The scopes of one commit, or of the working folder."""

    def __init__(
        self, tree: Tree, sources: Sequence[Source], base_apps: Collection[str] = ()
    ) -> None:
        self.tree = tree
        self.base_apps = base_apps  # The types of target for which this is a base with its own app.
        self.allowance = Allowance()
        self.sources = sources
        self._loaded: dict[ScopeId, Scope] = {}
        self._files: dict[tuple[str, Frozen | None], Prompt] = {}
        self._likest, self._labels = cache(self._find_likest), cache(lambda scope: scope.labels())

    @cached_property
    def scopes(self) -> dict[ScopeId, Scope]:
        return {id: self.load(each, id) for each in self.sources for id in each.find(self)}

    @cached_property
    def templates(self) -> Any:
        """Its `Templates`, which a run with no variables never imports."""
        return load("dna_ci.sources", "templates.library.Templates")(self.tree, self.allowance)

    def written(self, path: str) -> Prompt:
        """A file as a reader would have it: if it is a template, with all that it includes."""
        whole: Prompt | None = self.templates.whole(path) if "templates" in vars(self) else None
        return whole or self.file(path)

    def load(self, source: Source, id: ScopeId) -> Scope:
        if id not in self._loaded:
            self._loaded[id] = source.load(self, id)
        return self._loaded[id]

    def at(self, id: ScopeId) -> Scope:
        """A scope of the first source, which need not have any file yet."""
        return self.load(self.sources[0], id)

    def select(self, names: Collection[str] = ()) -> list[Scope]:
        """The named scopes, or all. Finding none is an error, never a pass."""
        scopes, known = self.scopes.values(), {id.name for id in self.scopes}
        for name in (name for name in names if name not in known):
            for scope in (each for each in scopes if self.tree.kind(each.folder) == "absent"):
                scope.refuse_if_unread()
            listed = f"the scopes are: {', '.join(sorted(known))}" if known else None
            raise Invalid(f"no scope named {name!r}", did_you_mean(name, known) or listed)
        if not scopes:
            hint = (
                "write a dna-ci.yaml, or run `dna-ci init FILE` to start; "
                "a DNA scope is a folder in `.dna`, or in the folder that --path names"
            )
            raise Invalid("nothing to check: no scope was found", hint)
        return [scope for scope in scopes if not names or scope.name in names]

    def readable(self) -> Iterator[Scope]:
        """The scopes that load and run suites. A fault in another stops nothing."""
        for scope in self.scopes.values():
            with suppress(DnaCiError):
                if scope.runs_suites and not (scope.unavailable() or scope.fatal()):
                    yield scope

    def counterpart(self, scope: Scope) -> Scope | None:
        """This commit's version of another's scope, also when its folder moved."""
        if same := self.scopes.get(scope.id):
            return same
        match = self._likest(scope)
        return match if match and scope.project._likest(match) is scope else None

    def stand_in(self, scope: Scope) -> Scope:
        """The counterpart or, for a scope that this commit lacks, what it would inherit here."""
        return self.counterpart(scope) or self.load(scope.source, scope.id)

    def file(self, path: str, variables: Frozen | None = None) -> Prompt:
        """A plain file as a prompt."""
        if (path, variables) not in self._files:
            self.allowance.check()
            is_plain = variables is None
            prompt = read_prompt(self.tree, path) if is_plain else self.file(path)
            prompt = prompt if variables is None else fill(prompt, variables)
            self.allowance.spend(prompt.text)
            self._files[path, variables] = prompt
        return self._files[path, variables]

    def _find_likest(self, scope: Scope) -> Scope | None:
        def likeness(other: Scope) -> tuple[int, int]:
            folders = {*other.folder.split("/")} & {*scope.folder.split("/")}
            return len(self._labels(other) & self._labels(scope)), len(folders)

        unmatched = [own for id, own in self.scopes.items() if id not in scope.project.scopes]
        namesakes = [own for own in unmatched if own.name == scope.name]
        best = max(namesakes or unmatched, key=likeness, default=None)
        return best if best and (namesakes or likeness(best)[0]) else None
