"""Holds requests and replies to the types of OpenAI's and Anthropic's own SDKs.

The SDKs' own validation lets a key through that no type declares, so the types are walked here.
"""

import collections.abc
import types
import typing
from functools import cache

import typing_extensions as hints
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

REQUESTS = {
    "chat": CompletionCreateParamsNonStreaming,
    "responses": ResponseCreateParamsNonStreaming,
    "anthropic": MessageCreateParamsNonStreaming,
}
REPLIES = {"chat": ChatCompletion, "responses": Response, "anthropic": Message}
# Compatible servers take the first, and the version of Anthropic's API that we ask for the rest.
_BEYOND_THE_SDK = {"chat": {"reasoning_content"}, "anthropic": {"temperature", "top_p", "top_k"}}


def faults(call, reply=None):
    """What the provider would turn a request down for, and what is wrong with a scripted reply."""
    known = _BEYOND_THE_SDK.get(call.protocol, set())
    found = list(_misfits(call.body, REQUESTS[call.protocol], "request", known))
    if reply is not None:
        found += _misfits(reply, REPLIES[call.protocol], "reply", known)
    made = [each.id for turn in call.turns for each in turn.calls]
    answered = [turn.answers.id if turn.answers else "" for turn in call.results]
    if sorted(made) != sorted(answered) or len(set(made)) < len(made):
        found.append(f"the calls {made} have the results {answered}")
    return found


def _misfits(value, kind, path, known):
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Annotated, hints.Required, hints.NotRequired):
        yield from _misfits(value, parts[0], path, known)
    elif origin in (typing.Union, types.UnionType):
        yield from min((list(_misfits(value, part, path, known)) for part in parts), key=len)
    elif hints.is_typeddict(kind) or hasattr(kind, "model_construct"):
        yield from _misfit_keys(value, kind, path, known)
    elif origin in (typing.Literal, hints.Literal):
        yield from [f"{path} is {value!r}"] * (value not in parts)
    elif origin in (dict, collections.abc.Mapping):
        yield from [f"{path} is no object"] * (not isinstance(value, dict))
    elif origin and isinstance(value, list):
        for number, item in enumerate(value):
            yield from _misfits(item, parts[0], f"{path}.{number}", known)
    elif origin or not isinstance(value, int | float if kind is float else kind):
        yield f"{path} is no {kind}"


def _misfit_keys(value, kind, path, known):
    if not isinstance(value, dict):
        yield f"{path} is no object"
        return
    declared, required = _fields(kind)
    yield from (f"{path} lacks {key}" for key in required - value.keys())
    for key, part in value.items():
        if key in declared:
            yield from _misfits(part, declared[key], f"{path}.{key}", known)
        elif key not in known:
            yield f"{path} has {key}"


@cache
def _fields(kind):
    if not hints.is_typeddict(kind):
        kind.model_rebuild()
        fields = kind.model_fields.items()
        return {k: f.annotation for k, f in fields}, {k for k, f in fields if f.is_required()}
    declared = hints.get_type_hints(kind, include_extras=True)
    return declared, {k for k, hint in declared.items() if hints.get_origin(hint) is hints.Required}
