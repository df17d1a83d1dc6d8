"""Times the HTML report of a large experiment: writing it, and using it in Chromium.

python -m benchmarks.html_report [--sizes 100 10000] [--runs 5]
"""

import argparse
import random
import shutil
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from tabulate import tabulate

from dna_ci.comparison.report import Answer, CaseReport, CheckResult, Report, SuiteReport
from dna_ci.report import html

WORDS = [
    "refund",
    "order",
    "receipt",
    "days",
    "seats",
    "export",
    "invoice",
    "account",
    "plan",
    "limit",
    "support",
    "hours",
]
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
COLUMNS = ("Items", "File (MB)", "Write (ms)", "Open (ms)", "Filter (ms)", "First search (ms)")


def item(number, rng):
    """A question of 20 words, and on each side a reply of 60 with two checks. A tenth broke."""

    def words(size):
        return " ".join(rng.choices(WORDS, k=size))

    def answer(status):
        passed, labels = status == "passed", ("reference_match", "helpful")
        checks = tuple(CheckResult(label, passed, passed, None, words(10)) for label in labels)
        return (Answer(status, output=words(60), checks=checks),)

    status, change = ("passed", "unchanged") if number % 10 else ("failed", "regression")
    said = {"input": words(20), "answers": answer(status), "base_answers": answer("passed")}
    about = {"target_type": "llm", "tags": (rng.choice(WORDS),)}
    return CaseReport(f"item-{number}", status, "passed", change, **about, **said)


def visit(browser, path, size):
    """The processor time of the page's process for each step, which a busy machine leaves alone."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    steps = (
        lambda: page.goto(path.as_uri()),
        lambda: page.select_option("#result", "passed"),
        lambda: page.fill("#search", f"item-{size - 1}"),
    )
    spent = [0]
    for step in steps:
        step()
        page.evaluate(PAINTED)
        metrics = session.send("Performance.getMetrics")["metrics"]
        spent += (each["value"] for each in metrics if each["name"] == "ProcessTime")
    assert page.locator(".reading .name").all_inner_texts() == [f"item-{size - 1}"]
    page.close()
    return [(after - before) * 1000 for before, after in pairwise(spent)]


def measure(browser, size, runs):
    rng = random.Random(0)
    items = SuiteReport("shop", ".dna", "quality", tuple(item(n, rng) for n in range(size)))
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "report.html"), time.process_time()
        path.write_text(html.render(Report(experiments=(items,))), encoding="utf-8")
        written = (time.process_time() - start) * 1000
        visits = zip(*(visit(browser, path, size) for _ in range(runs)), strict=True)
        megabytes = round(path.stat().st_size / 1e6, 1)
    return [size, megabytes, round(written), *(round(median(each)) for each in visits)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [measure(browser, size, args.runs) for size in args.sizes]
    print(tabulate(rows, COLUMNS, "github"))


if __name__ == "__main__":
    main()
