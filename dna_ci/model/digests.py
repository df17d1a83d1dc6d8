"""SHA-256 hashes, as hexadecimal text."""

import json

from dna_ci.model.frozen import ordered


def digest(value: object) -> str:
    """The hash of a plain value, which is alike in every process."""
    return sha256(json.dumps(ordered(value), default=str).encode())


def sha256(data: bytes) -> str:
    import hashlib  # Loads OpenSSL, which is slow.

    return hashlib.sha256(data).hexdigest()
