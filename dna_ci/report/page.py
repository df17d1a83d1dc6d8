"""A self-contained HTML page. The report and the dashboard share this look."""

import html
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files

from dna_ci.report.plain import inert


def escape(text: object) -> str:
    """Any value as text, safe between tags and in a quoted attribute."""
    return html.escape(inert(str(text)))


def code(text: object) -> str:
    return f"<code>{escape(text)}</code>"


def badge(text: str, tone: str) -> str:
    """`tone` is "good", "warn", "bad" or "muted"."""
    return f'<span class="badge {tone}">{escape(text)}</span>'


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], classes: str = "") -> str:
    """The columns and cells are HTML. The class "numbers" aligns all but the first to the right."""
    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return (
        f'<div class="scroll"><table class="{classes}">'
        f"<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table></div>"
    )


def asset(name: str) -> str:
    """A file of the package's `report/static` folder."""
    return (files("dna_ci.report") / "static" / name).read_text(encoding="utf-8")


def page(title: str, body: str, script: str = "") -> str:
    """`title` is text and `body` is HTML. The browser runs no script but `script`."""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    if script:
        policy += f"; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{asset('page.css')}</style>\n</head>\n"
        f"<body>\n<main>\n{body}\n</main>\n"
        + (f"<script>{script}</script>\n" if script else "")
        + "</body>\n</html>\n"
    )
