"""Edits to YAML keep all that they do not name."""

import random

import pytest
import yaml

from dna_ci.documents.rewriting import YamlFile
from dna_ci.documents.yaml_text import block
from dna_ci.errors import Invalid

TEXT = """\
# top
spec:
  gate:   # the bar
    metric: pass_rate
    threshold: 0.8  # agreed
  empty:  # later
  items:
    # first
    - name: a   # one
      facts:
      - x  # why x
      - y
    - {name: b, tags: [p, q]}
# end
"""


def edited(*edits):
    return YamlFile("f.yaml", TEXT).edited(*edits)


@pytest.mark.parametrize(
    ("keys", "value", "old", "new"),
    [
        (("gate",), {"metric": "pass_rate", "threshold": 0.9}, "0.8  #", "0.9  #"),
        (("quality_bar",), True, "# end", "  quality_bar: true\n# end"),
        (("empty",), {"a": 1}, "# later\n", "# later\n    a: 1\n"),
        (("empty",), "a: b", "empty:", 'empty: "a: b"'),
        (("items", 0, "facts"), ["x", "w", "y"], "- y", "- w\n      - y"),
        (("items", 0, "facts"), ["x"], "      - y\n", ""),
        (
            ("items", 0, "notes"),
            "one\n\ntwo",
            "- y\n",
            "- y\n      notes: |-\n        one\n\n        two\n",
        ),
        (("items", 1, "tags"), ["o", "p", "q"], "[p,", "[o, p,"),
        (("items", 1, "critical"), True, "q]}", "q], critical: true}"),
    ],
)
def test_a_value_is_set_or_added_and_nothing_else_changes(keys, value, old, new):
    assert edited({(0, "spec", *keys): value}) == TEXT.replace(old, new)


def test_the_first_key_of_an_item_is_removed():
    assert edited({}, [(0, "spec", "items", 0, "name")]) == TEXT.replace(
        "name: a   # one\n      ", ""
    )


def test_a_list_that_is_emptied_keeps_the_comments_round_it():
    text = edited({}, [(0, "spec", "items", 0), (0, "spec", "items", 1)])
    assert text.endswith("  items: []\n    # first\n# end\n")


def test_an_edit_that_an_alias_would_repeat_is_refused():
    file = YamlFile("f.yaml", "a: &shared {n: 1}\nb: *shared\n")
    with pytest.raises(Invalid, match="cannot be edited safely"):
        file.edited({(0, "a", "n"): 2})


WORDS = [
    "a",
    "b c",
    "1",
    "no",
    "x: y",
    "- z",
    "#",
    "one\ntwo",
    " pad ",
    "",
    "é",
    1,
    0.5,
    True,
    None,
]


def _value(rng, depth):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 3:
        return {key: _value(rng, depth - 1) for key in rng.sample("klmn", rng.randrange(4))}
    return rng.choice(WORDS)


@pytest.mark.parametrize("seed", range(3))
def test_any_value_takes_the_place_of_any_other(seed):
    rng = random.Random(seed)
    for _ in range(400):
        old, new = ({"k": _value(rng, 3), "l": _value(rng, 3)} for _ in range(2))
        text = rng.choice([block(old), yaml.safe_dump(old, default_flow_style=rng.random() < 0.5)])
        text = ("\ufeff# top\n" + text).replace("\n", rng.choice(["\n", "\r\n"]))
        result = YamlFile("f.yaml", text).edited({(0, key): new[key] for key in new})
        assert yaml.safe_load(result) == new
        assert result.startswith("\ufeff# top")
        assert result.count("\r") == (result.count("\n") if "\r" in text else 0)


def test_an_item_is_added_below_the_blank_lines_that_a_text_keeps():
    text = "items:\n- input: |+\n    a\n\n"
    assert YamlFile("f.yaml", text).edited(added={(0, "items"): ["b"]}) == text + "- b\n"
