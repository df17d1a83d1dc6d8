import json
from typing import Any, Literal, NamedTuple

import pytest

from dna_ci.documents.typed_json import decode, encode, redacted
from dna_ci.errors import Invalid


class Leaf(NamedTuple):
    word: Literal["key"]
    value: str | int | float | None = None


class Tree(NamedTuple):
    leaves: dict[str, Leaf]
    loose: Any = None
    names: list[str] | None = None


@pytest.mark.parametrize("value", [1, 1.0, -5, 10**30, "\ud800", None])
def test_a_value_comes_back_as_it_was_written(value):
    tree = Tree({"a": Leaf("key", value)}, {"b": [-1, {"c": None}]}, ["d"])
    assert repr(decode(Tree, json.loads(json.dumps(encode(tree))))) == repr(tree)


def test_a_refusal_names_the_key_and_not_the_value():
    with pytest.raises(Invalid) as refusal:
        decode(Leaf, {"word": "secret - at `$.other`"})
    assert refusal.value.message == "word is malformed: invalid enum value"


def test_text_is_redacted_but_not_keys_or_keywords():
    tree = Tree({"key": Leaf("key", "key")}, {"key": ["key"]})
    assert redacted(tree, str.upper) == Tree({"key": Leaf("key", "KEY")}, {"key": ["KEY"]})
