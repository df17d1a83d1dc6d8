"""The cases and the dataset that a suite file writes."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from dna_ci.datasets.items import name_for, naming_variables
from dna_ci.documents.document import Document, mapping, sequence
from dna_ci.documents.places import Spot
from dna_ci.model.case import Place
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.turns import as_text
from dna_ci.sources.items import dataset_in
from dna_ci.sources.project import Scope
from dna_ci.sources.suite_file.reading import SuiteDocument


def suite_place(suite: SuiteDocument) -> Place:
    return Place(suite.document.path, partial(_line, suite.document, ()), suite.label)


def named_cases(suite: SuiteDocument) -> Iterator[tuple[str, Mapping[str, Any], Place]]:
    """A case with no name is named after what it asks, so that its position means nothing."""
    cases = [*map(mapping, sequence(suite.spec.get("cases")))]
    taken = {str(case["name"]): 1 for case in cases if "name" in case}
    telling = naming_variables([mapping(case.get("vars")) for case in cases])
    for index, case in enumerate(cases):
        opening = {**case, "vars": telling[index]}
        name = str(case.get("name") or name_for({"input": _opening(opening)}, taken))
        line = partial(_line, suite.document, ("cases", index))
        yield name, case, Place(suite.document.path, line, f"Case/{name}")


def read_own_dataset(
    suite: SuiteDocument, scope: Scope, variables: frozenset[str], *, needs_input: bool
) -> Dataset:
    written, document = suite.spec["dataset"], suite.document
    spec = {"file": written} if isinstance(written, str) else written
    spec = {**spec, "agent": suite.name, "variables": variables, "may_lack_input": not needs_input}
    envelope = {"kind": "Dataset", "metadata": {"name": suite.name}, "spec": spec}

    def locate() -> Spot:
        return Spot(document.path, children={"spec": document.spot("dataset")})

    key = document, suite.name, variables, needs_input
    found = dataset_in(scope, Document(envelope, document.path, locate), key)
    return found._replace(position=suite.position)


def dataset_of_cases(suite: SuiteDocument) -> Dataset:
    """What a gate measures in a suite with no dataset: the cases that are on the suite's target."""
    items = (
        Item(name, case, place, False, index)
        for index, (name, case, place) in enumerate(named_cases(suite))
        if index not in suite.bad_cases and not (case.get("target") or case.get("skip"))
    )
    errors = suite.faults if suite.bad_cases else ()
    return Dataset(suite.name, suite.name, suite.document.path, None, tuple(items), errors)


def variables_in(checks: object) -> set[str]:
    """The words in some checks that may name a variable."""
    inside = re.findall(r"\{([^{}]{1,400})\}", as_text(checks))
    return {word for text in inside if '":' not in text for word in re.findall(r"\w+", text)}


def _line(document: Document, start: tuple[str | int, ...], *keys: str | int) -> int:
    if keys[:1] == ("evaluators",):
        return document.line("checks", *keys[1:])
    return document.line(*start, *(keys or ("name",)))


def _opening(case: Mapping[str, Any]) -> str:
    keys = ("description", "input", "vars", "conversation", "simulated_user")
    values = [mapping(check).get("value") for check in sequence(case.get("checks"))]
    # An input that is a template may be the same for many cases.
    said = {**case, "input": None} if case["vars"] and "{" in as_text(case.get("input")) else case
    return " ".join(_words(next(filter(None, map(said.get, keys)), values))) or "case"


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in ("role", "checks")]
    if isinstance(value, list):
        yield from (word for each in value for word in _words(each))
    elif value is not None:
        yield str(value)
