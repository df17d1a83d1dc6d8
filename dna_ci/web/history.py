"""Trends and the audit log."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from dna_ci.commands.dashboard import gather
from dna_ci.report.dashboard.pages import audit_page, trends_page
from dna_ci.web.requests import context, page_number, show

blueprint = Blueprint("history", __name__, url_prefix="/history")


@blueprint.get("/")
def index() -> Response:
    return show(trends_page(gather(context())))


@blueprint.get("/audit")
def audit() -> Response:
    return show(audit_page(gather(context()).log, request.args.get("q", ""), page_number()))
