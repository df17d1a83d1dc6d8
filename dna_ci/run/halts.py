"""Tells an error that every call would meet from one that a single case caused."""

import json
import re

from dna_ci.errors import Undecided
from dna_ci.run.providers.provider import Request
from dna_ci.run.responses import Rejected, error_in

_OF_THE_CASE = ("messages", "input", "system", "instructions", "user", "metadata")
# Signs that the fault lies in what one case said, in its length, or in what the model made of it.
_CASES_FAULT = (
    r"(?i)context[ _](?:length|window|limit|size)|too[ _]long|input (?:length|token)|prompt token"
    r"|maximum (?:prompt|input)|\b(?:messages|input)(?:\[|\.\d)|failed_generation"
)
_SETTINGS_FAULT = (
    r"(?i)(?:unsupported|unknown)[ _](?:parameter|value|model)|model_not_found"
    r"|OperationNotSupported|(?:invalid|not a valid) model|API[ _]key[ _](?:not valid|invalid)"
)
_ALIKE = 5  # One error for so many inputs, and no answer, shows that no case is the cause.


class Halts:
    """The errors that have stopped the calls to a provider, to a model, or with some parameters."""

    def __init__(self) -> None:
        self._halted: dict[object, Undecided] = {}
        self._answered: set[object] = set()
        self._errors: dict[object, set[str]] = {}  # The last turns that met each.

    def check(self, request: Request) -> None:
        """Raises the error that a request is bound to meet."""
        for reach in (request.provider, _model(request), _settings(request)):
            if halt := self._halted.get(reach):
                raise Undecided(halt.message, halt.hint)

    def note_answer(self, request: Request) -> None:
        self._answered.add(_settings(request))

    def explained(self, request: Request, rejected: Rejected) -> Undecided:
        """Adds the remedy to an error, and stops the calls that would meet the same one."""
        provider, response = request.provider, rejected.response
        reach, hint = _model(request), provider.remedy(response.complaint)
        if response.spent:
            reach = provider
            hint = "the account's quota or credit is spent: add to it, then run again"
        elif response.status == 401:
            reach, hint = provider, f"check {provider.key_variable}"
        elif not hint and (response.status in (403, 404) or response.status < 400):
            address = provider.address_variable
            hint = f"check the model {request.model!r}, {address} and the key's rights"
            own = provider.env.get(address) if address == "OPENAI_BASE_URL" else None
            if response.status == 404 and own and "/v1" not in own:
                hint += "; the address of most servers ends in /v1"
        elif not hint and response.status in (400, 422) and self._will_recur(request, rejected):
            reach, hint = _settings(request), _mend(request, rejected)
        if not hint:
            return rejected
        return self._halted.setdefault(reach, Undecided(rejected.message, hint))

    def _will_recur(self, request: Request, rejected: Rejected) -> bool:
        text, settings = rejected.response.complaint, _settings(request)
        param = re.split(r"\W", str(error_in(rejected.response.text).get("param") or ""))[0]
        if settings in self._answered or param in _OF_THE_CASE or re.search(_CASES_FAULT, text):
            return False
        named = {param, *re.findall(r"\w+", rejected.message)} - {"model", "text", *_OF_THE_CASE}
        if named & request.body.keys() or param in request.body or re.search(_SETTINGS_FAULT, text):
            return True
        inputs = self._errors.setdefault((settings, rejected.message), set())
        inputs.add(str((request.body.get("messages") or request.body.get("input", ""))[-1:]))
        return len(inputs) >= _ALIKE


def _model(request: Request) -> object:
    return request.url, request.model


def _settings(request: Request) -> object:
    shared = {key: value for key, value in request.body.items() if key not in _OF_THE_CASE}
    return request.url, json.dumps(shared, default=str, skipkeys=True)


def _mend(request: Request, rejected: Rejected) -> str:
    if "responses" in rejected.message.lower() and "input" not in request.body:
        return f"set `api: responses` for {request.model}"
    return f"every such call would fail: check {request.model} and the parameters set for it"
