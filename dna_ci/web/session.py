"""What lasts from one request to the next. The working tree is not among it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from dna_ci.commands.audit import entries_of
from dna_ci.commands.context import Host
from dna_ci.commands.history import HistoryContext
from dna_ci.errors import DnaCiError
from dna_ci.model.settings import Settings
from dna_ci.report.dashboard.frame import Notice

_JOBS_KEPT = 20
_SECONDS_TO_STOP = 5
_SECONDS_OF_A_REMOTE_LEDGER = 30  # Asking the remote for each page would make every page slow.


class Job:
    """Work that outlasts a request."""

    def __init__(self, title: str, back: str, done: Callable[[Any], Any]) -> None:
        self.title, self.back, self.done = title, back, done
        self.progress: tuple[int, int, int] | None = None  # Samples done, of all; calls.
        self.has_started = False
        self.was_seen = False  # Somebody has opened its result.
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
        self.answering = Lock()  # Held by each request, but for those about a job.
        self._keeper = self.open()  # Its ledger is the one that pages read.
        self._ledger_is_old_at = 0.0
        self._notices: list[Notice] = []
        self._lock = Lock()
        # One job at a time, since a Python target takes over the process's standard output.
        self._working = Lock()

    def open(self, job: Job | None = None, /, **live: Any) -> HistoryContext:
        """A fresh view of the working tree, with these of the `LiveOptions` replaced."""
        settings = self.settings._replace(live=self.settings.live._replace(**live))
        return HistoryContext(
            settings, self.host._replace(progress=job.report if job else _unheard)
        )

    def open_for_reading(self, **live: Any) -> HistoryContext:
        """Lends it a ledger that has been parsed already. Call it while `answering`."""
        context = self.open(**live)
        if context.workspace.repository and self._keeper.workspace.repository:
            context.ledger = ledger = self._keeper.ledger
            if not ledger.is_remote or monotonic() >= self._ledger_is_old_at:
                self._ledger_is_old_at = monotonic() + _SECONDS_OF_A_REMOTE_LEDGER
                ledger.refresh()
        return context

    def warm_up(self) -> None:
        """Reads the ledger, so that the first page need not. A page will tell of any error."""
        with self.answering, suppress(DnaCiError), self.open_for_reading() as context:
            entries_of(context)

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
        if self.answering.acquire(timeout=_SECONDS_TO_STOP):
            self._keeper.__exit__()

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
            self._ledger_is_old_at = 0.0
            job.ended.set()


def _unheard(*_: int) -> None:
    pass


CURRENT = ContextVar[Session]("session")  # Set in each request and each job.
