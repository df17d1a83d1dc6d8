"""Measures the rule on simulated suites and gates: python -m benchmarks.simulate"""

import argparse
import random
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean
from typing import NamedTuple

from tabulate import tabulate

from dna_ci.comparison import rule, thresholds
from dna_ci.comparison.drops import falls
from dna_ci.comparison.thresholds import Limit
from dna_ci.comparison.trials import Trial

RELIABLE = 0.99
THRESHOLD = 0.8


def typical(cases):
    """20% of the cases pass 85% of the time and 10% half the time. The rest are reliable."""
    noisy = [0.85] * (cases // 5) + [0.5] * (cases // 10)
    return reliable(cases - len(noisy)) + noisy


def reliable(cases):
    return [RELIABLE] * cases


def dataset(rate):
    """Fifty items with this true pass rate. Thirty are reliable, and the rest carry the noise."""
    return reliable(30) + [(rate * 50 - RELIABLE * 30) / 20] * 20


def one_to(rate, rates):
    return [rate, *rates[1:]]


class Model:
    """Answers for some trials by chance, and counts its calls."""

    def __init__(self, trials, before, after, chance):
        self._rates = dict(zip(trials, zip(before, after, strict=True), strict=True))
        self._chance = chance
        self.calls = 0

    def __call__(self, wanted):
        self.calls += len(wanted)
        rates, chance = self._rates, self._chance
        return [float(chance() < rates[t][series.endswith("head")]) for t, series, _ in wanted]


def suite(before, after, chance, record=0, legs=1, critical=False):
    """Whether a run of one suite is red, and its calls. `record` is the samples that one holds."""
    depth = rule.CRITICAL_SAMPLES if critical else rule.first_look(len(before), in_legs=legs > 1)

    def trial(rate):
        kept = [float(chance() < rate) for _ in range(record)]
        against = "record" if record else "base"
        return Trial(against, depth, kept, held=2 * sum(kept) > record, critical=critical)

    trials = list(map(trial, before))
    model = Model(trials, before, after, chance)
    parts = [trials[leg::legs] for leg in range(legs)]
    drops = [
        drop for part in parts for drop in rule.decide(part, [part], model, len(part) / len(trials))
    ]
    return any(drops) or any(each.finding == "broken" for each in trials), model.calls


def gate(before, after, chance, in_check):
    """Whether a gate blocks, and its calls. In `check` a miss must also be the change's doing."""

    def measured(rates, to_compare):
        trials = [Trial() for _ in rates]
        model = Model(trials, rates, rates, chance)
        limits = [(Limit(trials, THRESHOLD), model)]
        rounds = thresholds.sample_until_clear(limits, 1, 1, lambda _: True)
        if to_compare(trials):
            thresholds.sample_until_clear(
                limits, thresholds.ROUNDS_TO_COMPARE, rounds, lambda _: True
            )
        return trials, model.calls

    def misses(trials):
        return round(fmean(fmean(trial.head) for trial in trials), 12) < THRESHOLD

    ours, calls = measured(after, lambda trials: in_check and misses(trials))
    if not (misses(ours) and in_check):
        return misses(ours), calls
    theirs, more = measured(before, bool)
    heads, bases = ([trial.head for trial in side] for side in (ours, theirs))
    trials = [Trial("base", len(head), base) for base, head in zip(bases, heads, strict=True)]
    for trial, head in zip(trials, heads, strict=True):
        trial.samples["head"] += head
    model = Model(trials, before, after, chance)
    return any(falls([trials], model, rule.FALSE_ALARMS)), calls + more + model.calls


class Row(NamedTuple):
    against: str
    cases: str
    change: str
    run: Callable  # Takes a source of chance.
    least: float = 0.0  # The share of runs that must be red.
    most: float = 1.0
    calls: float | None = None  # The most on average.


def base(cases, change, before, after, legs=1, **required):
    against = "The base" + (f", in {legs} shards" if legs > 1 else "")
    return Row(against, cases, change, partial(suite, before, after, legs=legs), **required)


def record(cases, change, before, after, size=None, **required):
    against = "A pin" if size else "A record"
    run = partial(suite, before, after, record=size or rule.record_size(len(before)))
    return Row(against, cases, change, run, **required)


def gated(where, change, before, after, **required):
    run = partial(gate, dataset(before), dataset(after), in_check=where == "check")
    return Row(f"A gate in {where}", "50 items", change, run, **required)


def against_the_base():
    for size in (5, 10, 20, 30, 100, 1000):
        rates = typical(size)
        yield base(f"Typical, {size:,}", "None", rates, rates, most=0.01, calls=max(100, 3 * size))
    for size in (5, 10, 100, 1000):
        yield base(f"Coin tosses, {size:,}", "None", [0.5] * size, [0.5] * size, most=0.01)
    rates, fallen = typical(100), [rate * 0.85 for rate in typical(100)]
    yield base("Typical, 100", "One case to 0", rates, one_to(0, rates), least=0.99)
    yield base("Typical, 100", "One case to 20%", rates, one_to(0.2, rates), least=0.74)
    yield base("Typical, 100", "All fall by 15%", rates, fallen, least=0.95)
    for rate, least in ((0.5, 0.55), (0.2, 0.9)):
        change = f"One case to {rate:.0%}"
        yield base("Typical, 10", change, typical(10), one_to(rate, typical(10)), least=least)
    flaky = one_to(0.6, typical(10))
    yield base("Typical, 10", "One case from 60% to 0", flaky, one_to(0, flaky), least=0.9)
    for size, rate, least in ((3, 0.5, 0.95), (5, 0.67, 0.9), (10, 0.8, 0.85)):
        change = f"All to {rate:.0%}"
        yield base(f"Reliable, {size}", change, reliable(size), [rate] * size, least=least)
    yield base("Typical, 100", "None", rates, rates, legs=4, most=0.01)
    yield base("Typical, 100", "All fall by 15%", rates, fallen, legs=4, least=0.95)
    yield base("Reliable, 5", "All to 67%", reliable(5), [0.67] * 5, legs=4, least=0.9)
    yield base("Reliable, 10", "All to 80%", reliable(10), [0.8] * 10, legs=4, least=0.85)


def against_a_record():
    rates, fallen = typical(100), [rate * 0.85 for rate in typical(100)]
    for size in (5, 10, 30, 100, 1000):
        yield record(f"Typical, {size:,}", "None", typical(size), typical(size), most=0.01)
    for size in (5, 10):
        name, before = f"Reliable, {size}", reliable(size)
        yield record(name, "All to 50%", before, [0.5] * size, least=0.9)
        yield record(name, "One case to 20%", before, one_to(0.2, before), least=0.8)
    yield record("Typical, 100", "All fall by 15%", rates, fallen)
    for size in (10, 100):
        yield record(f"Typical, {size}", "None", typical(size), typical(size), size=1, most=0.01)
    yield record("Typical, 100", "One case to 0", rates, one_to(0, rates), size=1)
    yield record("Typical, 100", "All fall by 15%", rates, fallen, size=1)


def gates():
    for rate in (0.75, 0.8, 0.85):
        yield gated("check", f"None, at {rate}", rate, rate, most=0.01)
    yield gated("check", "0.70 to 0.75", 0.7, 0.75, most=0.01)
    yield gated("check", "0.85 to 0.75", 0.85, 0.75, least=0.95)
    yield gated("check", "0.75 to 0.65", 0.75, 0.65)
    yield gated("a publish", "True rate 0.9", 0.9, 0.9, most=0.01, calls=100)
    yield gated("a publish", "True rate 0.85", 0.85, 0.85, most=0.01, calls=250)
    yield gated("a publish", "True rate 0.75", 0.75, 0.75, least=0.99, calls=250)


def critical_cases():
    for before, after in ((0.99, 0.99), (0.95, 0.95), (1, 0.8)):
        change = f"None, at {before:.0%}" if before == after else f"100% to {after:.0%}"
        run = partial(suite, [before], [after], critical=True)
        yield Row("The base", "One critical case", change, run)


def rows():
    return [*against_the_base(), *against_a_record(), *gates(), *critical_cases()]


def measure(row, trials, seed=1):
    """The share of runs that are red, and the mean number of calls."""
    chance = random.Random(seed).random
    runs = [row.run(chance=chance) for _ in range(trials)]
    return tuple(sum(column) / trials for column in zip(*runs, strict=True))


def required(row):
    said = [f"at least {row.least:.0%}"] * bool(row.least) + [f"at most {row.most:.0%}"] * (
        row.most < 1
    )
    return "; ".join(said + [f"{row.calls or 0:,} calls"] * bool(row.calls))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    args, every, table = parser.parse_args(), rows(), []
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(measure, trials=args.trials, seed=args.seed), every)
        for row, (red, calls) in zip(every, results, strict=True):
            met = row.least <= red <= row.most and calls <= (row.calls or calls)
            verdict = required(row) + ("" if met else " MISSED")
            table.append((*row[:3], f"{red:.2%}", f"{calls:,.0f}", verdict))
    headings = ("Against", "Cases", "Change", "Red", "Mean calls", "Required")
    print(tabulate(table, headings, "github", disable_numparse=True))
    return any(line[-1].endswith("MISSED") for line in table)


if __name__ == "__main__":
    sys.exit(main())
