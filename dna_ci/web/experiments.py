"""Experiments: create and run one, read and compare its runs, save its gate and check it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from flask import Blueprint, request, url_for
from werkzeug.wrappers import Response

from dna_ci.commands import experiment_pages as pages
from dna_ci.commands.experiment_edits import create_experiment, save_gate
from dna_ci.commands.experiment_runs import NoSuchRun, RunLog
from dna_ci.commands.experiments import run_experiment, run_gate
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.last_run import check_last
from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.report import Gate
from dna_ci.errors import Invalid, Undecided
from dna_ci.report.dashboard.experiment_runs import Browsing
from dna_ci.report.dashboard.experiments import verdict_page
from dna_ci.report.dashboard.frame import Page
from dna_ci.sources.project import Scope
from dna_ci.web import experiment_forms as forms
from dna_ci.web.jobs import start_job
from dna_ci.web.requests import (
    NotFound,
    attempt,
    context,
    go,
    page_number,
    scope_at,
    show,
    tell,
    typed,
)

blueprint = Blueprint("experiments", __name__, url_prefix="/experiments")


@blueprint.get("/")
def index() -> Response:
    return show(pages.index_page(context(), request.args.get("q", ""), page_number()))


@blueprint.route("/new", methods=["GET", "POST"])
def new() -> Response:
    if request.method == "POST":
        with attempt():
            wanted, scope_path = forms.new_experiment()
            scope, path = create_experiment(context(), wanted, scope_path)
            tell(f"Created `{wanted.name}` in `{path}`.", changed=[path])
            return go("experiments.show", scope=scope.path, name=wanted.name)
    chosen = (request.args.get(key, "") for key in ("scope", "agent", "dataset"))
    return show(pages.new_page(context(), *chosen))


@blueprint.get("/show", endpoint="show")
def show_experiment() -> Response:
    scope, name = _experiment()
    if page := pages.experiment_page(context(), scope, name):
        return show(page)
    raise NotFound(f"{scope.path} has no experiment named {name!r}", "it may have been renamed")


@blueprint.post("/start")
def start() -> Response:
    (scope, name), model = _experiment(), typed("model").strip() or None
    at = {"scope": scope.path, "name": name}

    def work(now: HistoryContext) -> KeptRun:
        done, kept = run_experiment(now, name, None, model, at["scope"])
        if not done.items:
            raise Invalid(
                f"{done.dataset.name!r} has no approved item", "add items, or approve drafts"
            )
        if not kept:
            said = "; ".join(note.message for note in now.runner.notes)
            raise Undecided(f"there is no result to show: {said}")
        return kept

    return start_job(
        f"Running {name}" + (f" on {model}" if model else ""),
        work,
        lambda kept: go("experiments.run", **at, run=kept.id),
        back=_back(scope, name),
        **({"no_cache": True} if typed("fresh") else {}),
    )


@blueprint.get("/run")
def run() -> Response:
    with _or_not_found():
        return show(pages.run_page(context(), *_experiment(), request.args["run"], _browsing()))


@blueprint.get("/compare")
def compare() -> Response:
    ids = [request.args[key] for key in ("first", "second") if key in request.args]
    with _or_not_found():
        return show(pages.compare_page(context(), *_experiment(), ids, _browsing()))


@blueprint.post("/gate")
def gate() -> Response:
    scope, name = _experiment()
    with attempt():
        conditions = [*forms.conditions()]
        changed = save_gate(context(), name, conditions, typed("seen"), scope.path)
        said = "Saved the gate." if conditions else "Removed the gate."
        tell(said if changed else "The gate is as it was.", changed=changed)
        # A suite with no dataset is an experiment only while it has a gate.
        is_left = conditions or not scope.is_templated or scope.datasets
        return go("experiments.show", scope=scope.path, name=name) if is_left else go(".index")
    return show_experiment()


@blueprint.post("/check")
def check() -> Response:
    """Holds the gate to a stored run. That reads every item, which takes a while for many."""
    (scope, name), id = _experiment(), typed("run") or None
    path = scope.path

    def work(now: HistoryContext) -> Page:
        gates, runs, _ = check_last(now, name, id, path)
        return _verdict(now, path, name, gates, runs)

    return _job(f"Checking the gate of {name}", work, scope, name)


@blueprint.post("/run-gate", endpoint="run_gate")
def start_gate() -> Response:
    scope, name = _experiment()
    path = scope.path

    def work(now: HistoryContext) -> Page:
        outcomes = run_gate(now, name, path)
        last = RunLog(now, outcomes[0].comparison.scope, name).kept[:1]
        gates = [gate for each in outcomes for gate in each.gates]
        return _verdict(now, path, name, gates, [r for r in last if r.origin == "eval gate"])

    return _job(f"Running the gate of {name}", work, scope, name)


@blueprint.get("/recorded")
def recorded() -> Response:
    number = request.args.get("entry", 0, int)
    for entry in (each for each in pages.recorded_checks(context()) if each.number == number):
        return show(pages.recorded_page(context(), entry, page_number()))
    raise NotFound(f"the ledger has no recorded check at entry {number}")


def _experiment() -> tuple[Scope, str]:
    name = request.args["name"]
    return scope_at(request.args["scope"], name), name


def _browsing() -> Browsing:
    search, outcome, tag = (request.args.get(key, "") for key in ("q", "outcome", "tag"))
    return Browsing(search, outcome, tag, page_number())


def _verdict(
    now: HistoryContext, path: str, name: str, gates: Sequence[Gate], runs: Sequence[KeptRun]
) -> Page:
    notes = [note for note in now.runner.notes if note.level != "info"]
    return verdict_page(path, name, gates, next(iter(runs), None), notes)


def _job(title: str, work: Callable[[HistoryContext], Page], scope: Scope, name: str) -> Response:
    return start_job(title, work, show, back=_back(scope, name))


def _back(scope: Scope, name: str) -> str:
    return url_for("experiments.show", scope=scope.path, name=name)


@contextmanager
def _or_not_found() -> Iterator[None]:
    try:
        yield
    except NoSuchRun as error:
        raise NotFound(error.message, "only the latest runs are kept") from None
