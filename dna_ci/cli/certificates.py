"""`--ca-bundle`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from certifi import where

from dna_ci.errors import Invalid


@contextmanager
def trusting(bundle: str) -> Iterator[None]:
    """Add to the usual CAs, since one run may reach a private forge and a public model."""
    usual = os.environ.get("REQUESTS_CA_BUNDLE") or where()
    try:
        both = b"\n".join(Path(path).read_bytes() for path in (bundle, usual))
    except OSError as error:
        message = f"--ca-bundle: {error.filename} is not a file that can be read"
        raise Invalid(message, "give the path of a PEM file") from None
    with TemporaryDirectory() as folder:
        joined = Path(folder, "ca.pem")
        joined.write_bytes(both)
        os.environ["REQUESTS_CA_BUNDLE"] = os.environ["GIT_SSL_CAINFO"] = str(joined)
        yield
