"""Fills the HTML templates, and lays out what they show. Every value is made inert and escaped."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from itertools import groupby, zip_longest

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dna_ci.comparison.report import DiffLine
from dna_ci.report import history
from dna_ci.report.plain import inert
from dna_ci.report.text import Block, Line, Styled, clip, plain, shared_start, shown
from dna_ci.wording import count, qualified

_WORDS = re.compile(r"\w+|\W")


def page(template: str, title: str, script: str | None = None, **values: object) -> str:
    """A self-contained page. `script` names the one file of `static/` that the browser may run."""
    code = asset(script) if script else ""
    digest = b64encode(sha256(code.encode()).digest()).decode()
    found = TEMPLATES.get_template(template)
    return found.render(values, title=title, script=code, script_hash=digest)


def asset(name: str) -> Markup:
    """A file of the package's `report/static` folder."""
    return Markup((files("dna_ci.report") / "static" / name).read_text(encoding="utf-8"))


def by_listing(blocks: Iterable[Block]) -> Iterator[tuple[bool, Iterator[Block]]]:
    """Runs of blocks, each with whether they are the items of a list."""
    return groupby(blocks, lambda block: isinstance(block, Line) and block.depth > 0)


def side_by_side(lines: Sequence[DiffLine]) -> Iterator[tuple[DiffLine | None, ...]]:
    """The rows of a diff: each old line beside the new one that took its place."""
    for _, group in groupby(lines, lambda line: line.op == " "):
        run = list(group)
        yield from zip_longest(*([line for line in run if line.op != op] for op in "+-"))


def changed_words(line: DiffLine, other: DiffLine | None) -> list[str]:
    """A line in three parts, of which the middle one differs from the other side."""
    words, others = _WORDS.findall(line.text), _WORDS.findall(other.text if other else "")
    start = shared_start(words, others)
    end = len(words) - shared_start(words[start:][::-1], others[start:][::-1])
    return ["".join(part) for part in (words[:start], words[start:end], words[end:])]


def _inert(value: object) -> str:
    text = inert(str(value))
    return Markup(text) if isinstance(value, Markup) else text


TEMPLATES = Environment(
    loader=PackageLoader("dna_ci.report"),
    autoescape=True,
    finalize=_inert,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters.update(clip=clip, score="{:.2f}".format, number="{:,}".format)
TEMPLATES.globals.update(asset=asset, count=count, history=history, shown=shown, Styled=Styled)
TEMPLATES.globals.update(
    qualified=qualified,
    by_listing=by_listing,
    changed_words=changed_words,
    plain=plain,
    side_by_side=side_by_side,
)
