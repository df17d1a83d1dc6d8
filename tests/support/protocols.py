"""The three model protocols as a server sees them: how to read a request, and write a reply."""

import json
from typing import NamedTuple

_PATHS = {"/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}


class Used(NamedTuple):
    """A call of a tool."""

    name: str
    arguments: object  # Text, where they are not JSON.
    id: str


class Said(NamedTuple):
    """A turn of a request."""

    role: str
    text: str
    calls: tuple = ()
    answers: Used | None = None  # The call whose result this is.
    is_error: bool = False
    thought: str | None = None


def at(path):
    return next((name for part, name in _PATHS.items() if part in path), None)


def turns(protocol, body):
    found, calls = [], {}
    for turn in _READERS[protocol](body):
        calls.update({call.id: call for call in turn.calls})
        found.append(turn._replace(answers=calls.get(turn.answers)))
    return found


def reply(call, says):
    """Call ids differ from step to step, and are the same whenever a request is."""
    pairs = says.tools.items() if isinstance(says.tools, dict) else says.tools
    step = len(call.turns)
    calls = [Used(name, given, f"use_{step}_{n}") for n, (name, given) in enumerate(pairs)]
    return {"id": f"reply_{step}", "model": call.model, **_WRITERS[call.protocol](says, calls)}


def _text(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _used(function, id):
    try:
        return Used(function["name"], json.loads(function["arguments"]), id)
    except (ValueError, RecursionError):
        return Used(function["name"], function["arguments"], id)


def _function(call):
    is_text = isinstance(call.arguments, str)
    return {
        "name": call.name,
        "arguments": call.arguments if is_text else json.dumps(call.arguments),
    }


def _result(id, text):
    return Said("tool", text.removeprefix("Error: "), (), id, text.startswith("Error: "))


def _read_chat(body):
    for message in body.get("messages", ()):
        text = _text(message.get("content"))
        if "tool_call_id" in message:
            yield _result(message["tool_call_id"], text)
        else:
            made = message.get("tool_calls", ())
            calls = tuple(
                _used(each["function"], each["id"]) for each in made if "function" in each
            )
            yield Said(message["role"], text, calls, thought=message.get("reasoning_content"))


def _read_responses(body):
    found = [Said("system", body["instructions"])] if "instructions" in body else []
    previous = None
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "function_call_output":
            found.append(_result(item["call_id"], item["output"]))
        elif item.get("role", "assistant") != "assistant":
            found.append(Said(item["role"], _text(item["content"])))
        else:
            goes_on = found and found[-1].role == "assistant" and {kind, previous} != {"message"}
            turn = found.pop() if goes_on else Said("assistant", "")
            if kind == "function_call":
                turn = turn._replace(calls=(*turn.calls, _used(item, item["call_id"])))
            elif kind == "reasoning":
                turn = turn._replace(thought=item["encrypted_content"])
            else:
                turn = turn._replace(text=_text(item["content"]))
            found.append(turn)
        previous = kind
    return found


def _read_anthropic(body):
    yield from (Said("system", block["text"]) for block in body.get("system", ()))
    for message in body["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        results = [block for block in blocks if block["type"] == "tool_result"]
        for each in results:
            yield Said(
                "tool", each["content"], (), each["tool_use_id"], each.get("is_error", False)
            )
        if not results:
            uses = (block for block in blocks if block["type"] == "tool_use")
            calls = tuple(Used(each["name"], each["input"], each["id"]) for each in uses)
            thought = next((each["thinking"] for each in blocks if "thinking" in each), None)
            yield Said(message["role"], _text(message["content"]), calls, thought=thought)


def _write_chat(says, calls):
    message = {"role": "assistant", "content": says.text}
    if says.ending == "refused":
        message.update(content=None, refusal=says.text)
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _function(call)} for call in calls
        ]
    if says.thought:
        message["reasoning_content"] = says.thought
    finish = "length" if says.ending == "cut_off" else "tool_calls" if calls else "stop"
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def _write_responses(says, calls):
    items = []
    if says.thought:
        sealed = {"summary": [], "encrypted_content": says.thought}
        items.append({"type": "reasoning", "id": "rs_1", **sealed})
    if says.text is not None:
        part = {"type": "output_text", "text": says.text, "annotations": []}
        if says.ending == "refused":
            part = {"type": "refusal", "refusal": says.text}
        own = {"role": "assistant", "status": "completed", "content": [part]}
        phase = "commentary" if calls else "final_answer"
        items.append({"type": "message", "id": "msg_1", "phase": phase, **own})
    items += [
        {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, **_function(call)}
        for call in calls
    ]
    cut_off = says.ending == "cut_off"
    return {
        "object": "response",
        "created_at": 0,
        "error": None,
        "output": items,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "usage": {
            "input_tokens": 100,
            "output_tokens": 10,
            "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _write_anthropic(says, calls):
    blocks = []
    if says.thought:
        blocks.append({"type": "thinking", "thinking": says.thought, "signature": "signed"})
    if says.text is not None:
        blocks.append({"type": "text", "text": says.text})
    blocks += [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in calls
    ]
    stops = {"cut_off": "max_tokens", "refused": "refusal"}
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": stops.get(says.ending, "tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10},
    }


_READERS = {"chat": _read_chat, "responses": _read_responses, "anthropic": _read_anthropic}
_WRITERS = {"chat": _write_chat, "responses": _write_responses, "anthropic": _write_anthropic}
