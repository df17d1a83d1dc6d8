"""How many seeded edits to real prompts go red after `dna-ci init`.

    python -m benchmarks.keeps [--edits 10] [--seed 1] [--show] FILE...

Each file is committed to a repository of its own. Every edit is made to a rule that `init` guarded,
and is judged by `dna-ci check`. Exits 1 if over 5% of the cosmetic edits go red, or under 95% of
the changes of meaning. With `--versions`, the files are the versions of one prompt, oldest first,
and the checks that each next version breaks are printed.
"""

import argparse
import io
import json
import random
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from itertools import pairwise
from pathlib import Path

import yaml

from dna_ci.cli.main import main as dna_ci

PROMPT = Path("prompt.md")
# Takes the prompt's text before a rule, the rule and the rest. Gives None if it does not apply.
Edit = Callable[[random.Random, str, str, str], str | None]
_WORD = r"(?<![^\s(*])[A-Za-z][a-z]{3,}(?=[.,;:)*]*(?:\s|$))"
_SMALL_WORDS = {
    r"\bthe\b": "a",
    r"\ban?\b(?= )": "the",
    r" the\b": "",
    r" that\b": "",
    r"\b([Dd])o not\b": r"\1on't",
    r"\b([Dd])on't\b": r"\1o not",
    r"^(?=Never|Always|Do not|Use|Keep)": "Please ",
    r"\b(must|should|is|are)\b(?! not)": r"\1 also",
    r"\bif\b": "when",
    r"\bNever\b": "Do not",
    r"\.$": "!",
    r",(?= )": "",
}
_NEGATIONS = {
    r"(?i)\bnever\b": "always",
    r"(?i)\balways\b": "never",
    r"(?i)\b(?:do not|don't|never)\s+": "",
    r"(?i)\s+not\b": "",
    r"(?i)\b(must|should|is|are|can|will)\b(?!\s+(?:not|never)|')": r"\1 not",
    r"\bwithout\b": "with",
}
_SOFTER = {
    r"(?i)\b(?:must|should)\b(?!\s+(?:not|never))": "may",
    r"(?i)\balways\b": "usually",
    r"(?i)\bnever\b": "rarely",
    r"(?i)\b(?:do not|don't)\b": "try not to",
}


def _in_rule(patterns: dict[str, str | Callable[[re.Match[str]], str]]) -> Edit:
    def edit(rng: random.Random, before: str, rule: str, after: str) -> str | None:
        found = [(m, new) for old, new in patterns.items() for m in re.finditer(old, rule)]
        if not found:
            return None
        match, new = rng.choice(found)
        text = match.expand(new) if isinstance(new, str) else new(match)
        return before + rule[: match.start()] + text + rule[match.end() :] + after

    return edit


def typo(rng: random.Random, before: str, rule: str, after: str) -> str | None:
    def slip(match: re.Match[str]) -> str:
        word, at = match[0], rng.randrange(1, len(match[0]) - 1)
        middle = rng.choice([word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2]])
        middle = rng.choice("aeionrst") + word[at + 1] if rng.random() < 0.25 else middle
        return word[:at] + middle + word[at + 2 :]

    return _in_rule({_WORD: slip})(rng, before, rule, after)


def rewrap(rng: random.Random, before: str, rule: str, after: str) -> str | None:
    """Wraps each line of the prompt, or fills each paragraph with no regard to its lists."""
    width, gap = rng.randrange(40, 120), rng.choice(["\n", "\n\n"])
    parts = (before + rule + after).split(gap)
    return gap.join(textwrap.fill(part, width, break_long_words=False) for part in parts)


def markdown(rng: random.Random, before: str, rule: str, after: str) -> str | None:
    marks = [r"**\g<0>**", r"_\g<0>_", r"`\g<0>`", lambda match: match[0].upper()]
    return _in_rule({_WORD: rng.choice(marks)})(rng, before, rule, after)


def exception(rng: random.Random, before: str, rule: str, after: str) -> str | None:
    added = rng.choice([", unless the user insists", " except on Fridays", " for new accounts"])
    return before + rule[:-1] + added + "." + after if rule.endswith(".") else None


COSMETIC = {"typo": typo, "re-wrap": rewrap, "small word": _in_rule({**_SMALL_WORDS})}
COSMETIC |= {"markdown": markdown}
MEANING = {
    "number": _in_rule({r"\d+": lambda match: str(int(match[0]) * 2 + 1)}),
    "negation": _in_rule({**_NEGATIONS}),
    "deletion": lambda rng, before, rule, after: before + after,
    "softening": _in_rule({**_SOFTER}),
    "exception": exception,
}


def run(*args: str) -> tuple[int, dict]:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
        code = dna_ci([*args, "--json"])
    return code, json.loads(out.buffer.getvalue())


@contextmanager
def started(text: str) -> Iterator[list[str]]:
    """Works in a repository that has the prompt and its suite, and gives the guarded rules."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        git = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.invalid"]
        subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
        PROMPT.write_text(text, encoding="utf-8")
        run("init", str(PROMPT))
        subprocess.run([*git, "add", "-A"], check=True)
        subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "-m", "Start"], check=True)
        assert run("check")[0] == 0
        cases = yaml.safe_load(Path("dna-ci.yaml").read_bytes())["cases"]
        yield [case["checks"][0]["value"] for case in cases]


def failures(text: str) -> list[str]:
    PROMPT.write_text(text, encoding="utf-8")
    code, report = run("check")
    cases = (case for suite in report["suites"] for case in suite["cases"])
    found = [failure["detail"] for case in cases for failure in case["failures"]]
    assert code == bool(found), report
    return found


def trials(text: str, edits: int, rng: random.Random) -> Iterator[tuple[str, bool, str]]:
    """The kind of each edit, whether it went red, and the reasons or else the rule."""
    with started(text) as rules:
        spaced = (r"[\s>]+".join(map(re.escape, rule.split())) for rule in rules)
        places = [found for pattern in spaced if (found := re.search(pattern, text))]
        for kind, edit in (COSMETIC | MEANING).items():
            tries = (rng.choice(places) for _ in range(edits * 5))
            made = ((m[0], edit(rng, text[: m.start()], m[0], text[m.end() :])) for m in tries)
            distinct = {new: rule for rule, new in made if new not in (None, text)}
            for new, rule in list(distinct.items())[:edits]:
                found = failures(new)
                yield kind, bool(found), "; ".join(found) or rule


def replay(texts: list[str]) -> None:
    for number, (old, new) in enumerate(pairwise(texts), 2):
        with started(old) as rules:
            found = failures(new)
        print(f"version {number}: {len(found)} of {len(rules)} checks fail", *found, sep="\n  ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--edits", type=int, default=10, help="Of each kind, to each file.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="Print each wrong verdict.")
    parser.add_argument("--versions", action="store_true")
    args = parser.parse_args()
    texts = [file.read_text(encoding="utf-8") for file in args.files]
    if args.versions:
        replay(texts)
        return 0
    rng, made, red = random.Random(args.seed), Counter(), Counter()
    for kind, is_red, said in (each for text in texts for each in trials(text, args.edits, rng)):
        for name in kind, "cosmetic" if kind in COSMETIC else "meaning":
            made[name], red[name] = made[name] + 1, red[name] + is_red
        if args.show and is_red == (kind in COSMETIC):
            print(f"{kind}: {said}")
    for name in (*COSMETIC, "cosmetic", *MEANING, "meaning"):
        print(
            f"{name:<11}{red[name]:>5} of {made[name]:<5}red {red[name] / (made[name] or 1):7.1%}"
        )
    return red["cosmetic"] > 0.05 * made["cosmetic"] or red["meaning"] < 0.95 * made["meaning"]


if __name__ == "__main__":
    sys.exit(main())
