"""Our reader of YAML events gives what PyYAML's safe loader gives."""

import random

import pytest
import yaml

from dna_ci.documents.yaml_values import Yaml, YamlError, YamlLimit

SCALARS = (
    *("a", "b", "no", "Yes", "~", "", "1.10", "0123", "0x1F", "1_000", "12:30", "1e3", ".inf", "-"),
    *("2021-03-04", "2021-03-04 10:00:00+01:00", "2024-02-30", "0x_", "'no'", '"\\b"', "=", "<<"),
    *("!!str 5", "!!int '7'", "!!int x", "!!float 1", "!!binary aGk=", "! 5", "!x y", "!!null a"),
    *("*p", "*q", "&p 1.5", "&q t"),
)


def value(rng, depth=0):
    if depth > 2 or rng.random() < 0.45:
        return rng.choice(SCALARS)
    prefix = rng.choice(["", "", "", "", "", "", "&p ", "&q ", "!!map ", "!!seq "])
    items = [value(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.4:
        return f"{prefix}[{', '.join(items)}]"
    keys = rng.choices(("a", "b", "c", "1", "no", "="), k=len(items))
    if rng.random() < 0.3:
        keys, items = [*keys, "<<"], [*items, rng.choice(("{a: 1, d: 2}", "[{b: 1}, {b: 2}]", "x"))]
    return (
        f"{prefix}{{{', '.join(f'{key}: {item}' for key, item in zip(keys, items, strict=True))}}}"
    )


def ours(text):
    loaded = Yaml(text)
    return "failed" if loaded.impossible else repr(loaded.documents)


@pytest.mark.parametrize("seed", range(3))
def test_values_are_pyyamls(seed):
    rng, loaded = random.Random(seed), 0
    for _ in range(1500):
        text = f"x: {value(rng)}\ny: {value(rng)}\n"
        try:
            expected = repr(list(yaml.load_all(text, yaml.CSafeLoader)))
        except (yaml.YAMLError, ValueError):
            expected = "failed"
        try:
            assert ours(text) == expected, text
            loaded += expected != "failed"
        except YamlLimit as error:
            assert "contains itself" in error.problem
        except YamlError:
            assert expected == "failed", text
    assert loaded > 300


@pytest.mark.parametrize(
    "text",
    [
        "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {<<: [*a, *b], x: 5}",
        "a: !!set {x}\nb: !!omap [x: 1, y: 2]\nc: !!pairs [x: 1, x: 2]",
        "a:\tb\n---\n- |+\n  kept\n\n...\n",
    ],
)
def test_rarer_forms(text):
    assert ours(text) == repr(list(yaml.load_all(text, yaml.CSafeLoader)))
