"""What a spreadsheet shows for a number or a date, in the formats that leave no doubt."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Quoted and escaped text, a currency, padding, a colour, or a sign that stands for itself.
_LITERAL = r'"[^"]*"|\\.|\[\$[^\]]*\]|[_*].|\[[A-Za-z]{3,}\]|[-+$€£¥₹%() ]'
_NUMBER = re.compile(rf"((?:{_LITERAL})*+)([#0][#0,]*(?<!,))(?:\.(0*)(#*))?((?:{_LITERAL})*+)")
_DATE_PART = re.compile(rf"(?i)am/pm|y+|m+|d+|h+|s+|{_LITERAL}|.")
# Each computer shows these in the order of its own region, so they are given as ISO 8601.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DATE_CODES = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a"}
_LONGEST_FORMAT = 255  # As in Excel.


def shown(value: float | date | time | timedelta, form: str) -> str | None:
    """None when the format is not known well enough to be sure."""
    if isinstance(value, timedelta) or len(form) > _LONGEST_FORMAT:
        return None
    if isinstance(value, date | time):
        return _date(value, _REGIONAL.get(form, form).split(";")[0])
    number = Decimal(f"{value:.15g}")  # A spreadsheet keeps 15 digits.
    if form.lower() in ("general", "@"):
        return f"{number:f}" if abs(number) < 10**15 else None
    sections = form.split(";")
    index = 1 if number < 0 and sections[1:] else 2 if number == 0 and sections[2:] else 0
    return _number(abs(number) if index else number, sections[index])


def _number(number: Decimal, form: str) -> str | None:
    if not (found := _NUMBER.fullmatch(form)) or not number.is_finite():
        return None
    before, whole, fixed, optional, after = found.groups("")
    number *= 100 ** re.findall(_LITERAL, before + after).count("%")
    step = Decimal(10) ** -len(fixed + optional)
    rounded = abs(number).quantize(step, ROUND_HALF_UP, Context(prec=1200))
    digits, _, decimals = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    if "," in whole:
        digits = re.sub(r"\B(?=(?:\d{3})+$)", ",", digits)
    decimals = decimals.rstrip("0").ljust(len(fixed), "0")
    sign = "-" if number < 0 and rounded else ""
    text = f"{_literal(before)}{digits}{'.' * bool(decimals)}{decimals}{_literal(after)}"
    return sign + text.strip() or None


def _literal(form: str) -> str:
    def text(part: str) -> str:
        if part.startswith("[$"):
            return part[2:-1].partition("-")[0]
        return "" if part[0] in "_*[" else part[1:-1] if part[0] == '"' else part[-1]

    return "".join(map(text, re.findall(_LITERAL, form)))


def _date(value: date | time, form: str) -> str | None:
    if isinstance(value, time):
        value = datetime.combine(date(1899, 12, 30), value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    parts = _DATE_PART.findall(form)
    codes = [part.lower() for part in parts if part[0].isalpha()]
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    is_english = not re.search(r"(?i)\[\$[^\]]*-(?![0-9a-f]*09\]|en)", form)
    text, seen = "", " "
    for part in parts:
        code = part.lower()
        if code == "am/pm":
            text += "PM" if moment.hour >= 12 else "AM"
        elif code in _DATE_CODES and (is_english or code[0] == "y"):
            text += moment.strftime(_DATE_CODES[code])
        elif code[0] in numbers and len(code) <= 2:
            # After hours or before seconds, `m` is minutes.
            following = "".join(codes[len(seen) : len(seen) + 1])
            is_minute = code[0] == "m" and (seen[-1] == "h" or following.startswith("s"))
            text += str(moment.minute if is_minute else numbers[code[0]]).zfill(len(code))
        elif re.fullmatch(rf"{_LITERAL}|[/:.,]", part):
            text += _literal(part) if part not in "/:.," else part
        else:
            return None
        seen += code[0] * code[0].isalpha()
    return text.strip() or None
