"""`dna-ci dataset add`, `draft`, `review`, `approve` and `reject`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import Any

from dna_ci.cli import console, options
from dna_ci.datasets.items import Dataset
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.experiments import datasets
from dna_ci.pipeline.experiments.definitions import Broken, datasets_of, refuse_if_invalid
from dna_ci.pipeline.experiments.drafts import clean, draft, new_items
from dna_ci.pipeline.experiments.turns import turn
from dna_ci.report.experiments import render_drafts
from dna_ci.wording import count

_CALLING = ("timeout", "max_calls", "max_cost", "price", "cache", "no_cache", "ca_bundle")


def configure(parser: ArgumentParser) -> None:
    verb = parser.get_default("command").split()[1]
    add = parser.add_argument
    if verb == "review":
        add("dataset", metavar="NAME", nargs="?", help="The dataset. Default: all of them.")
    else:
        add("dataset", metavar="NAME", help="The dataset.")
    if verb == "add":
        add("--input", required=True, metavar="TEXT", help="What the user says.")
        add("--expected", metavar="TEXT", help="A good answer.")
        text = "What a good answer must state. Repeatable."
        flags = ("--fact", "--expected-fact", "--expected-facts")
        add(*flags, action="append", metavar="TEXT", help=text)
        add("--name", metavar="ITEM", help="Default: the first words of the input.")
        add("--draft", action="store_true", help="Have the item wait for review.")
    if verb == "draft":
        add("--model", metavar="M", help="Default: an experiment's model, else the agent's.")
        add("--provider", choices=("openai", "azure", "anthropic"), help="Default: openai.")
        text = "How many items to ask for. Default: 10."
        add("--count", type=options.number(int, 1, 200), default=10, metavar="N", help=text)
        options.add(parser, *_CALLING)
    if verb in ("add", "draft"):
        add("--agent", metavar="A", help="Start the dataset for this agent, if it is new.")
    if verb in ("approve", "reject"):
        add("items", metavar="ITEM", nargs="*", help="An item's name.")
        add("--all", action="store_true", help="Every draft.")
    options.add(parser, *options.WHERE, "json")


def run(args: Namespace) -> int:
    verbs = {"add": _add, "draft": _draft, "review": _review, "approve": _mark, "reject": _mark}
    with console.open_context(args) as context:
        data, text = verbs[args.command.split()[1]](context, args)
    if args.json:
        console.out_json(data)
    else:
        console.out(text)
    return Exit.PASS


def _add(context: Context, args: Namespace) -> tuple[Mapping[str, Any], str]:
    given = {
        "name": clean(args.name),
        "input": clean(args.input),
        "expected": clean(args.expected),
        "expected_facts": list(filter(None, map(clean, args.fact or ()))),
        "status": "draft" if args.draft else "",
    }
    if not given["input"]:
        raise Invalid("--input is blank", "give what the user says")
    with turn(context) as now:
        found = datasets.find(now, args.dataset, args.agent)
        path, added = datasets.add(now, found, [{k: v for k, v in given.items() if v}])
    data = {"dataset": found.name, "path": path, "added": added}
    return data, f"Added {added[0]['name']} to {path}"


def _draft(context: Context, args: Namespace) -> tuple[Mapping[str, Any], str]:
    found = datasets.find(context, args.dataset, args.agent)
    drafted = draft(context, found, args.model, args.provider, args.count)
    with turn(context) as now:
        found = datasets.find(now, args.dataset, args.agent)
        path, added = datasets.add(now, found, new_items(drafted, found, args.count))
    usage, names = encode(context.session.usage), ", ".join(item["name"] for item in added)
    text = (
        f"Added {count(len(added), 'model-drafted item')} to {path}: {names}\n"
        f"Drafts do not run until they are approved. Next: dna-ci dataset review {found.name}"
    )
    return {"dataset": found.name, "path": path, "added": added, "usage": usage}, text


def _review(context: Context, args: Namespace) -> tuple[Mapping[str, Any], str]:
    drafts = []
    for dataset in _to_review(context, args.dataset):
        if dataset.errors:
            raise Broken(dataset.errors)
        console.warn(dataset.diagnostics)
        for item in dataset.having("draft"):
            path, line = dataset.locate(item)
            drafts.append({"dataset": dataset.name, **item.as_json(), "path": path, "line": line})
    names = list(dict.fromkeys(each["dataset"] for each in drafts))
    steps = [f"  dna-ci dataset approve|reject {name} ITEM... (or --all)" for name in names]
    closing = [f"{count(len(drafts), 'draft')} waiting for review{':' if drafts else '.'}", *steps]
    listed = render_drafts(drafts, colour=console.colour())
    return {"drafts": drafts}, "\n".join([listed, *closing] if drafts else closing)


def _to_review(context: Context, name: str | None) -> list[Dataset]:
    if name:
        return [_existing(context, name)]
    views = context.head.select(context.settings.scopes)
    for view in views:
        for invalid in sorted(view.base.rejected(view.name, "Dataset")):
            refuse_if_invalid(view, "Dataset", invalid)
    return list({d.document: d for view in views for d in datasets_of(view).values()}.values())


def _existing(context: Context, name: str) -> Dataset:
    dataset = datasets.find(context, name).dataset
    assert dataset is not None, "only --agent starts a dataset"
    return dataset


def _mark(context: Context, args: Namespace) -> tuple[Mapping[str, Any], str]:
    from dna_ci.pipeline.audited.history import actor

    if bool(args.items) == args.all:
        raise Invalid("name the items, or give --all", "--all means every draft")
    status = "approved" if args.command.endswith("approve") else "rejected"
    by = clean(actor(context))
    with turn(context) as now:
        dataset = _existing(now, args.dataset)
        chosen = dataset.having("draft") if args.all else datasets.choose(dataset, args.items)
        items = [item for item in chosen if item.status != status]
        datasets.set_status(now, dataset, items, status, by)
    waiting = len(dataset.having("draft")) - sum(item.status == "draft" for item in items)
    names = [item.name for item in items]
    done = f"{by} {status} {', '.join(names)}" if items else "Nothing to change"
    data = {"dataset": dataset.name, status: names, "by": by, "drafts": waiting}
    return data, f"{done}; {count(waiting, 'draft')} waiting for review."
