"""Measures how well `reference_match` agrees with people, beside simpler measures.

python -m benchmarks.agreement FILE

Each line of FILE is a JSON object with a `question`, its `references`, of which any one is right,
and `replies`: a list of `{"reply": TEXT, "human": true or false}`.
"""

import argparse
import json
import re
import time
import zlib
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from dna_ci.checks import parse_check
from dna_ci.comparison.agreement import Agreement
from dna_ci.model.case import Case, Scenario
from dna_ci.model.sample import Transcript

CHECK = parse_check({"type": "reference_match"})
TIMED_REPLIES = 10_000
ROUGE_PASS_MARK = 0.5
PEDANT = (
    "PEDANT is not run here. On EVOUNA's Natural Questions part it is quoted at 89.5% accuracy,"
    " 23.2% false passes and kappa 0.73."
)


class Labelled(NamedTuple):
    question: str
    references: tuple[str, ...]
    reply: str
    is_right: bool

    @property
    def is_held_back(self) -> bool:
        """True for a third of the questions, which are kept out of the tuning of the rules."""
        return zlib.crc32(self.question.encode()) % 3 == 0


def read(path: Path) -> list[Labelled]:
    found = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            asked = row["question"], tuple(row["references"])
            found += [Labelled(*asked, each["reply"], each["human"]) for each in row["replies"]]
        except (ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"{path}:{number}: {error!r}; see --help for the format") from None
    if not found:
        raise SystemExit(f"{path} has no replies")
    return found


def reference_match(item: Labelled) -> bool:
    case = Case("item", None, None, None, None, None, Scenario(item.question, item.references))
    return CHECK.score(case, Transcript.of(item.reply), None).passed


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def substring(item: Labelled) -> bool:
    reply = " ".join(words(item.reply))
    return any(" ".join(words(each)) in reply for each in item.references if words(each))


def rouge_l(item: Labelled) -> bool:
    """By recall, since a reply is far longer than its reference."""
    reply = words(item.reply)
    references = filter(None, map(words, item.references))
    return any(common_length(each, reply) / len(each) >= ROUGE_PASS_MARK for each in references)


def common_length(first: list[str], second: list[str]) -> int:
    """The length of their longest common subsequence."""
    row = [0] * (len(second) + 1)
    for word in first:
        above, row = row, [0]
        for at, other in enumerate(second):
            row.append(above[at] + 1 if word == other else max(above[at + 1], row[at]))
    return row[-1]


def figures(name: str, passes: Callable[[Labelled], bool], items: list[Labelled]) -> list[str]:
    found = Agreement.of((passes(item), item.is_right) for item in items)
    rates = found.accuracy, found.false_pass_rate, found.false_fail_rate
    shown = ["–" if rate is None else f"{rate:.1%}" for rate in rates]
    return [name, f"{found.total:,}", *shown, "–" if found.kappa is None else f"{found.kappa:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    items = read(parser.parse_args().file)
    # Timed first, while no word has been met yet.
    started, cpu_started = time.perf_counter(), time.process_time()
    for item in islice(cycle(items), TIMED_REPLIES):
        reference_match(item)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    held_back = [item for item in items if item.is_held_back]
    rows = [
        figures("`reference_match`", reference_match, items),
        figures("`reference_match`, held-back third", reference_match, held_back),
        figures("Substring", substring, items),
        figures("ROUGE-L", rouge_l, items),
    ]
    header = ["Measure", "Replies", "Accuracy", "False passes", "False fails", "Kappa"]
    print(tabulate(rows, header, "github", disable_numparse=True))
    print(f"\n{PEDANT}")
    print(f"Scoring {TIMED_REPLIES:,} replies took {seconds:.2f} s ({cpu:.2f} s of CPU).")


if __name__ == "__main__":
    main()
