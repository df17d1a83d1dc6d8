"""Finds the model that judges an assertion, and the one that embeds its texts."""

import re
from typing import Any

from dna_ci.compat.promptfoo import models
from dna_ci.compat.promptfoo.config import ConfigFiles, Lost, Remarks
from dna_ci.compat.promptfoo.models import Service

_OPENAI = Service("openai", "", "OPENAI_API_KEY")
# promptfoo's own choices, where it finds OpenAI's key.
_JUDGE, _EMBEDDER = "openai:gpt-6-sol", "text-embedding-3-large"
_KINDS = {"text", "embedding", "classification", "moderation"}


class Graders:
    """Those of one suite. A run reaches each protocol at one address."""

    def __init__(
        self, own: Service | None, model: str, files: ConfigFiles, remarks: Remarks
    ) -> None:
        self._own, self._model, self._files, self._remarks = own, model, files, remarks
        self.services: list[Service] = []

    def judge(self, given: Any) -> dict[str, Any]:
        if not (named := _of_kind(given, "text")):
            if self._own and (self._own.protocol, self._own.address) != _OPENAI[:2]:
                self._remarks.note("Where the config names no grader, the suite's model judges.")
                return {"model": self._model}
            self._use(self._own or _OPENAI)
            return {"model": _JUDGE}
        try:
            model = models.hosted(self._declared(named), self._files)
        except Lost as lost:
            raise Lost(f"its grader cannot be a judge: {lost}") from None
        self._use(model.service)
        kept = ("model", "api", "temperature", "seed", "reasoning_effort")
        return {key: model.settings[key] for key in kept if key in model.settings}

    def embedder(self, given: Any) -> str:
        named = _of_kind(given, "embedding")
        provider = self._declared(named) if named else None
        if provider and "embed" in provider.id:
            found = re.fullmatch(r"openai:(?:embeddings?:)?(.+)", provider.id)
            if not found or provider.config:
                raise Lost("only OpenAI's embeddings, as they come, are converted")
        else:
            found = None
        self._use(_OPENAI)
        return found[1] if found else _EMBEDDER

    def _declared(self, given: Any) -> models.Declared:
        if len(found := models.declared(given, self._files)) != 1:
            raise Lost("it does not name one grader")
        return found[0]

    def _use(self, service: Service) -> None:
        for other in filter(None, (self._own, *self.services)):
            if other.protocol == service.protocol:
                if other.address != service.address and "$AZURE" not in service.address:
                    raise Lost("its grader needs a second address, and a run has one a protocol")
                return
        self.services.append(service)


def _of_kind(given: Any, kind: str) -> Any:
    if not (given and isinstance(given, dict) and given.keys() <= _KINDS):
        return given
    if not given.get(kind):
        raise Lost(f"promptfoo rejects a map of graders that has no `{kind}`, so it always fails")
    return given[kind]
