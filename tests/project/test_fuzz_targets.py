"""The targets of scripts/fuzz.py, on their samples and on seeded damage to them."""

import random

import pytest

from scripts import fuzz
from tests.support.damage import damaged

SAMPLES = fuzz.samples()


@pytest.mark.parametrize("target", SAMPLES, ids=lambda target: target.__name__)
def test_a_parser_gives_a_value_or_its_own_error(target):
    rng = random.Random(0)
    for sample in SAMPLES[target]:
        for data in (sample, *(damaged(rng, sample) for _ in range(10))):
            target(data)
