"""One text as a template of any engine, with the files that it includes."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from posixpath import dirname, splitext

from dna_ci import limits
from dna_ci.documents import traced
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.sources.prompt_files import read_prompt
from dna_ci.sources.templates import syntax
from dna_ci.sources.templates.branches import assigned_in, possible
from dna_ci.sources.templates.jinja import Jinja
from dna_ci.sources.templates.syntax import BadTemplate, Variables

_INCLUDE = re.compile(r"""\{%[-+]? *include +["']([^"'\n]{1,400})["'][\w ]{0,40}[-+]?%\}""")


class Text:
    """Raises BadTemplate if it cannot be parsed. Includes are looked for from `path`, if given."""

    def __init__(
        self, text: str, engine: str, is_chosen: bool, jinja: Jinja, tree: Tree, path: str = ""
    ) -> None:
        self.text, self.path = text, path
        self.files: dict[str, str] = {}  # Those that it may include.
        self._engine, self._jinja, self._tree = engine, jinja, tree
        self._links: dict[str, dict[str, str]] = {}  # In each file, the path that a name means.
        self.is_jinja = engine == "jinja" and re.search(r"\{[{%#]", text) is not None
        self.names = self._gather() if self.is_jinja else syntax.names_in(text, engine)
        self._refuse = syntax.strangers(text, engine, is_chosen=is_chosen or self.is_jinja)

    def render(self, variables: Variables, *, tests_too: bool = False) -> str:
        """With `tests_too`, even to test a variable that is missing is an error."""
        self._refuse(variables)
        if self.is_jinja:
            return self._jinja.render(self._source, variables, self.names, is_strict=tests_too)
        return syntax.fill(self.text, self._engine, variables)

    def unrendered(self, variables: Variables) -> str:
        """Its whole text, less its comments and the branches that these variables rule out."""
        whole = self.whole(self.text)
        assigned = assigned_in(whole)

        def holds(condition: str) -> bool | None:
            source = json.dumps([{"": f"{{% if {condition} %}}1{{% endif %}}"}, {}])
            names = {*re.findall(r"\w+", condition)} - assigned
            if "defined" in condition or "default" in condition:  # A case may yet define it.
                return None
            try:
                return bool(self._jinja.render(source, variables, names, is_strict=True))
            except BadTemplate:
                return None

        return possible(whole, cache(holds))

    def whole(self, text: str) -> str:
        """Its text, which may be traced, with each included file once, where it is first named."""
        left = dict(self.files)

        def expanded(text: str, holder: str, depth: int) -> Iterator[str]:
            done = 0
            for tag in _INCLUDE.finditer(text) if depth < limits.YAML_DEPTH else ():
                if (path := self._links.get(holder, {}).get(tag[1])) in left and path:
                    yield traced.cut(text, done, tag.start())
                    yield from expanded(read(path), path, depth + 1)
                    done = tag.end()
            yield traced.cut(text, done, len(text))

        def read(path: str) -> str:
            body = left.pop(path)
            return traced.from_lines(body, path, 1) if isinstance(text, traced.Traced) else body

        pieces = [*expanded(text, "", 0)]
        while left:  # Those that it imports, extends or chooses between.
            path = next(iter(left))
            pieces += [traced.added("\n", text), *expanded(read(path), path, 0)]
        return traced.join(pieces)

    @cached_property
    def _source(self) -> str:
        return json.dumps([{"": self.text, **self.files}, self._links])

    def _gather(self) -> set[str]:
        """Reads all that it may include, so that rendering needs no file. Gives its variables."""
        names, pending = set[str](), [""]
        for holder in pending:
            try:
                used, named = self._jinja.scan(self.files.get(holder, self.text))
                links = self._links[holder] = dict(self._resolved(holder, named))
            except BadTemplate as error:
                error.file = holder
                raise
            names.update(used)
            for path in (path for path in links.values() if path not in self.files):
                if len(self.files) >= limits.TEMPLATE_FILES:
                    message = f"may include more than {limits.TEMPLATE_FILES:,} files"
                    raise BadTemplate("template-limit", message, "include fewer")
                self.files[path] = read_prompt(self._tree, path).text
                pending.append(path)
        return names

    def _resolved(
        self, holder: str, named: Sequence[tuple[list[str | None], int, bool]]
    ) -> Iterator[tuple[str, str]]:
        """A name counts from the prompt's folder, the including file's, or any folder above."""
        folders = [dirname(self.path), dirname(holder or self.path)]
        while folders[-1]:
            folders.append(dirname(folders[-1]))
        for pieces, line, is_needed in named:
            pieces = pieces if any(pieces) else [None, splitext(holder or self.path)[1]]
            found = ([*self._matches(folder, pieces)] for folder in folders if self.path)
            yield from (matches := next(filter(None, found), []))
            if is_needed and not matches:
                name = "".join(piece or "*" for piece in pieces)
                message = f"includes {name!r}, which is not a file in the repository"
                hint = "correct its name, and make sure that git tracks the file"
                raise BadTemplate("missing-file", message, hint, line)

    def _matches(self, folder: str, pieces: Sequence[str | None]) -> Iterator[tuple[str, str]]:
        """Each name that fits, with its path. A variable stands for a part of one name."""
        tree, names = self._tree, [""]
        pattern = re.sub("\0+", "\0", "".join("\0" if p is None else p for p in pieces))
        for step in pattern.split("/") if not pattern.startswith("/") else ():
            start, end = step.partition("\0")[0], step.rpartition("\0")[2]
            names = [
                join(name, entry)
                for name in names[: limits.TEMPLATE_FILES + 1]
                for entry in (tree.entries(join(folder, name)) if "\0" in step else [step])
                if entry.startswith(start) and entry.endswith(end)
            ]
        for name in names:
            if name and tree.kind(join(folder, name)) in ("file", "absent"):
                yield name, tree.resolve(join(folder, name))


def placed(error: Unreadable, where: str, first_line: int | None) -> Unreadable:
    """Starts a fault's message with its place. `first_line` is None for a text that has no file."""
    if not isinstance(error, BadTemplate):
        return error
    file, line = error.file or where, error.line + (0 if error.file else (first_line or 1) - 1)
    if first_line is None and not error.file:
        return Unreadable(error.code, f"{where} {error.message}", error.hint or "")
    return BadTemplate(error.code, f"{file}:{line} {error.message}", error.hint or "", line, file)
