"""The reply is JSON that matches a schema, which may refer to nothing but itself."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from dna_ci import limits
from dna_ci.checks import Judge, Problem, is_json, outcome
from dna_ci.checks.patterns import TooSlow, compiled, search
from dna_ci.errors import Invalid
from dna_ci.evals.values import Check, CheckResult, Job, Reply
from dna_ci.model.diagnostic import did_you_mean

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


def problems(check: Check, spec: Mapping[str, Any]) -> list[Problem]:
    schema = _body(check)
    draft = _draft(check)
    if not any(key in draft.VALIDATORS for key in schema):
        hint = "add `schema` with `type`, `properties` or `required`, or use is_json"
        hint = did_you_mean(str(next(iter(schema), "")), draft.VALIDATORS, hint)
        return [("json_schema has no schema that a reply could miss", hint)]
    for key, value in _entries(schema):
        if key == "$schema" or (key in _REFERENCES and not value.startswith("#")):
            hint = "put that schema under `$defs`, and refer to it as `#/$defs/NAME`"
            return [(f"the schema's {key} {value!r} leads outside it", hint)]
    formats = FormatChecker(())  # Its own check of a pattern has no time limit.
    formats.checks("regex", raises=Invalid)(lambda p: not isinstance(p, str) or bool(compiled(p)))
    try:
        draft.check_schema(schema, format_checker=formats)
    except SchemaError as error:
        return [(f"the schema is not valid at {error.json_path}: {error.message}", "correct it")]
    return []


def evaluate(check: Check, job: Job, reply: Reply, judge: Judge | None) -> CheckResult:
    try:
        value = is_json.parse(reply.text)
    except ValueError as error:
        return outcome(check, False, str(error))
    try:
        miss = best_match(_validator(check).iter_errors(value))
    except Unresolvable as error:
        message = f"the schema's $ref {error.ref!r} leads nowhere"
        raise Invalid(message, "correct the reference") from None
    except OverflowError:
        return outcome(check, False, "the reply holds a number that is too large to compare")
    except RecursionError:
        raise Invalid("the schema or the reply nests without end", "break the circle") from None
    if miss:
        return outcome(check, False, f"{miss.json_path}: {miss.message[:300]}")
    return outcome(check, True, "the reply matches the schema")


def _draft(check: Check) -> Any:
    named = {"$schema": str(check.get("schema", {}).get("$schema", ""))}
    return validators.validator_for(named, default=Draft202012Validator)


def _body(check: Check) -> dict[str, Any]:
    """On meeting `$schema`, jsonschema would change to a validator without our time limits."""
    return {key: value for key, value in check.get("schema", {}).items() if key != "$schema"}


def _entries(node: Any) -> Iterator[tuple[Any, str]]:
    """Every key that has text as its value, at any depth."""
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from [(key, value)] if isinstance(value, str) else _entries(value)


def _validator(check: Check) -> Any:
    draft, deadline = _draft(check), time.monotonic() + limits.SCHEMA_SECONDS
    rules = {**draft.VALIDATORS, "pattern": _pattern}
    limited = {keyword: _limited(keyword, rule, deadline) for keyword, rule in rules.items()}
    # An empty registry fetches nothing; the default one would.
    extended = validators.extend(draft, limited)  # type: ignore[no-untyped-call]
    return extended(_body(check), registry=Registry())


def _limited(keyword: str, rule: Callable[..., Any], deadline: float) -> Callable[..., Any]:
    def run(validator: Any, value: Any, instance: Any, schema: Any) -> Any:
        if time.monotonic() > deadline:
            message = f"the schema took more than {limits.SCHEMA_SECONDS:g} s"
            raise TooSlow(message, "simplify the schema")
        if "patternProperties" in schema and isinstance(instance, dict):
            schema = {**schema, "patternProperties": _matched(schema, instance)}
        return rule(validator, schema[keyword], instance, schema)

    return run


def _matched(schema: Any, instance: dict[str, Any]) -> dict[str, Any]:
    """The patterns replaced by the keys they match, so that only our timed search runs them."""
    matched: dict[str, Any] = {}
    for pattern, wanted in schema["patternProperties"].items():
        if keys := [re.escape(key) for key in instance if search(pattern, key, False)]:
            matched[rf"\A(?:{'|'.join(keys)})\Z(?#{len(matched)})"] = wanted
    return matched


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not search(pattern, instance, False):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")
