"""Times what a team without DNA runs, on a small and a large input, through each interface.

python -m benchmarks.features

No model is called. Of these commands, the library has only `eval run`.
"""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import yaml
from tabulate import tabulate

from benchmarks import shapes
from benchmarks.timing import Command, action, cli, library, once

SIZES = (20, 2000)
NOUNS = ("refund", "invoice", "parcel", "warranty", "voucher", "repair", "booking", "deposit")
VERBS = ("approve", "cancel", "ship", "extend", "review", "replace", "escalate", "archive")


def rules(size: int) -> list[str]:
    draw = random.Random(size)
    return [
        f"Never {draw.choice(VERBS)} a {draw.choice(NOUNS)} of class {number}"
        f" after {draw.randint(2, 90)} days."
        for number in range(size)
    ]


def repository(folder: Path, prompt: str, text: str, **suite: object) -> Path:
    """A suite file, with an edit to the prompt's last line that is not committed."""
    (folder / prompt).write_text(f"{text}\n\nBe brief.\n")
    (folder / "all.dna-ci.yaml").write_text(yaml.safe_dump({"prompt": prompt, **suite}))
    return shapes.edit(shapes.commit(folder), prompt, "Be brief.", "Be short.")


def guarded(folder: Path, size: int) -> Path:
    cases = [{"checks": [{"type": "keeps", "value": rule}]} for rule in rules(size)]
    return repository(folder, "prompt.md", "\n\n".join(rules(size)), cases=cases)


def templated(prompt: str) -> Callable[[Path, int], Path]:
    def make(folder: Path, size: int) -> Path:
        cases = [
            {"vars": {"rule": rule}, "checks": [{"type": "contains", "value": rule}]}
            for rule in rules(size)
        ]
        return repository(folder, prompt, "\n".join([*rules(20), "{{ rule }}"]), cases=cases)

    return make


def gated(folder: Path, size: int) -> Path:
    (folder / "items.csv").write_text(
        "\n".join(["input,rule", *(f"Why?,{r}" for r in rules(size))])
    )
    checks = [{"type": "contains", "value": "{{rule}}"}]
    gate = {"metric": "pass_rate", "threshold": 1}
    text = "\n".join([*rules(20), "{{ rule }}"])
    return repository(folder, "prompt.md", text, dataset="items.csv", checks=checks, gate=gate)


def broken(folder: Path, size: int) -> Path:
    return shapes.edit(guarded(folder, size), "prompt.md", "of class 1 after", "of class 1A after")


def all_broken(folder: Path, size: int) -> Path:
    prompt = guarded(folder, size) / "prompt.md"
    prompt.write_text(prompt.read_text().replace(" days", " weeks"))
    return folder


def moved(folder: Path, size: int) -> Path:
    for number in range(size // 4):
        (home := folder / "old" / f"agent-{number}").mkdir(parents=True)
        (home / "prompt.md").write_text("\n\n".join(rules(4)))
        cases = [{"checks": [{"type": "contains", "value": rule}]} for rule in rules(4)]
        suite = {"prompt": "prompt.md", "cases": cases}
        (home / f"{home.name}.dna-ci.yaml").write_text(yaml.safe_dump(suite))
    (shapes.commit(folder) / "old").rename(folder / "new")
    return folder


def unguarded(folder: Path, size: int) -> Path:
    (folder / "prompt.md").write_text("\n\n".join(rules(size)))
    return shapes.commit(folder)


def promptfoo(folder: Path, size: int) -> Path:
    tests = [{"vars": {"q": r}, "assert": [{"type": "icontains", "value": r}]} for r in rules(size)]
    config = {"prompts": ["Explain: {{q}}"], "providers": ["openai:gpt-6-luna"], "tests": tests}
    (folder / "promptfooconfig.yaml").write_text(yaml.safe_dump(config))
    return shapes.commit(folder)


JOBS = {
    "`eval run`, a `keeps` case for each rule": (guarded, "eval run all"),
    "`check`, the same": (guarded, "check"),
    "`eval run`, a plain template": (templated("prompt.md"), "eval run all"),
    "`eval run`, a Jinja template": (templated("prompt.j2"), "eval run all"),
    "`check`, a gate on a CSV file of variables": (gated, "check"),
    "`check`, suite files of 4 cases, all moved": (moved, "check"),
    "`init`": (unguarded, "init prompt.md"),
    "`accept`, one rule edited": (broken, "accept"),
    "`accept`, every rule edited": (all_broken, "accept"),
    "`import promptfoo`": (promptfoo, "import promptfoo promptfooconfig.yaml"),
}


def timed(make: Callable[[Path, int], Path], size: int, way: Callable[[Path], Command]) -> str:
    """The better of two runs, each in a new repository, since some commands write."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        runs = [once(way(make(Path(folder), size))) for folder in (one, other)]
    return min(runs, key=lambda run: run.seconds).ms


def main() -> None:
    rows = []
    for name, (make, words) in JOBS.items():
        ways = [lambda at, w=words: cli(at, w), lambda at, w=words: action(at, w)]
        ways += [lambda at: library(at, "all")] if words.startswith("eval run") else []
        rows.append([name, *(" / ".join(timed(make, n, way) for way in ways) for n in SIZES)])
    header = ["Job (ms: CLI / action / library)", *(f"{size:,} cases or rules" for size in SIZES)]
    print(tabulate(rows, header, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
