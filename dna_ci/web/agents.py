"""Agents: their versions, their quality bars, and publishing."""

from flask import Blueprint, request, url_for
from werkzeug.wrappers import Response

from dna_ci.commands import agents, publishing
from dna_ci.commands.history import HistoryContext
from dna_ci.documents.typed_json import redacted
from dna_ci.report.dashboard.agents import agent_page, agents_page, verdict_page
from dna_ci.report.dashboard.values import PublishResult
from dna_ci.sources.project import Scope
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

blueprint = Blueprint("agents", __name__, url_prefix="/agents")


@blueprint.get("/")
def index() -> Response:
    rows = agents.list_agents(context(), context().scopes)
    return show(agents_page(rows, request.args.get("q", ""), page_number()))


@blueprint.get("/show", endpoint="show")
def show_agent() -> Response:
    scope, name = _agent()
    for row in agents.list_agents(context(), [scope], name):
        errors, earlier = agents.errors_of([scope]), request.args.get("version")
        return show(agent_page(agents.describe(context(), scope, row, errors, earlier)))
    raise NotFound(f"{scope.path} has no agent named {name!r}", "it may have been renamed")


@blueprint.post("/bar")
def bar() -> Response:
    scope, name = _agent()
    with attempt():
        chosen = None if typed("remove") else required("experiment", "Choose an experiment.")
        changed = agents.set_bar(context(), scope, name, chosen, typed("seen"))
        said = f"`{chosen}` is the quality bar of `{name}`" if chosen else f"`{name}` has no bar"
        tell(f"{said} in your files. Commit and merge that to make it count.", changed=changed)
        return go("agents.show", scope=scope.path, name=name)
    return show_agent()


@blueprint.post("/publish")
def publish() -> Response:
    """Publishes the very version that the page showed, in place of the one that it showed live."""
    at, name = _agent()
    earlier, seen = request.args.get("version"), typed("version")
    seen_live = request.form.get("live")

    def scope_in(now: HistoryContext) -> Scope:
        return publishing.as_seen(now, at.id, name, None if earlier else seen, seen_live)

    def work(now: HistoryContext) -> PublishResult:
        scope = scope_in(now)  # Again, since the job may have waited for another.
        release = publishing.publish(now, scope, name, earlier, reason)
        notes, [decision] = (*now.runner.notes, *release.notes), release.decisions
        found = PublishResult(
            at.path, name, decision.attempt, release.reports, notes, now.runner.usage
        )
        return redacted(found, now.redactor)

    with attempt():
        is_forced = typed("form") == "force"
        reason = required("reason", "Give a reason for the audit log.") if is_forced else None
        scope_in(context())
        title = f"{'Rolling back' if earlier else 'Publishing'} {name}"
        back = url_for("agents.show", scope=at.path, name=name, version=earlier)
        return start_job(title, work, _verdict, back=back)
    return show_agent()


def _agent() -> tuple[Scope, str]:
    name = request.args["name"]
    return scope_at(request.args["scope"], name), name


def _verdict(verdict: PublishResult) -> Response:
    return show(verdict_page(verdict, page_number()))
