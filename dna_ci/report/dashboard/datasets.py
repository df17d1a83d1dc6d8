"""The pages of the Datasets area."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.datasets.cells import STATUSES
from dna_ci.datasets.editing import values_after
from dna_ci.datasets.searching import Search
from dna_ci.documents.yaml_text import block
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.turns import as_text
from dna_ci.report.dashboard.frame import Address, Page, address
from dna_ci.report.dashboard.item_form import form_of, variables_of
from dna_ci.report.dashboard.paging import paged

DRAFTS_ON_A_PAGE = 20
_MOST_TAGS = 200
_SETTINGS = ("simulated_user", "mocks", "max_steps", "checks")


class Shelved(NamedTuple):
    """A dataset, and where it is found."""

    scope: str  # Its path.
    dataset: Dataset
    seen: str = ""  # The stamp of its files.

    @property
    def key(self) -> dict[str, str]:
        """What an address names it by."""
        return {"scope": self.scope, "name": self.dataset.name}

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(item.status for item in self.dataset.items)
        return {status: counts[status] for status in STATUSES}

    @property
    def is_workbook(self) -> bool:
        return (self.dataset.file or "").lower().endswith(".xlsx")

    @property
    def is_editable(self) -> bool:
        return not (self.is_workbook or self.dataset.errors)


class Shown(NamedTuple):
    """An item as people read it."""

    item: Item
    turns: list[tuple[str, str]]  # Who speaks and what, where there is more than one question.
    answers: list[str]
    variables: dict[str, str]
    settings: str  # What no form edits, as YAML.

    @property
    def question(self) -> str:
        given = self.item.values
        said = [text for who, text in self.turns if who == "User"]
        said = said or [given.get("input") or given.get("simulated_user", {}).get("goal", "")]
        return " → ".join(map(str, filter(None, said))) or ", ".join(self.variables.values())


def shown(item: Item) -> Shown:
    given = item.values
    expected = given.get("expected", [])
    settings = {key: given[key] for key in _SETTINGS if key in given}
    return Shown(
        item,
        [*_turns(given)],
        [expected] if isinstance(expected, str) else expected,
        {name: as_text(value) for name, value in item.variables.items()},
        block(settings),
    )


def index_page(found: Sequence[Shelved], unloaded: Sequence[Diagnostic]) -> Page:
    values = {"datasets": found, "unloaded": unloaded}
    return _page(address("datasets.index"), "Datasets", "index", values)


def new_page(agents: Sequence[tuple[str, str]], chosen: str, *, has_suites: bool) -> Page:
    """`agents` are the choices: each a value and its label."""
    values = {"agents": agents, "chosen": chosen, "has_suites": has_suites}
    return _page(address("datasets.new"), "New dataset", "new", values)


def dataset_page(held: Shelved, search: Search, number: int = 1, size: int = 50) -> Page:
    dataset = held.dataset
    items = paged(search.among(dataset), number, size)
    tags = Counter(tag for item in dataset.items for tag in item.values.get("tags", ()))
    common = {tag for tag, _ in tags.most_common(_MOST_TAGS)} | ({search.tag} - {""})
    values = {
        "held": held,
        "items": items,
        "rows": [*map(shown, items.rows)],
        "asked": search,
        "tags": [(tag, tags[tag]) for tag in sorted(common)],
    }
    return _page(address("datasets.show", **held.key), dataset.name, "show", values)


def review_page(held: Shelved, at: int = 0, last: str = "", size: int = DRAFTS_ON_A_PAGE) -> Page:
    """`at` is the position of the draft to start at, and `last` the item that was just decided."""
    drafts = held.dataset.having("draft")
    at = max(min(at, len(drafts) - 1), 0)
    waiting = paged(drafts, at // size + 1, size)
    decided = (i for i in held.dataset.items if i.name == last and i.status != "draft")
    values = {
        "held": held,
        "drafts": waiting,
        "rows": [*map(shown, waiting.rows)],
        "at": at,
        "last": next(decided, None),
    }
    title = f"Review the drafts of {held.dataset.name}"
    return _page(address("datasets.review", **held.key), title, "review", values, "review.js")


def draft_page(held: Shelved, most: int) -> Page:
    values = {"held": held, "most": most}
    return _page(address("datasets.draft", **held.key), "Draft items", "draft", values)


def item_page(held: Shelved, item: Item, back: str, *, is_stale: bool = False) -> Page:
    """`is_stale` says that the person's form is from before the file changed."""
    form = form_of(values_after(item, {"name": item.name}), variables_of(held.dataset))
    values = {"held": held, "row": shown(item), "fields": form, "back": back, "is_stale": is_stale}
    return _page(address("datasets.item", **held.key, item=item.name), item.name, "item", values)


def add_page(held: Shelved, back: str) -> Page:
    values = {"held": held, "fields": form_of({}, variables_of(held.dataset)), "back": back}
    return _page(address("datasets.add", **held.key), "Add an item", "add", values)


def reply_page(held: Shelved, like: Item, asked: Mapping[str, Any], reply: str, back: str) -> Page:
    """A form for an item that asks what another does, with a reply as its expected answer."""
    form = form_of(asked, variables_of(held.dataset))
    values = {"held": held, "row": shown(like), "fields": form, "reply": reply, "back": back}
    return _page(address("datasets.from_reply", **held.key), "Keep this reply", "reply", values)


def other_reply_page(held: Shelved, item: Item, reply: str, label: str, back: str) -> Page:
    values = {"held": held, "row": shown(item), "reply": reply, "label": label, "back": back}
    title = "Replace the saved reply?"
    return _page(address("datasets.label", **held.key), title, "other_reply", values)


def _page(
    at: Address, title: str, template: str, values: Mapping[str, object], script: str | None = None
) -> Page:
    return Page(at, title, f"dashboard/datasets/{template}.html", values, script)


def _turns(given: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for turn in given["input"] if isinstance(given.get("input"), list) else ():
        if turn.get("content") is not None:
            who = f"{str(turn.get('role', 'user')).title()} {turn.get('name') or ''}"
            yield who.strip(), as_text(turn["content"])
        yield from (("Tool call", as_text(call)) for call in turn.get("tool_calls") or ())
    for turn in given.get("conversation", ()):
        yield "User", as_text(turn.get("user", ""))
        yield from (("Check", as_text(check)) for check in turn.get("checks") or ())
