"""The first page."""

from flask import Blueprint
from werkzeug.wrappers import Response

from dna_ci.commands.dashboard import gather
from dna_ci.report.dashboard.overview import overview_page
from dna_ci.web.requests import context, show

blueprint = Blueprint("overview", __name__)


@blueprint.get("/")
def index() -> Response:
    return show(overview_page(gather(context())))
