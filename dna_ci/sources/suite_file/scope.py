"""One suite of a suite file as a `Scope`, whose agent, dataset and experiment have its name."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from dna_ci.documents.document import mapping, sequence
from dna_ci.errors import Invalid
from dna_ci.files.tree import Unreadable, within
from dna_ci.model.agent import Agent, Equipment
from dna_ci.model.case import OFFLINE_TARGETS, Case, PromptId, PromptRef, Subject, TargetSpec
from dna_ci.model.dataset import Dataset, FileKeys
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Prompt
from dna_ci.model.suite import Suite
from dna_ci.sources.holdings import LostGate, Part
from dna_ci.sources.project import READS_A_FILE, Project, Scope, ScopeId, Source
from dna_ci.sources.prompt_files import read_prompt
from dna_ci.sources.suite_file.agent import SuiteAgent
from dna_ci.sources.suite_file.contents import SuiteContents
from dna_ci.sources.suite_file.reading import SuiteDocument
from dna_ci.sources.templates.library import BY_SUFFIX
from dna_ci.sources.templates.syntax import engine_for


class NoSuchAgent(Invalid):
    """A target names an agent that is not the suite's."""


class SuiteScope(Scope):
    is_templated = True

    def __init__(self, project: Project, source: Source, id: ScopeId, suite: SuiteDocument) -> None:
        super().__init__(project, source, id)
        self.written, self.path = suite, suite.document.path

    @cached_property
    def own(self) -> SuiteAgent:
        """Raises Invalid for a suite that did not load."""
        if fatal := self.fatal():
            raise Invalid(f"{fatal.path}:{fatal.line}: {fatal.message}", fatal.hint)
        return SuiteAgent(self.name, self.written.document, self.project.templates)

    @cached_property
    def _contents(self) -> SuiteContents | None:
        return None if self.fatal() else SuiteContents(self, self.written, self.own)

    @property
    def suites(self) -> Mapping[str, Suite]:
        return self._contents.suites if self._contents else {}

    @property
    def experiments(self) -> Mapping[str, Suite]:
        return self._contents.experiments if self._contents else {}

    @property
    def datasets(self) -> Mapping[str, Dataset]:
        return self._contents.datasets if self._contents else {}

    def diagnostics(self) -> list[Diagnostic]:
        return [*self._diagnostics]

    @cached_property
    def _diagnostics(self) -> list[Diagnostic]:
        found = [*self.written.faults, *(self._contents.lint() if self._contents else ())]
        self.project.allowance.check()
        # The suite's own checks are every case's, and their faults are told once.
        firsts = {(d.path, d.line, d.code, d.message): d for d in reversed(found)}
        return [*reversed(firsts.values())]

    def fatal(self) -> Diagnostic | None:
        return self.written.fatal

    def agents(self, tenant: str | None = None) -> list[str]:
        return [self.name]

    def agent(self, name: str, tenant: str | None) -> Agent | None:
        return self.own.version() if name == self.name else None

    def restored(self, recipe: str) -> Scope:
        earlier = SuiteScope(self.project, self.source, self.id, self.written)
        earlier.own = SuiteAgent.restore(self.name, recipe)
        return earlier

    def left_behind(self, before: Scope) -> Scope | None:
        path = isinstance(before, SuiteScope) and not before.fatal() and before.own.prompt_path
        tree = self.project.tree
        if not path or path == self.own.prompt_path or tree.kind(path) != "file":
            return None
        with suppress(Unreadable):
            if read_prompt(tree, path).text != read_prompt(before.project.tree, path).text:
                earlier = SuiteScope(self.project, self.source, self.id, self.written)
                earlier.own = self.own.on(path)
                return earlier
        return None

    def compose(self, ref: PromptRef, context: Mapping[str, Any] | None = None) -> Prompt:
        for other in (name for name in (ref.agent, ref.scope) if name and name != self.name):
            raise NoSuchAgent(f"no agent named {other!r} in {self.path}", f"it has {self.name!r}")
        return self.own.template.prompt

    def not_loaded(self, case: Case) -> str:
        if case.runs:
            return str(case.subject.error)
        return "the case has a mistake, which `dna-ci validate` shows"

    def is_missing(self, error: Invalid) -> bool:
        return isinstance(error, NoSuchAgent)

    def default_agent(self, ref: PromptRef) -> str | None:
        return self.name

    def equipment(self, ref: PromptRef, agent: str | None) -> Equipment:
        return self.own.equipment if agent == self.name else Equipment()

    def variables(self, target: TargetSpec) -> Mapping[str, Any]:
        with suppress(Invalid):
            return {**self.own.defaults, **(target.ref.vars or {})}
        return target.ref.vars or {}

    def engine(self, target: TargetSpec) -> str | None:
        chosen = super().engine(target) or (None if self.fatal() else self.own.chosen)
        return chosen or BY_SUFFIX

    def filler(self, target: TargetSpec) -> Any:
        engine = self.engine(target)
        if engine == BY_SUFFIX:
            engine = engine_for(target.ref.path or self.own.prompt_path or "")
        return self.project.templates.filler(engine, self.variables(target))

    def new_dataset(self, name: str) -> Dataset:
        if name != self.name:
            message = f"a suite of {self.path} has one dataset, which has the suite's name"
            raise Invalid(message, f"call it {self.name!r}")
        if "gate" in self.written.spec:
            message = f"the gate of {name!r} measures its cases, and a dataset would replace them"
            raise Invalid(message, f"add cases to {self.path}, or move them to `dataset.items`")
        keys = FileKeys(may_lack_input=self.own.kind != "llm" or self.own.template.has_user)
        return Dataset(name, name, self.path, None, (), (), keys, position=self.written.position)

    def parts(self, tenant: str | None) -> list[Part]:
        files = [] if self.fatal() else [f for f in self.own.files() if f != self.own.tools_path]
        paths = (self.project.tree.resolve(f) for f in files if self.project.tree.kind(f))
        return [Part(path, self.name, "Prompt", "plain") for path in (*paths, self.path)]

    def place_of(self, agent: str | None, tenant: str | None) -> tuple[str, int] | None:
        return self.path, self.written.document.line("prompt")

    def labels(self) -> set[str]:
        found = {f"EvalCase/{case.name}" for case in self.cases()}
        found |= {
            f"Item/{case.name}" for suite in self.experiments.values() for case in suite.cases
        }
        return found | {f"File/{path}" for path in (self.path, *self.named_files())}

    def documents(self) -> set[tuple[str, str]]:
        labels = (self.written.label, *(f"Case/{case.name}" for case in self.cases()))
        return {(self.path, label) for label in labels}

    def named_files(self) -> set[str]:
        if self.fatal():
            return set(self._seems_to_name())
        cases = map(mapping, sequence(self.written.spec.get("cases")))
        paths = (mapping(case.get("target")).get("path") for case in cases)
        found = [*self.own.files(), *(each.file for each in self.datasets.values() if each.file)]
        found += (self.own.beside(path) for path in paths if path and isinstance(path, str))
        tree = self.project.tree
        return {tree.resolve(path) if tree.kind(path) else path for path in found}

    def draws_on(self) -> set[str]:
        return {self.path, *self.named_files()}

    def unread(self) -> dict[str, Unreadable]:
        said = {found.message for found in self.diagnostics()}  # Reading is what finds them.
        own = self.draws_on() if self.project.tree.unread else ()
        return {
            path: why
            for path, why in self.project.tree.unread.items()
            if why.message in said or any(within(each, path) for each in own)
        }

    def unread_gates(self) -> dict[str, Unreadable]:
        files = [s.dataset.file for s in self.experiments.values() if s.gates and s.dataset]
        unread = self.unread().items()
        return {p: why for p, why in unread if any(within(f or "", p) for f in (*files, self.path))}

    def invalid(self, kind: Literal["Dataset", "Experiment"]) -> dict[str, list[Diagnostic]]:
        is_lost = self.fatal() and re.search(r"\b(dataset|gate|quality_bar)\b", self._text)
        return {self.name: [*self.written.faults]} if is_lost else {}

    def has_lost_cases(self) -> bool:
        ungated = (suite for suite in self.experiments.values() if not suite.is_gated)
        return bool(self.fatal()) or any(suite.errors for suite in ungated)

    def lost_gates(self) -> list[LostGate]:
        fatal = self.fatal()
        is_lost = fatal and re.search(r"\b(gate|quality_bar)\b", self._text)
        return [LostGate(fatal, frozenset([self.name]))] if fatal and is_lost else []

    @cached_property
    def _text(self) -> str:
        with suppress(Unreadable):
            return self.project.tree.read(self.path).decode(errors="replace")
        return ""

    def _seems_to_name(self) -> Iterator[str]:
        """Where a suite did not load, only the file's text can tell."""
        folder, tree = self.path[: self.path.rfind("/") + 1], self.project.tree
        pattern = r"""\b(?:prompts?|path|file|tools|dataset)["']? *: *["']?([^"'\n,{}#]{1,400})"""
        paths = (folder + name.strip() for name in re.findall(pattern, self._text)[:1000])
        return (tree.resolve(path) for path in paths if tree.kind(path) == "file")

    def _subject(self, target: TargetSpec) -> Subject:
        path = target.ref.path
        if path and (target.type in READS_A_FILE or self.project.tree.kind(path) == "file"):
            found = super()._subject(target._replace(ref=target.ref._replace(vars=None)))
            return found if self.fatal() else found._replace(settings=self._settings(target))
        try:
            prompt, own = self.compose(target.ref), self.own
            equipment = Equipment() if target.type in OFFLINE_TARGETS else own.equipment
        except Invalid as error:
            fault: Literal["missing", "broken"] = "missing" if self.is_missing(error) else "broken"
            return Subject(None, None, target.settings, error.message, fault)
        settings = self._settings(target)
        if target.type == "llm" and equipment.tools and "tools" not in settings:
            settings = Frozen(settings, tools=list(equipment.tools))
        id = PromptId(self.name, None, self.name, self.folder)
        return Subject(id, prompt.text, settings, tooling=equipment.tooling, fill=self._fill)

    def _settings(self, target: TargetSpec) -> Frozen:
        """A target that names no model has the agent's, with its parameters."""
        inherits = target.type == "llm" and "model" not in target.settings
        return Frozen({**self.own.settings, **target.settings}) if inherits else target.settings

    def _fill(self, case: Case) -> Case:
        """Of the agent's traits, a filled case keeps those that its prompt and settings lack."""
        traits = () if "tools" in case.target.settings else (case.subject.tooling or {}).items()
        tooling = Frozen((name, value) for name, value in traits if name.startswith("tool "))
        case = case._replace(subject=case.subject._replace(tooling=tooling or None))
        given = {**self.variables(case.target), **self._new_variables(case)}
        return self.own.template.fill(case, given, is_strict=self._has_variables)

    def _new_variables(self, case: Case) -> Mapping[str, Any]:
        """Lets a case of another commit fill a variable that was added or renamed since."""
        lacking = self.own.template.names - {*case.asked.vars, *self.variables(case.target)}
        if not (lacking and self._contents):
            return {}
        now = self._contents.variables.get(case.name, Frozen())
        gone = (value for name, value in case.asked.vars.items() if value and name not in now)
        kept = all(value in now.values() for value in gone)
        return {name: now[name] for name in lacking if name in now} if kept else {}

    @cached_property
    def _has_variables(self) -> bool:
        cases = map(mapping, sequence(self.written.spec.get("cases")))
        return bool(self.own.chosen) or any(case.get("vars") for case in cases)
