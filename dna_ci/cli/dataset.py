"""`dna-ci dataset add`, `draft`, `review`, `approve` and `reject`."""

from argparse import Namespace

from dna_ci.cli import console
from dna_ci.cli.command import argument, command, flag
from dna_ci.cli.options import WHERE, number
from dna_ci.commands import datasets
from dna_ci.commands.context import Context
from dna_ci.commands.history import HistoryContext
from dna_ci.datasets.drafts import clean
from dna_ci.datasets.items import as_json
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit, Invalid
from dna_ci.model.frozen import Frozen
from dna_ci.model.settings import PROVIDERS
from dna_ci.report.experiments import render_drafts
from dna_ci.wording import count

_NAME = argument("dataset", "NAME", "The dataset.")
_AGENT = argument("--agent", "A", "Start the dataset for this agent, if it is new.")
_FACT = "What a good answer must state. Repeatable."


@command(
    Context,
    _NAME,
    argument("--input", "TEXT", "What the user says."),
    argument("--var", "NAME=VALUE", "A variable of the item. Repeatable.", action="append"),
    argument("--expected", "TEXT", "A good answer."),
    argument("--fact --expected-fact --expected-facts", "TEXT", _FACT, action="append"),
    argument("--name", "ITEM", "Default: the first words of the input."),
    flag("--draft", "Have the item wait for review."),
    _AGENT,
    *WHERE,
    "json",
)
def dataset_add(args: Namespace, context: Context) -> int:
    given: dict[str, object] = {
        key: clean(getattr(args, key)) for key in ("name", "input", "expected")
    }
    given["expected_facts"] = list(filter(None, map(clean, args.fact or ())))
    given["status"] = "draft" if args.draft else ""
    pairs = [text.partition("=") for text in args.var or ()]
    given["vars"] = {name.strip(): clean(value) for name, _, value in pairs}
    if not all(name.strip() and clean(value) for name, _, value in pairs):
        raise Invalid("--var needs a name and a value", "write --var NAME=VALUE")
    if not (given["input"] or pairs):
        raise Invalid("--input is blank", "give what the user says, or the item's --var")
    values = {column: value for column, value in given.items() if value}
    path, added = datasets.add(context, args.dataset, args.agent, values)
    data = {"dataset": args.dataset, "path": path, "added": added}
    console.show(args, lambda: data, lambda: f"Added {added[0]['name']} to {path}")
    return Exit.PASS


@command(
    Context,
    _NAME,
    argument("--model", "M", "Default: an experiment's model, else the agent's."),
    argument("--provider", None, "Default: openai.", choices=tuple(PROVIDERS)),
    argument(
        "--count",
        "N",
        "How many items to ask for. Default: 10.",
        type=number(int, 1, 200),
        default=10,
    ),
    *("timeout", "max_calls", "max_cost", "price", "cache", "no_cache", "ca_bundle"),
    _AGENT,
    *WHERE,
    "json",
)
def dataset_draft(args: Namespace, context: Context) -> int:
    chosen = Frozen((key, vars(args)[key]) for key in ("model", "provider") if vars(args)[key])
    path, added = datasets.draft(context, args.dataset, args.agent, chosen, args.count)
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
        for item in dataset.having("draft"):
            place = {"path": item.place.path, "line": item.place.line()}
            drafts.append({"dataset": dataset.name, **as_json(item), **place})
    names = dict.fromkeys(each["dataset"] for each in drafts)
    lines = [render_drafts(drafts, colour=console.colour())] if drafts else []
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
    status, by = (
        "approved" if args.command.endswith("approve") else "rejected",
        clean(context.actor),
    )
    names, waiting = datasets.mark(context, args.dataset, args.items, status, by)
    done = f"{by} {status} {', '.join(names)}" if names else "Nothing to change"
    data = {"dataset": args.dataset, status: names, "by": by, "drafts": waiting}
    console.show(
        args, lambda: data, lambda: f"{done}; {count(waiting, 'draft')} waiting for review."
    )
    return Exit.PASS


dataset_reject = dataset_approve
