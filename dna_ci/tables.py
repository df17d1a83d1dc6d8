"""Loads what a table names. Tables hold text, so that only what a run uses is imported."""

from importlib import import_module
from typing import Any


def load(package: str, entry: str) -> Any:
    """What `entry` names as `module.name` within a package."""
    module, _, name = entry.rpartition(".")
    return getattr(import_module(f"{package}.{module}"), name)
