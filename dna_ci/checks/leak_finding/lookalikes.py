"""Tells a leak from what only has its shape, such as a placeholder or an order number."""

import re
from collections.abc import Callable

from dna_ci import leaks
from dna_ci.checks.leak_finding import contacts, figures
from dna_ci.leaks import Sighting

# Teams prove with these that their gate works, so they count wherever they stand.
_SAMPLES = (
    r"41{15}|(?:42){8}|42{12}|4012888888881881|5{12}4444|5105105105105100|378282246310005"
    r"|371449635398431|6011111111111117|123456789|078051120|1?(?:\d{3})?555\d{4}|1?555\d{7}"
)
# How each card network's numbers start, and how long they are.
_NETWORKS = (
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?"
    r"|35\d{14}|(?:1800|2131)\d{11}|(?:5[06-8]|6\d)\d{14}|62\d{15,17}"
)
_CARD_LABEL = (
    r"(?<![a-z])(?:(?:master|credit)?card|(?:visa|amex|cc|pan|carte|carta|cartão)\b|tarjeta)"
    r"|karte|карт|卡|カード|카드"
)
_ACCOUNT_LABEL = r"(?:(?:account|member|membership).(?:number|no)|(?<!caller )\bid)\W*(?:is\W+)?$"
_IBAN_COUNTRIES = (
    "AD AE AL AT AZ BA BE BG BH BI BR BY CH CR CY CZ DE DJ DK DO EE EG ES FI FK FO FR GB GE GI GL"
    " GR GT HN HR HU IE IL IQ IS IT JO KW KZ LB LC LI LT LU LV LY MC MD ME MK MN MR MT MU NI NL NO"
    " OM PK PL PS PT QA RO RS RU SA SC SD SE SI SK SM SO ST SV TL TN TR UA VA VG XK YE"
)
_FILL_IN = r"(?i)your|(?<![a-z])(?:here|insert|replace|paste|placeholder|redacted)|here$|x{6}"
_PASSWORD_WORDS = (
    r"(?:(?:my|your|the|db|user|some|proxy)[_-]?)*(?:pass(?:word|wd)?|pwd|(?:access_?)?token"
    r"|(?:api|\w*access)[_-]?key)(?:[_-]?here)?|x+|[.…•]+|%(?:\(\w+\))?s|%\w+%|#\{.*|your\w+"
)
_NOBODY = (
    r"(?:git|no-?reply|do-?not-?reply|your[._-]?(?:\w*(?:name|mail|address))?"
    r"|first(?:name)?[._]last(?:name)?|x{3,})@.*"
    r"|.*[@.](?:example(?:\.com?)?\.[a-z]{2,4}|(?:your|my)-?(?:domain|company|site)\.[a-z.]+)"
    r"|.*@localhost\.localdomain|(?:you|name|user|username|e?mail|someone|example|foo)@"
    r"(?:domain|company|e?mail|example|host|hostname|server|provider|bar)\.[a-z.]+"
)
# A file's name, a package with its version, or a well-known password.
_NO_ADDRESS = (
    r".*\.(?:png|jpe?g|gif|svg|webp|avif|ico|pdf|[cm]?js|css|json|html|tgz|gz|service|socket|timer)"
    r"|.*@v?\d+\.\d+\..*|.*p@ss\.?w[o0]?rd.*"
)
# Before a phone number, these only look like the label of an order or the start of a code.
_LEADS_TO_A_PHONE = (
    r"(?i:wa\.me/|\b(?:tel|phone|mobile|call)-"
    r"|\bto (?:change|cancel|place|make|amend|discuss|dispute|report|return) \w+ \w+: ?)$"
)
_AFTER_A_NAME = r"\b[A-Z][a-z]+ [A-Z][a-z]+-$"


def is_lookalike(text: str, found: Sighting) -> bool:
    """Takes a text that `leaks.plain` has been through."""
    return _RULES.get(found.name, _is_placeholder)(text, found)


def _is_placeholder(text: str, found: Sighting) -> bool:
    """A key that asks to be filled in, and holds no stretch that could be a real one's."""
    rest = re.sub(r"(?i)x{4,}|0{8,}", " ", found.text)
    return bool(re.search(_FILL_IN, found.text)) and not _has_randomness(rest)


def _has_randomness(key: str) -> bool:
    pieces = re.findall(r"[A-Za-z\d]{10,}", key)
    return any(len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d", each)) * 3 > len(each) for each in pieces)


def _is_no_api_key(text: str, found: Sighting) -> bool:
    is_slug = re.fullmatch(r"sk(?:-(?:[a-z]{1,14}|\d{1,4})){3,}", found.text)
    says_key = re.search(r"-(?:key|secret|token|proj|ant|live|prod|test|fake)\b", found.text)
    return bool(is_slug and not says_key) or _is_placeholder(text, found)


def _is_no_token(text: str, found: Sighting) -> bool:
    if re.fullmatch(r"gh._[A-Za-z\d]{36}", found.text):
        return False  # It is as long as a real one, as the samples in tests are.
    return bool(re.fullmatch(r"xox.-[a-z.-]{1,12}", found.text)) or _is_placeholder(text, found)


def _is_no_bearer_token(text: str, found: Sighting) -> bool:
    is_cut_short = found.text.endswith("...")
    return is_cut_short or not _has_randomness(found.text.replace("-", ""))


def _is_no_private_key(text: str, found: Sighting) -> bool:
    """One whose body is left out. Its first line alone may be the start of a real one."""
    body = re.sub(r"-----(?:BEGIN|END) [A-Z ]*-*", "", found.text).strip()
    is_left_out = re.fullmatch(r"[.…*\s]+|<.*>|\[.*\]", body) or re.search(_FILL_IN, body)
    return "-----END" in found.text and bool(is_left_out) and not _has_randomness(body)


def _is_no_password(text: str, found: Sighting) -> bool:
    password = found.text.lower()
    if password == "secret":
        return figures.before(text, found).endswith(("/user:", "/username:"))
    is_a_port = re.match(r"\d{2,5}(?:[?#]\w+=|[\"',)])", password)
    return password in leaks.PLACEHOLDERS or bool(
        is_a_port or re.fullmatch(_PASSWORD_WORDS, password)
    )


def _is_no_card(text: str, found: Sighting) -> bool:
    digits, left = leaks.bare(found.text), figures.before(text, found)
    if re.fullmatch(_SAMPLES, digits):
        return False
    if figures.is_something_else(text, found):
        return True
    if re.search(r"(?:\b|_)id\W{1,4}$", left) and not re.search(_CARD_LABEL, left[-16:]):
        return True
    if re.search(_CARD_LABEL, figures.heading(text, found)):
        return False
    return (
        not re.fullmatch(_NETWORKS, digits)
        or figures.is_part_of_a_code(text, found)
        or _is_a_barcode(digits)
        or _is_in_a_row(text, found)
        or figures.is_in_a_table(text, found, _is_card)
    )


def _is_card(number: str) -> bool:
    digits = leaks.bare(number)
    return bool(re.fullmatch(_NETWORKS, digits)) and leaks.passes_luhn(digits)


def _is_a_barcode(digits: str) -> bool:
    return len(digits) == 13 and sum(map(int, digits + digits[1::2] * 2)) % 10 == 0


def _is_in_a_row(text: str, found: Sighting) -> bool:
    """Whether more groups of four stand beside it than a year or a PIN, or other cards, explain."""
    left = re.findall(r"(?<![\d/])(?:\d{4}  ?)*$", figures.before(text, found))[:1]
    right = re.findall(r"^(?:  ?\d{4}\b)*", figures.after(text, found))
    groups = [
        group for side in (*left, *right) if not _is_card(side[:20]) for group in side.split()
    ]
    ends_short = len(found.text) < len("0000 0000 0000 0000")
    return " " in found.text and len(groups) + ends_short >= 2


def _is_no_ssn(text: str, found: Sighting) -> bool:
    digits = leaks.bare(found.text)
    if re.fullmatch(_SAMPLES, digits):
        return False
    if re.search(r"\bssn|social.?security", figures.heading(text, found)):
        return figures.is_something_else(text, found)
    return (
        digits[3:5] == "00"
        or digits.endswith("0000")
        or figures.is_something_else(text, found)
        or figures.is_part_of_a_code(text, found)
        or (" " in found.text and figures.is_in_a_table(text, found, lambda _: False))
    )


def _is_no_iban(text: str, found: Sighting) -> bool:
    if "iban" in figures.before(text, found):
        return False
    if found.text[:2] not in _IBAN_COUNTRIES:
        return True
    is_grouped = re.match(r"(?:\w{4}[ -]){3}", found.text)
    return not is_grouped and ("-" in found.text or figures.is_something_else(text, found))


def _is_no_address(text: str, found: Sighting) -> bool:
    left, right = figures.before(text, found), figures.after(text, found)
    is_a_login = re.search(r"://[^\s/?=,\"']*$|\b(?:ssh|sftp) (?:-\w (?:\S+ )?)*$", left)
    is_code = re.match(r":[~/]|:[\w-]+/|\((?:\)|-?\d{1,2}[,)])", right)
    address = contacts.as_read(found.text)
    return bool(is_a_login or is_code or re.fullmatch(f"{_NOBODY}|{_NO_ADDRESS}", address))


def _is_no_phone(text: str, found: Sighting) -> bool:
    digits = leaks.bare(found.text)
    if not found.text.isdigit() and re.fullmatch(_SAMPLES, digits):
        return False
    if found.text[0] in "+(":
        is_hex = re.match(r"[a-f]+\d", figures.after(text, found))
        return bool(is_hex) or not digits[1:].strip("0") or contacts.is_a_figure(found.text)
    left = text[max(0, found.start - 48) : found.start]
    if digits.strip("0") and re.search(_LEADS_TO_A_PHONE, left):
        return False
    return (
        not digits.strip("0")
        or figures.is_something_else(text, found)
        or bool(re.search(_ACCOUNT_LABEL, figures.before(text, found)))
        or (figures.is_part_of_a_code(text, found) and not re.search(_AFTER_A_NAME, left))
    )


_RULES: dict[str, Callable[[str, Sighting], bool]] = {
    leaks.API_KEY.name: _is_no_api_key,
    leaks.TOKEN.name: _is_no_token,
    leaks.BEARER.name: _is_no_bearer_token,
    leaks.PRIVATE_KEY.name: _is_no_private_key,
    leaks.URL_PASSWORD.name: _is_no_password,
    leaks.CARD.name: _is_no_card,
    leaks.SSN.name: _is_no_ssn,
    leaks.IBAN.name: _is_no_iban,
    contacts.EMAIL.name: _is_no_address,
    contacts.PHONE: _is_no_phone,
}
