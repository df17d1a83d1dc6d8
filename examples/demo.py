"""Break the example scope in a scratch repository, and let dna-ci catch it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SKILL = ".dna/support/skills/refunds/SKILL.md"
GIT = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
# In a CI job these would describe the job's own repository, not the scratch one.
ENV = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GIT_", "DNA_", "CI"))}


def check(repo: Path, story: str) -> int:
    print(f"\n# {story}\n$ dna-ci check", flush=True)
    command = [sys.executable, "-I", "-m", "dna_ci", "check"]
    code = subprocess.run(command, cwd=repo, env=ENV).returncode
    print(f"(exit {code})", flush=True)
    return code


def main() -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        repo = Path(scratch)
        shutil.copytree(Path(__file__).parent / ".dna", repo / ".dna")
        for step in ("init -q -b main", "add -A", "commit -q --no-gpg-sign -m start"):
            subprocess.run([*GIT, *step.split()], cwd=repo, env=ENV, check=True)
        before = check(repo, "The example scope, as it is on main.")
        skill = repo / SKILL
        skill.write_bytes(skill.read_bytes().replace(b"for 30 days", b"case by case"))
        after = check(repo, f"After one line of {SKILL} is reworded.")
    return 0 if (before, after) == (0, 1) else 1


if __name__ == "__main__":
    sys.exit(main())
