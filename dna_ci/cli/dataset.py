"""The `dataset` commands."""

from argparse import Namespace
from collections import Counter
from typing import Any

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import WHERE, number
from dna_ci.commands import dataset_items, datasets
from dna_ci.commands.context import Context
from dna_ci.commands.dataset_items import Edited
from dna_ci.commands.datasets import DatasetRef, Found
from dna_ci.commands.history import HistoryContext
from dna_ci.datasets.cells import STATUSES, value_of
from dna_ci.datasets.drafts import clean
from dna_ci.datasets.items import as_json
from dna_ci.datasets.searching import Search
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.frozen import Frozen
from dna_ci.model.settings import PROVIDERS
from dna_ci.report.datasets import render_datasets, render_items
from dna_ci.wording import count

_NAME = argument("dataset", "NAME", "The dataset.")
_ITEM = argument("item", "ITEM", "The item's name.")
_AGENT = argument("--agent", "A", "Start the dataset for this agent, if it is new.")
_FACT = "What a good answer must state. Repeatable."
_VALUES = (
    argument("--input", "TEXT", "What the user says."),
    argument("--var", "NAME=VALUE", "A variable of the item. Repeatable.", action="append"),
    argument("--expected", "TEXT", "A good answer."),
    argument("--fact --expected-fact --expected-facts", "TEXT", _FACT, action="append"),
    argument("--tag", "TAG", "The name of a group of items. Repeatable.", action="append"),
    argument("--notes", "TEXT", "For people."),
    flag("--critical", "Let even a rare failure block."),
)


@command(
    Context,
    _NAME,
    argument("--agent", "A", "The agent that the items are written for.", required=True),
    argument("--description", "TEXT", "For people."),
    flag("--csv", "Keep the items in a CSV file, which a spreadsheet opens."),
    *WHERE,
    "json",
)
def dataset_create(args: Namespace, context: Context) -> int:
    ref = DatasetRef(args.dataset, args.agent)
    paths = datasets.create(context, ref, clean(args.description), as_csv=args.csv)
    text = f"Wrote {' and '.join(paths)}. Next: dna-ci dataset add|draft {args.dataset}"
    console.show(args, lambda: {"dataset": args.dataset, "paths": paths}, lambda: text)
    return Exit.PASS


@command(Context, *WHERE, "json")
def dataset_list(args: Namespace, context: Context) -> int:
    found, unloaded = datasets.every(context.scopes)
    errors = [error for each in unloaded for error in each.errors]
    errors += (error for each in found for error in each.dataset.errors)
    console.warn(errors)
    rows = [*map(_summary, found)]
    text = "There is no dataset yet. `dna-ci dataset create NAME --agent A` starts one."
    text = render_datasets(rows, colour=console.colour()) if rows or errors else text
    console.show(args, lambda: {"datasets": rows}, lambda: text)
    return Exit.INVALID if errors else Exit.PASS


@command(
    Context,
    _NAME,
    argument("--search", "WORDS", "Only the items that hold all of these words.", default=""),
    argument("--status", None, "Only the items with this status.", choices=STATUSES),
    argument("--tag", "TAG", "Only the items with this tag.", default=""),
    *WHERE,
    "json",
)
def dataset_show(args: Namespace, context: Context) -> int:
    found = datasets.find(context.scopes, DatasetRef(args.dataset))
    console.warn(found.dataset.diagnostics)
    chosen = Search(args.search, args.status or "", args.tag).among(found.dataset)
    items = [_listed(found.dataset, item) for item in chosen]
    lines = [render_items(items, colour=console.colour(), with_status=True)] if items else []
    lines.append(f"{len(items):,} of {count(len(found.dataset.items), 'item')}")
    console.show(args, lambda: {**_summary(found), "items": items}, lambda: "\n".join(lines))
    return Exit.PASS


@command(
    Context,
    _NAME,
    *_VALUES,
    argument("--name", "ITEM", "Default: the first words of the input."),
    argument("--like", "ITEM", "Ask what this item asks, with its variables, mocks and tags."),
    flag("--draft", "Have the item wait for review."),
    _AGENT,
    *WHERE,
    "json",
)
def dataset_add(args: Namespace, context: Context) -> int:
    given: dict[str, Any] = _values(args) | {"status": "draft" if args.draft else None}
    if not all(given.get("vars", {}).values()):
        raise Invalid("--var needs a name and a value", "write --var NAME=VALUE")
    if not (given.get("input") or args.var or args.like):
        raise Invalid("--input is blank", "give what the user says, or the item's --var")
    values = {column: value for column, value in given.items() if value}
    ref = DatasetRef(args.dataset, args.agent)
    [path], added = dataset_items.add(context, ref, values, args.like)
    data = {"dataset": args.dataset, "path": path, "added": added}
    console.show(args, lambda: data, lambda: f"Added {added[0]['name']} to {path}")
    return Exit.PASS


@command(
    Context,
    _NAME,
    _ITEM,
    *_VALUES,
    flag("--not-critical", "Take the mark `critical` away."),
    argument("--name", "NEW", "Rename the item."),
    *WHERE,
    "json",
)
def dataset_edit(args: Namespace, context: Context) -> int:
    if not (change := _values(args) | ({"critical": None} if args.not_critical else {})):
        raise Invalid("nothing to change is given", "see `dna-ci dataset edit --help`")
    done = dataset_items.edit(context, DatasetRef(args.dataset), args.item, change)
    return _tell(args, "edited", done)


@command(Context, _NAME, argument("items", "ITEM", "An item's name.", nargs="+"), *WHERE, "json")
def dataset_remove(args: Namespace, context: Context) -> int:
    done = dataset_items.remove(context, DatasetRef(args.dataset), args.items)
    return _tell(args, "removed", done)


@command(
    Context,
    _NAME,
    _ITEM,
    argument("label", None, "Your verdict on the reply.", choices=("pass", "fail")),
    argument("--reply", "TEXT", "Default: the reply that the item has saved."),
    flag("--replace", "Take the place of another saved reply."),
    *WHERE,
    "json",
)
def dataset_label(args: Namespace, context: Context) -> int:
    ref = DatasetRef(args.dataset)
    done = dataset_items.label(
        context, ref, args.item, args.label, args.reply, replace=args.replace
    )
    return _tell(args, "labelled", done)


@command(
    Context,
    _NAME,
    argument("--model", "M", "Default: an experiment's model, else the agent's."),
    argument("--provider", None, "Default: openai.", choices=tuple(PROVIDERS)),
    argument(
        "--count",
        "N",
        "How many items to ask for. Default: 10.",
        type=number(int, 1, dataset_items.MOST_DRAFTS),
        default=10,
    ),
    argument("--about", "TEXT", "What the items should be about. Default: the whole prompt."),
    *("timeout", "max_calls", "max_cost", "price", "cache", "no_cache", "ca_bundle"),
    _AGENT,
    *WHERE,
    "json",
)
def dataset_draft(args: Namespace, context: Context) -> int:
    chosen = Frozen((key, vars(args)[key]) for key in ("model", "provider") if vars(args)[key])
    ref = DatasetRef(args.dataset, args.agent)
    [path], added = dataset_items.draft(context, ref, chosen, args.count, clean(args.about))
    usage, names = encode(context.runner.usage), ", ".join(item["name"] for item in added)
    text = (
        f"Added {count(len(added), 'model-drafted item')} to {path}: {names}\n"
        f"Drafts do not run until they are approved. Next: dna-ci dataset review {args.dataset}"
    )
    data = {"dataset": args.dataset, "path": path, "added": added, "usage": usage}
    console.show(args, lambda: data, lambda: text)
    return Exit.PASS


@command(
    Context,
    argument("dataset", "NAME", "The dataset. Default: all of them.", nargs="?"),
    *WHERE,
    "json",
)
def dataset_review(args: Namespace, context: Context) -> int:
    drafts = []
    for dataset in datasets.to_review(context.scopes, args.dataset):
        console.warn(dataset.diagnostics)
        drafts += [_listed(dataset, item) for item in dataset.having("draft")]
    names = dict.fromkeys(each["dataset"] for each in drafts)
    lines = [render_items(drafts, colour=console.colour())] if drafts else []
    lines.append(f"{count(len(drafts), 'draft')} waiting for review{':' if drafts else '.'}")
    lines += (f"  dna-ci dataset approve|reject {name} ITEM... (or --all)" for name in names)
    console.show(args, lambda: {"drafts": drafts}, lambda: "\n".join(lines))
    return Exit.PASS


@command(
    HistoryContext,
    _NAME,
    argument("items", "ITEM", "An item's name.", nargs="*"),
    flag("--all", "Every draft."),
    *WHERE,
    "json",
)
def dataset_approve(args: Namespace, context: HistoryContext) -> int:
    if bool(args.items) == args.all:
        raise Invalid("name the items, or give --all", "--all means every draft")
    status = "approved" if args.command.endswith("approve") else "rejected"
    by, ref = clean(context.actor), DatasetRef(args.dataset)
    _, names, waiting = dataset_items.mark(context, ref, args.items, status, by)
    done = f"{by} {status} {', '.join(names)}" if names else "Nothing to change"
    data = {"dataset": args.dataset, status: names, "by": by, "drafts": waiting}
    console.show(
        args, lambda: data, lambda: f"{done}; {count(waiting, 'draft')} waiting for review."
    )
    return Exit.PASS


dataset_reject = dataset_approve


def _values(args: Namespace) -> dict[str, Any]:
    """What the options give. A blank one gives None, which clears a value."""
    found: dict[str, Any] = {}
    for column in ("name", "input", "expected"):
        found |= {} if vars(args)[column] is None else {column: clean(vars(args)[column])}
    found |= {"expected_facts": [*filter(None, map(clean, args.fact))]} if args.fact else {}
    if args.tag:
        found["tags"] = value_of("tags", clean(",".join(args.tag)), is_mapped=False)
    found |= {"critical": True} if args.critical else {}
    found |= {} if args.notes is None else {"notes": clean(args.notes)}
    pairs = [text.partition("=") for text in args.var or ()]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise Invalid("--var needs a name and a value", "write --var NAME=VALUE")
    found["vars"] = {clean(name): clean(value) or None for name, _, value in pairs}
    return {column: value or None for column, value in found.items() if value != {}}


def _summary(found: Found) -> dict[str, Any]:
    dataset, counts = found.dataset, Counter(item.status for item in found.dataset.items)
    where = {"scope": found.scope.name, "path": dataset.path, "file": dataset.file}
    return {"name": dataset.name, "agent": dataset.agent, **where} | {
        s: counts[s] for s in STATUSES
    }


def _listed(dataset: Dataset, item: Item) -> dict[str, Any]:
    place = {"path": item.place.path, "line": item.place.line()}
    return {"dataset": dataset.name, **as_json(item), **place}


def _tell(args: Namespace, verb: str, done: Edited) -> int:
    said = f"{verb.capitalize()} {', '.join(done.names)} in {' and '.join(done.paths)}"
    data = {"dataset": args.dataset, verb: done.names, "paths": done.paths}
    console.show(args, lambda: data, lambda: said if done.paths else "Nothing to change.")
    return Exit.PASS
