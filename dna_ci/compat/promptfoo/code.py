"""Puts a config's code in files of its own, and keeps the options that register it."""

import posixpath
import re
import shlex
import textwrap
from importlib.resources import files as package_files
from typing import NamedTuple

from dna_ci.compat.promptfoo import keys
from dna_ci.compat.promptfoo.config import (
    JAVASCRIPT,
    ConfigFiles,
    Lost,
    Names,
    code_at,
    is_file,
    slug,
)

_FUNCTION = r"(?:async\s+)?(?:\(.*?\)\s*=>|function\s*\(.*?\))"
# What promptfoo tells code, and the shims cannot.
_PLAIN_WORDS = r"(provider|trace|metadata|latencyMs)\b"
_UNTOLD = (
    r"\b(providerResponse|logProbs)\b"
    rf"""|context(?:\??\.|\[["']|\.get\(["']){_PLAIN_WORDS}"""
    rf"|\{{[\w\s,]{{0,80}}?\b{_PLAIN_WORDS}[\w\s,]{{0,80}}\}}\s*=\s*context\b(?![.?])"
    rf"|\(\s*output,\s*\{{[\w\s,]{{0,80}}?\b{_PLAIN_WORDS}"
)


class Script(NamedTuple):
    """A function in a file, which a shim can call."""

    path: str  # From the config's folder.
    function: str
    source: str
    is_teams: bool = False  # It is the team's own file, and not one that the import wrote.


class CodeFolder:
    def __init__(self, suite: str, folder: str, files: ConfigFiles) -> None:
        """`folder` is the config's, from where dna-ci will run."""
        self._suite, self._folder, self._files = suite, folder, files
        self._names, self._checks = Names(), Names()
        self._written: dict[tuple[str, str], str] = {}
        self._registered: dict[str, str] = {}
        self.files: dict[str, str] = {}
        self.options: list[tuple[str, str]] = []

    def assertion(self, language: str, code: str, name: str) -> Script:
        if is_file(code):
            script = self.named(code)
        elif language == "python":
            body = textwrap.indent(code.rstrip() if "\n" in code else f"return {code}", "    ")
            text = f"import json\nimport math\n\n\ndef get_assert(output, context):\n{body}\n"
            script = Script(self.add(name, ".py", text), "", code)
        else:
            script = self._javascript(_body(code.rstrip()), name)
        return _answerable(script)

    def transform(self, code: str, name: str) -> Script:
        if not is_file(code):
            body = code.rstrip() if "\n" in code else f"return {code}"
            return _answerable(self._javascript(body, name))
        if not code_at(code)[0].endswith(JAVASCRIPT):
            raise Lost("its transform is not JavaScript")
        return _answerable(self.named(code))

    def named(self, reference: str) -> Script:
        """The team's own file, which stays where it is."""
        path, function = code_at(reference)
        if not path.endswith((*JAVASCRIPT, ".py")):
            raise Lost(f"{path} is neither JavaScript nor Python")
        return Script(path, function, self._files.text(path), is_teams=True)

    def built_in(self) -> Script:
        return Script(self._shipped("assertions.py"), "", "")

    def add(self, name: str, suffix: str, text: str) -> str:
        """The path of a file with this text. Equal texts share one."""
        if (suffix, text) not in self._written:
            keys.refuse_keys_in_code(text)
            path = f"{self._suite}-code/{self._names.new(name)}{suffix}"
            self._written[suffix, text], self.files[path] = path, text
        return self._written[suffix, text]

    def check(self, script: Script, transforms: tuple[Script, ...] = ()) -> str:
        """Registers a custom check, and gives its name."""
        steps = [*(("transform", each) for each in transforms), ("check", script)]
        line = " | ".join(self.command(job, each) for job, each in steps)
        if line not in self._registered:
            stem = script.function or posixpath.basename(script.path).rpartition(".")[0]
            self._registered[line] = self._checks.new(
                f"{self._suite}-{slug(stem.removeprefix('check-'))}"
            )
            self.options.append(("--check", f"{self._registered[line]}=command:{line}"))
        return self._registered[line]

    def command(self, job: str, script: Script, *more: str) -> str:
        shim = self.shim("py" if script.path.endswith(".py") else "mjs")
        words = [job, *map(self.path, (script.path, *more)), *filter(None, [script.function])]
        return f"{shim} {shlex.join(words)}"

    def shim(self, suffix: str) -> str:
        program = "python3" if suffix == "py" else "node"
        return shlex.join([program, self.path(self._shipped(f"shim.{suffix}"))])

    def path(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, path))

    def _shipped(self, name: str) -> str:
        path = f"{self._suite}-code/{name}"
        if path not in self.files:
            shipped = package_files(__package__) / "shims" / f"{name}.txt"
            self.files[path] = shipped.read_text(encoding="utf-8")
        return path

    def _javascript(self, body: str, name: str) -> Script:
        text = f"module.exports = function (output, context) {{\n{_indented(body)}\n}};\n"
        return Script(self.add(name, ".cjs", text), "", body)


def response_parser(code: str) -> str:
    """An HTTP provider's `transformResponse`, as a function."""
    code = code.strip().rstrip(";")
    return code if re.match(_FUNCTION, code) else f"(json, text, context) => ({code})"


def _answerable(script: Script) -> Script:
    if untold := re.search(_UNTOLD, script.source):
        name = next(filter(None, untold.groups()))
        raise Lost(f"its code reads context.{name}, which a custom check is not given")
    return script


def _body(code: str) -> str:
    """promptfoo returns the last expression of code that stands on one line."""
    if "\n" in code:
        return code
    code = code.strip().rstrip("; ")
    if re.match(r"return\b", code):
        raise Lost("promptfoo rejects `return` in code of one line, so it always fails")
    if not re.match(r"(?:const|let|var)\s", code):
        return f"return {code};"
    pieces = re.finditer(r"""(["'`])(?:\\.|(?!\1).)*\1|;""", code)
    if not (ends := [piece.end() for piece in pieces if piece[0] == ";"]):
        return code
    last = code[ends[-1] :].strip()
    return f"{code[: ends[-1]]}\nreturn {last.removeprefix('return ')};"


def _indented(body: str) -> str:
    # Indenting would change a template literal that spans lines.
    is_safe = all(line.count("`") % 2 == 0 for line in body.splitlines())
    return textwrap.indent(body, "  ") if is_safe else body
