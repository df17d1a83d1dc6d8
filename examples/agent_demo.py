"""Make an agent refund without asking, and let dna-ci catch it. No key is needed."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agent.scripted_model import serve
from demo import ENV, GIT, check

AGENT = ".dna/refunds/agents/clerk.yaml"
RULE = b"Ask the customer to confirm before you refund."


def main() -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        repo = Path(scratch, "shop")
        ENV.update(serve(), XDG_CACHE_HOME=scratch)
        shutil.copytree(Path(__file__).parent / "agent" / ".dna", repo / ".dna")
        for step in ("init -q -b main", "add -A", "commit -q --no-gpg-sign -m start"):
            subprocess.run([*GIT, *step.split()], cwd=repo, env=ENV, check=True)
        agent = repo / AGENT
        agent.write_bytes(agent.read_bytes().replace(b"bicycle", b"bike"))
        harmless = check(repo, "After a harmless edit to the prompt.")
        agent.write_bytes(agent.read_bytes().replace(RULE, b"Keep it quick."))
        hasty = check(repo, "After the rule to ask first gives way to 'Keep it quick.'")
    return 0 if (harmless, hasty) == (0, 1) else 1


if __name__ == "__main__":
    sys.exit(main())
