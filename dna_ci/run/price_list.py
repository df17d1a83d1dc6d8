"""Providers' list prices, from the data that `genai-prices` ships. Nothing is downloaded."""

from contextlib import suppress
from functools import cache

from genai_prices import Usage, calc_price

from dna_ci.model.settings import split_model


def cost(model: str, plain: int, output: int, cached: int, stored: int) -> float | None:
    """In dollars, or None for a model that is not listed."""
    if (seller := _seller(model)) is None:
        return None
    usage = Usage(
        input_tokens=plain + cached + stored,
        output_tokens=output,
        cache_read_tokens=cached,
        cache_write_tokens=stored,
    )
    return float(calc_price(usage, split_model(model)[1], provider_id=seller).total_price)


@cache
def _seller(model: str) -> str | None:
    """The provider if it lists the model, else the model's maker, as behind a compatible server."""
    provider, id = split_model(model)
    # A tag, as in `deepseek-r1:8b`, names a copy that runs locally, which its maker does not bill.
    for seller in () if ":" in id else dict.fromkeys((provider, None)):
        with suppress(LookupError):
            found = calc_price(Usage(input_tokens=1), id, provider_id=seller)
            # An entry with no price is a gap in the list, and would lift `--max-cost`.
            if found.total_price:
                return found.provider.id
    return None
