"""Hashes of what decides a result."""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dna_ci.evals.values import Job

# These only say where the prompt comes from, and the prompt itself is hashed.
_PROMPT_SOURCE = ("agent", "scope", "tenant", "path", "vars")


def fingerprint(job: Job) -> str:
    """Equal for two jobs that make the same request and hold its reply to the same checks."""
    criteria = [job.spec.get(key) for key in ("checks", "expected", "expected_facts", "context")]
    return digest([_request(job), criteria])


def identity(job: Job) -> tuple[str, ...]:
    """Equal for two jobs of which only one need run. A registered target may read any key."""
    return (job.scope, job.case, fingerprint(job), digest([job.target, job.spec]))


def request_fingerprint(job: Job) -> str:
    """Equal for two jobs that are given the same reply."""
    return digest(_request(job))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(_ordered(value), default=str).encode()).hexdigest()


def _request(job: Job) -> list[object]:
    target = {key: value for key, value in job.target.items() if key not in _PROMPT_SOURCE}
    return [_prompt_digest(job.prompt), job.error, job.spec.get("input"), target, job.end_user]


@lru_cache(maxsize=256)
def _prompt_digest(prompt: str | None) -> str:
    """Thousands of cases can share one long prompt."""
    return digest(prompt)


def _ordered(value: Any) -> Any:
    """`sort_keys` would fail on YAML's keys of mixed types."""
    if isinstance(value, Mapping):
        return {str(key): _ordered(value[key]) for key in sorted(value, key=str)}
    return [_ordered(item) for item in value] if isinstance(value, list | tuple) else value
