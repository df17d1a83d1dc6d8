"""Makes a suite of each prompt on each provider, with a case for each test."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from dna_ci.compat.promptfoo import keys, models, nunjucks, variables
from dna_ci.compat.promptfoo.apps import AppTests
from dna_ci.compat.promptfoo.assertions import Assertions, Circumstances, Written, told_of_test
from dna_ci.compat.promptfoo.code import CodeFolder
from dna_ci.compat.promptfoo.config import (
    ConfigFiles,
    Lost,
    Names,
    Remarks,
    as_list,
    slug,
)
from dna_ci.compat.promptfoo.graders import Graders
from dna_ci.compat.promptfoo.models import Declared, Service
from dna_ci.compat.promptfoo.prompts import ConfigPrompt, Saying, refuse_made_chat, wordings
from dna_ci.compat.promptfoo.rows import TestRow, rows_of
from dna_ci.compat.promptfoo.targets import Aim, Aims, short_name

# Keys of the config, of a test and of its options that change a run, and have no counterpart.
_UNKEPT = {
    "redteam": "red teaming makes up its tests as it runs",
    "derivedMetrics": "no metric is derived from others",
}
# Keys that look as if they were checked.
_IGNORED = ("assert", "threshold")
_HOOKS = ("extensions", "nunjucksFilters")
_OF_A_TEST = ("provider", "providerOutput", "assertScoringFunction")
_OF_OPTIONS = ("transformVars", "storeOutputAs")
_SQUEEZED = (
    "{% set all %}TEXT{% endset %}{{ all.split('\\n') | map('trim') | select | join('\\n') }}"
)
_SQUEEZING = (
    "promptfoo sent Anthropic no blank lines or indents, and the suite does likewise."
    " To send the prompt as it is written, keep only what `set all` holds."
)
_ANSWERS = {"type": "min_length", "value": 1}


class Conversion:
    def __init__(self, name: str, files: ConfigFiles, code: CodeFolder) -> None:
        self._name, self._files, self._code = name, files, code
        self.remarks = Remarks()
        self.services: dict[Service, list[str]] = {}  # Each with the suites that call it.
        self._aims, self._suite_names = Aims(name, files, code, self.remarks), Names()
        self._lost = ""  # Why no case can run.

    def suites(self, config: dict[str, Any]) -> list[dict[str, Any]]:
        for key in filter(config.get, _UNKEPT):
            self.remarks.lose(key, _UNKEPT[key])
        for key in filter(config.get, _HOOKS):
            self._lost = f"the code in `{key}` can change any test, and is not run"
            self.remarks.lose(key, self._lost)
        for key in filter(config.get, _IGNORED):
            self.remarks.note(f"promptfoo ignores `{key}` outside a test, and so does the import.")
        rows = rows_of(config, self._files, self.remarks)
        prompts = wordings(config.get("prompts"), self._files, self.remarks)
        providers = self._providers(config.get("providers") or config.get("targets"))
        if config.get("env") or any(provider.keys.get("env") for _, provider in providers):
            self.remarks.note("`env` is not copied. Set its variables in the job.")
        if not all(row.assertions for row in rows):
            self.remarks.note("A test with no assertion checks only that an answer comes.")
        suites = []
        for number, wording in enumerate(prompts, 1):
            for where, provider in providers:
                label = slug(re.sub(r"\.\w+$", "", wording.label), 32) or f"prompt-{number}"
                parts = [self._name, prompts[1:] and label, providers[1:] and short_name(provider)]
                for own in _alike(row for row in rows if _runs(row, wording, provider)):
                    name = self._suite_names.new("-".join(map(str, filter(None, parts))))
                    suites.append(self._suite(name, wording, where, provider, own))
        return suites

    def _providers(self, given: Any) -> list[tuple[str, Declared]]:
        found = []
        for index, entry in enumerate(as_list(given)):
            with self.remarks.trying(where := f"providers[{index}]"):
                found += [(where, each) for each in models.declared(entry, self._files)]
        if not given:
            self.remarks.lose("providers", "the config names no provider")
        return found

    def _suite(
        self, name: str, wording: ConfigPrompt, where: str, provider: Declared, rows: list[TestRow]
    ) -> dict[str, Any]:
        loaded = [self._variables(row) for row in rows]
        read = [each for each in loaded if not isinstance(each, str)]
        values = [each.values for each in read]
        config = [*as_list(wording.config), models.settings_in(rows[0].test["options"])]
        assertions = [each for row in rows for _, each in row.assertions]
        asked = AppTests(values, assertions, any(any(_transforms(provider, row)) for row in rows))
        target = self._aims.of(where, provider, wording._replace(config=config), asked)
        graders = Graders(target.service, target.model, self._files, self.remarks)
        lost = self._lost or wording.lost or target.lost
        messages = wording.messages or (Saying("user", nunjucks.Mended(wording.function or "?")),)
        is_squeezed = False
        try:
            messages = _affixed(messages, _affixes(rows[0]), wording.is_chat)
            if target.model.startswith("anthropic:") and not wording.is_chat:
                is_squeezed = _is_squeezed(messages[0].template.text, values)
        except Lost as error:
            self.remarks.lose(rows[0].where, lost := str(error))
        is_url = "body" in target.written
        prompting = variables.Prompting(messages, [] if is_url else read, target.has_shim)
        names, cases = Names(), list[dict[str, Any]]()
        for row, own in zip(rows, loaded, strict=True):
            reasons = [lost, own if isinstance(own, str) else ""]
            own = variables.Variables({}, {}, {}) if isinstance(own, str) else own
            case = self._case(row, own, prompting, wording, target, graders, reasons)
            cases.append({"name": names.new(_case_name(row, len(cases) + 1)), **case})
        for service in filter(None, (target.service, *graders.services)):
            if name not in self.services.setdefault(service, []):
                self.services[service].append(name)
        written = prompting.messages
        if is_squeezed:
            written[0]["content"] = _SQUEEZED.replace("TEXT", written[0]["content"])
            self.remarks.note(_SQUEEZING)
        head = {"name": name, "template": "jinja", "messages": written}
        return {**head, "target": target.written, **_shared(cases)}

    def _variables(self, row: TestRow) -> variables.Variables | str:
        try:
            return variables.loaded(row.test["vars"], self._files)
        except Lost as lost:
            self.remarks.lose(f"{row.where}.vars", lost)
            return str(lost)

    def _case(
        self,
        row: TestRow,
        own: variables.Variables,
        prompting: variables.Prompting,
        wording: ConfigPrompt,
        target: Aim,
        graders: Graders,
        reasons: list[str],
    ) -> dict[str, Any]:
        def lose(where: str, reason: object) -> None:
            self.remarks.lose(where, reason)
            reasons.append(str(reason))

        test = row.test
        for reason in _unkept(test):
            lose(row.where, reason)
        values, told = prompting.blank, dict[str, Any]()
        try:
            values, told = prompting.variables(own) if not reasons[1] else (values, told)
            if target.written["type"] == "llm":
                refuse_made_chat(wording, own.values)
            values = values | _for_script(test, target, wording)
        except Lost as lost:
            lose(row.where, lost)
        for path in prompting.copied(test["vars"], values):
            self.remarks.note(
                f"{path} is copied into the suite file, so an edit to it is not tested."
            )
        transforms, forms = _transforms(target.provider, row), (target.is_data, target.has_shim)
        setting = Circumstances(
            test, own.values, told, transforms, *forms, wording.is_chat, graders
        )
        converter = Assertions(setting, self._files, self._code, self.remarks)
        checks: list[Written] = []
        for where, assertion in _with_threshold(row):
            try:
                own_checks = converter.checks(assertion)
                if target.written["type"] == "prompt" and "'max_latency'" in repr(own_checks):
                    raise Lost("the echo provider becomes a prompt target, which is not timed")
                checks += own_checks
            except Lost as lost:
                lose(where, lost)
        checks = variables.literally(checks) if values else checks
        about = str(test.get("description") or "")
        is_in_name = slug(about) == about.lower().replace(" ", "-")
        case: dict[str, Any] = {"description": "" if is_in_name else about, "vars": values}
        if reason := next(filter(None, reasons), ""):
            case |= {"skip": True, "skip_reason": f"Left out by the import: {reason}"}
        return case | {"checks": checks}


def _unkept(test: dict[str, Any]) -> Iterator[str]:
    for key in (*filter(test.get, _OF_A_TEST), *filter(test["options"].get, _OF_OPTIONS)):
        yield f"a case has nothing like `{key}`"
    if test.get("unread"):
        yield f"it depends on {test['unread']}, which is left out"


def _runs(row: TestRow, wording: ConfigPrompt, provider: Declared) -> bool:
    is_wanted = ConfigPrompt(provider.label, provider.id).is_among(row.test.get("providers"))
    asked = (row.test.get("prompts"), provider.keys.get("prompts"))
    return is_wanted and all(map(wording.is_among, asked))


def _for_script(test: dict[str, Any], target: Aim, wording: ConfigPrompt) -> dict[str, Any]:
    """A provider's code may read the test's metadata, and a shim is told only the variables."""
    if not (target.has_shim and test["metadata"]) or wording.function:
        return {}
    keys.refuse_keys(test["metadata"])
    return {"__test": told_of_test(test)}


def _transforms(provider: Declared, row: TestRow) -> tuple[Any, Any]:
    options = row.test["options"]
    return provider.keys.get("transform"), options.get("transform") or options.get("postprocess")


def _alike(rows: Iterable[TestRow]) -> list[list[TestRow]]:
    """Tests whose options change the prompt or the model's settings need a suite of their own."""
    groups: dict[str, list[TestRow]] = {}
    for row in rows:
        key = repr((_affixes(row), models.settings_in(row.test["options"])))
        groups.setdefault(key, []).append(row)
    return [*groups.values()]


def _is_squeezed(template: str, cases: list[dict[str, Any]]) -> bool:
    """Whether it matters that promptfoo reads a plain prompt for Anthropic line by line."""
    texts = [template, *(nunjucks.as_text(value) for case in cases for value in case.values())]
    lines = [line for text in texts for line in text.split("\n")]
    if any(re.match(r"\s*(?:system|user|assistant|thinking):", line) for line in lines):
        raise Lost("for Anthropic, promptfoo starts a message at a line such as `user:`")
    return "{%" in template or any(not line or line != line.strip() for line in lines)


def _with_threshold(row: TestRow) -> list[tuple[str, Any]]:
    if (threshold := row.test.get("threshold")) is None or not row.assertions:
        return row.assertions
    parts = [each for _, each in row.assertions]
    return [(row.where, {"type": "assert-set", "assert": parts, "threshold": threshold})]


def _affixes(row: TestRow) -> tuple[str, str]:
    options = row.test["options"]
    return str(options.get("prefix") or ""), str(options.get("suffix") or "")


def _affixed(
    messages: tuple[Saying, ...], affixes: tuple[str, str], is_chat: bool
) -> tuple[Saying, ...]:
    if not any(affixes):
        return messages
    if is_chat:
        raise Lost("a prefix or suffix would break its list of messages")
    whole = nunjucks.mended(messages[0].template.text.join(affixes))
    return (Saying("user", whole._replace(text=messages[0].content.join(affixes))),)


def _case_name(row: TestRow, number: int) -> str:
    own = reversed(row.test["vars"].items())
    said = (text for name, text in own if isinstance(text, str) and not keys.is_key(name, text))
    first = str(row.test.get("description") or "") or max(said, key=lambda t: " " in t, default="")
    return slug(first.removeprefix("file://")) or f"case-{number}"


def _shared(cases: list[dict[str, Any]]) -> dict[str, Any]:
    """The cases, after the variables and the first checks that all of them have."""
    first, *others = cases
    common = {
        name: value
        for name, value in first.get("vars", {}).items()
        if others and all(repr(c.get("vars", {}).get(name, ...)) == repr(value) for c in others)
    }
    columns = zip(*(case["checks"] for case in cases), strict=False)
    checks = [each[0] for each in takewhile(lambda c: others and c.count(c[0]) == len(c), columns)]
    for case in cases:
        case["vars"] = {k: v for k, v in case.get("vars", {}).items() if k not in common}
        case["checks"] = case["checks"][len(checks) :] or ([] if checks else [_ANSWERS])
    return _filled(vars=common, checks=checks, cases=[_filled(**case) for case in cases])


def _filled(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
