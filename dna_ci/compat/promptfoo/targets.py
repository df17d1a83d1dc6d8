"""Finds the target that stands for a provider: a model, the team's app, or the prompt itself."""

import re
from typing import Any, NamedTuple

from dna_ci.compat.promptfoo import models
from dna_ci.compat.promptfoo.apps import AppTargets, AppTests, is_app
from dna_ci.compat.promptfoo.code import CodeFolder
from dna_ci.compat.promptfoo.config import ConfigFiles, Lost, Names, Remarks, as_mapping, slug
from dna_ci.compat.promptfoo.models import Declared, Service
from dna_ci.compat.promptfoo.prompts import ConfigPrompt

_ELSEWHERE = {
    "num_ctx": "Start Ollama with OLLAMA_CONTEXT_LENGTH, in place of `num_ctx`.",
    "options": "promptfoo does not send a model's `options`, and neither does the suite.",
}


class Aim(NamedTuple):
    """What the cases of one suite are put to."""

    provider: Declared
    written: dict[str, Any]
    service: Service | None = None
    model: str = ""
    is_data: bool = False
    lost: str = ""  # Why no case can run on it.

    @property
    def has_shim(self) -> bool:
        return self.written["type"] not in ("llm", "prompt") and "body" not in self.written


class Aims:
    def __init__(self, name: str, files: ConfigFiles, code: CodeFolder, remarks: Remarks) -> None:
        self._name, self._files, self._remarks = name, files, remarks
        self._apps, self._kinds = AppTargets(files, code, remarks), Names()
        self._registered: dict[object, Aim] = {}  # Prompts with the same tests share an app.

    def of(self, where: str, provider: Declared, wording: ConfigPrompt, asked: AppTests) -> Aim:
        try:
            return self._aim(where, provider, wording, asked)
        except Lost as lost:
            self._remarks.lose(where, lost)
            return Aim(provider, {"type": f"{self._name}-app"}, lost=str(lost))

    def _aim(self, where: str, provider: Declared, wording: ConfigPrompt, asked: AppTests) -> Aim:
        if provider.id == "echo":
            if wording.is_chat:
                raise Lost("a prompt target gives no chat as JSON, and runs no function")
            return Aim(provider, {"type": "prompt"})
        if not is_app(provider):
            return self._model(where, provider, wording)
        if wording.function:
            raise Lost("a prompt function is run only for a model; call it from the app")
        if wording.is_chat and provider.id.startswith("http"):
            raise Lost("a list of messages is not sent to a URL; write `{{messages}}` in a `body`")
        if wording.is_chat and not wording.messages[1:]:
            raise Lost("an app would get the one message of this list as text, and not as JSON")
        key = id(provider), repr(asked)
        if key not in self._registered:
            written = self._apps.target(self._kind(provider), provider, asked)
            self._registered[key] = Aim(provider, written)
        return self._registered[key]

    def _kind(self, provider: Declared) -> str:
        return self._kinds.new(f"{self._name}-{slug(provider.label, 32) or 'app'}")

    def _model(self, where: str, provider: Declared, wording: ConfigPrompt) -> Aim:
        config = dict(provider.config)
        for more in wording.config:
            config |= as_mapping(more, "the prompt's `config`")
        model, lost = models.hosted(provider._replace(config=config), self._files), ""
        for key in model.unsent:
            if advice := _ELSEWHERE.get(key):
                self._remarks.note(advice)
                continue
            lost = f"an llm target has no setting like `{key[:60]}`"
            if key in ("tools", "functions", "tool_choice", "function_call"):
                lost = "its assertions read tool calls as text; add `tools`, and use tool_called"
            self._remarks.lose(f"{where}.config", lost)
        written = {"type": "llm", **model.settings}
        if wording.function:
            written = self._apps.prompted(self._kind(provider), wording.function, model.settings)
        is_data = model.settings.get("response_format", {}).get("type") == "json_schema"
        return Aim(provider, written, model.service, model.settings["model"], is_data, lost)


def short_name(provider: Declared) -> str:
    """Never from an address or a command, which may hold a key."""
    if provider.label or not re.match(r"https?\b|exec:|(?!file:).*://", provider.id):
        last = re.sub(
            r"^.*/|^\w+:(?:chat:|messages:|responses:)?|\.(?:py|\w?[jt]s)\b", "", provider.id
        )
        return slug(provider.label or last, 32) or "provider"
    return slug(provider.id.partition(":")[0])
