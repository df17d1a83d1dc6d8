"""Measures the sequential rule on simulated suites: python benchmarks/simulate.py"""

import argparse
import random

from tabulate import tabulate

from dna_ci.comparison.rule import Trial, decide


def typical(cases):
    """70% of the cases pass 99% of the time, 20% pass 85% and 10% pass half the time."""
    return [0.99] * (cases * 7 // 10) + [0.85] * (cases // 5) + [0.5] * (cases // 10)


def unchanged(rates):
    return rates


def one_falls_to(rate):
    return lambda rates: [rate, *rates[1:]]


def all_fall(rates):
    return [rate * 0.85 for rate in rates]


SCENARIOS = [
    ("no change", typical(10), unchanged),
    ("no change", typical(100), unchanged),
    ("no change", typical(1000), unchanged),
    ("no change, every case a coin toss", [0.5] * 100, unchanged),
    ("one reliable case breaks outright", typical(100), one_falls_to(0.0)),
    ("one reliable case falls to 20%", typical(100), one_falls_to(0.2)),
    ("every pass rate falls by 15%", typical(100), all_fall),
]


def run_once(before, after, recorded, chance):
    """Whether the run is red, and the calls that it made."""
    trials = [Trial([chance() < rate], recorded=True) if recorded else Trial() for rate in before]
    rates = {
        "base": dict(zip(trials, before, strict=True)),
        "head": dict(zip(trials, after, strict=True)),
    }
    calls = 0

    def sample(wanted):
        nonlocal calls
        calls += len(wanted)
        return [chance() < rates[side][trial] for trial, side, _ in wanted]

    drops = decide(trials, [trials], sample, len(trials))
    return any(drops) or any(trial.finding == "broken" for trial in trials), calls


def measure(rates, change, recorded, trials, seed):
    """The share of runs that are red, and the mean number of calls."""
    chance = random.Random(seed).random
    runs = [run_once(rates, change(rates), recorded, chance) for _ in range(trials)]
    return tuple(sum(column) / trials for column in zip(*runs, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rows = []
    for recorded in (False, True):
        for name, rates, change in SCENARIOS:
            red, calls = measure(rates, change, recorded, args.trials, args.seed)
            baseline = "recorded" if recorded else "replayed"
            rows.append((baseline, name, len(rates), f"{red:.2%}", round(calls)))
    print(tabulate(rows, ("Baseline", "Change", "Cases", "Red", "Mean calls"), "github"))


if __name__ == "__main__":
    main()
