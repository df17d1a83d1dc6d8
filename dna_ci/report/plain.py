"""Untrusted text in a terminal or a CI log."""

import re
from collections.abc import Iterable, Sequence

from dna_ci.model.diagnostic import Diagnostic

# Control and bidi characters, line separators other than LF, and what XML cannot hold.
_HIDDEN = {
    code: ascii(chr(code))[1:-1]
    for code in (
        *range(0x09),
        *range(0x0B, 0x20),
        *range(0x7F, 0xA0),
        *range(0x2028, 0x202F),
        *range(0x2066, 0x206A),
        *(0x061C, 0x200E, 0x200F, 0xFFFE, 0xFFFF),
    )
}


def inert(text: str) -> str:
    """The text with nothing left in it that a terminal or a runner would obey."""
    if not text.replace("\n", "").isprintable():
        text = text.translate(_HIDDEN).encode(errors="backslashreplace").decode()
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", text)
    # Runners obey the older form anywhere in a line.
    return text.replace("##[", "##\\[")


def format_diagnostic(found: Diagnostic) -> str:
    first = f"{found.path}:{found.line}: {found.severity}[{found.code}]: {found.message}"
    return inert(f"{first}\n  hint: {found.hint}" if found.hint else first)


def table(
    rows: Iterable[Sequence[str]], *, numbers: bool = False, widest: int | None = None
) -> list[str]:
    """Rows of inert cells as lines of padded columns.

    `numbers` aligns all columns but the first to the right. No cell is padded past `widest`.
    """
    import tabulate

    def line(cells: Sequence[str], *_: object) -> str:
        if widest:
            cells = [cell[:widest] + cell[widest:].rstrip() for cell in cells]
        return "  ".join(cells)

    tabulate.WIDE_CHARS_MODE = False  # Or widths would depend on whether wcwidth is installed.
    return tabulate.tabulate(
        rows,
        tablefmt=tabulate.TableFormat(None, None, None, None, None, line, 0, None),
        colglobalalign="right" if numbers else "left",
        colalign=["left"],
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")
