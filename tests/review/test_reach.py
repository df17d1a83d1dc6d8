"""This rests on Python's private parser of patterns, which a new version may change."""

from math import inf

import pytest

from dna_ci.review.reach import line_breaks


@pytest.mark.parametrize(
    ("pattern", "breaks"),
    [
        (r"^for \d+ days.*$", 0),
        (r"a\s*b", 1),
        (r"a\nb|c[^x]{2}", 2),
        (r"(?s)a.*b", inf),
        (r"a(?=b)", None),
        (r"[[a]", None),
    ],
)
def test_the_line_breaks_that_a_match_can_hold(pattern, breaks, recwarn):
    assert (line_breaks(pattern), recwarn.list) == (breaks, [])
