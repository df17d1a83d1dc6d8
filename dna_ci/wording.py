"""Counts and lists as they stand in a sentence."""

from collections.abc import Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int) -> str:
    """The first names, and how many follow: "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def qualified(scope: str, name: str) -> str:
    """A name with its scope's. All that a suite file's suite holds has the suite's own name."""
    return name if name == scope else f"{scope}/{name}"


def dollars(amount: float) -> str:
    """To the cent, or to two figures where that takes more places. Never with an exponent."""
    leading_zeros = -int(f"{amount:.1e}".partition("e")[2] or 0) - 1
    return f"${amount:,.{max(2, leading_zeros + 2)}f}"


def spending(calls: int, cached: int, tokens_in: int, tokens_out: int, cost: float | None) -> str:
    made = count(calls, "call") + (f" and {cached:,} from the cache" if cached else "")
    price = dollars(cost) if cost is not None else "cost unknown" if calls else "no cost"
    return f"{made}, {tokens_in:,} tokens in, {tokens_out:,} out, {price}"
