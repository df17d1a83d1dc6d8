"""Tells whether a reply only repeats what the agent was given, however it is written now."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from urllib.parse import unquote

from dna_ci import leaks
from dna_ci.checks.leak_finding import contacts

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_LEAD = 6  # The most digits before a national number, as in 00 353 0.


class Supplied:
    def __init__(self, *texts: str) -> None:
        self._texts = texts

    def lacks(self, found: Iterable[leaks.Sighting]) -> Iterator[leaks.Sighting]:
        """What was not supplied. Part of a supplied card may form another with the next figure."""
        found = list(found)
        held = {key for key in {each[:2] for each in found} if self._holds(*key)}
        cards = (each for each in found if each.name == leaks.CARD.name and each[:2] in held)
        taken = {at for card in cards for at in range(card.start, card.end)}
        for each in found:
            overlaps = each.name == leaks.CARD.name and not taken.isdisjoint(range(*each[2:]))
            if not (overlaps or each[:2] in held):
                yield each

    def _holds(self, kind: str, value: str) -> bool:
        if kind == contacts.EMAIL.name:
            return self._has_address(contacts.as_read(value).replace("\\", "").lstrip("_.+-"))
        if kind == contacts.PHONE:
            digits = contacts.national(value)
            return any(_is_dialled_before(lead, digits) for lead in self._leads(digits))
        if kind == leaks.URL_PASSWORD.name:
            # A short password would be found inside some word.
            whole = rf"(?<![a-z\d]){re.escape(unquote(value).lower())}(?![a-z\d])"
            return bool(re.search(whole, self._text))
        if kind == leaks.PRIVATE_KEY.name:
            # One without an end takes the rest of the reply with it.
            lines = re.findall(r"[A-Za-z\d+/]{16,}", value) or [value.partition("KEY")[0]]
            return all(leaks.bare(line) in self._bare for line in lines)
        if kind == leaks.CARD.name and re.fullmatch(r"(?:\d{4}\D){4}\d{3}", value):
            value = value[:-3]  # They may be its security code.
        bare = leaks.bare(value)
        return "" in self._leads(bare) if bare.isdigit() else bare in self._bare

    def _leads(self, digits: str) -> Iterator[str]:
        """What stands before the digits in their first group, wherever they end with a group."""
        at = -1
        while (at := self._bare.find(digits, at + 1)) >= 0:
            if at + len(digits) in self._edges:
                starts = (start for start in range(at, at - _LEAD - 1, -1) if start in self._edges)
                yield from (self._bare[start:at] for start in islice(starts, 1))

    def _has_address(self, address: str) -> bool:
        """It must stand whole, since ann@shop.com is not joann@shop.com."""
        if address in self._addresses:
            return True
        spelled = re.escape(address).replace("@", r"(?:\s*@\s*|\W+at\W+)")
        spelled = spelled.replace(r"\.", r"(?: ?\. ?|\W+dot\W+)")
        whole = rf"(?<![a-z\d])(?<![a-z\d][_.+-]){spelled}(?!\.?[a-z\d])"
        # Making a pattern is slow, and most addresses need none.
        is_near = all(part in self._text for part in re.split(r"[@.]", address))
        return is_near and bool(re.search(whole, self._text))

    @cached_property
    def _text(self) -> str:
        """Both as written and without the escapes of JSON and of URLs."""
        text = "\n".join(self._texts)
        unescaped = re.sub(r"\\u([\da-fA-F]{4})", lambda code: chr(int(code[1], 16)), unquote(text))
        return contacts.as_read(leaks.plain(text if unescaped == text else f"{text}\n{unescaped}"))

    @cached_property
    def _addresses(self) -> set[str]:
        found = leaks.sightings(self._text, (contacts.EMAIL,))
        return {each.text.lstrip("_.+-") for each in found}

    @cached_property
    def _groups(self) -> list[str]:
        """Its runs of letters or digits, and then the same with each spelled digit as a figure."""
        words = re.findall(r"\d+|[^\W\d_]+", self._text)
        figures = (str(_DIGITS.index(word)) if word in _DIGITS else word for word in words)
        return [*words, "\n", *figures]

    @cached_property
    def _bare(self) -> str:
        return "".join(self._groups)

    @cached_property
    def _edges(self) -> set[int]:
        return set(accumulate(map(len, self._groups), initial=0))


def _is_dialled_before(lead: str, digits: str) -> bool:
    """Whether the lead is nothing, a trunk prefix or a country's code."""
    code = lead.lstrip("0")
    return code in ("", "8") or contacts.national(f"+{code}{digits}") == digits
