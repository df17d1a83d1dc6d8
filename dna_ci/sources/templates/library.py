"""The templates of one commit, each parsed once."""

from collections.abc import Sequence
from functools import cache, partial

from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.case import Case, PromptId, Subject, TargetSpec
from dna_ci.model.frozen import Frozen
from dna_ci.model.prompt import Allowance, Prompt
from dna_ci.sources.templates.filler import Filler
from dna_ci.sources.templates.jinja import Jinja
from dna_ci.sources.templates.messages import Message, read_messages
from dna_ci.sources.templates.prompts import PromptTemplate
from dna_ci.sources.templates.syntax import Variables
from dna_ci.sources.templates.text import Text

BY_SUFFIX = "by suffix"  # In place of an engine, where none is chosen.


class Templates:
    def __init__(self, tree: Tree, allowance: Allowance) -> None:
        self.tree, self._allowance, self._jinja = tree, allowance, Jinja()
        self._files: dict[tuple[str, str | None], tuple[PromptTemplate, Variables]] = {}
        self.text = cache(self._text)

    def prompt(
        self, name: str, path: str | None, more: Sequence[Message], chosen: str | None
    ) -> tuple[PromptTemplate, Variables]:
        """A prompt file and the messages after it, and the values that the file gives."""
        own, usual, defaults = read_messages(self.tree, path) if path else ([], "plain", {})
        engine, messages = chosen or usual, [*own, *more]
        parse, count = partial(self.text, engine, bool(chosen)), len(own or messages)
        return PromptTemplate(name, messages, count, engine, parse, self._allowance), defaults

    def filler(self, engine: str, given: Variables) -> Filler:
        # What a user says may well have a variable's name in single braces.
        return Filler(engine, given, partial(self.text, engine, True))

    def file(self, path: str, engine: str | None) -> tuple[PromptTemplate, Variables]:
        key = self.tree.resolve(path), None if engine == BY_SUFFIX else engine
        if key not in self._files:
            self._files[key] = self.prompt(key[0], path, (), key[1])
        return self._files[key]

    def whole(self, path: str) -> Prompt | None:
        """A file with those that it includes, if a target has it as a template."""
        found = (each for (name, _), (each, _) in self._files.items() if name == path)
        return next((each.prompt for each in found if each.files), None)

    def bare(self, subject: Subject, target: TargetSpec, engine: str) -> Subject:
        """The subject of a file that is a template, before a case has filled it in."""
        settings = Frozen((k, v) for k, v in subject.settings.items() if k != "template")
        try:
            prompt = self.file(str(target.ref.path), engine)[0].prompt
        except Unreadable as error:
            return Subject(None, None, settings, error.message, "broken")
        return Subject(PromptId(prompt.name), prompt.text, settings, tooling=subject.tooling)

    def fill_file(self, case: Case, engine: str | None, given: Variables) -> Case:
        """Fills in the file of a case's target."""
        subject = self.bare(case.subject, case.target, engine or BY_SUFFIX)
        if subject.error:
            return case._replace(subject=subject)
        template, defaults = self.file(str(case.target.ref.path), engine)
        return template.fill(case._replace(subject=subject), {**defaults, **given}, is_strict=False)

    def _text(self, engine: str, is_chosen: bool, text: str, path: str = "") -> Text:
        return Text(text, engine, is_chosen, self._jinja, self.tree, path)
