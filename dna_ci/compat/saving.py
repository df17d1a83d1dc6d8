"""Saves runs and pins where DNA looks for them."""

import os
import re
import time
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import yaml

from dna_ci.compat.runs import timestamp
from dna_ci.documents.document import Document
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Invalid
from dna_ci.files.tree import join
from dna_ci.files.writes import write_text
from dna_ci.sources.dna.kinds import EVAL_API
from dna_ci.sources.dna.scope import DnaScope

_NAME_BYTES = 200


def save_run(
    root: str, scope: DnaScope, run: Mapping[str, Any], redact: Callable[[str], str]
) -> dict[str, Any]:
    """Saves a run, and gives it under the name that it got. Another may have taken its own."""
    stem = run["metadata"]["name"]
    names = (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1))
    while True:
        name = next(names)
        if name in scope.records("EvalRun"):
            continue
        text = _dump(
            "EvalRun", name, _new_id(), redacted(run["spec"], lambda text: _writable(redact(text)))
        )
        try:
            write_text(_path(root, scope, "eval-runs", name), text, overwrite=False)
        except FileExistsError:
            continue
        return {**run, "metadata": {"name": name}}


def save_pin(root: str, scope: DnaScope, run: Document, name: str, label: str | None) -> None:
    spec = {"suite": run.spec["suite"], "run_name": run.name, "pinned_at": timestamp(time.time())}
    path = _path(root, scope, "eval-baselines", name)
    own = join(scope.path, "eval-baselines", f"{name}.yaml")
    old = scope.records("EvalBaseline").get(name)
    if old and scope.owns(old) and old.path != own:
        hint = "delete it there first, or choose another --name"
        raise Invalid(f"the pin {name!r} is written in {old.path}", hint)
    kept = old.metadata.get("id") if old and old.path == own else None
    labelled = {**spec, "label": label} if label else spec
    write_text(path, _dump("EvalBaseline", name, kept or _new_id(), labelled))


def _path(root: str, scope: DnaScope, folder: str, name: str) -> str:
    if re.search(r"[/\\\0]", name) or not name.strip(". ") or len(os.fsencode(name)) > _NAME_BYTES:
        hint = f"use a name of at most {_NAME_BYTES} bytes with no slash"
        raise Invalid(f"{name!r} cannot be the name of a file", hint)
    # Through the tree, so that a link in the scope cannot send the file out of the repository.
    real = os.path.join(root, scope.project.tree.resolve(join(scope.path, folder)))
    return os.path.join(real, f"{name}.yaml")


def _new_id() -> str:
    return "".join("abcdefghijklmnopqrstuvwxyz234567"[byte % 32] for byte in os.urandom(12))


def _writable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _dump(kind: str, name: str, identity: str, spec: Mapping[str, Any]) -> str:
    metadata = {"id": identity, "name": name}
    document = {"apiVersion": EVAL_API, "kind": kind, "metadata": metadata, "spec": spec}
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
