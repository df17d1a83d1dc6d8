"""Rewrites JavaScript's regular expressions for Python's `re`."""

import re

from dna_ci.compat.promptfoo.config import Lost

_PIECE = r"(?s)\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?=\w)|\(\?[a-zA-Z#>]|[*+?}]\+|\{,|\$"
# The escapes that mean the same to both. To JavaScript, `\A` and `\p` are plain letters.
_SHARED = "bBdDfnrsStuvwWx"
_SPACES = r"\s\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"


def for_python(pattern: str) -> str:
    escapes = {found[1] for found in re.finditer(r"(?s)\\(.)", pattern)} - {"k"}
    if odd := sorted(e for e in escapes if e.isascii() and e.isalpha() and e not in _SHARED):
        raise Lost(f"promptfoo reads \\{odd[0]} in a pattern as a plain letter")
    # JavaScript's words and digits are ASCII, though its white space is not.
    is_ascii = bool(escapes & set("bBwWD"))
    return "(?a)" * is_ascii + re.sub(_PIECE, lambda found: _piece(found[0], is_ascii), pattern)


def literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def _piece(piece: str, is_ascii: bool) -> str:
    if piece in ("[]", "[^]"):
        return "(?!)" if piece == "[]" else r"[\s\S]"
    if piece.startswith("["):
        wide = _SPACES if is_ascii and r"\S" not in piece else r"\s"
        # Beside a class such as `\w`, a hyphen makes no range.
        piece = re.sub(r"(?<=\\[dDsSwW])-(?!\])|(?<![\\\[^])-(?=\\[dDsSwW])", r"\\-", piece)
        return re.sub(r"\\.", lambda e: {r"\d": "0-9", r"\s": wide}.get(e[0], e[0]), piece)
    if piece.startswith(r"\k<"):
        return f"(?P={piece[3:-1]})"
    if piece in (r"\s", r"\S") and is_ascii:
        return f"(?u:{piece})"
    if re.fullmatch(r"\(\?[^<]|[*+?}]\+", piece):
        raise Lost(f"JavaScript rejects {piece} in a pattern, so promptfoo always fails it")
    return {"$": r"\Z", "(?<": "(?P<", "{,": r"\{,", r"\d": "[0-9]"}.get(piece, piece)
