"""Reports for the renderers: one with every kind of finding, a large one, and hostile ones."""

import random
import typing

from dna_ci.comparison import report as v
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.sample import Usage
from dna_ci.report.markdown import Links

HEAD, BASE, TRUSTED = "4e1c9a2b" * 5, "b70d3f5c" * 5, "9d8e7f60" * 5
REPOSITORY = "https://forge.example/dev/shop"
LINKS = Links(f"{REPOSITORY}/blob/{HEAD}", f"{REPOSITORY}/actions/runs/7")
SKILL = ".dna/shop/skills/refunds/SKILL.md"
HUNK = v.Hunk(
    SKILL,
    5,
    (
        v.DiffLine(" ", "## Refunds"),
        v.DiffLine("-", "Refunds are accepted for 30 days."),
        v.DiffLine("+", "Refunds are accepted case by case.", unguarded=True),
    ),
)
LOST = v.Failure("contains", "30 days", "text does not contain '30 days'", 8)
GATE = v.Gate("shop", "quality", "pass_rate", 0.8, 0.9, True, items=20)


def case(name, status="passed", before="passed", change="unchanged", **fields):
    fields.setdefault("failures", (LOST,) if status == "failed" else ())
    path = f".dna/shop/eval-cases/{name}.yaml"
    return v.CaseReport(name, status, before, change, path=path, agent="clerk", **fields)


def regression(name, hunk=0):
    cause = v.Cause("Refunds are accepted case by case.", SKILL, 5 + hunk, hunk)
    return case(name, "failed", change="regression", failures=(LOST._replace(cause=cause),))


def prompt(agent, tenant=None, change="changed", hunks=(0,)):
    return v.PromptChange("shop", ".dna", agent, tenant, change, (SKILL,), 1200, 1201, hunks)


def report(*cases, **fields):
    return v.Report(
        **{
            "head": v.Commit(HEAD),
            "base": v.Commit(BASE, "main"),
            "trusted": v.Commit(BASE, "main"),
            "event": "pull_request",
            "pull_request": 1,
            "scopes": ("shop",),
            "suites": (v.SuiteReport("shop", ".dna", "all", cases),) if cases else (),
            **fields,
        }
    )


def many_regressions(number):
    cases = (regression(f"case-{at}") for at in range(number))
    return report(*cases, hunks=(HUNK,), prompts=(prompt("clerk"),))


def everything():
    live = {"target_type": "llm"}
    judged = v.Failure("llm_judge", None, "The reply promises a refund that is not allowed.", 11)
    known = LOST._replace(value="thank you", new=False)
    offline = report(
        regression("refund-window"),
        case("tone"),
        case("greeting", before="failed", change="improvement"),
        case("farewell", "failed", "failed", failures=(known,)),
        case("manners", "failed", "failed", failures=(known, LOST)),
        case("gift-cards", "failed", None, "added"),
        case("ghost", "error", change="regression", error="no agent named 'greter'"),
        case("receipts", "skipped", change="removed"),
    ).suites[0]
    replies = (
        case("angry", "failed", change="regression", failures=(judged,), **live,
             output="Of course!\nAny time.", evidence=v.Evidence(8, 8, 0, 8)),
        case("jokes", "failed", evidence=v.Evidence(2, 4, 2, 4, True), failures=(judged,), **live),
        case("hours", "unaffected", None, **live),
        case("slow", "error", unanswered=True, error="the model did not answer in 60 s", **live),
    )  # fmt: skip
    missed = GATE._replace(value=0.75, passed=False, base_value=0.9, interval=(0.531, 0.888))
    spacing = v.Hunk(SKILL, 9, (v.DiffLine("-", "Be brief."), v.DiffLine("+", "Be\u00a0brief. ")))
    passages = (v.Passage("Be polite.", SKILL, 3, True), v.Passage("Ask why.", SKILL, 7, False))
    return report(
        trusted=v.Commit(TRUSTED, "main"),
        base=v.Commit(BASE, "release"),
        diagnostics=(
            Diagnostic("soul-leak", ".dna/shop/agents/clerk.yaml", 4, "the soul 'calm' reaches "
                       "an agent that names none", "name it in spec.soul", "warning"),
            Diagnostic("unknown-skill", ".dna/shop/agents/buyer.yaml", 7, "no skill named 'refund'",
                       "did you mean 'refunds'?", new=False),
        ),
        suites=(offline, v.SuiteReport("shop", ".dna", "live", replies, v.Drop(95, 78, 100, 4e-4))),
        weakened=(v.Weakened("shop", "receipts", "removed", "text does not contain 'receipt'"),),
        hunks=(HUNK, spacing),
        prompts=(
            *(prompt("clerk", tenant, hunks=(0, 1)) for tenant in (None, "acme", "zenith")),
            prompt("buyer"),
            prompt("porter", change="added", hunks=())._replace(size_before=0),
        ),
        gates=(
            missed._replace(drafts=2, failed_items=("sso", "export")),
            missed._replace(threshold=0.7, passed=True, defined_by="change"),
            v.Gate("shop", "speed", "p95_latency", 2.0, 1.234, True, "at most", items=20),
        ),
        usage=Usage(58, 12, 70123, 4210, 0.0312),
        notes=(Note("notice", "this edits the gate of 'quality'", "it counts once merged"),),
        coverage=(v.PromptCoverage("shop", ".dna", "clerk", None, 2, passages),),
    )  # fmt: skip


ATTACKS = (
    *("@victim", "@org/team", "#123", "GH-123", "o/r#1", "deadbeefcafe", "a@evil.example"),
    *("https://evil.example/x", "www.evil.example", "[x](//evil.example)", "![x](//evil.example)"),
    *(
        "<img src=x onerror=alert(1)>",
        "</details>",
        "</script>",
        "<!--",
        "-->",
        "]]>",
        "&#64;victim",
    ),
    *("`", "``", "```", "`" * 90, "\n```\n", "~~~", "|", "\\|", "\\", "'", '"', "(", ")", "[", "]"),
    *(
        "\n# title\n",
        "\n---\n",
        "\n\n",
        "\r",
        "\t",
        " ",
        "    ",
        "1. ",
        "- ",
        "> ",
        "*",
        "_",
        "$x$",
    ),
    *("\n::error::x", "::add-mask::x", ":", "##", "##[group]", "%0A", ",", "/", "../", ":tada:"),
    *("\x00", "\x1b[2J", "\x85", "\u202e", "\u200f", "\u2066", "\u2028", "\ud800", "\uffff"),
    *("word", "é", "語", "\n/close"),
)


def hostile(seed):
    """A Report of random shape, whose every string is made of attacks."""
    rng = random.Random(seed)

    def make(hint):
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hasattr(hint, "_fields"):
            return hint(*(make(field) for field in hint.__annotations__.values()))
        if origin is tuple:
            is_open = arguments[-1] is ...
            return tuple(map(make, arguments[:1] * rng.randrange(4) if is_open else arguments))
        if origin is typing.Literal:
            return rng.choice(arguments)
        if arguments:
            return make(rng.choice(arguments))
        if hint is str:
            return "".join(rng.choices(ATTACKS, k=rng.randrange(6)))
        return rng.choice(
            {int: (0, 1, 2), float: (0.0, 0.5, 1e9), bool: (True, False)}.get(hint, [None])
        )

    made = make(v.Report)._replace(hunks=tuple(make(v.Hunk) for _ in range(3)))
    return made._replace(only_cases=()) if seed % 7 else made
