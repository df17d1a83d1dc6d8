"""Finds email addresses and phone numbers."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from dna_ci import leaks
from dna_ci.tables import load

PHONE = "a phone number"
# Latin, Greek and Cyrillic. Other scripts may run into an address with no space between.
_LETTERS = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1eff"
_MAILBOX = rf"[{_LETTERS}{leaks.UNSEEN}\d_.+-]"
_AT = "%40|&#0?64;|&#x40;|&commat;"
_IN_MARKDOWN = r"\\{1,2}_"
EMAIL = leaks.Shape(
    "an email address",
    rf"(?:(?<!{_MAILBOX})(?:{_MAILBOX}|{_IN_MARKDOWN}){{1,64}}+|[\u0590-\u1dff\u3040-\ud7ff]{{1,8}}+)"
    rf"(?:@|{_AT})(?:[{_LETTERS}{leaks.UNSEEN}\d-]{{1,63}}\.){{1,8}}"
    rf"[{leaks.UNSEEN}]?[{_LETTERS}]{{2,24}}(?![A-Za-z\d])",
    (b"@", b"%00", b"&#", b"&commat;"),
)


def sightings(view: str) -> Iterator[leaks.Sighting]:
    """Takes a text that `leaks.plain` has been through."""
    yield from leaks.in_plain(view, (EMAIL,))
    if re.search(r"[0-9](?:[ ()./-]{0,2}[0-9]){6}", view):
        yield from _of_phones("sightings")(view)


def as_read(text: str) -> str:
    """A text with its addresses as a reader sees them, in lower case."""
    return re.sub(_AT, "@", re.sub(f"[{leaks.UNSEEN}]", "", text.lower()))


def national(phone: str) -> str:
    """The digits that each way of writing a phone number holds."""
    return str(_of_phones("national")(phone))


def is_a_figure(phone: str) -> bool:
    return phone.startswith("+") and bool(_of_phones("is_a_figure")(phone))


@cache
def _of_phones(name: str) -> Any:
    """Loads the numbering plans, which take a while, once a text has digits enough to need them."""
    return load(__package__, f"phones.{name}")
