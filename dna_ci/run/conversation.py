"""Plays a case against a target: each turn of the user, and each step of a tool loop."""

from collections.abc import Callable, Iterator
from itertools import count

from dna_ci.model.case import Case
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import SPEAKERS, Ask, Ending, ToolCall, Transcript, Turn
from dna_ci.model.turns import as_written
from dna_ci.run import mocks, simulated_user
from dna_ci.run.answers import has_text
from dna_ci.run.unwrapping import unwrapped

_NO_REPLY = "(no reply)"  # Some APIs refuse an empty turn.
# Gives the target's reply to a case's `input`, and is told whether that ends with a mock's result.
_Answer = Callable[[Case, bool], Transcript]


class Conversation:
    """One sample of a case."""

    def __init__(self, case: Case, answer: _Answer, ask_user: Ask, session: str | None) -> None:
        """Only the team's own app has a `session`."""
        self._case, self._answer, self._ask_user = case, answer, ask_user
        self._session, self._is_app = session, session is not None
        self._opening = case.scenario.opening
        self._turns: list[Turn] = []
        self._replies: list[Transcript] = []
        self.turn = 0  # The number of the user's turn that is being answered, from 1.
        self.is_users_turn = False
        self.was_cut_short = False  # The simulated user spoke in every turn that it had.
        self.unmocked: ToolCall | None = None  # It ended a turn that mocks were to carry on.

    @property
    def begun(self) -> Transcript | None:
        """All up to the target's last reply, if it has given one."""
        ends = [at for at, turn in enumerate(self._turns, 1) if turn.role == "assistant"]
        return Transcript(tuple(self._turns[: ends[-1]])) if ends else None

    def play(self) -> Transcript:
        """Raises Undecided when the target or the simulated user gives no answer."""
        ending: Ending = "complete"
        for said in self._messages():
            self._turns += [Turn("user", said)] if said else []
            self.turn += 1
            if (ending := self._exchange()) != "complete":
                break
        return self._transcript(ending)

    def _messages(self) -> Iterator[str | None]:
        """What the user says in each turn. None stands for `input`."""
        scenario = self._case.scenario
        # What precedes a script is the prompt's messages. To answer those would shift each turn.
        if (self._opening and not scenario.script) or not scenario.is_conversation:
            yield None
        yield from scenario.script
        while (user := scenario.simulated_user) and self.turn < user.max_turns:
            self.is_users_turn = True
            so_far = self._so_far()
            said, is_done = simulated_user.next_message(self._case, user, so_far, self._ask_user)
            self.is_users_turn = False
            if said:
                yield said
            if is_done:
                return
        self.was_cut_short = bool(user and user.max_turns > 1)

    def _exchange(self) -> Ending:
        """Gives the target's calls their mocked results, until it answers."""
        for step in count(1):
            asked = self._asked()
            reply = self._answer(asked, step > 1)
            self._add(reply)
            if reply.ending == "refused" and any(check.accepts_refusal for check in asked.checks):
                break
            if reply.ending != "complete":
                return reply.ending
            calls, written = reply.tool_calls, self._case.scenario.mocks
            # An app that answers has carried out the calls that it reports.
            if not calls or (self._is_app and has_text(reply.text)):
                break
            if not all(results := [mocks.result_of(call, written) for call in calls]):
                if any(mock.tool == call.name for mock in written for call in calls):
                    self.unmocked = calls[results.index(None)]
                break
            if step >= self._case.scenario.max_steps:
                return "endless"
            self._turns += filter(None, results)
        return "complete"

    def _add(self, reply: Transcript) -> None:
        *beside, last = reply.turns
        last = last._replace(latency=reply.latency, tags=reply.tags)
        self._turns += (*beside, last._replace(refused=reply.ending == "refused"))
        self._replies.append(reply)

    def _so_far(self) -> tuple[Turn, ...]:
        spoken = (turn for turn in self._turns if turn.role in SPEAKERS)
        return (*self._opening, *map(_never_empty, map(_bare, spoken) if self._is_app else spoken))

    def _asked(self) -> Case:
        """The case as the target meets it now: all turns so far, and the checks that read them."""
        case, scenario, turns = self._case, self._case.scenario, self._so_far()
        case = case._replace(checks=tuple(c for c in case.checks if c.turn in (None, self.turn)))
        if self._is_app and (scenario.is_conversation or scenario.mocks or self._opening[1:]):
            messages = as_written(turns)
            written = Frozen(case.written, messages=messages, session=self._session)
            written |= {"input": messages} if self._turns else {}
            case = case._replace(written=written)
        return case._replace(scenario=scenario._replace(input=turns)) if self._turns else case

    def _transcript(self, ending: Ending) -> Transcript:
        replies = self._replies
        return Transcript(
            tuple(map(_kept, self._turns)),
            ending,
            sum(reply.latency for reply in replies),
            sum(reply.input_tokens for reply in replies),
            sum(reply.output_tokens for reply in replies),
            sum(reply.cached_tokens for reply in replies),
            sum(reply.stored_tokens for reply in replies),
            why_refused=replies[-1].why_refused,
            bills=tuple(reply.tokens for reply in replies) if replies[1:] else (),
        )


def _bare(turn: Turn) -> Turn:
    """An app's turn as its user saw it, without the JSON round the answer."""
    if turn.role != "assistant":
        return turn
    answer = unwrapped(Transcript((turn,)), None).answer
    return turn._replace(text=answer or (turn.text if has_text(turn.text) else ""))


def _never_empty(turn: Turn) -> Turn:
    is_empty = turn.role == "assistant" and not (turn.text.strip() or turn.tool_calls)
    return Turn("assistant", _NO_REPLY) if is_empty else turn


def _kept(turn: Turn) -> Turn:
    """A turn without what only the provider needed, which would be a second copy to mask."""
    return turn._replace(native="", answers=turn.answers and turn.answers._replace(arguments=None))
