"""Turns an assertion into checks that pass and fail as it does."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from dna_ci.checks import parse_check, problems_of
from dna_ci.compat.promptfoo import keys, nunjucks, patterns, schemas
from dna_ci.compat.promptfoo.code import CodeFolder, Script
from dna_ci.compat.promptfoo.config import (
    ConfigFiles,
    Lost,
    Names,
    Remarks,
    as_list,
    as_mapping,
    is_file,
    is_number,
    slug,
)
from dna_ci.compat.promptfoo.graders import Graders
from dna_ci.model.scenario import Scenario

Written = dict[str, Any]

_JUDGED = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "g-eval": "Score how well the reply meets the following. For several, give the mean.\n\n{}",
    **dict.fromkeys(
        ("factuality", "model-graded-factuality"),
        "The reply does not disagree with this answer. It may say less or more: {}",
    ),
}
_OPPOSITE = "Pass the reply only if it does NOT meet the following.\n\n{}"
_IN_THE_SHIM = ("is-json", "contains-json", "word-count", "levenshtein")
_BINARY = r"(?:not-)?(?:i?contains(?:-\w+)?|equals|regex|starts-with|is-json|latency|word-count)"
# A transform that takes off only reasoning and white space, neither of which a judge weighs.
_TIDIES = (
    r"output(?:\.trim\(\)|\.replace\(/<think>(?:\[\\s\\S\]|\.)\*\?<\\/think>(?:\\s\*)?/[gis]*,"
    r"""\s*(?:''|"")\))+;?"""
)
_ALL_VARS = r"""\bvars\b(?!(?:["'][\])])?(?:\??\.\w+\b(?!\()|\[["']|\.get\(["']))"""
_IN_LIST = r'\s*(?:"((?:\\.|""|[^"\\])*)"\s*|([^,]*))(?:,|$)'


class Circumstances(NamedTuple):
    """What the assertions of one case are converted in."""

    test: Mapping[str, Any]
    variables: Mapping[str, Any]
    told: Mapping[str, Any]  # The variables, as code is told them.
    transforms: tuple[Any, ...]
    is_data: bool  # Whether promptfoo would parse the reply for code.
    has_shim: bool  # A shim ends a reply that is data with a tab.
    is_chat: bool
    graders: Graders


class Assertions:
    """Raises Lost for an assertion whose meaning it cannot keep."""

    def __init__(
        self, setting: Circumstances, files: ConfigFiles, code: CodeFolder, remarks: Remarks
    ) -> None:
        self._setting, self._files, self._code, self._remarks = setting, files, code, remarks
        self._labels = Names()  # Several assertions may count towards one metric.

    def checks(self, given: Any) -> list[Written]:
        """Checks that must all pass."""
        assertion = as_mapping(given, "the assertion")
        if assertion.get("weight") == 0:
            raise Lost("with a weight of 0 it cannot fail, and a check can")
        if assertion.get("weight", 1) != 1:
            self._remarks.note("Weights are dropped where they moved only a score, not a verdict.")
        if assertion.get("normalizeUnicode"):
            raise Lost("no check has `normalizeUnicode`")
        if not is_number(assertion.get("threshold") or 0):
            raise Lost("its threshold is not a number")
        checks = self._by_type(assertion)
        for check in checks:
            _refuse_if_invalid(check)
        if label := str(assertion.get("metric") or "").strip()[:90]:
            return [{**_group("all_of", checks), "label": self._labels.new(label)}]
        return checks

    def with_threshold(self, assertions: list[Any], threshold: Any) -> list[Written]:
        """A threshold on a mean can be kept where it asks for all of them, or for any one."""
        parts = [as_mapping(each, "the assertion") for each in assertions]
        weights = [each.get("weight", 1) for each in parts]
        is_binary = all(re.fullmatch(_BINARY, str(each.get("type"))) for each in parts)
        if parts and is_binary and all(is_number(n) and n > 0 for n in [threshold, *weights]):
            least, whole = min(weights), sum(weights)
            plain = [self.checks({**each, "weight": 1}) for each in parts]
            if (whole - least) / whole < threshold <= 1:
                return [check for checks in plain for check in checks]
            if threshold <= least / whole:
                return [_group("any_of", [_group("all_of", checks) for checks in plain])]
        raise Lost(f"no check holds the mean score of several to a threshold ({threshold})")

    def _by_type(self, assertion: Written) -> list[Written]:
        written = str(assertion.get("type"))
        kind, negated = written.removeprefix("not-"), written.startswith("not-")
        if written == "assert-set":
            parts = as_list(assertion.get("assert"))
            if assertion.get("threshold") is not None or not parts:
                return self.with_threshold(parts, assertion.get("threshold"))
            return [check for each in parts for check in self.checks(each)]
        if written == "latency" and (assertion.get("threshold") or 0) > 0:
            return [
                {"type": "max_latency", "value": f"{nunjucks.as_text(assertion['threshold'])}ms"}
            ]
        if kind in ("javascript", "python"):
            return [self._own_code(kind, assertion, negated)]
        if kind in _JUDGED:
            return self._judged(kind, assertion, negated)
        if found := re.fullmatch(r"(i?contains)(?:-(all|any))?", kind):
            return self._contains(found[1], found[2], assertion, negated)
        if kind in ("equals", "regex", "starts-with", "similar", "similar:cosine", *_IN_THE_SHIM):
            return [self._single(kind, self._value(assertion), assertion, negated)]
        raise Lost(f"dna-ci has no check like {written[:60]}")

    def _contains(self, kind: str, many: str, assertion: Written, negated: bool) -> list[Written]:
        value = self._value(assertion)
        values = [value] if not many else _split(value) if isinstance(value, str) else value
        if not isinstance(values, list) or not values or (not many and isinstance(value, list)):
            raise Lost(f"promptfoo rejects this value of {assertion['type']}")
        checks = [self._single(kind, each, assertion, negated) for each in values]
        needs_one = many == ("all" if negated else "any")
        return [_group("any_of", checks)] if needs_one else checks

    def _single(self, kind: str, value: Any, assertion: Written, negated: bool) -> Written:
        if kind.endswith("json"):
            value = schemas.rewritten(value)
        elif value is None or (isinstance(value, dict) and kind not in ("equals", "word-count")):
            raise Lost(f"promptfoo rejects this value of {assertion['type']}")
        elif isinstance(value, bool) and kind != "equals":
            raise Lost(f"promptfoo rejects true or false as the value of {assertion['type']}")
        elif kind.startswith("similar"):
            return self._similar(value, assertion, negated)
        elif kind not in ("equals", "word-count") or not isinstance(value, dict | list):
            value = nunjucks.as_text(value)
        if kind == "starts-with":
            kind, value = "regex", f"^{patterns.literal(value)}"
        elif kind == "regex":
            value = patterns.for_python(value)
        reads_end = self._setting.has_shim and _reads_end_of_data(kind, value)
        native = None if reads_end or self._transforms(assertion) else _native(kind, value, negated)
        return native or self._built_in(kind, value, assertion, negated)

    def _similar(self, value: Any, assertion: Written, negated: bool) -> Written:
        model = self._setting.graders.embedder(self._grader(assertion))
        each = [{"to": nunjucks.as_text(text), "model": model} for text in as_list(value)]
        if not each or (negated and each[1:]):
            raise Lost("it does not name one text to differ from")
        return _group("any_of", [self._built_in("similar", v, assertion, negated) for v in each])

    def _built_in(self, kind: str, value: Any, assertion: Written, negated: bool) -> Written:
        if kind.endswith("json") and value:
            self._remarks.note("The checks of a schema in assertions.py need Python's jsonschema.")
        if kind == "contains-json":
            self._remarks.note("contains-json wants whole JSON; promptfoo also took `{a: 1`.")
        config = _given(type=kind, value=value, threshold=assertion.get("threshold"))
        return self._custom(self._code.built_in(), assertion, negated, config=config)

    def _own_code(self, language: str, assertion: Written, negated: bool) -> Written:
        code = assertion.get("value")
        if not isinstance(code, str) or not code.strip():
            raise Lost("it has no code")
        code = code if is_file(code) else nunjucks.filled(code, self._setting.variables)
        named = assertion.get("metric") or assertion.get("description") or _gist(code)
        script = self._code.assertion(language, code, f"check-{slug(str(named), 28)}".rstrip("-"))
        told = {"threshold": assertion.get("threshold"), "config": assertion.get("config")}
        return self._custom(script, assertion, negated, **told)

    def _custom(self, script: Script, assertion: Written, negated: bool, **told: Any) -> Written:
        setting = self._setting
        transforms = tuple(
            self._code.transform(t, "transform") for t in self._transforms(assertion)
        )
        source = "\n".join(each.source for each in (script, *transforms))
        if setting.is_chat and re.search(
            r"""context(?:\??\.|\[["']|\.get\(["'])prompt\b""", source
        ):
            raise Lost("its code reads context.prompt, and a custom check gets no chat prompt")
        # Code in the team's files may hand its context on to more code.
        is_open = any(each.is_teams for each in (script, *transforms))
        if is_open or re.search(r"\bvars\b", source):
            is_all = is_open or re.search(_ALL_VARS, source)
            told["vars"] = {k: v for k, v in setting.told.items() if is_all or k in source} or None
        if is_open or re.search(r"""\btest(?:\??\.|["'])|\bmetadata\b""", source):
            told["test"] = told_of_test(setting.test) or None
        keys.refuse_keys(told)
        told = _given(**told, **{"not": negated or None, "parsed": setting.is_data or None})
        name = self._code.check(script, transforms)
        return _given(type="custom", name=name, **{"with": told or None})

    def _judged(self, kind: str, assertion: Written, negated: bool) -> list[Written]:
        options, threshold = self._setting.test["options"], assertion.get("threshold")
        if not all(re.fullmatch(_TIDIES, each.strip()) for each in self._transforms(assertion)):
            raise Lost("a judge reads the whole reply, and not what a transform makes of it")
        for key in ("rubricPrompt", "factuality"):
            if assertion.get(key) or options.get(key):
                raise Lost(f"a judge has its own instructions, and takes no `{key}`")
        value = self._value(assertion) or ""
        if kind == "g-eval" and isinstance(value, list):
            value = "\n".join(f"- {each}" for each in value)
        rubric = (value if isinstance(value, str) else nunjucks.as_json(value)).strip()
        if not rubric:
            raise Lost("it has no rubric")
        rubric = _JUDGED[kind].format(rubric)
        rubric = _OPPOSITE.format(rubric) if negated else rubric
        judge = self._setting.graders.judge(self._grader(assertion))
        check = {"type": "llm_judge", "rubric": rubric, **judge}
        threshold = 0.7 if kind == "g-eval" and threshold is None else threshold
        if threshold is None or kind not in ("llm-rubric", "g-eval"):
            return [check]
        if kind == "llm-rubric" and threshold == 0:
            return [check]
        if negated or not 0 < threshold <= 1:
            raise Lost(f"a judge cannot be held to this threshold ({threshold})")
        # With a threshold, a judge goes by the score. Of a rubric, promptfoo wants the verdict too.
        scored = {**check, "threshold": threshold}
        return [scored] if kind == "g-eval" else [check, scored]

    def _grader(self, assertion: Written) -> Any:
        return assertion.get("provider") or self._setting.test["options"].get("provider")

    def _transforms(self, assertion: Written) -> list[str]:
        return [
            str(each) for each in (*self._setting.transforms, assertion.get("transform")) if each
        ]

    def _value(self, assertion: Written) -> Any:
        def read(value: Any) -> Any:
            if is_file(value):
                loaded = self._files.loaded(value)
                self._remarks.note(f"{value[7:]} is copied into the suite file.")
                return loaded.strip() if isinstance(loaded, str) else loaded
            is_text = isinstance(value, str)
            return nunjucks.filled(value, self._setting.variables) if is_text else value

        value = assertion.get("value")
        return [*map(read, value)] if isinstance(value, list) else read(value)


def told_of_test(test: Mapping[str, Any]) -> Written:
    """What code finds in `context.test`, beside the variables."""
    return {key: test[key] for key in ("description", "metadata") if test.get(key)}


def _reads_end_of_data(kind: str, value: Any) -> bool:
    if kind == "equals" and isinstance(value, str):
        return bool(re.match(r"[-\d[{]|(?:true|false)$", value))
    return kind == "regex" and r"\Z" in value


def _native(kind: str, value: Any, negated: bool) -> Written | None:
    """The check of dna-ci's own that means the same, if there is one."""
    if kind == "is-json" and not negated:
        return {"type": "json_schema", "schema": value} if value else {"type": "is_json"}
    if kind == "equals" and isinstance(value, str) and negated:
        kind, value = "regex", rf"^{patterns.literal(value)}\Z"
    if kind not in ("contains", "icontains", "regex", "equals") or not isinstance(value, str):
        return None
    check: Written = {"type": "not_" * negated + kind.lstrip("i"), "value": value}
    return check | _given(case_sensitive=False if kind == "icontains" else None, verbatim=True)


def _refuse_if_invalid(check: Written) -> None:
    for _, part in parse_check(check).walk():
        for problem in problems_of(part, Scenario()):
            if problem.severity == "error":
                raise Lost(problem.message)


def _group(kind: str, checks: list[Written]) -> Written:
    return {"type": kind, "checks": checks} if checks[1:] else checks[0]


def _given(**values: Any) -> Written:
    return {key: value for key, value in values.items() if value is not None}


def _split(text: str) -> list[str]:
    pieces = re.findall(_IN_LIST, text)
    values = (re.sub(r'\\(["\\])|"(")', r"\1\2", quoted) or bare.strip() for quoted, bare in pieces)
    return [*filter(None, values)]


def _gist(code: str) -> str:
    """The words that tell this code from other assertions."""
    common = r"\b(?:output|context|vars|const|let|return|try|import|json|parse|loads|\w)\b"
    return re.sub(common, " ", code[:300], flags=re.IGNORECASE)
