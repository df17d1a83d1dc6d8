"""Imports a promptfoo config: writes a suite file beside it, and says what is left to do."""

import os
import re
from contextlib import closing
from typing import Any, NamedTuple

from dna_ci.commands.context import Context
from dna_ci.compat.promptfoo.code import CodeFolder
from dna_ci.compat.promptfoo.config import DATA, ConfigFiles, LeftOut, Lost, slug
from dna_ci.compat.promptfoo.suites import Conversion
from dna_ci.compat.promptfoo.writing import suite_file
from dna_ci.errors import Invalid
from dna_ci.files import writes
from dna_ci.files.workspace import is_inside, open_workspace
from dna_ci.leaks import MASK
from dna_ci.sources.table import LAYOUT
from dna_ci.wording import listed


class Environment(NamedTuple):
    suites: tuple[str, ...]
    variables: dict[str, str]


class Imported(NamedTuple):
    files: tuple[str, ...]  # From the working folder. The suite file is the first.
    replaced: tuple[str, ...]
    suites: tuple[str, ...]
    cases: int
    skipped: int
    left_out: tuple[LeftOut, ...]
    options: tuple[str, ...]  # The words to add to `dna-ci check`.
    environment: tuple[Environment, ...]
    notes: tuple[str, ...]


def import_promptfoo(context: Context, config: str, name: str | None, force: bool) -> Imported:
    """Writes nothing if no test converts, or if a file is in the way and `force` is not set."""
    cwd = os.path.realpath(context.host.cwd)
    folder, file = os.path.split(os.path.realpath(os.path.join(cwd, config)))
    if not os.path.isfile(os.path.join(folder, file)) or not file.endswith(DATA):
        hint = "name a config in YAML or JSON, such as promptfooconfig.yaml; code is never run"
        raise Invalid(f"{config} is not a YAML or JSON file", hint)
    if name is not None and not re.fullmatch(r"[a-zA-Z\d][\w-]{0,63}", name):
        raise Invalid(f"{name!r} cannot name a suite", "use letters, digits, `-` and `_`")
    name = name or _name_for(folder, file)
    start = cwd if is_inside(folder, cwd) else folder
    with closing(open_workspace(start, None, context.host.env, LAYOUT)) as workspace:
        files = ConfigFiles(workspace.tree, workspace.root, _relative(folder, workspace.root))
        code = CodeFolder(name, _relative(folder, cwd), files)
        conversion = Conversion(name, files, code)
        given = _config(files, file)
        suites = conversion.suites(given)
    remarks, cases = conversion.remarks, [case for suite in suites for case in suite["cases"]]
    if not (suites or remarks.left_out):
        remarks.lose("tests", "no test runs on any prompt and provider")
    left_out = tuple(remarks.left_out)
    about = f"{given['description']}. " if isinstance(given.get("description"), str) else ""
    text = suite_file(f"{about}Imported from {file}.", suites, left_out)
    texts = {f"{name}.dna-ci.yaml": text, **code.files} if suites else {}
    texts = {code.path(path): text for path, text in texts.items()}
    services = conversion.services
    if len({service.protocol for service in services}) < len({each[:2] for each in services}):
        remarks.note("Suites that need different addresses must run apart, chosen with --suite.")
    if MASK in repr([code.options, *services]):
        remarks.note(f"{MASK} stands where a key may have been. Put a variable in its place.")
    if re.search(r"\.[cm]?ts\b", repr(code.options)):
        remarks.note("TypeScript needs Node 22.18 or later, or NODE_OPTIONS='--import tsx'.")
    if ".github" in folder.split(os.sep):
        remarks.note(
            "dna-ci reads no suite file in .github. Move the config out, and import again."
        )
    return Imported(
        files=tuple(texts),
        replaced=_write(cwd, texts, force),
        suites=tuple(suite["name"] for suite in suites),
        cases=len(cases),
        skipped=sum("skip" in case for case in cases),
        left_out=left_out,
        options=tuple(word for option in code.options for word in option),
        environment=tuple(Environment(tuple(own), s.variables) for s, own in services.items()),
        notes=tuple(remarks.notes),
    )


def _config(files: ConfigFiles, file: str) -> dict[str, Any]:
    try:
        config = files.data(file)
    except Lost as lost:
        raise Invalid(str(lost), "give a config that promptfoo can read") from None
    if not isinstance(config, dict):
        raise Invalid(f"{file} is not a promptfoo config", "it needs `prompts` and `providers`")
    return config


def _name_for(folder: str, file: str) -> str:
    """What the file's name says besides promptfoo's usual words, or else its folder's name."""
    names = [file.rpartition(".")[0], *reversed(folder.split(os.sep))]
    own = (re.sub(r"(?i)promptfoo(?:.?config)?|^config$|[^ -~]", " ", each) for each in names)
    return next(filter(None, (slug(each, 32).replace(".", "-") for each in own)), "promptfoo")


def _relative(path: str, start: str) -> str:
    return os.path.relpath(path, start).replace(os.sep, "/")


def _write(cwd: str, texts: dict[str, str], force: bool) -> tuple[str, ...]:
    """Gives the files that were replaced."""
    there = tuple(path for path in texts if os.path.lexists(os.path.join(cwd, path)))
    if there and not force:
        message = f"the import would replace {listed(there, 3)}, so nothing was written"
        raise Invalid(message, "choose another --name, or pass --force")
    for path, text in texts.items():
        writes.write_text(os.path.join(cwd, path), text)
    return there
