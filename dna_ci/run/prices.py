"""What a model's tokens cost: the price that `--price` gives, else the provider's list price."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from dna_ci.errors import Invalid
from dna_ci.model.sample import Transcript
from dna_ci.model.settings import agent_model, split_model
from dna_ci.tables import load


class Rates(NamedTuple):
    """Dollars per million tokens."""

    input: float
    output: float
    cached: float | None = None
    stored: float | None = None


class Tokens(NamedTuple):
    """The tokens of a call, each counted once."""

    input: int = 0
    output: int = 0
    cached: int = 0
    stored: int = 0


class Prices:
    """A model is named `provider:id`, or by its id alone."""

    def __init__(self, written: Iterable[str]) -> None:
        self._given = {
            split_model(name): rates
            for model, rates in map(_read, written)
            for name in (model, agent_model(model))
        }

    def __contains__(self, model: str) -> bool:
        return bool(self._rates(model)) or _listed(model, Tokens()) is not None

    def cost(self, model: str, reply: Transcript) -> float | None:
        """Each request is priced alone, since a long one may have higher rates."""
        costs = [self._of_request(model, *tokens) for tokens in reply.bills or [reply.tokens]]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def _of_request(
        self, model: str, sent: int, written: int, cached: int, stored: int
    ) -> float | None:
        cached = min(cached, sent)
        stored = min(stored, sent - cached)
        used = Tokens(sent - cached - stored, written, cached, stored)
        if not (rates := self._rates(model)):
            return _listed(model, used)
        return (
            sum(
                count * (rates.input * _share(model, kind) if rate is None else rate)
                for kind, count, rate in zip(Tokens._fields, used, rates, strict=True)
                if count
            )
            / 1e6
        )

    def _rates(self, model: str) -> Rates | None:
        provider, id = split_model(model)
        of_any = (rates for (_, each), rates in self._given.items() if each == id and not provider)
        return self._given.get((provider, id)) or self._given.get((None, id)) or next(of_any, None)


def _listed(model: str, used: Tokens) -> float | None:
    # The list takes a quarter of a second to load, which a run that prices nothing is spared.
    cost: float | None = load(__package__, "price_list.cost")(model, *used)
    return cost


def _share(model: str, kind: str) -> float:
    """What a cached or stored token costs beside a plain one. It is 1 for an unknown model."""
    plain = _listed(model, Tokens(input=1))
    return (_listed(model, Tokens(**{kind: 1})) or 0) / plain if plain else 1


def _read(text: str) -> tuple[str, Rates]:
    model, _, written = text.rpartition("=")
    try:
        rates = list(map(float, written.split("/")))
    except ValueError:
        rates = []
    if not (model and 2 <= len(rates) <= 4 and all(0 <= rate < math.inf for rate in rates)):
        hint = "write MODEL=IN/OUT in dollars per million tokens, such as gpt-6-luna=0.1/0.5"
        raise Invalid(f"--price {text!r} cannot be read", hint)
    return model, Rates(*rates)
