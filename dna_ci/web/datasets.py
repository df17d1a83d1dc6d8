"""The routes of the Datasets area."""

import json
from typing import Any

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from dna_ci.commands import dataset_items as items
from dna_ci.commands import datasets
from dna_ci.commands.dataset_pages import overview
from dna_ci.commands.datasets import DatasetRef
from dna_ci.commands.history import HistoryContext
from dna_ci.datasets.cells import STATUSES
from dna_ci.datasets.drafts import clean
from dna_ci.datasets.searching import Search
from dna_ci.errors import BadField, Invalid
from dna_ci.files.edits import stamp
from dna_ci.model.dataset import Item
from dna_ci.model.frozen import Frozen
from dna_ci.report.dashboard import datasets as pages
from dna_ci.report.dashboard.datasets import DRAFTS_ON_A_PAGE, Shelved
from dna_ci.report.dashboard.item_form import change_in
from dna_ci.web.jobs import start_job
from dna_ci.web.requests import (
    NotFound,
    attempt,
    context,
    go,
    page_number,
    required,
    scope_at,
    show,
    tell,
    typed,
)
from dna_ci.wording import count

blueprint = Blueprint("datasets", __name__, url_prefix="/datasets")
_FORM = ["GET", "POST"]
_DONE = {"approved": "Approved {}.", "rejected": "Rejected {}.", "draft": "Put {} back in review."}


@blueprint.get("/")
def index() -> Response:
    return show(overview(context())[1])


@blueprint.route("/new", methods=_FORM)
def new() -> Response:
    choices = {
        json.dumps([each.scope, each.agent]): each for each in datasets.possible(context().scopes)
    }
    if request.method == "POST":
        with attempt():
            if not (chosen := choices.get(typed("agent"))):
                raise BadField("agent", "choose the agent that the items are for")
            name = clean(typed("name")) or chosen.name or required("name", "give it a name")
            ref, about = chosen._replace(name=name), clean(typed("description"))
            paths = datasets.create(context(), ref, about, as_csv=typed("format") == "csv")
            tell(f"Created the dataset {name}.", changed=paths)
            return go("datasets.show", scope=ref.scope, name=name)
    several = len({each.scope for each in choices.values()}) > 1
    labels = [
        (key, f"{r.agent} ({r.scope})" if several else f"{r.agent}") for key, r in choices.items()
    ]
    wanted = json.dumps([request.args.get("scope"), request.args.get("agent")])
    return show(pages.new_page(labels, wanted, has_suites=any(r.name for r in choices.values())))


@blueprint.get("/show", endpoint="show")
def show_dataset() -> Response:
    search = Search(*(request.args.get(key, "") for key in ("q", "status", "tag")))
    return show(pages.dataset_page(_held(), search, page_number()))


@blueprint.route("/add", methods=_FORM)
def add() -> Response:
    if request.method == "POST":
        with attempt():
            paths, [added] = items.add(context(), _ref(), change_in(request.form, {}), once=True)
            tell(f"Added {added['name']}.", changed=paths)
            if typed("do") == "another":
                return go("datasets.add", **_key(), back=_back())
            return redirect(_back(), 303)
    return show(pages.add_page(_held(), _back()))


@blueprint.route("/item", methods=_FORM)
def item() -> Response:
    held, name = _held(), request.args.get("item", "")
    found = next((each for each in held.dataset.items if each.name == name), None)
    if request.method == "POST":
        with attempt():
            change = change_in(request.form, found.values if found else {})
            if is_approved := typed("do") == "approve":
                change |= items.verdict("approved", clean(context().actor))
            done = items.edit(context(), _ref(), name, change, typed("seen"))
            said = f"Saved {'and approved ' * is_approved}{''.join(done.names)}."
            tell(said if done.paths else "Nothing was changed.", changed=done.paths)
            return redirect(_back(), 303)
        if not found:  # What the person typed can still become a new item.
            return show(pages.add_page(held, _back()))
    is_stale = request.form.get("seen", held.seen) != held.seen
    return show(pages.item_page(held, found or _item(held, name), _back(), is_stale=is_stale))


@blueprint.post("/remove")
def remove() -> Response:
    done = items.remove(context(), _ref(), [typed("item")], typed("seen"))
    tell(f"Removed {typed('item')}.", changed=done.paths)
    return redirect(_back(), 303)


@blueprint.route("/draft", methods=_FORM)
def draft() -> Response:
    if request.method == "POST":
        with attempt():
            return _start_drafting()
    return show(pages.draft_page(_held(), items.MOST_DRAFTS))


@blueprint.route("/review", methods=_FORM)
def review() -> Response:
    at = request.values.get("at", 0, int)
    if request.method == "POST":
        with attempt():
            status, names = typed("status"), request.form.getlist("item")
            if status not in STATUSES:
                raise Invalid(f"{status!r} is no status")
            by = clean(context().actor)
            done = items.mark(context(), _ref(), names, status, by, typed("seen"))
            said = _DONE[status].format("".join(names) or count(len(done.names), "draft"))
            tell(said, changed=done.paths)
            if "back" in request.values:
                return redirect(_back(), 303)
            return go("datasets.review", **_key(), at=at or None, last="".join(names) or None)
    if "page" in request.args:
        at = (page_number() - 1) * DRAFTS_ON_A_PAGE
    return show(pages.review_page(_held(), at, request.args.get("last", "")))


@blueprint.post("/from-reply")
def from_reply() -> Response:
    held = _held()
    like = _item(held, typed("item"))
    if action := typed("do"):
        with attempt():
            change = change_in(request.form, {})
            if action == "replace":
                paths = items.edit(context(), _ref(), like.name, change, typed("seen")).paths
                tell(f"Saved the reply as the expected answer of {like.name}.", changed=paths)
            else:
                paths, [added] = items.add(context(), _ref(), change, like.name, once=True)
                tell(f"Added {added['name']} to {held.dataset.name}.", changed=paths)
            return redirect(_back(), 303)
    return show(pages.reply_page(held, like, items.question_of(like), typed("reply"), _back()))


@blueprint.post("/label")
def label() -> Response:
    name, given, reply = typed("item"), typed("label"), request.form.get("reply")
    if given not in ("pass", "fail"):
        raise Invalid("a label is pass or fail")
    seen, replace = request.form.get("seen"), bool(typed("replace"))
    try:
        done = items.label(context(), _ref(), name, given, reply, replace=replace, seen=seen)
    except items.OtherReply:
        held = _held()
        return show(pages.other_reply_page(held, _item(held, name), typed("reply"), given, _back()))
    tell(f"Labelled the reply of {name} as {given}.", changed=done.paths)
    return redirect(_back(), 303)


def _start_drafting() -> Response:
    ref, key, about, model = _ref(), _key(), clean(typed("about")), clean(typed("model"))
    number = request.form.get("count", 0, int)
    if not 1 <= number <= items.MOST_DRAFTS:
        raise BadField("count", f"give a whole number from 1 to {items.MOST_DRAFTS}")
    chosen = Frozen({"model": model} if model else {})
    scope, dataset, _ = datasets.find(context().scopes, ref)
    items.require_draftable(context(), scope, dataset, chosen)  # The form shows why it is not.

    def work(now: HistoryContext) -> None:
        paths, added = items.draft(now, ref, chosen, number, about)
        tell(f"The model drafted {count(len(added), 'item')}.", changed=paths)

    at = len(dataset.having("draft")) or None
    back = url_for("datasets.draft", **key, count=number, about=about, model=model)
    title = f"Drafting {count(number, 'item')} for {ref.name}"
    return start_job(title, work, lambda _: go("datasets.review", **key, at=at), back=back)


def _ref() -> DatasetRef:
    return DatasetRef(request.args.get("name", ""), None, request.args.get("scope", ""))


def _key() -> dict[str, Any]:
    return {"scope": _ref().scope, "name": _ref().name}


def _held() -> Shelved:
    ref = _ref()
    scope = scope_at(ref.scope or "", ref.name)
    if ref.name not in (*scope.datasets, *scope.invalid("Dataset")):
        raise NotFound(f"there is no dataset named {ref.name!r}", "it may have been renamed")
    dataset = datasets.find([scope], ref, with_errors=True).dataset
    return Shelved(scope.path, dataset, stamp(context().head.tree, dataset.path, dataset.file))


def _item(held: Shelved, name: str) -> Item:
    for each in (each for each in held.dataset.items if each.name == name):
        return each
    message = f"there is no item named {name!r} in {held.dataset.name}"
    raise NotFound(message, "it may have been renamed or removed")


def _back() -> str:
    """Where the person came from, if that is a page of this server; else the dataset."""
    back = request.values.get("back", "")
    is_ours = back.startswith((f"{request.script_root}/", request.url_root)) and back.isprintable()
    return back if is_ours else url_for("datasets.show", **_key())
