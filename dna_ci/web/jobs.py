"""The page that shows a job's progress, and then what came of it."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, redirect
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from dna_ci.commands.history import HistoryContext
from dna_ci.report.dashboard.frame import Page, address
from dna_ci.web.requests import NotFound, go, show, show_error, tell
from dna_ci.web.session import CURRENT, Job
from dna_ci.wording import count

T = TypeVar("T")

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")
_SECONDS_TO_ANSWER = 0.3  # A job that ends sooner is not worth a page, or another question.


def start_job(
    title: str,
    work: Callable[[HistoryContext], T],
    done: Callable[[T], ResponseReturnValue],
    *,
    back: str,
    **live: Any,
) -> Response:
    """`work` runs on a thread. `done` answers each request for the job's page once it has ended."""
    return go("jobs.watch", number=CURRENT.get().start(Job(title, back, done), work, **live))


@blueprint.get("/<int:number>")
def watch(number: int) -> ResponseReturnValue:
    job = _job(number)
    if not job.ended.wait(_SECONDS_TO_ANSWER):
        at, values = address("jobs.watch", number=number), {"number": number, **_state(job)}
        return show(Page(at, job.title, "dashboard/job.html", values, "job.js"))
    job.was_seen = True
    if isinstance(job.error, KeyboardInterrupt):
        tell(f"Cancelled: {job.title}.", tone="warn")
        return redirect(job.back, 303)
    if job.error:
        return show_error(job.error, f"{job.title} did not finish", job.back)
    answer: ResponseReturnValue = job.done(job.result)
    return answer


@blueprint.get("/<int:number>/state")
def state(number: int) -> ResponseReturnValue:
    job = _job(number)
    return {"ended": job.ended.wait(_SECONDS_TO_ANSWER), **_state(job)}


@blueprint.post("/<int:number>/cancel")
def cancel(number: int) -> Response:
    _job(number).cancelled.set()
    return go("jobs.watch", number=number)


def _job(number: int) -> Job:
    if job := CURRENT.get().jobs.get(number):
        return job
    raise NotFound("this job is no longer known", "the server keeps only its latest jobs")


def _state(job: Job) -> dict[str, object]:
    done, total, calls = job.progress or (0, 0, 0)
    said = f"{done:,} of {total:,} done, {count(calls, 'call')}" if total else "Working…"
    if job.cancelled.is_set():
        said = "Stopping…"
    elif not job.has_started:
        said = "Waiting for another job to end…"
    return {"done": done, "total": total, "said": said}
