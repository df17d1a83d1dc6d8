"""The skills, guardrails, souls, tools, agents and files that are named, and are not there."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from dna_ci import limits
from dna_ci.documents.document import Document, brief
from dna_ci.errors import Undecided
from dna_ci.files.tree import join
from dna_ci.model.diagnostic import Diagnostic, Severity, did_you_mean
from dna_ci.sources.dna.compose.template_data import ComposeError, Refs, is_ref
from dna_ci.sources.dna.compose.tenant_view import TenantView
from dna_ci.sources.dna.equipment import undefined_tools
from dna_ci.sources.dna.folder import DnaFolder

PROSE = {"Agent": "instruction", "Skill": "instruction", "Soul": "soul_content"}
_PROMPT_FOLDERS = (".", "..", "prompt", "prompts", "instruction", "instructions", "templates")
_PARTS = {
    "skills": ("Skill", "unknown-skill"),
    "guardrails": ("Guardrail", "unknown-guardrail"),
    "soul": ("Soul", "unknown-soul"),
}


class NameLinter:
    """Finds the missing names. A document made to be inherited may count on its heirs for them."""

    def __init__(self, folder: DnaFolder, scope: str) -> None:
        self._folder = folder
        self._scope = scope
        self._told: set[tuple[Document, str, object]] = set()
        self._heirs = cache(self._find_heirs)
        self._supplied = cache(self._find_supplied)

    def home(self, document: Document) -> str:
        """The scope in whose folder a document is written."""
        folders = ((s, f"{self._folder.path_of(s)}/") for s in self._folder.chain(self._scope))
        return next((s for s, folder in folders if document.path.startswith(folder)), self._scope)

    def default_agent(self, view: TenantView) -> Iterator[Diagnostic]:
        name = view.genome.spec.get("default_agent") if view.genome else None
        if view.genome and name and isinstance(name, str) and name not in view.targets:
            message = f"the default agent {name!r} does not exist"
            hint = did_you_mean(name, map(str, view.targets), "add the agent, or correct the name")
            at = ("spec", "default_agent")
            yield view.genome.diagnostic("unknown-agent", message, hint, at, name)

    def parts(self, view: TenantView, agent: Document) -> Iterator[Diagnostic]:
        for field, alias in view.kind(agent).filters:
            known = view.names(alias)
            for index, name in _named(agent, field):
                count, at = len(known.get(name, ())), ("spec", field, index)
                if count == 1 or (agent, field, name) in self._told:
                    continue
                self._told.add((agent, field, name))
                if not count:
                    yield from self._missing(agent, at, name, known)
                elif field != "soul":
                    message = f"the model is told {name!r} {count} times: a dependency has it too"
                    hint = "drop one of them; what _lib holds is inherited without a dependency"
                    yield agent.warning("told-twice", message, hint, at, str(name))

    def tools(self, agent: Document, tenant: str | None) -> Iterator[Diagnostic]:
        if not agent.spec.get("tools") or (agent, "tools", None) in self._told:
            return
        self._told.add((agent, "tools", None))
        for found in undefined_tools(agent, self._folder.load(self._scope, tenant).documents):
            heirs = (self._supplied(heir) for heir in self._heirs(self._scope))
            if not any(("Tool", found.subject) in supplied for supplied in heirs):
                yield found

    def refs(self, view: TenantView, document: Document) -> Iterator[Diagnostic]:
        spec = document.envelope.get("spec")
        if spec and not isinstance(spec, dict):
            message = "`spec` is not a mapping, so no prompt of the scope can be composed"
            hint = "write `key: value` lines under it"
            yield document.diagnostic("wrong-type", message, hint, ("spec",), "spec")
        for field, text in view.data(document).spec.items():
            if isinstance(text, str) and is_ref(text):
                yield from self._ref(view, document, field, text)

    def _ref(
        self, view: TenantView, document: Document, field: str, text: str
    ) -> Iterator[Diagnostic]:
        at, subject = ("spec", field), f"{field}: {text}"
        try:
            is_read = view.refs.read(text) is not text
        except ComposeError as error:
            message = f"{error.message}, so no prompt of the scope can be composed"
            hint = error.hint or "name a file inside .dna; if this is prose, write it after `|`"
            yield document.diagnostic("bad-ref", message, hint, at, subject)
            return
        if is_read or field not in ("promptTemplate", PROSE.get(document.kind)):
            return
        paths = (join(self._folder.path_of(heir), text) for heir in self._heirs(self._scope))
        is_path = looks_like_path(text) or self._starts_in_folder(text)
        if is_path and "file" not in map(self._folder.tree.kind, paths):
            yield _missing_ref(document, field, text)

    def _starts_in_folder(self, text: str) -> bool:
        """Tells `prompts/manager` from `yes/no`."""
        first = text.partition("/")[0]
        folder = join(self._folder.path_of(self._scope), first)
        is_folder = first.lower() in _PROMPT_FOLDERS or self._folder.tree.kind(folder) == "folder"
        return is_folder and " " not in text and "{{" not in text

    def _missing(
        self, agent: Document, at: tuple[str, str, int], name: object, known: Iterable[object]
    ) -> Iterator[Diagnostic]:
        kind, code = _PARTS[at[1]]
        home = self.home(agent)
        is_supplied = any((kind, name) in self._supplied(s) for s in (home, *self._heirs(home)))
        if is_supplied and self._heirs(self._scope):
            return
        severity: Severity = "warning" if is_supplied else "error"
        missing = f"{kind} {brief(name)}" + (f" in {self._scope!r}" if is_supplied else "")
        message = f"there is no {missing}, so the prompt of {agent.name!r} goes without it"
        names = map(str, known) if len(self._told) <= limits.GUESSES else ()
        hint = did_you_mean(str(name), names, f"add the {kind}, or remove the name")
        if "," in str(name):
            hint = f"write a list: `{at[1]}: [{name}]`"
        yield agent.diagnostic(code, message, hint, at, str(name), severity)

    def _find_heirs(self, scope: str) -> list[str]:
        return [heir for heir in self._folder.scope_names if scope in self._folder.chain(heir)[1:]]

    def _find_supplied(self, scope: str) -> set[tuple[str, object]]:
        folder, remote = self._folder, scope == self._scope
        loads = []
        for tenant in (None, *folder.tenants(scope)):
            with suppress(Undecided):  # That is told where this tenant is linted.
                loads.append(folder.load(scope, tenant, remote=remote))
        return {d.key for loaded in loads for d in loaded.documents if folder.kinds(scope).of(d)}


def lost_refs(view: TenantView, before: Refs) -> Iterator[Diagnostic]:
    """The strings that named a file at the base and name none now, whatever they look like."""
    for document, _ in view.composed if view.refs.literal else ():
        for field in ("promptTemplate", PROSE.get(document.kind, "")):
            text = document.spec.get(field)
            if isinstance(text, str) and text in view.refs.literal and before.names_file(text):
                yield _missing_ref(document, field, text)


def _missing_ref(document: Document, field: str, text: str) -> Diagnostic:
    message = f"the model is told {text!r} itself: it names no file, or an empty one"
    hint = "give the path from the scope's folder, and make sure that git tracks the file"
    at, subject = ("spec", field), f"{field}: {text}"
    return document.diagnostic("missing-ref", message, hint, at, subject)


def looks_like_path(text: str) -> bool:
    if "{{" in text or "://" in text or not is_ref(text):
        return False
    name = text.rpartition("/")[2]
    if " " in text:
        return " " not in text.partition("/")[0] and name.endswith((".md", ".txt"))
    return "." in name.rstrip(".")


def _named(agent: Document, field: str) -> list[tuple[int, object]]:
    wanted = agent.spec.get(field) if field in _PARTS else None
    names = wanted if isinstance(wanted, list) else [wanted] if isinstance(wanted, str) else []
    return [(i, n) for i, n in enumerate(names) if n and not isinstance(n, list | dict | set)]
