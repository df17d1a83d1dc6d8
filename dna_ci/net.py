"""What every HTTP caller needs. Imported only when a request is about to be made."""

import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

import requests
from requests.adapters import HTTPAdapter

from dna_ci.version import __version__


def open_session(connections: int = 1) -> requests.Session:
    """A pooled session that obeys the proxy and CA variables."""
    session = requests.Session()
    session.headers["User-Agent"] = f"dna-ci/{__version__}"
    # Without an auth of its own, requests lets ~/.netrc replace our Authorization header.
    session.auth = lambda request: request
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=connections))
    return session


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or as a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def is_untrusted(error: OSError) -> bool:
    """Whether the certificate was refused. A handshake that is dropped is an SSLError too."""
    return any(mark in str(error) for mark in ("CERTIFICATE_VERIFY_FAILED", "CertificateError"))
