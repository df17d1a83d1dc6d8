from threading import Event

import pytest

from dna_ci.errors import Undecided
from dna_ci.run.agenda import Agenda, Task
from dna_ci.run.pool import Pool


def test_urgent_tasks_go_before_the_needed_and_spare_ones_after():
    agenda = Agenda()
    agenda.need("abc")
    agenda.expect("xc", "xay")
    taken = [*iter(agenda.take, None)]
    assert taken == [("x", False), ("c", True), ("a", True), ("b", True), ("y", False)]


def test_a_task_that_runs_ahead_is_waited_for_and_then_done_as_needed():
    agenda = Agenda()
    agenda.expect("", "a")
    early = agenda.take()
    agenda.need("a")
    assert agenda.take() is None
    agenda.finish(early, "early")
    task = agenda.take()
    assert (agenda.is_done, task) == (False, Task("a", True))
    agenda.finish(task, "needed")
    assert (agenda.is_done, agenda.results) == (True, {"a": "needed"})


def test_nothing_waits_for_a_task_that_is_not_needed():
    begun, released, ended = Event(), Event(), Event()

    def work(key, is_needed):
        if is_needed:
            return begun.wait(60)
        begun.set()
        released.wait(60)
        return ended.set()

    pool = Pool(work, 2, Event(), lambda _: pool.expect((), ["spare"]))
    assert (pool.run(["needed"]), ended.is_set()) == ([True], False)
    released.set()


def test_a_run_that_is_stopped_is_undecided():
    stop = Event()
    with pytest.raises(Undecided, match="stopped"):
        Pool(lambda *_: stop.set(), 1, stop).run("ab")
