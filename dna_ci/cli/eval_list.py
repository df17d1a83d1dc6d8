"""`dna-ci eval list`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.cli import console, options
from dna_ci.cli.eval_scope import open_view
from dna_ci.compat.eval_text import table_lines
from dna_ci.errors import Exit
from dna_ci.pipeline.view import ScopeView

_DESCRIPTION_CHARS = 60


def configure(parser: ArgumentParser) -> None:
    options.add_one_scope(parser)
    options.add(parser, "json")


def run(args: Namespace) -> int:
    with console.open_context(args, stored_runs=True) as context:
        view = open_view(context, args)
        view.refuse_if_fatal()
        console.warn(view.base.eval_errors(view.name))
        suites = _rows(view, "EvalSuite", "description", "cases")
        listing = {
            "scope": view.name,
            "suites": [{**suite, "cases": len(suite["cases"] or ())} for suite in suites],
            "runs": _rows(view, "EvalRun", "suite", "passed", "failed", "total", "finished_at"),
            "baselines": _rows(view, "EvalBaseline", "suite", "run_name"),
        }
    if args.json:
        console.out_json(listing)
    else:
        _print(listing)
    return Exit.PASS


def _rows(view: ScopeView, kind: str, *keys: str) -> list[dict[str, Any]]:
    documents = view.records(kind).values()
    return [{"name": each.name, **{key: each.spec.get(key) for key in keys}} for each in documents]


def _print(listing: Mapping[str, Any]) -> None:
    suites = [
        {**row, "cases": row["cases"] or "all", "description": _clip(row["description"])}
        for row in listing["suites"]
    ]
    runs = [{**row, "result": f"{row['passed']}/{row['total']} passed"} for row in listing["runs"]]
    console.out(f"scope: {listing['scope']}")
    _table("suites", ("name", "cases", "description"), suites)
    _table("runs", ("name", "suite", "result", "finished_at"), runs)
    _table("baselines", ("name", "suite", "run_name"), listing["baselines"])


def _clip(description: str | None) -> str:
    return console.redact(description or "")[:_DESCRIPTION_CHARS]


def _table(title: str, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    console.out(f"\n{title}:")
    if rows:
        cells = [[str(row[column] or "") for column in columns] for row in rows]
        console.out("\n".join(table_lines(columns, cells)))
    else:
        console.err("(no rows)")
