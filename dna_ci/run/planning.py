"""The calls that must follow one that the cache does not hold, for a dry run and the budget."""

from collections.abc import Hashable

from dna_ci.model.case import Case
from dna_ci.model.settings import model_of
from dna_ci.run.models import Planned

Plan = dict[object, str]  # To whom each call would go. Calls that would be shared have one key.


class Unasked(Planned):
    """The call is part of the conversation, so its later turns and the judges would follow it."""

    def __init__(self, call: Planned, case: Case, turn: int, is_users: bool) -> None:
        super().__init__(call.key, call.to)
        self.turn, self.is_users = turn, is_users
        self.is_open_ended = bool(case.scenario.mocks or case.scenario.simulated_user)


def turns_after(call: Unasked, case: Case, to: str, *, is_app: bool) -> Plan:
    """The target's calls: one for each later turn. A model's are shared while the turns agree."""
    if call.is_users:
        # The user must begin, and may end the conversation at any later turn.
        return {} if call.turn else {(call.key, object() if is_app else case.subject[1:]): to}
    later = case.scenario.script[call.turn :]
    return {(call.key, later[: at + 1]): to for at in range(len(later))}


def readers_after(call: Unasked, case: Case, reply: Hashable) -> Plan:
    """The calls of those who read the reply: the judges, and a user who has a turn left."""
    plan: Plan = {(check, reply): "judges" for check in case.leaves if check.asks_model(case)}
    user, is_last = case.scenario.simulated_user, call.is_users and call.turn
    if user and max(call.turn, 1) < user.max_turns and not is_last:
        plan[user, reply] = model_of({**case.own_model, **user.settings})[1]
    return plan
