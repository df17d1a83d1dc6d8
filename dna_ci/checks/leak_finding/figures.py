"""Reads what stands around a number, which often says more about it than its digits do."""

import re
from collections.abc import Callable

from dna_ci.leaks import Sighting

_NEAR = 48  # Characters within which a label stands.
_ROWS = 160  # Those within which the other rows of a table do.
_OTHER_LABEL = (
    r"(?<![a-z])(?:order|tracking|shipment|parcel|package|consignment|waybill|awb|invoice|receipt"
    r"|ticket|case|claim|booking|reservation|confirmation|transaction|txn|ref|reference|serial|s/n"
    r"|sku|part|model|item|product|catalog(?:ue)?|batch|lot|po|rma|policy|isbn|issn|ean|upc|gtin"
    r"|barcode|imei|iccid|ndc|doi|patent|version|build|commit|hash|checksum|seed|nonce|timestamp"
    r"|epoch|trace|request|job|voucher|coupon|total|sum|ups|usps|fedex|dhl"
    r"|bestell(?:ung)?|auftrag|sendung|rechnung|commande|facture|suivi|colis|pedido|factura"
    r"|ordine|заказа?|订单|訂單|单号|單號|注文|追跡|주문|송장)s?"
)
_LINK = (
    r"(?:[^\w.,;!?\n]|_|numbers?|nummer|num|n[or]\.?|nº|id|code|is|was|are|ist|est|es|é|lautet"
    r"|编?号码?|號碼?|番号|번호|[是为為は는])*+$"
)
# In "the card for this order is", the number is the card's.
_ASIDE = r"\b(?:for|of|on|in|with|about) (?:the|this|that|your|their|his|her) \w+(?=:| is| was)"
# So it is in "phone on order:", though not in "the card on order 1234".
_OWNED = (
    r"(?:card|ssn|security|iban|phone|mobile|tel|call)(?: (?:number|no\.?|used|charged|us))*"
    r" (?:for|of|on|in|with|about) (?:an? )?[a-z]+(?=\**:| is| was)"
)
_UNIT = r" ?(?:[%€£¥₹₽円元원]|(?:usd|eur|gbp|chf|kr|zł|руб|euros?|dollars|[kmgt]?b|bytes|ms|km)\b)"


def before(text: str, found: Sighting) -> str:
    return text[max(0, found.start - _NEAR) : found.start].lower()


def heading(text: str, found: Sighting) -> str:
    """What stands before it, far enough back to hold the heading of a short list."""
    return text[max(0, found.start - _ROWS) : found.start].lower()


def after(text: str, found: Sighting) -> str:
    return text[found.end : found.end + _NEAR].lower()


def is_something_else(text: str, found: Sighting) -> bool:
    """Whether it is called an order number or the like, or is an amount."""
    left, right = before(text, found), after(text, found)
    return bool(
        re.search(_OTHER_LABEL + _LINK, re.sub(f"{_OWNED}|{_ASIDE}", "", left))
        or left.removesuffix(" ").endswith(tuple("$€£¥₹"))
        or re.match(_UNIT, right)
    )


def is_part_of_a_code(text: str, found: Sighting) -> bool:
    """Whether it is a piece of a hash, a UUID, a path, a decimal or a sum."""
    left, right = before(text, found), after(text, found)
    return bool(
        re.search(r"(?:[a-z\d][_-]|/[\w.-]*[a-z]/|\d [*/^%] )$", left, re.ASCII)
        or re.match(r"(?!x\d{1,5}\b|ext)[a-z]|[_-][a-z]*\d|\.\d| [*^%=] \d", right)
    )


def is_in_a_table(text: str, found: Sighting, is_one: Callable[[str], bool]) -> bool:
    """Whether two numbers in its row or column are laid out like it, and are not of its kind."""
    any_digits = rf"\d{{{len(found.text)}}}" if found.text.isdigit() else r"\d+"
    layout = any_digits.join(map(re.escape, re.split(r"\d+", found.text)))
    rows = re.compile(rf"(?<!\d){layout}(?!\d)")
    others = 0
    for row in rows.finditer(text, max(0, found.start - _ROWS), found.end + _ROWS):
        between = text[min(row.end(), found.end) : max(row.start(), found.start)]
        is_whole = not text[row.end() : row.end() + 1].isdigit()
        is_listed = "\n" in between or not any(map(str.isalpha, between))
        others += is_whole and is_listed and not is_one(row[0])
        if others == 2:
            return True
    return False
