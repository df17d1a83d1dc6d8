"""Trends, the audit log, and its entries as evidence."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from dna_ci.commands.audit import entry_detail, log_of
from dna_ci.commands.dashboard import trends_of
from dna_ci.report.dashboard.audit import entry_page, search_page
from dna_ci.report.dashboard.trends import trends_page
from dna_ci.web.requests import context, go, page_number, show, tell
from dna_ci.wording import count

blueprint = Blueprint("history", __name__, url_prefix="/history")


@blueprint.get("/")
def index() -> Response:
    return show(trends_page(trends_of(context())))


@blueprint.get("/audit")
def audit() -> Response:
    words, kind = request.args.get("q", ""), request.args.get("kind", "")
    return show(search_page(log_of(context()), words, kind, page_number()))


@blueprint.get("/entry/<int:number>")
def entry(number: int) -> Response:
    return show(entry_page(entry_detail(context(), number), page_number()))


@blueprint.post("/verify")
def verify() -> Response:
    found = context().ledger.verify()
    for problem in found.problems[:20]:
        tell(f"The ledger is damaged: {problem}.", tone="bad")
    if not found.problems:
        tell(f"The ledger is intact: {count(found.entries, 'entry', 'entries')}.")
    return go("history.audit")
