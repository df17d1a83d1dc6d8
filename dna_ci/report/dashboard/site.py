"""The dashboard as files: the same pages, with no actions."""

import re
from collections.abc import Callable, Sequence

from dna_ci.model.digests import digest
from dna_ci.report.dashboard.frame import Address, Frame, Page, render

_NAMED = {Address("overview.index"): "index.html", Address("history.audit"): "audit.html"}
_OWN_HEAD = (
    rb'<meta name="generator" content="dna-ci dashboard">'
    rb"|default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    rb"(?s:.{0,300})<title>(Agent quality|Audit log)</title>"
)


def site(pages: Sequence[Page], redact: Callable[[str], str]) -> dict[str, str]:
    """The text of each file, by its name."""
    names = {page.address: _file_name(page.address) for page in pages}
    frame = Frame(lambda address: names.get(address, ""), redact)
    return {names[page.address]: render(page, frame) for page in pages}


def is_own(head: bytes) -> bool:
    """Whether a file starts as a page of a dashboard, from this release or an earlier one."""
    return bool(re.search(_OWN_HEAD, head))


def _file_name(address: Address) -> str:
    """The prefix keeps the name free in a folder that holds a team's own pages."""
    stem = address.endpoint.removesuffix(".index").replace(".", "-")
    which = f"-{digest(address.query)[:12]}" if address.query else ""
    return _NAMED.get(address, f"dna-ci-{stem}{which}.html")
