"""The calls and the cost to expect of one run of an experiment. It asks no model and no cache."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dna_ci.checks.llm_judge import Judged
from dna_ci.commands.context import Context
from dna_ci.comparison.basis import model_name
from dna_ci.comparison.overview import Estimate, Spend
from dna_ci.model.case import Case
from dna_ci.model.sample import Transcript
from dna_ci.model.settings import model_of
from dna_ci.model.suite import Suite
from dna_ci.run.prices import Prices

_CHARACTERS = 4  # In a token.
_REPLY_TOKENS = 300
_JUDGE_TOKENS = 300, 80  # Its instructions, and its verdict.
_PRICED_ITEMS = 500  # The mean size of so many stands for that of all.


def estimate(context: Context, suite: Suite) -> Estimate:
    options, cases = context.settings.live, suite.cases
    is_called = context.runner.makes_calls(suite.target)
    calls, sizes = Counter[tuple[str, str]](), dict[tuple[str, str], list[int]]()
    for case in cases:
        for key in _calls(case, is_called):
            calls[key] += suite.repeat
            if len(seen := sizes.setdefault(key, [])) < _PRICED_ITEMS:
                seen.append(_tokens_sent(case, key[0]))
    prices, is_model = Prices(options.prices), context.runner.can_replay(suite.target)

    def spend(role: str, to: str) -> Spend:
        each = _cost(prices, role, to, sizes[role, to]) if is_model or role != "agent" else None
        return Spend(role, to, calls[role, to], None if each is None else each * calls[role, to])

    is_open = is_called and any(c.scenario.mocks or c.scenario.simulated_user for c in cases)
    is_open |= "mocks" in suite.target.settings
    parts = tuple(spend(*key) for key in calls)
    return Estimate(len(cases), suite.repeat, parts, is_open, options.max_calls, _REPLY_TOKENS)


def _calls(case: Case, is_called: bool) -> Iterator[tuple[str, str]]:
    """The role and the model of each call that one sample is sure to take."""
    if is_called:
        yield from [("agent", model_name(case))] * (len(case.scenario.script) or 1)
    if user := case.scenario.simulated_user:
        yield from [("simulated user", ":".join(model_of({**case.own_model, **user.settings})))] * 2
    for check in case.leaves:
        if isinstance(check, Judged) and check.asks_model(case):
            yield "judge", ":".join(model_of(check.judge(case)))


def _tokens_sent(case: Case, role: str) -> int:
    scenario = case.scenario
    if role == "agent":
        tools = str(case.subject.settings.get("tools", ""))
        return sum(map(len, (case.subject.prompt or "", tools, scenario.supplied))) // _CHARACTERS
    read = sum(map(len, (scenario.supplied, *scenario.expected, *scenario.facts)))
    return read // _CHARACTERS + _REPLY_TOKENS + _JUDGE_TOKENS[0]


def _cost(prices: Prices, role: str, model: str, sizes: Sequence[int]) -> float | None:
    sent, written = sum(sizes) // len(sizes), _REPLY_TOKENS if role == "agent" else _JUDGE_TOKENS[1]
    return prices.cost(model, Transcript((), input_tokens=sent, output_tokens=written))
