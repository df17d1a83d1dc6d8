"""Hashes a plain value, alike in every process."""

import json
from hashlib import sha256

from dna_ci.model.frozen import ordered


def digest(value: object) -> str:
    return sha256(json.dumps(ordered(value), default=str).encode()).hexdigest()
