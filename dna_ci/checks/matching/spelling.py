"""Brings the ways to write one character, or one word, to a single form."""

import re
import unicodedata

# Scripts that put no space between words are read a character at a time.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\U00020000-\U0003ffff"
)
SYMBOLS = "$€£¥₹₩₽¢%°+#<>≤≥&"

_ALIKE = {
    **dict.fromkeys("’‘ʼʻ´′", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("。।॥۔؟", ". "),
    **dict.fromkeys("、，،—", ", "),
    **dict(zip("øØłŁđĐıёЁ⁄٫٬٪", "oOlLdDiеЕ/.,%", strict=True)),
    "æ": "ae",
    "Æ": "Ae",
    "œ": "oe",
    "Œ": "Oe",
    "™": " ",
    "\u200b": " ",
}
# Accents, and the vowel points of Hebrew and Arabic. Other marks spell a different word.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0652\ufe00-\ufe0f]")
# Normalising takes quadratic time on a run of marks, so it is given a little at a time.
_STRETCH = re.compile(r"(?s).{1,200}\S{0,200}")
_CONTRACTION = re.compile(r"(?i)\b(?:(can't|cannot)|(won't)|(do|does|did|is|are|was)nt)\b|n't\b")
_HAS_CONTRACTION = re.compile(r"n(?:'t|not|(?<=[osd]n)t|(?<=aren)t)\b")  # A quick test for it.
_PLURAL = re.compile(r"(?:(?<=..[^aeiou])ies|(?:(?<=ss|sh|ch)|(?<=x))es|(?<=..[^su])s)$")
# British spellings, and "cookie", which must agree with what is left of "cookies".
_OTHER_ENDINGS = {"our": "or", "tre": "ter", "ie": "y"}
_OTHER_ENDING = re.compile(r"(?:(?<=...)our|tre|(?<=...)ie)$")
_ENDING = re.compile(r"(?<=...)(?:ation|ment|able|ible|ing|ion|ical|ial|ied|al|ic|ed|er|ly|e|y)$")


def _jamo(pattern: str) -> str:
    return unicodedata.normalize("NFD", pattern)


# The form of a Korean particle depends on whether a consonant ends the noun.
_PARTICLE = re.compile(
    _jamo(
        "(?:(?<=[\u11a8-\u11c2])(?:이에요|이었다|이다|이고|이며|이나|으로|이|은|을|과)"
        "|(?<=[\u1161-\u1175])(?:예요|였다|가|는|를|와)|(?<=[\u1161-\u1175\u11af])로"
        "|(?<=..)(?:입니다|합니다|됩니다|에서|에게|까지|부터|보다|처럼|이내|동안|에|의)"
        "|(?<=....)(?:도|만|다))$"
    )
)


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = plain = _plain_character(chr(code))
        return plain


def _plain_character(character: str) -> str:
    if character in _ALIKE:
        return _ALIKE[character]
    if character.isascii() or character in SYMBOLS or character in "йЙ":
        return character
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category == "Cf":
        return ""
    parts = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", character))
    if (simple := unicodedata.normalize("NFC", parts)) != character:
        # The space keeps 1½ from becoming 11/2, and 10² from becoming 102.
        return " " * (category == "No") + "".join(map(_plain_character, simple))
    return character if category[0] in "LMN" else " "


_PLAIN = _PlainCharacters()


def plain(text: str) -> str:
    """The text with no accents, bold marks or contracted "not", and with ASCII digits and dashes.

    Any other character beyond ASCII that remains is part of a word, or is one of `SYMBOLS`.
    """
    if not text.isascii():
        stretches = (unicodedata.normalize("NFC", each) for each in _STRETCH.findall(text))
        text = "".join(stretches).translate(_PLAIN)
    text = text.replace("**", "").replace("`", "")
    if _HAS_CONTRACTION.search(text.lower()):
        return _CONTRACTION.sub(_spelled_out, text)
    return text


def _spelled_out(match: re.Match[str]) -> str:
    verb = "can" if match[1] else "will" if match[2] else match[3] or ""
    return f"{verb} not"


def bare(word: str) -> str:
    """A lower-case word less its plural ending, or its Korean particles."""
    if "가" <= word[-1] <= "힣":
        return unicodedata.normalize("NFC", _PARTICLE.sub("", _PARTICLE.sub("", _jamo(word))))
    if word.endswith("s"):
        word = _PLURAL.sub(lambda match: "y" if match[0] == "ies" else "", word)
    if word.endswith(tuple(_OTHER_ENDINGS)):
        return _OTHER_ENDING.sub(lambda match: _OTHER_ENDINGS[match[0]], word)
    return word


def root(word: str) -> str:
    """What a bare English word shares with its relatives, as "ship" with "shipping"."""
    stem = _ENDING.sub("", _ENDING.sub("", word))
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
