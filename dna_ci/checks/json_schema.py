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
from dna_ci.checks import is_json
from dna_ci.checks.patterns import TooSlow, compiled, search
from dna_ci.errors import Invalid
from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.model.sample import Ask, Score, Transcript

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


class JsonSchema(Check):
    keys = ("schema",)
    may_be_slow = True

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        super().__init__(written, label)
        # On meeting `$schema`, jsonschema would change to a validator without our time limits.
        self._schema = dict(written.get("schema", {}))
        named = {"$schema": str(self._schema.pop("$schema", ""))}
        self._draft: Any = validators.validator_for(named, default=Draft202012Validator)

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        schema, keywords = self._schema, self._draft.VALIDATORS
        if not any(key in keywords for key in schema):
            hint = "add `schema` with `type`, `properties` or `required`, or use is_json"
            hint = did_you_mean(str(next(iter(schema), "")), keywords, hint)
            yield Problem("json_schema has no schema that a reply could miss", hint)
            return
        for key, value in _entries(schema):
            if key == "$schema" or (key in _REFERENCES and not value.startswith("#")):
                hint = "put that schema under `$defs`, and refer to it as `#/$defs/NAME`"
                yield Problem(f"the schema's {key} {value!r} leads outside it", hint)
                return
        formats = FormatChecker(())  # Its own check of a pattern has no time limit.
        formats.checks("regex", Invalid)(lambda p: not isinstance(p, str) or bool(compiled(p)))
        try:
            self._draft.check_schema(schema, format_checker=formats)
        except SchemaError as error:
            message = f"the schema is not valid at {error.json_path}: {error.message}"
            yield Problem(message, "correct it")

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        try:
            value = is_json.parse(transcript.text)
        except ValueError as error:
            return self.verdict(False, str(error))
        try:
            miss = best_match(_validator(self._draft, self._schema).iter_errors(value))
        except Unresolvable as error:
            message = f"the schema's $ref {error.ref!r} leads nowhere"
            raise Invalid(message, "correct the reference") from None
        except OverflowError:
            return self.verdict(False, "the reply holds a number that is too large to compare")
        except RecursionError:
            raise Invalid("the schema or the reply nests without end", "break the circle") from None
        if miss:
            return self.verdict(False, f"{miss.json_path}: {miss.message[:300]}")
        return self.verdict(True, "the reply matches the schema")


def _entries(node: Any) -> Iterator[tuple[Any, str]]:
    """Every key that has text as its value, at any depth."""
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from [(key, value)] if isinstance(value, str) else _entries(value)


def _validator(draft: Any, schema: dict[str, Any]) -> Any:
    spent = time.thread_time() + limits.SCHEMA_SECONDS
    stalled = time.monotonic() + limits.STALLED_SECONDS

    def is_late() -> bool:
        return time.thread_time() > spent or time.monotonic() > stalled

    rules = {**draft.VALIDATORS, "pattern": _pattern}
    limited = {keyword: _limited(keyword, rule, is_late) for keyword, rule in rules.items()}
    # An empty registry fetches nothing; the default one would.
    extended = validators.extend(draft, limited)  # type: ignore[no-untyped-call]
    return extended(schema, registry=Registry())


def _limited(
    keyword: str, rule: Callable[..., Any], is_late: Callable[[], bool]
) -> Callable[..., Any]:
    def run(validator: Any, value: Any, instance: Any, schema: Any) -> Any:
        if is_late():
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
