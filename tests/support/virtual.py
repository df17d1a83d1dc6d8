"""Runs commands on a virtual clock, against a model whose replies do not depend on their timing.

All but the threads and the connection is the product's own code.
"""

import heapq
import itertools
import json
import random
import threading
from contextlib import contextmanager
from unittest import mock

from dna_ci.run.agenda import Agenda
from dna_ci.run.live import LiveCaller
from dna_ci.run.responses import Response
from dna_ci.run.transport import Transport
from tests.support.model import KEY, Call, Raw, wrapped

SIGMA = 0.7
ENV = {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "OPENAI_API_KEY": KEY}  # It is never called.
_TICK = 0.2  # Of a call's median time.


def by_number(seed):
    """A script for the scopes of `chance.py`. Each sample is right by a chance of its own."""

    def script(call, number):
        question = call.turns[0].text if call.turns else call.input
        rate = json.loads(call.system.partition("\n")[0])[int(question.split()[-1])]
        chance = random.Random(f"{seed} {call.system} {question} {number}").random()
        return "Hello" if chance < rate else "No"

    return script


@contextmanager
def answering(script):
    """Has `script(call, number)` answer in place of a server. `number` is that of the sample."""
    thread, sample = threading.local(), LiveCaller._sample

    def numbered(self, slot, *rest, **named):
        thread.number = slot[1]
        return sample(self, slot, *rest, **named)

    def send(self, request):
        call = Call(request.path_url, {}, json.loads(request.body))
        answer = script(call, thread.number)
        raw = answer if isinstance(answer, Raw) else wrapped(call, answer)
        return Response(raw.status, raw.headers, json.dumps(raw.body).encode(), 1.0)

    def within(seconds, who, work):
        return work()

    with (
        mock.patch.object(LiveCaller, "_sample", numbered),
        mock.patch.object(Transport, "_send", send),
        mock.patch("dna_ci.run.transport.within", within),
    ):
        yield


class Clock:
    """The time of a call is log-normal, with a median of 1."""

    def __init__(self, seed):
        self.now = self.busy = 0.0  # `busy` is the sum of the times of all calls.
        self.calls = 0
        self._chance = random.Random(seed)

    @contextmanager
    def running(self, script):
        def timed(call, number):
            self.calls += 1
            self.busy += self._chance.lognormvariate(0, SIGMA)
            return script(call, number)

        with answering(timed), mock.patch("dna_ci.run.dispatch.Pool", self._pool):
            yield self

    def _pool(self, work, concurrency, stop, tick):
        return _Pool(self, work, concurrency, tick)


class _Pool:
    def __init__(self, clock, work, concurrency, tick):
        self.agenda = Agenda()
        self.expect = self.agenda.expect
        self._clock, self._work, self._concurrency, self._tick = clock, work, concurrency, tick
        self._running, self._ended, self._order, self._next_tick = [], [], itertools.count(), 0.0

    def run(self, keys):
        self.agenda.need(keys)
        self._staff()
        while not self.agenda.is_done:
            if self._next_tick < self._running[0][0]:
                self._clock.now = max(self._clock.now, self._next_tick)
                ended, self._ended, self._next_tick = self._ended, [], self._clock.now + _TICK
                self._tick(ended)
            else:
                self._clock.now, _, task, result = heapq.heappop(self._running)
                self.agenda.finish(task, result)
                self._ended.append((task, result))
            self._staff()
        return [self.agenda.results[key] for key in keys]

    def _staff(self):
        while len(self._running) < self._concurrency and (task := self.agenda.take()):
            before = self._clock.busy
            result = self._work(*task)
            end = self._clock.now + self._clock.busy - before
            heapq.heappush(self._running, (end, next(self._order), task, result))
