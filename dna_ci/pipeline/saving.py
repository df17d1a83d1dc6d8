"""Saves runs and pins where DNA looks for them."""

import os
import re
import time
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import yaml

from dna_ci.documents.document import Document
from dna_ci.errors import Invalid
from dna_ci.evals.runs import timestamp
from dna_ci.files.tree import join
from dna_ci.files.writes import write_text
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.kinds import EVAL_API

_NAME_BYTES = 200


def save_run(
    root: str, view: ScopeView, run: Mapping[str, Any], redact: Callable[[str], str]
) -> dict[str, Any]:
    """Returns the run under the name that it got: another may have taken its own this second."""
    stem = run["metadata"]["name"]
    names = (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1))
    while True:
        name = next(names)
        if name in view.records("EvalRun"):
            continue
        text = _dump("EvalRun", name, _new_id(), _redacted(run["spec"], redact))
        try:
            write_text(_path(root, view, "eval-runs", name), text, overwrite=False)
        except FileExistsError:
            continue
        return {**run, "metadata": {"name": name}}


def save_pin(root: str, view: ScopeView, run: Document, name: str, label: str | None) -> None:
    spec = {"suite": run.spec["suite"], "run_name": run.name, "pinned_at": timestamp(time.time())}
    path = _path(root, view, "eval-baselines", name)
    own = join(view.base_dir, view.name, "eval-baselines", f"{name}.yaml")
    old = view.records("EvalBaseline").get(name)
    if old and view.owns(old) and old.path != own:
        hint = "delete it there first, or choose another --name"
        raise Invalid(f"the pin {name!r} is written in {old.path}", hint)
    kept = old.metadata.get("id") if old and old.path == own else None
    labelled = {**spec, "label": label} if label else spec
    write_text(path, _dump("EvalBaseline", name, kept or _new_id(), labelled))


def _path(root: str, view: ScopeView, folder: str, name: str) -> str:
    if re.search(r"[/\\\0]", name) or not name.strip(". ") or len(os.fsencode(name)) > _NAME_BYTES:
        hint = f"use a name of at most {_NAME_BYTES} bytes with no slash"
        raise Invalid(f"{name!r} cannot be the name of a file", hint)
    # Through the tree, so that a link in the scope cannot send the file out of the repository.
    real = os.path.join(root, view.snapshot.tree.resolve(join(view.base_dir, view.name, folder)))
    return os.path.join(real, f"{name}.yaml")


def _new_id() -> str:
    return "".join("abcdefghijklmnopqrstuvwxyz234567"[byte % 32] for byte in os.urandom(12))


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    """A copy too, so that shared values are written out and not as YAML aliases."""
    if isinstance(value, Mapping):
        return {key: _redacted(item, redact) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item, redact) for item in value]
    if isinstance(value, str):
        return redact(value).encode(errors="backslashreplace").decode()
    return value


def _dump(kind: str, name: str, identity: str, spec: Mapping[str, Any]) -> str:
    metadata = {"id": identity, "name": name}
    document = {"apiVersion": EVAL_API, "kind": kind, "metadata": metadata, "spec": spec}
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
