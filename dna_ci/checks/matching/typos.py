"""Tells a slip of the keyboard from another word."""

import re
from collections import Counter

from dna_ci.checks.matching import numbers
from dna_ci.checks.matching import rule_words as rules
from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.spelling import UNSPACED

_WORD = re.compile(rf"(?<!\w)_*+([^\W\d_{UNSPACED}]++(?:['’][a-z]++)?)(?=_*+(?!\w))")
# Two of these are two words, however alike: "never" and "ever", "sixty" and "sixth".
_KNOWN = words.SMALL | words.CONJUNCTIONS | words.NEGATIONS | words.WEEKDAYS | rules.FILLERS
_KNOWN |= {*numbers.NUMBER_WORDS, *words.UNITS, *words.MONTHS, *rules.LIMITS, *rules.HEDGES}
_NO_NAMES = _KNOWN | words.OPENERS
_NO_NAMES |= words.word_set("answer avoid cite list limit offer quote refuse say state stay treat")


def respelled(text: str, model: str) -> str:
    """The text, with the model's spelling of each word that one of the two has mistyped."""
    ours, theirs = (Counter(map(str.lower, _WORD.findall(each))) for each in (model, text))
    lacking, extra = ours - theirs, theirs - ours

    def spelling(match: re.Match[str]) -> str:
        word = match[1]
        if word.lower() not in extra:
            return match[0]
        opens = not text[max(match.start() - 3, 0) : match.start()].rstrip(" *")[-1:].isalnum()
        is_name = not word.islower() and (len(word) < 7 or not opens)
        for meant in lacking:
            is_both = word.lower() in ours and meant in theirs
            if not is_both and _is_slip(word.lower(), meant, is_name):
                cased = meant.upper() if word.isupper() else meant.capitalize()
                return match[0].replace(word, meant if word.islower() else cased)
        return match[0]

    return _WORD.sub(spelling, text) if lacking and extra else text


def _is_slip(one: str, other: str, is_name: bool) -> bool:
    """Whether two letters changed places, or one was doubled, lost or mistyped."""
    short, long = sorted((one, other), key=len)
    if len(long) - len(short) > 1 or (one in _KNOWN and other in _KNOWN):
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    is_name = is_name and not {one, other} & _NO_NAMES
    is_inside = 0 < at < len(long) - 1
    if len(short) < len(long):
        if short[at:] != long[at + 1 :]:
            return False
        if long[at] in "'’" or (at and long[at] == long[at - 1] and len(short) > 2):
            return True
        if is_name:
            return is_inside and len(short) > 4
        return at > 0 and len(short) > (2 if is_inside else 3)
    if short[at:] == long[at : at + 2][::-1] + long[at + 2 :]:
        return len(short) > 3 or not is_name
    return short[at + 1 :] == long[at + 1 :] and is_inside and len(short) > 3 and not is_name
