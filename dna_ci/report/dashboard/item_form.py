"""An item as the texts of a form's fields, and what a person changed in them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dna_ci.datasets.cells import value_of
from dna_ci.datasets.columns import OPENINGS
from dna_ci.datasets.drafts import clean
from dna_ci.errors import BadField
from dna_ci.model.dataset import Dataset
from dna_ci.model.digests import digest
from dna_ci.model.turns import as_text

Values = Mapping[str, Any]
_TEXTS = ("name", "input", "context", "notes")
_MOST_VARIABLES = 30


class ItemForm(NamedTuple):
    texts: dict[str, str]  # By field. A value that no field can hold is not among them.
    variables: dict[str, str]  # The name of each, by its field.
    answers: list[str]  # The fields of the expected answers.

    @property
    def was(self) -> str:
        """Goes with the form, to tell later which fields the person changed."""
        return " ".join(_mark(field, text) for field, text in self.texts.items())


def form_of(values: Values, variables: Iterable[str]) -> ItemForm:
    own = {**dict.fromkeys(variables, ""), **values.get("vars", {})}
    names = {_field(str(n)): n for n, value in own.items() if not isinstance(value, dict | list)}
    texts = {column: values.get(column, "") for column in _TEXTS}
    is_talk = "input" not in values and not values.keys().isdisjoint(OPENINGS)
    if is_talk or not isinstance(texts["input"], str):
        del texts["input"]
    expected = values.get("expected", "")
    answers = [expected] if isinstance(expected, str) else [*expected, ""]
    fields = ["expected", *(f"expected-{number}" for number in range(2, len(answers) + 1))]
    texts |= zip(fields, answers, strict=True)
    texts |= {field: as_text(own[name]) for field, name in names.items()}
    texts["facts"] = "\n".join(map(_one_line, values.get("expected_facts", ())))
    tags = values.get("tags", [])
    texts["tags"] = ", ".join(tags) if _tags(", ".join(tags)) == tags else json.dumps(tags)
    texts["critical"] = "on" if values.get("critical") else ""
    return ItemForm({field: clean(text) for field, text in texts.items()}, names, fields)


def variables_of(dataset: Dataset) -> list[str]:
    """Those that its items or its templates use."""
    used = dataset.keys.variables - {"input", "expected", "context", *dataset.headings}
    having = (item for item in dataset.items if item.others or "vars" in item.values)
    names = dict.fromkeys([*sorted(used), *(name for item in having for name in item.variables)])
    return [*names][:_MOST_VARIABLES]


def change_in(sent: Mapping[str, str], old: Values) -> dict[str, Any]:
    """The values of the fields that the person changed. None stands for one that was cleared."""
    was = set(sent.get("was", "").split())
    typed = {field: clean(text) for field, text in sent.items()}
    typed = {"critical": "", **typed} if was else typed  # A browser leaves an empty box out.
    new = {field: text for field, text in typed.items() if _mark(field, text) not in was}
    change: dict[str, Any] = {column: new[column] for column in _TEXTS if column in new}
    if any(field.startswith("expected") for field in new):
        answers = [text for field, text in typed.items() if field.startswith("expected") and text]
        change["expected"] = answers if answers[1:] else "".join(answers)
    if "facts" in new:
        whole = {_one_line(fact): fact for fact in old.get("expected_facts", ())}
        lines = filter(None, map(str.strip, new["facts"].split("\n")))
        change["expected_facts"] = [whole.get(line, line) for line in lines]
    change |= {"tags": _tags(new["tags"])} if "tags" in new else {}
    change |= {"critical": bool(new["critical"])} if "critical" in new else {}
    return {column: value or None for column, value in change.items()} | _variables(new, typed)


def _variables(new: Mapping[str, str], typed: Mapping[str, str]) -> dict[str, Any]:
    fields = (field for field in new if re.fullmatch(r"var-(?:[\da-f]{2})+", field))
    found = {bytes.fromhex(f[4:]).decode(errors="replace"): new[f] or None for f in fields}
    name, value = typed.get("new-name"), typed.get("new-value")
    if name and value:
        found[name] = value
    elif name or value:
        lacking = "value" if name else "name"
        raise BadField(f"new-{lacking}", f"the new variable needs a {lacking}")
    return {"vars": found} if found else {}


def _field(variable: str) -> str:
    return f"var-{variable.encode(errors='replace').hex()}"


def _mark(field: str, text: str) -> str:
    return digest([field, clean(text)])[:12]


def _one_line(fact: str) -> str:
    return " ".join(clean(fact).split("\n"))


def _tags(text: str) -> list[str]:
    return [*value_of("tags", text, is_mapped=False)]
