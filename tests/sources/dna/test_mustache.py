import random

import chevron
import pytest

from dna_ci.documents.places import Spot
from dna_ci.documents.traced import from_lines
from dna_ci.sources.dna.compose.mustache import Renderer, TemplateError

CONTEXT = {
    "s": 'a<b>&"c"\'',
    "lines": "one\ntwo\n",
    "zero": 0,
    "yes": True,
    "no": False,
    "nil": None,
    "blank": "",
    "none": [],
    "xs": ["p", "", 0, 2.5, True, ["q", "r"], {"s": "inner", "xs": ["deep"]}],
    "m": {"s": None, "n": {"k": "v"}, "0": "key"},
}
KEYS = (
    *CONTEXT,
    ".",
    "gone",
    "m.s",
    "m.n.k",
    "m.gone",
    "xs.0",
    "xs.-1.s",
    "xs.9",
    "0",
    "nil.0",
    "k",
)
TEXT = ("x", " ", "  ", "\t", "\n", "\n", "\n", " \n", "\n  ", "\xa0", "}", "{", "}}")
ODD = (
    "{{",
    "{{}}",
    "{{{s}}",
    "{{/s}}",
    "{{#s}}",
    "{{=|=}}",
    "{{==}}",
    "{{=}}",
    "{{ #s}}",
    "{{!\n}}",
)


def template(rng, depth=0):
    parts = []
    for _ in range(rng.randint(0, 6)):
        key, roll = rng.choice(KEYS), rng.random()
        if roll < 0.45:
            parts.append(rng.choice(TEXT))
        elif roll < 0.7:
            form = rng.choice(("{{K}}", "{{ K }}", "{{{K}}}", "{{& K}}", "{{! K}}", "{{>K}}"))
            parts.append(form.replace("K", key))
        elif roll < 0.93 and depth < 3:
            key = rng.choice((key, key, "xs"))
            parts.append(
                f"{{{{{rng.choice('##^')}{key}}}}}{template(rng, depth + 1)}{{{{/{key}}}}}"
            )
        elif roll < 0.97:
            parts.append(f"{{{{=<% %>=}}}}{rng.choice(TEXT)}<%{key}%><%{{s}}%><%={{{{ }}}}=%>")
        else:
            parts.append(rng.choice(ODD))
    return "".join(parts)


def outcome(render, *args, **options):
    try:
        return render(*args, **options)
    except (TemplateError, chevron.ChevronError, IndexError, TypeError, ValueError):
        return None


@pytest.mark.parametrize("seed", range(4))
def test_renders_as_chevron_does(seed):
    rng, rendered = random.Random(seed), 0
    traced_context = Spot("data", written=True).trace(CONTEXT)
    for _ in range(1500):
        text = template(rng)
        expected = outcome(chevron.render, text, CONTEXT, partials_path=None)
        assert outcome(Renderer(CONTEXT).render, text) == expected, text
        traced = outcome(Renderer(traced_context).render, from_lines(text, "template", 1))
        assert traced == expected, text
        assert not traced or traced.ends[-1] == len(traced), text
        rendered += expected is not None
    assert rendered > 1000


@pytest.mark.parametrize("key", ["title", "__class__", "s.upper", "s.__class__.__mro__", "xs.pop"])
def test_no_python_attribute_is_reached(key):
    assert Renderer(CONTEXT).render("{{#s}}[{{KEY}}]{{/s}}".replace("KEY", key)) == "[]"


def test_a_long_template_is_no_trouble():
    assert Renderer(CONTEXT).render("{{zero}} " * 100_000) == "0 " * 100_000
