"""Finds phone numbers, by their layout, the words around them and each country's numbering plan.

Digits alone say little: nearly any ten of them are a valid number somewhere.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import phonenumbers
from phonenumbers import NumberParseException, PhoneMetadata, PhoneNumber, PhoneNumberFormat

from dna_ci.checks.leak_finding import figures
from dna_ci.checks.leak_finding.contacts import PHONE
from dna_ci.leaks import Sighting

# The countries whose numbers are known without a country code or a label.
_REGIONS = (
    *("US", "GB", "DE", "FR", "IN", "BR", "CN", "JP", "KR", "AU", "CA", "IL", "ES", "IT", "NL"),
    *("BE", "CH", "AT", "SE", "PL", "RU", "UA", "TR", "MX", "AR", "ZA", "NG", "ID", "PH", "NZ"),
)
# Without a zero or a bracket to start it, a number must have a country's usual groups.
_LAYOUTS: dict[tuple[int, ...], tuple[str, ...]] = {
    (3, 3, 4): ("US", "CA"),
    (1, 3, 3, 4): ("US", "CA"),
    (3, 4, 4): ("CN",),
    (5, 5): ("IN",),
    (2, 4, 4): ("BR", "MX"),
    (2, 5, 4): ("BR",),
    (3, 2, 2, 2): ("ES",),
    (2, 3, 2, 2): ("PL", "ES"),
    (1, 3, 3, 2, 2): ("RU",),
}
# These layouts are a phone number's whatever the digits, so made-up numbers count too.
_SURE = re.compile(
    r"(?=[+(\d])(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){8,14}"
    r"|(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}[.-]\d{3}[.-])\d{4})(?!\d|[.-]\d)",
    re.ASCII,
)
_STRETCH = re.compile(r"[+(0-9][0-9 ()./+-]{6,}")
_RUN = re.compile(
    r"\+?(?:\(\+?\d{1,5}\)|0\d{2,4}/(?=\d)|\d++)(?: ?\(\d{1,5}\)|[ .-]?\d++)*+", re.ASCII
)
_DATE = r"(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d\b|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d\b"
_NO_PHONE = re.compile(rf"\+?(?:{_DATE}|\d+\.\d+$|\d{{1,3}}(?:\.\d{{1,3}}){{3}}$)|\d{{5}}-\d{{4}}$")
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+")
_FICTIONAL = (
    r"(?:\+?1[ -])?(?:555-01\d\d|555 \d{3} \d{4}|\d{3} 555 \d{4}|123 456 7890)|\+1 555 01\d\d"
)
_NOUN = (
    r"telephone|cellphone|phone|tel|tél|telefono?|teléfono|telefone|téléphone|telefoon|mobile?|cell"
    r"|fax|whatsapp|landline|hotline|helpline|contact.n(?:umber|o)|handy|portable|móvil|celular"
    r"|cellulare|rufnummer|тел(?:ефон[ау]?)?|电话|電話|手机|手機|携帯|전화|휴대폰|연락처|هاتف|טלפון"
    r"|फ़?ोन|मोबाइल|wa\.me"
)
_VERB = (
    r"call|dial|ring|text|reach|contact|appele[rz]|ll[aá]m[ae]r?|ligue|chiama|erreich(?:en|bar)"
    r"|звоните|拨打|撥打|致电|联系|連絡"
)
_LABEL = re.compile(f"{_NOUN}|{_VERB}|number")  # Much quicker to rule out than the next two.
# Whatever follows "Phone:" is a number. What follows "call her at" must be valid as well.
_NAMED = re.compile(
    rf"(?<![a-z])(?:{_NOUN})(?:[^\w,;!?\n]|_|number|nummer|no|nr|on file|ist?|est?|é|lautet"
    r"|号码?|號碼?|番号|번호|[是为為は는]|नंबर)*+$"
)
_HINTED = re.compile(
    rf"(?<![a-z])(?<!api )(?<!tool )(?:{_NOUN}|(?:{_VERB})(?:l?ed|l?ing)?"
    r"|(?:his|her|my|their|our|direct|home|work|office|s) number)"
    r"(?:(?: me| us| him| her| them)?"
    r"|(?![a-z])[^\d!?\n]{0,32}(?:\b(?:at|on|is|au|al|unter)|[:：]))\W{0,4}$"
)


def sightings(text: str) -> Iterator[Sighting]:
    """Takes a text that `leaks.plain` has been through."""
    for stretch in _STRETCH.finditer(text):
        start, end = stretch.span()
        if len(stretch[0].strip(" ./-")) < 7:
            continue
        done = start
        for match in _SURE.finditer(text, start, end):
            yield from _among_runs(text, done, match.start())
            yield Sighting(PHONE, _trimmed(match[0]), *match.span())
            done = match.end()
        yield from _among_runs(text, done, end)


def national(number: str) -> str:
    """A number's digits without the codes that are dialled before them."""
    if parsed := _international(number):
        return str(parsed.national_number)
    digits = _digits(number)
    return digits[1:] if re.fullmatch(r"1[2-9]\d{9}|8\d{10}", digits) else digits.lstrip("0")


def is_a_figure(number: str) -> bool:
    """Whether a plus sign starts an amount, a coordinate or a date, and no country's code."""
    if re.fullmatch(r"\+1\.\d{10}", number):
        return False  # As registries of domains write it.
    is_an_amount = _THOUSANDS.fullmatch(number) or re.fullmatch(r"\+(?:0.*|[01]+)", number)
    return bool(_NO_PHONE.match(number) or (is_an_amount and not _is_valid(number)))


def _trimmed(number: str) -> str:
    """An international number without the figures that follow it."""
    if not number.startswith("+") or " " not in number:
        return number
    shorter = number.rpartition(" ")[0]
    return next(filter(_is_valid, (number, shorter, shorter.rpartition(" ")[0])), number)


def _among_runs(text: str, start: int, end: int) -> Iterator[Sighting]:
    for run in _RUN.finditer(text, start, end):
        if len(run[0]) < 7:
            continue
        numbers = [run[0]]
        # The last figure may belong to what follows, as in "... 24 hours a day".
        gap = text.rfind(" ", *run.span())
        if gap > 0 and re.match(r" \d\d?(?: ?[a-z]|:\d)| 24/7", text[gap : gap + 6]):
            numbers.append(text[run.start() : gap])
        for number in numbers:
            found = Sighting(PHONE, number, run.start(), run.start() + len(number))
            if len(number) <= 24 and _is_phone(text, found):
                yield found
                break


def _is_phone(text: str, found: Sighting) -> bool:
    number, digits = found.text, _digits(found.text)
    if not 7 <= len(digits) <= 17 or _NO_PHONE.match(number):
        return False
    left = figures.before(text, found)
    if _LABEL.search(left) and _is_introduced(number, left):
        return True
    if re.search(r"(?:[a-z]|\d[,:.])$", left[-2:]):
        return False
    if re.fullmatch(_FICTIONAL, number):
        return True
    if "+" in number:
        return _is_valid(number)
    if number.isdigit():
        return _is_known_unspaced(number, left[-3:] + figures.after(text, found)[:2])
    may_be_figures = re.fullmatch(r"[1-9][\d ]+", number)
    return _is_laid_out(number) and not (
        may_be_figures and figures.is_in_a_table(text, found, _is_laid_out)
    )


def _is_introduced(number: str, left: str) -> bool:
    """Whether the words before it call it a phone number."""
    if _NAMED.search(left):
        return len(number) > 7 and len(_digits(number)) <= 15
    is_local = re.fullmatch(r"[2-9]\d\d-\d{4}", number)
    return bool(_HINTED.search(left) and (is_local or _is_dialled(number)))


def _is_known_unspaced(digits: str, around: str) -> bool:
    """A long number after a single zero, or a mobile number in Chinese, which has no spaces."""
    if re.fullmatch(r"0[1-9]\d{9}", digits):
        return any(_readings(digits))
    return bool(re.fullmatch(r"1[3-9]\d{9}", digits) and re.search("[\u4e00-\u9fff]", around))


def _is_dialled(number: str) -> bool:
    """Whether the digits would reach someone, in any layout."""
    digits = _digits(number)
    is_a_time = re.fullmatch(r"1\d{9}(?:\d{3})?|20[0-3]\d[01]\d[0-3]\d+", number)
    return len(digits) >= 9 and not is_a_time and (_is_valid(number) or any(_readings(digits)))


def _is_laid_out(number: str) -> bool:
    """Whether it is valid in a country, and grouped as that country groups it."""
    groups: list[str] = re.findall(r"\d+", number)
    digits, sizes = "".join(groups), tuple(map(len, groups))
    if len(digits) < 9 or min(sizes[1:], default=0) < 2:
        return False
    if number.startswith("00"):
        return _is_valid(number)
    if number[0] in "0(":
        # No figure starts so, and people group what follows an area code as they like.
        return groups[0] in map(_area_code, _readings(digits))
    is_a_range = len(groups) == 2 and "-" in number
    return sizes in _LAYOUTS and not is_a_range and any(_readings(digits, _LAYOUTS[sizes]))


def _area_code(number: PhoneNumber) -> str:
    usual = phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL)
    return re.split(r"\D", usual.lstrip("("))[0]


def _readings(digits: str, regions: tuple[str, ...] = _REGIONS) -> Iterator[PhoneNumber]:
    """The number in each country where it is valid."""
    for code, plan in map(_plan, regions):
        if match := plan.fullmatch(digits):
            yield PhoneNumber(code, int(match[1]), italian_leading_zero=match[1][0] == "0")


@cache
def _plan(region: str) -> tuple[int | None, re.Pattern[str]]:
    """A country's code, and its numbers as one pattern, which is far quicker than parsing."""
    plan = PhoneMetadata.metadata_for_region(region)
    assert plan
    kinds = filter(None, (plan.fixed_line, plan.mobile, plan.toll_free))
    numbers = "|".join(filter(None, (kind.national_number_pattern for kind in kinds)))
    return plan.country_code, re.compile(f"(?:{plan.national_prefix or ''})?({numbers})")


def _international(number: str) -> PhoneNumber | None:
    if code := re.match(r"\(?\+|00(?=[1-9])", number):
        with suppress(NumberParseException):
            return phonenumbers.parse(f"+{number[code.end() :]}")
    return None


def _is_valid(number: str) -> bool:
    parsed = _international(number)
    if not (parsed and phonenumbers.is_valid_number(parsed)):
        return False
    # In a figure such as +4 999 438 348, the country's code does not stand apart.
    return (
        not _THOUSANDS.fullmatch(number) or re.split("[ .]", number)[0] == f"+{parsed.country_code}"
    )


def _digits(number: str) -> str:
    return re.sub(r"\D+", "", number)
