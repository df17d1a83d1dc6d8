"""Times the commands that read or edit a dataset, at 1,000 items and at many more.

python -m benchmarks.dataset

The target is the prompt itself, so that no model's speed is in the figures.
"""

import csv
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import yaml
from tabulate import tabulate

from benchmarks import shapes
from benchmarks.timing import Timing, cli, side_by_side

# A YAML file may hold only a million values.
SIZES = {"csv": (1000, 100_000), "jsonl": (1000, 100_000), "yaml": (1000, 10_000)}
COMMANDS = ("validate", "eval gate quality", "check", "dataset add goldens --input Hello --draft")


def write(scope: Path, kind: str, name: str, api: str = "dna-ci/v1", **spec: object) -> None:
    envelope = {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}
    (scope / f"{name}.yaml").write_text(yaml.safe_dump(envelope))


def make(folder: Path, form: str, size: int) -> Path:
    """Two commits, of which the second changes the agent's prompt."""
    scope = folder / ".dna" / "bench"
    scope.mkdir(parents=True)
    facts = [f"{number},000 rows" for number in range(1, 21)]
    items = [
        {"name": f"item-{n}", "input": f"What is limit {n}?", "expected_facts": [facts[n % 20]]}
        for n in range(size)
    ]
    if form == "csv":
        with open(scope / "items.csv", "w", newline="") as file:
            rows = ([item["name"], item["input"], *item["expected_facts"]] for item in items)
            csv.writer(file).writerows([list(items[0]), *rows])
    elif form == "jsonl":
        (scope / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    source = {"items": items} if form == "yaml" else {"file": f"items.{form}"}
    write(scope, "Dataset", "goldens", agent="clerk", **source)
    write(scope, "Agent", "clerk", "github.com/ruinosus/dna/v1", instruction=f"Limits: {facts}")
    experiment = {
        "target": {"type": "prompt"},
        "evaluators": [{"type": "reference_match"}],
        "gate": {"metric": "pass_rate", "threshold": 1},
    }
    write(scope, "Experiment", "quality", dataset="goldens", **experiment)
    shapes.commit(folder)
    return shapes.commit(shapes.edit(scope, "clerk.yaml", "Limits", "Caps").parents[1], "change")


def measure(folder: Path, form: str, size: int, rounds: int = 3) -> list[Timing]:
    """One timing for each of `COMMANDS`. The last edits the dataset, so it runs after the rest."""
    # A child's peak memory starts at its parent's, so this process must never hold the items.
    with ProcessPoolExecutor(1) as apart:
        apart.submit(make, folder, form, size).result()
    *reading, adding = (cli(folder, words) for words in COMMANDS)
    return [*side_by_side(reading, rounds), *side_by_side([adding], rounds)]


def main() -> None:
    rows = []
    for form, sizes in SIZES.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                times = measure(Path(scratch), form, size, 3 if size < 100_000 else 1)
            cells = (f"{each.cpu_seconds:.2f} s, {each.megabytes:.0f} MB" for each in times)
            rows.append([form, f"{size:,}", *cells])
    names = ["`validate`", "`eval gate`", "`check`", "`dataset add`"]
    print(tabulate(rows, ["Form", "Items", *names], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
