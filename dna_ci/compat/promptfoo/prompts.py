"""Turns a config's prompts into messages, which include the team's own files where they can."""

import json
import posixpath
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dna_ci.compat.promptfoo import nunjucks
from dna_ci.compat.promptfoo.config import (
    CODE,
    DATA,
    ConfigFiles,
    Lost,
    Remarks,
    as_list,
    as_mapping,
    code_at,
    is_file,
    parsed,
)
from dna_ci.compat.promptfoo.nunjucks import Mended
from dna_ci.sources.templates.messages import ROLES

_TEXT = (".txt", ".md", ".j2")


class Saying(NamedTuple):
    role: str
    template: Mended
    path: str = ""  # The file that holds exactly this template.
    is_trimmed: bool = False

    @property
    def content(self) -> str:
        return including(self.path, self.is_trimmed) if self.path else self.template.text


class ConfigPrompt(NamedTuple):
    """One of the config's prompts."""

    label: str
    id: str
    messages: tuple[Saying, ...] = ()
    config: Any = None
    is_chat: bool = False
    function: str = ""  # `PATH:NAME`, if code makes the prompt.
    lost: str = ""

    def is_among(self, names: Any) -> bool:
        """Whether a test's or a provider's `prompts` lets it run."""
        own = [name for name in (self.label, self.id) if name]
        starts = tuple(n[:-1] if n.endswith("*") else f"{n}:" for n in map(str, as_list(names)))
        return names is None or any(n in as_list(names) or n.startswith(starts) for n in own)


def quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)


def including(path: str, is_trimmed: bool, unless: Sequence[str] = ()) -> str:
    """`unless` holds other choices, each as `NAME if CONDITION`."""
    tag = f"{{% include {' else '.join([*unless, quoted(path)])} %}}"
    return f"{{% filter trim %}}{tag}{{% endfilter %}}" if is_trimmed else tag


def refuse_made_chat(wording: ConfigPrompt, variables: dict[str, Any]) -> None:
    """promptfoo sends a model the list of messages that a plain prompt turns out to be."""
    if wording.messages and not wording.is_chat:
        template = wording.messages[0].template
        text = nunjucks.rendered(template, nunjucks.values_for(template, variables))
        if re.match(r'\s*(?:- role:|\[\s*\{\s*"(?:role|content)")', text):
            raise Lost("a variable holds a list of messages; write them as the case's `input`")


def wordings(given: Any, files: ConfigFiles, remarks: Remarks) -> list[ConfigPrompt]:
    if isinstance(given, dict):
        given = [{"raw": raw, "label": label} for raw, label in given.items()]
    found = []
    for index, entry in enumerate(as_list(given) or ["{{prompt}}"]):
        keys = entry if isinstance(entry, dict) else {"raw": entry}
        raw = keys.get("raw") or keys.get("id")
        named = ConfigPrompt(
            str(keys.get("label") or ""), str(keys.get("id") or ""), (), keys.get("config")
        )
        try:
            found += _read(raw, named, files, remarks)
        except Lost as lost:
            remarks.lose(f"prompts[{index}]", lost)
            found.append(named._replace(lost=str(lost)))
    return found


def _read(
    raw: Any, named: ConfigPrompt, files: ConfigFiles, remarks: Remarks
) -> list[ConfigPrompt]:
    if not isinstance(raw, str):
        raise Lost("the prompt is not text")
    if re.match(r"exec:|(?:portkey|langfuse|helicone)://", raw):
        raise Lost("the prompt comes from a program or a service")
    if re.fullmatch(r"file:/?[^/\s]\S*", raw):
        raise Lost(f"{raw} names no file, since it does not start with file://")
    is_path = re.fullmatch(r"[^\s{}]+", raw) or ("\n" not in raw and files.has(raw))
    if not (
        is_file(raw) or (is_path and code_at(raw)[0].endswith((*_TEXT, *DATA, *CODE, ".jsonl")))
    ):
        return [_wording(raw, named)]
    found = []
    for path in files.matching(raw):
        own = named._replace(label=named.label or posixpath.basename(path), id=named.id or path)
        if code_at(path)[0].endswith(CODE):
            found.append(own._replace(function=path, is_chat=True))
            continue
        found += (in_file := _in_file(path, own, files))
        if not all(message.path for each in in_file for message in each.messages):
            remarks.note(f"{path} is copied into the suite file, so an edit to it is not tested.")
    return found


def _in_file(path: str, named: ConfigPrompt, files: ConfigFiles) -> list[ConfigPrompt]:
    text = files.text(path)
    if path.endswith((".yaml", ".yml")):
        return [_chat(files.data(path), named, files)]
    if path.endswith(".json"):
        return [_wording(text, named, files)]
    if path.endswith(".jsonl"):
        return [_wording(line, named) for line in text.split("\n") if line.strip()]
    if not path.endswith(_TEXT):
        raise Lost(f"{path} is not a text, YAML, JSON or JSONL file")
    parts = [text]
    if path.endswith(".txt"):
        pieces = re.split(r"(?m)^[ \t]*---[ \t]*$", text.replace("\r\n", "\n"))
        parts = [*filter(None, map(str.strip, pieces))]
    found = [_wording(part, named) for part in parts]
    if not found:
        raise Lost(f"{path} is empty")
    first = found[0].messages[0]
    if first.template.text not in (text, text.replace("\r\n", "\n").strip()):
        return found
    linked = first._replace(path=path, is_trimmed=path.endswith(".txt"))
    return [found[0]._replace(messages=(linked,))]


def _wording(text: str, named: ConfigPrompt, files: ConfigFiles | None = None) -> ConfigPrompt:
    if text.lstrip().startswith("- role:"):
        return _chat(parsed(text, "the prompt"), named, files)
    if re.match(r'\s*\[\s*(?:\{%.*?%\}\s*)*\{\s*"', text, re.DOTALL):
        # A whole value that is dumped into a JSON string is that value.
        text = re.sub(r"(?<=:)\s*\{\{\s*([\w.]+)\s*\|\s*dump\s*\}\}(?=\s*[,}])", r'"{{\1}}"', text)
        try:
            return _chat(json.loads(text), named, files)
        except (ValueError, RecursionError):
            raise Lost("the list of messages is not JSON until a template has made it") from None
    if re.match(r'\s*\{\s*"', text) and nunjucks.has_syntax(text) and _is_json(text):
        raise Lost("promptfoo fills it as JSON, and a message is filled as text")
    if nunjucks.is_verbatim(text):
        return named._replace(messages=(Saying("user", Mended(nunjucks.escaped(text))),))
    return named._replace(messages=(Saying("user", nunjucks.mended(text)),))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _chat(given: Any, named: ConfigPrompt, files: ConfigFiles | None) -> ConfigPrompt:
    if not isinstance(given, list) or not given:
        raise Lost("the prompt is not a list of messages")
    messages = tuple(_message(as_mapping(each, "a message"), files) for each in given)
    roles = [message.role for message in messages]
    if "system" in roles[1:] or roles[-1] != "user":
        raise Lost("a system message can only come first, and the user's must come last")
    return named._replace(messages=messages, is_chat=True)


def _message(given: dict[str, Any], files: ConfigFiles | None) -> Saying:
    role, content = ROLES.get(str(given.get("role"))), given.get("content")
    if not role or not isinstance(content, str) or given.keys() - {"role", "content"}:
        raise Lost("a message has more than a role and text")
    if not (files and is_file(content)):
        return Saying(role, nunjucks.mended(content))
    if not isinstance(text := files.loaded(content), str):
        raise Lost(f"{content} is not text")
    template = nunjucks.mended(text)
    return Saying(role, template, code_at(content)[0] if template.text == text else "")
