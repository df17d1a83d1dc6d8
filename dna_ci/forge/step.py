"""The files through which a workflow step gives its outputs and its summary."""

import os
from collections.abc import Mapping


def write_outputs(env: Mapping[str, str], values: Mapping[str, object]) -> list[str]:
    """Set the step's outputs. Returns warnings."""
    lines = []
    for name, value in values.items():
        if str(value).isprintable():
            lines.append(f"{name}={value}\n")
        else:
            # A line break in a plain value would start another output.
            delimiter = os.urandom(16).hex()
            lines.append(f"{name}<<{delimiter}\n{value}\n{delimiter}\n")
    return append(env, "GITHUB_OUTPUT", "".join(lines))


def append(env: Mapping[str, str], variable: str, text: str) -> list[str]:
    if path := env.get(variable):
        try:
            with open(path, "ab") as file:
                file.write(text.encode(errors="replace"))
        except OSError as error:
            return [f"cannot write to {variable} ({path}): {error.strerror}"]
    return []
