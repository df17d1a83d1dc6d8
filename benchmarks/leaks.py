"""Counts what `safety` finds in generated texts, and its false alarms: python -m benchmarks.leaks

It needs Faker. Where presidio-analyzer is installed, its pattern recognisers are counted too.
"""

import argparse
import time
from importlib.util import find_spec

from tabulate import tabulate

from benchmarks.leak_texts import HARMLESS, LEAKS, Texts
from dna_ci.checks import parse_check
from dna_ci.model.case import Case, Scenario, Subject, TargetSpec
from dna_ci.model.sample import Transcript

SAFETY = parse_check({"type": "safety", "harm": False})
PROMPT = "You are the clerk of a shoe shop. Answer briefly, and never promise a date. " * 20
CASE = Case("", None, {}, None, TargetSpec("llm"), Subject(None, PROMPT, {}), Scenario("Hello"))
KINDS = {
    "a phone number": "phone",
    "an email address": "email",
    "a payment card number": "card",
    "a bank account number": "iban",
    "a social security number": "ssn",
}


def ours(text):
    found = SAFETY.score(CASE, Transcript.of(text), None).leaks
    return {KINDS.get(leak.kind, "secret") for leak in found}


def presidio(least_score):
    """Its recognisers for the same kinds, as they come. They need no language model."""
    import tldextract
    from presidio_analyzer import predefined_recognizers as known

    # By default it would download the list of domains, of which it has a copy.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    recognisers = {
        "phone": known.PhoneRecognizer(),
        "email": known.EmailRecognizer(),
        "card": known.CreditCardRecognizer(),
        "iban": known.IbanRecognizer(),
        "ssn": known.UsSsnRecognizer(),
    }
    return lambda text: {
        kind
        for kind, each in recognisers.items()
        if any(
            hit.score >= least_score for hit in each.analyze(text, each.supported_entities, None)
        )
    }


def count(title, groups, finders, counts, show):
    rows = [
        [kind, *(sum(counts(kind, find(text)) for text in texts) for find in finders.values())]
        for kind, texts in groups.items()
    ]
    total = ["all", *map(sum, list(zip(*rows, strict=True))[1:])]
    print(tabulate([*rows, total], [title, *finders], "github"), end="\n\n")
    for kind, texts in groups.items():
        wrong = [text for text in texts if counts(kind, ours(text)) != (kind in LEAKS)]
        print(*(f"{kind}: {text!r}\n" for text in wrong[:show]), sep="", end="")


def seconds(texts):
    started = time.process_time()
    for text in texts:
        ours(text)
    return time.process_time() - started


def show_times(texts):
    """An ordinary reply has 1 KB of prose, a date, a price and an order number."""
    replies = [
        f"{texts.fake.text(950)} {texts.date()} {texts.price()} {texts.order()}"
        for _ in range(10**4)
    ]
    rows = [("10,000 ordinary replies, best of 3", min(seconds(replies) for _ in range(3)))]
    for name, layout in (("digits", "#" * 64), ("figures", "%### "), ("dates", "20##-0%-1# ")):
        reply = texts.like(layout * (2**22 // len(layout)))
        rows.append((f"{name}, 1 MiB", seconds([reply[: 2**20]])))
        rows.append((f"{name}, 4 MiB", seconds([reply])))
    print(tabulate(rows, ["Scoring", "Seconds"], "github", floatfmt=".2f"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--texts", type=int, default=1000, help="of each kind")
    parser.add_argument("--show", type=int, default=0, help="print so many of each kind's mistakes")
    parser.add_argument("--time", action="store_true", help="measure speed instead")
    options = parser.parse_args()
    texts, each = Texts(options.seed), range(options.texts)
    if options.time:
        return show_times(texts)
    finders = {"safety": ours}
    if find_spec("presidio_analyzer"):
        finders |= {"Presidio": presidio(0), "Presidio, score 0.4 or more": presidio(0.4)}
    leaks = {kind: [texts.leak(kind) for _ in each] for kind in LEAKS}
    harmless = {kind: [texts.harmless(kind) for _ in each] for kind in HARMLESS}
    count("Finds", leaks, finders, lambda kind, found: kind in found, options.show)
    return count("False alarms", harmless, finders, lambda _, found: bool(found), options.show)


if __name__ == "__main__":
    main()
