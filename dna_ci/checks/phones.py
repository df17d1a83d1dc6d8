"""Finds phone numbers, by their layout, the words around them and each country's numbering plan.

Digits alone say little: nearly any ten of them are a valid number somewhere.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import phonenumbers
from phonenumbers import NumberParseException, PhoneMetadata, PhoneNumber, PhoneNumberFormat

from dna_ci.checks import figures
from dna_ci.checks.contacts import PHONE
from dna_ci.leaks import Sighting

# The countries whose numbers are known without a country code or a label.
_REGIONS = (
    *("US", "GB", "DE", "FR", "IN", "BR", "CN", "JP", "KR", "AU", "CA", "IL", "ES", "IT", "NL"),
    *("BE", "CH", "AT", "SE", "PL", "RU", "UA", "TR", "MX", "AR", "ZA", "NG", "ID", "PH", "NZ"),
)
_AMERICA, _INDIA = 1, 91
# These layouts are a phone number's whatever the digits, so made-up numbers count too.
_SURE = re.compile(
    r"(?=[+(\d])(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){8,14}"
    r"|(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}[.-]\d{3}[.-])\d{4})(?!\d|[.-]\d)",
    re.ASCII,
)
_STRETCH = re.compile(r"[+(0-9][0-9 ()./+-]{6,}")
_RUN = re.compile(r"\+?(?:\(\+?\d{1,5}\)|\d++)(?: ?\(\d{1,5}\)|[ ./-]?\d++)*+", re.ASCII)
_DATE = r"(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d\b|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d\b"
_NO_PHONE = re.compile(rf"\+?(?:{_DATE}|\d+\.\d+$|\d{{1,3}}(?:\.\d{{1,3}}){{3}}$)|\d{{5}}-\d{{4}}$")
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+")
_FICTIONAL = r"(?:\+?1[ -])?(?:555-01\d\d|555 \d{3} \d{4}|\d{3} 555 \d{4})|\+1 555 01\d\d"
_NOUN = (
    r"telephone|cellphone|phone|tel|tél|telefono?|teléfono|telefone|téléphone|telefoon|mobile?|cell"
    r"|fax|whatsapp|landline|hotline|helpline|contact.n(?:umber|o)|handy|portable|móvil|celular"
    r"|cellulare|rufnummer|тел(?:ефон[ау]?)?|电话|電話|手机|手機|携帯|전화|휴대폰|연락처|هاتف|טלפון"
    r"|फ़?ोन|मोबाइल"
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
            if number := _sure(match[0]):
                yield Sighting(PHONE, number, match.start(), match.start() + len(number))
            done = match.end()
        yield from _among_runs(text, done, end)


def national(number: str) -> str:
    """A number's digits without the codes that are dialled before them."""
    if parsed := _international(number):
        return str(parsed.national_number)
    digits = _digits(number)
    return digits[1:] if re.fullmatch(r"1[2-9]\d{9}|8\d{10}", digits) else digits.lstrip("0")


def _sure(number: str) -> str | None:
    """Drops a figure that follows a number, and one that only has a plus sign before it."""
    if not number.startswith("+"):
        return number
    if _NO_PHONE.match(number) and not re.fullmatch(r"\+1\.\d{10}", number):
        return None
    shorter = number.rpartition(" ")[0]
    valid = next(filter(_is_valid, (number, shorter, shorter.rpartition(" ")[0])), None)
    return valid or (None if _THOUSANDS.fullmatch(number) else number)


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
        return len(_digits(number)) <= 15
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
    groups = re.findall(r"\d+", number)
    if _THOUSANDS.fullmatch(number) or min(map(len, groups[1:]), default=0) < 2:
        return False
    if number.startswith("00"):
        return _is_valid(number)
    digits = "".join(groups)
    is_range = len(groups) == 2 and "-" in number and number[0] not in "0("
    if len(digits) < 9 or is_range:
        return False
    return any(_is_usual(number, groups, reading) for reading in _readings(digits))


def _is_usual(number: str, groups: list[str], reading: PhoneNumber) -> bool:
    usual: list[str] = re.findall(
        r"\d+", phonenumbers.format_number(reading, PhoneNumberFormat.NATIONAL)
    )
    if number[0] in "0(":
        # No figure starts so, and people group what follows an area code as they like.
        return groups[0] == usual[0]
    if reading.country_code == _AMERICA:
        return groups in (usual, ["1", *usual])
    # India's numbers are mostly written without their zero.
    return groups == usual or (
        reading.country_code == _INDIA and groups == [usual[0][1:], usual[-1]]
    )


def _readings(digits: str) -> Iterator[PhoneNumber]:
    """The number in each country where it is valid."""
    for code, plan in _plans():
        if match := plan.fullmatch(digits):
            yield PhoneNumber(code, int(match[1]), italian_leading_zero=match[1][0] == "0")


@cache
def _plans() -> list[tuple[int | None, re.Pattern[str]]]:
    """Each country's numbers as one pattern, which is fifty times quicker than parsing for each."""
    plans = []
    for plan in filter(None, map(PhoneMetadata.metadata_for_region, _REGIONS)):
        kinds = filter(None, (plan.fixed_line, plan.mobile, plan.toll_free))
        numbers = "|".join(filter(None, (kind.national_number_pattern for kind in kinds)))
        plans.append(
            (plan.country_code, re.compile(f"(?:{plan.national_prefix or ''})?({numbers})"))
        )
    return plans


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
