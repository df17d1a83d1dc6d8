"""What lasts from one request to the next. The working tree is not among it."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from threading import Event, Lock, Thread
from typing import Any

from dna_ci.commands.context import Host
from dna_ci.commands.history import HistoryContext
from dna_ci.model.settings import Settings
from dna_ci.report.dashboard.frame import Notice

_JOBS_KEPT = 20
_SECONDS_TO_STOP = 5


class Job:
    """Work that outlasts a request."""

    def __init__(self, title: str, back: str, done: Callable[[Any], Any]) -> None:
        self.title, self.back, self.done = title, back, done
        self.progress: tuple[int, int, int] | None = None  # Samples done, of all; calls.
        self.has_started = False
        self.result: Any = None
        self.error: BaseException | None = None
        self.cancelled, self.ended = Event(), Event()

    def report(self, done: int, total: int, calls: int) -> None:
        """Ends a cancelled job as Ctrl-C ends a command, which stops its calls."""
        self.progress = done, total, calls
        if self.cancelled.is_set():
            raise KeyboardInterrupt


class Session:
    def __init__(self, settings: Settings, host: Host) -> None:
        self.settings, self.host = settings, host
        self.changed: frozenset[str] = frozenset()
        self.jobs: dict[int, Job] = {}
        self.editing = Lock()  # Held by each request that may write.
        self._notices: list[Notice] = []
        self._lock = Lock()
        # Runs share a budget's provider, the cache and the process's standard output.
        self._working = Lock()

    def open(self, job: Job | None = None, /, **live: Any) -> HistoryContext:
        """A fresh view of the working tree, with these of the `LiveOptions` replaced."""
        settings = self.settings._replace(live=self.settings.live._replace(**live))
        return HistoryContext(
            settings, self.host._replace(progress=job.report if job else _unheard)
        )

    def tell(self, notice: Notice, changed: Iterable[str]) -> None:
        with self._lock:
            self._notices.append(notice)
            self.changed = self.changed.union(changed)

    def take_notices(self) -> list[Notice]:
        with self._lock:
            notices, self._notices = self._notices, []
        return notices

    def start(self, job: Job, work: Callable[[HistoryContext], object], /, **live: Any) -> int:
        with self._lock:
            number = max(self.jobs, default=0) + 1
            recent = number - _JOBS_KEPT
            kept = {n: old for n, old in self.jobs.items() if n > recent or not old.ended.is_set()}
            self.jobs = {**kept, number: job}
        Thread(target=self._work, args=(job, work, live), daemon=True).start()
        return number

    def close(self) -> None:
        """Gives the jobs time to end their processes and remove their temporary folders."""
        for job in self.jobs.values():
            job.cancelled.set()
        for job in self.jobs.values():
            job.ended.wait(_SECONDS_TO_STOP)

    def _work(self, job: Job, work: Callable[[HistoryContext], object], live: Any) -> None:
        CURRENT.set(self)
        try:
            with self._working, self.open(job, **live) as context:
                job.has_started = True
                job.report(0, 0, 0)
                job.result = work(context)
        except BaseException as error:
            job.error = error
        finally:
            job.ended.set()


def _unheard(*_: int) -> None:
    pass


CURRENT = ContextVar[Session]("session")  # Set in each request and each job.
