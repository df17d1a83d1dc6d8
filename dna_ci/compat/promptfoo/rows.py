"""Gathers a config's tests, and makes a row of each with every combination of its variables."""

import csv
import io
import itertools
import math
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.compat.promptfoo.config import (
    CODE,
    DATA,
    FILE,
    ConfigFiles,
    Lost,
    Remarks,
    as_list,
    as_mapping,
    code_at,
    is_file,
    parsed,
)

# What `__expected` can start with. Any other text is the whole expected reply.
_TYPES = (
    r"i?contains(?:-all|-any)?|(?:contains|is)-(?:json|html|sql|xml|refusal|valid-[a-z-]+)|equals"
    r"|regex|starts-with|javascript|python|ruby|llm-rubric|factuality|model-graded-[a-z]+|g-eval"
    r"|similar(?::(?:cosine|dot|euclidean))?|latency|cost|levenshtein|word-count|webhook|moderation"
    r"|answer-relevance|context-[a-z]+|conversation-relevance|classifier|perplexity(?:-score)?"
    r"|rouge-[nls]|bleu|gleu|meteor|finish-reason|guardrails|tool-call-f1|search-rubric|skill-used"
    r"|pi|trace-[a-z-]+|trajectory:[a-z-]+"
)
_SHORT = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_THRESHOLDS = {"similar": 0.8, "latency": 0.75, "levenshtein": 0.75}


class TestRow(NamedTuple):
    """A test with the default test's keys, and one value for each variable."""

    where: str
    test: dict[str, Any]
    assertions: list[tuple[str, Any]]  # Each with where it stands.


class _Layer(NamedTuple):
    where: str
    keys: dict[str, Any]


def rows_of(config: dict[str, Any], files: ConfigFiles, remarks: Remarks) -> list[TestRow]:
    reader = _Tests(files, remarks)
    defaults = reader.read(config.get("defaultTest") or {}, "defaultTest")
    # What the default test asked of every case is unknown, so none may pass.
    default = defaults[0] if defaults else _Layer("defaultTest", {"unread": "defaultTest"})
    flags = flags if isinstance(flags := config.get("commandLineOptions"), dict) else {}
    if grader := flags.get("grader"):
        default.keys.setdefault("options", {})["provider"] = grader
    if flags.get("vars"):
        config = config | {"tests": flags["vars"]}
    tests = [[test] for test in reader.read(config.get("tests"), "tests")]
    for where, scenario in reader.read(config.get("scenarios"), "scenarios"):
        own = reader.read(scenario.get("tests") or [{}], f"{where}.tests")
        given = reader.read(scenario.get("config"), f"{where}.config")
        tests += map(list, itertools.product(given, own))
    if not any(map(config.get, ("tests", "scenarios", "redteam"))):
        tests = [[_Layer("tests", {})]]
    rows: list[TestRow] = []
    for layers in tests:
        with remarks.trying(layers[-1].where):
            rows += _expanded(_merged([default, *layers]), files, limits.SUITE_CASES - len(rows))
    return rows


class _Tests:
    def __init__(self, files: ConfigFiles, remarks: Remarks) -> None:
        self._files, self._remarks = files, remarks

    def read(self, given: Any, where: str, within: tuple[str, ...] = ()) -> list[_Layer]:
        found: list[_Layer] = []
        with self._remarks.trying(where):
            if isinstance(given, list):
                for index, each in enumerate(given):
                    found += self.read(each, f"{where}[{index}]", within)
            elif isinstance(given, str):
                for path in self._files.matching(given):
                    found += self.read(self._in_file(path, given, within), path, (*within, path))
            elif isinstance(given, dict) and "path" in given and "vars" not in given:
                raise Lost("only running code would give these tests")
            elif given is not None:
                found.append(_Layer(where, self._whole(as_mapping(given, "the test"), within)))
        return found

    def _in_file(self, path: str, given: str, within: tuple[str, ...]) -> Any:
        if "://" in given and not is_file(given):
            raise Lost("the tests are not in a file; export them to CSV")
        if code_at(path)[0].endswith(CODE):
            raise Lost(f"only running {path} would give these tests")
        if path in within:
            raise Lost(f"{path} names itself")
        if path.endswith(".csv"):
            return _from_csv(self._files.text(path), path)
        if path.endswith(".jsonl"):
            lines = self._files.text(path).split("\n")
            return [parsed(line, path) for line in lines if line.strip()]
        if not path.endswith(DATA):
            raise Lost(f"{path} is not YAML, JSON, JSONL or CSV")
        return self._files.data(path)

    def _beside(self, reference: str, within: tuple[str, ...]) -> list[str]:
        """A file of tests names its files of variables from its own folder."""
        folder = posixpath.dirname(within[-1]) if within else ""
        with suppress(Lost):
            paths = self._files.matching(posixpath.join(folder, reference.removeprefix(FILE)))
            if self._files.has(paths[0]):
                return paths
        return self._files.matching(reference)

    def _whole(self, test: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
        """With the variables and the assertions that it keeps in files."""
        variables: dict[str, Any] = {}
        for each in as_list(test.get("vars")):
            paths = self._beside(each, within) if isinstance(each, str) else ()
            for part in map(self._files.data, paths) if paths else [each]:
                variables |= as_mapping(part, "`vars`")
        assertions = []
        for each in as_list(test.get("assert")):
            assertions += as_list(self._files.loaded(each)) if is_file(each) else [each]
        parts = {key: as_mapping(test.get(key), f"`{key}`") for key in ("options", "metadata")}
        return {**test, **parts, "vars": variables, "assert": assertions}


def _merged(layers: list[_Layer]) -> TestRow:
    test = {key: value for layer in layers for key, value in layer.keys.items()}
    for key in ("vars", "options", "metadata"):
        test[key] = {k: v for layer in layers for k, v in layer.keys.get(key, {}).items()}
    asserting = layers[1:] if test["options"].get("disableDefaultAsserts") else layers
    assertions = [
        (f"{where}.assert[{index}]", each)
        for where, keys in asserting
        for index, each in enumerate(keys.get("assert", ()))
    ]
    return TestRow(layers[-1].where, test, assertions)


def _expanded(row: TestRow, files: ConfigFiles, room: int) -> Iterator[TestRow]:
    def choices(value: Any) -> list[Any]:
        if row.test["options"].get("disableVarExpansion"):
            return [value]
        if is_file(value):
            return [f"file://{path}" for path in files.matching(value)]
        return value if isinstance(value, list) and value and isinstance(value[0], str) else [value]

    variables = row.test["vars"]
    each = [*map(choices, variables.values())]
    if math.prod(map(len, each)) > room:
        raise Lost(f"it would take the suite past {limits.SUITE_CASES:,} cases")
    for values in itertools.product(*each):
        yield row._replace(test={**row.test, "vars": dict(zip(variables, values, strict=True))})


def _from_csv(text: str, path: str) -> list[dict[str, Any]]:
    try:
        return [*map(_from_cells, csv.DictReader(io.StringIO(text, newline=""), restval=""))]
    except (csv.Error, ValueError) as error:
        raise Lost(f"{path} cannot be read: {error}") from None


def _from_cells(cells: dict[str, str]) -> dict[str, Any]:
    if None in cells:
        raise ValueError("a row has more cells than there are columns")
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, cell in ((column.strip(), cell) for column, cell in cells.items()):
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif not cell.strip() or column == "__metric":
            continue
        elif column.startswith("__expected"):
            test["assert"].append({**_expected(cell.strip()), "metric": cells.get("__metric")})
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        elif column.startswith("__metadata"):
            test["metadata"][column.partition(":")[2]] = cell
        elif column in ("__description", "__providerOutput", "__threshold"):
            test[column[2:]] = float(cell) if column == "__threshold" else cell
        else:
            test["unread"] = f"the column {column}"
    return test


def _expected(cell: str) -> dict[str, Any]:
    if is_file(cell) and (path := code_at(cell)[0]).endswith(CODE):
        return {"type": "python" if path.endswith(".py") else "javascript", "value": cell}
    prefix, colon, rest = cell.partition(":")
    if colon and prefix in _SHORT:
        return {"type": _SHORT[prefix], "value": rest.strip()}
    found = re.fullmatch(rf"(?s)((?:not-)?({_TYPES}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", cell)
    if not found:
        return {"type": "equals", "value": cell}
    threshold = float(found[3]) if found[3] else _THRESHOLDS.get(found[2])
    return {"type": found[1], "value": found[4] and found[4].strip(), "threshold": threshold}
