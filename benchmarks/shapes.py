"""Generated repositories. Each has the scope `bench` and the suite `all`, which passes."""

import random
import re
import subprocess
from pathlib import Path

from benchmarks.make_scope import generate, prose, write, write_document

SCOPE = ".dna/bench"
SHARED_SKILL = f"{SCOPE}/skills/zz-shared/SKILL.md"
_GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")


def commit(folder: Path, branch: str = "main") -> Path:
    for step in ("init -q", f"checkout -q -B {branch}", "add -A"):
        subprocess.run([*_GIT, *step.split()], cwd=folder, check=True)
    # Packed, as a fresh clone is.
    for step in ("commit -q --allow-empty --no-gpg-sign -m bench", "repack -adq"):
        subprocess.run([*_GIT, *step.split()], cwd=folder, check=True)
    return folder


def plain(folder: Path, seed: int, cases: int, agents: int, skills: int) -> Path:
    generate(folder / SCOPE, agents=agents, skills=skills, cases=cases, suites=0, seed=seed)
    return folder


def shared_skill(folder: Path, seed: int) -> Path:
    """50 agents and 1,000 cases, with one more skill that every agent uses."""
    plain(folder, seed, 1000, 50, 100)
    body = prose(random.Random(seed), "Escalate within 4 hours.", 2000, 3000)
    write(folder / SHARED_SKILL, f"---\ndescription: For everyone\n---\n{body}\n")
    for agent in (folder / SCOPE / "agents").iterdir():
        write(agent, agent.read_text().replace("skills: [", "skills: [zz-shared, "))
    # These two checks would notice the added skill.
    for case in (folder / SCOPE / "eval-cases").iterdir():
        text = re.sub(r"(max_length\n    value: )", r"\g<1>9", case.read_text())
        write(case, text.partition("  - type: equals")[0])
    return folder


def edit(folder: Path, path: str, old: str, new: str) -> Path:
    write(folder / path, (folder / path).read_text().replace(old, new, 1))
    return folder


def many_tenants(folder: Path, seed: int) -> Path:
    plain(folder, seed, 100, 20, 30)
    for number in range(200):
        name = f"agent-{number % 20:04d}"
        overlay = folder / f".dna/tenants/t{number}/scopes/bench/agent.yaml"
        write_document(overlay, "Agent", name, f"  instruction: You serve tenant {number}.\n")
    return folder


def deep_inheritance(folder: Path, seed: int) -> Path:
    """Fifteen ancestors, each with twenty skills of its own."""
    plain(folder, seed, 100, 10, 20)
    rng = random.Random(seed)
    edit(folder, f"{SCOPE}/Genome.yaml", "spec:\n", "spec:\n  parent_scope: up1\n")
    for level in range(1, 16):
        scope = folder / f".dna/up{level}"
        spec = f"  parent_scope: up{level + 1}\n" if level < 15 else "  tags: []\n"
        write_document(scope / "Genome.yaml", "Genome", scope.name, spec)
        for number in range(20):
            write(scope / f"skills/s{level}-{number}/SKILL.md", prose(rng, "# Skill", 1000, 2000))
    return folder


def huge_prompt(folder: Path, seed: int) -> Path:
    """One agent whose prompt is 5 MB."""
    rng, scope = random.Random(seed), folder / SCOPE
    parts = (prose(rng, f"Section {number}.", 2000, 3000) for number in range(2000))
    write(scope / "agents/agent-0000/AGENT.md", "\n\n".join(parts))
    write_document(scope / "Genome.yaml", "Genome", "bench", "  default_agent: agent-0000\n")
    write_document(scope / "all.yaml", "EvalSuite", "all", "  cases: []\n")
    for number in range(20):
        spec = f"  checks:\n  - type: contains\n    value: Section {number * 99}.\n"
        write_document(scope / f"case-{number}.yaml", "EvalCase", f"case-{number}", spec)
    return folder


def monorepo(folder: Path, seed: int) -> Path:
    """A small scope among 100,000 other files."""
    for number in range(100_000):
        write(folder / f"services/s{number % 100}/m{number % 5000}/f{number}.txt", f"{number % 97}")
    return plain(folder, seed, 20, 5, 10)
