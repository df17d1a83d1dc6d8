"""Says why a document does not match its schema. Imported only when one does not."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from dna_ci import limits
from dna_ci.documents.document import Document, brief
from dna_ci.model.case import Keys
from dna_ci.model.diagnostic import Diagnostic, Severity, respell

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}

# The code, the keys that lead to the fault, the message, the hint, and what is at fault there.
_Mismatch = tuple[str, Keys, str, str, str]


def errors(schema: Mapping[str, Any], envelope: Mapping[str, Any]) -> list[Any]:
    from jsonschema import Draft7Validator  # Slow to import, and needed only to explain a fault.

    found = Draft7Validator(dict(schema)).iter_errors(envelope)
    return [leaf for error in islice(found, limits.FAULTS) for leaf in _leaves(error)]


def explain(
    document: Document,
    schema: Mapping[str, Any],
    envelope: Mapping[str, Any],
    weigh: Callable[[Document, str, Keys], Severity | None] | None = None,
) -> list[Diagnostic]:
    """An error for each mismatch. Given its code and keys, `weigh` may soften or drop one."""
    found = []
    for error in errors(schema, envelope):
        for code, at, message, hint, detail in islice(_mismatches(error, document), limits.FAULTS):
            keys = ".".join(str(key) for key in at if not isinstance(key, int))
            subject = f"{keys}: {detail}" if detail else keys
            if severity := weigh(document, code, at) if weigh else "error":
                found.append(document.diagnostic(code, message, hint, at, subject, severity))
    if document.kind == "Dataset":
        # Its items are written alike, so a fault in their shape is told of the first alone.
        firsts = {(each.code, each.subject): each for each in reversed(found)}
        found = [each for each in found if firsts[each.code, each.subject] is each]
    return list(dict.fromkeys(found))


def _leaves(error: Any) -> Iterator[Any]:
    """Of several forms that a value may take, follow the one that has the value's type."""
    branches: dict[Any, list[Any]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    fitting = [
        branch
        for branch in branches.values()
        if not any(inner.validator == "type" and not inner.relative_path for inner in branch)
    ]
    if not fitting:
        yield error
    for inner in min(fitting, key=len, default=()):
        yield from _leaves(inner)


def _mismatches(error: Any, document: Document) -> Iterator[_Mismatch]:
    at, value, rule = tuple(error.absolute_path), error.instance, error.validator
    name = _name(at)
    known = error.schema.get("properties", {}) if isinstance(error.schema, dict) else {}
    see = f"see `dna-ci schema {document.kind}`"
    if rule == "additionalProperties":
        for key in (key for key in value if key not in known):
            hint = _key_hint(str(key), value[key], known)
            yield "unknown-key", (*at, key), f"{name} has no key {brief(key)}", hint, ""
    elif rule == "required":
        strangers = [str(key) for key in value if key not in known]
        for key in error.validator_value:
            # A misspelt key is one fault, and has its own diagnostic where no other is allowed.
            is_closed = error.schema.get("additionalProperties") is False
            # Under `else` stands a key that another can replace, in a mapping that is closed.
            is_told = (is_closed or list(error.schema_path)[-2:-1] == ["else"]) and any(
                respell(stranger, [key]) for stranger in strangers[: limits.GUESSES]
            )
            if key not in value and not is_told:
                yield "missing-key", (*at, key), f"{name} needs `{key}`", f"add `{key}`; {see}", ""
    elif rule in ("type", "anyOf", "oneOf") and (types := _types(error)):
        shown = "empty" if value is None else brief(value)
        message = f"{name} must be {' or '.join(types)}, but is {shown}"
        yield "wrong-type", at, message, _type_hint(value, types, see), brief(value)
    elif rule in ("enum", "const"):
        options = error.validator_value if rule == "enum" else [error.validator_value]
        allowed = [str(option) for option in options if option is not None]
        hint = respell(str(value), allowed, f"write one of {', '.join(allowed)}")
        yield "bad-value", at, f"{name} cannot be {brief(value)}", hint, brief(value)
    elif rule in ("minItems", "minLength", "minProperties") and not value:
        yield "bad-value", at, f"{name} is empty", "fill it in", "empty"
    elif rule == "maxItems":
        message = f"{name} has more than {error.validator_value:,} items"
        yield "bad-value", at, message, "split the list", "long"
    else:
        yield "bad-value", at, f"{name}: {error.message[-200:]}", see, brief(value)


def _name(at: Keys) -> str:
    keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in at)
    return f"`{keys.removeprefix('.spec.').removeprefix('.')}`" if at else "the document"


def _types(error: Any) -> list[str]:
    rules = [e.validator_value for e in error.context or [error] if e.validator == "type"]
    names = (name for rule in rules for name in ([rule] if isinstance(rule, str) else rule))
    return list(dict.fromkeys(_TYPES[name] for name in names if name in _TYPES))


def _key_hint(key: str, value: Any, known: Mapping[str, Any]) -> str:
    if value is None and " " in key:
        return "put the whole text in quotes: inside { }, YAML ends a text at a comma"
    return respell(key, known, f"the keys here are {', '.join(known)}")


def _type_hint(value: Any, types: list[str], otherwise: str) -> str:
    if value is None:
        return "give it a value, or remove the key"
    if "text" in types and not isinstance(value, list):
        return "put it in quotes"
    if isinstance(value, str | dict) and "a list" in types:
        return "put it in [ ], or start each item with `- `"
    if isinstance(value, str) and "a mapping" not in types:
        return f"write {types[0]} with no quotes"
    return otherwise
