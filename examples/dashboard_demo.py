"""Open the dashboard on a scratch repository with some history. No key is needed.

Arguments go to `dna-ci serve`. The repository is deleted when the server stops.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path

from agent.scripted_model import serve
from dashboard.shop_model import answer
from demo import ENV

AGENT = ".dna/bike-shop/agents/support.yaml"
DNA_CI = [sys.executable, "-I", "-m", "dna_ci"]
# Each commit of the past: its message, the words of the lines that its prompt lacks, and how a
# publish of it ends. The last one is left for you to publish.
PAST = (
    ("Start the support agent", ("Express", "Students"), 0),
    ("Shorten the prompt", ("Express", "abroad", "battery", "Saturday", "Students"), 23),
    ("Bring the lost facts back, and add express orders", ("Students",), 0),
    ("Add the discount for students", (), None),
)


def run(repo: Path, *command: str, expect: tuple[int, ...] = (0,)) -> None:
    done = subprocess.run(command, cwd=repo, env=ENV, capture_output=True, text=True)
    if done.returncode not in expect:
        sys.exit(f"{' '.join(command)} exited {done.returncode}\n{done.stdout}{done.stderr}")


def build(repo: Path) -> None:
    shutil.copytree(Path(__file__).parent / "dashboard" / ".dna", repo / ".dna")
    run(repo, "git", "init", "-q", "-b", "main")
    run(repo, "git", "config", "user.name", "demo")
    run(repo, "git", "config", "user.email", "demo@example.invalid")
    lines = (repo / AGENT).read_text(encoding="utf-8").splitlines(keepends=True)
    for message, lacking, publish in PAST:
        kept = (line for line in lines if not any(word in line for word in lacking))
        (repo / AGENT).write_text("".join(kept), encoding="utf-8")
        run(repo, "git", "add", "-A")
        run(repo, "git", "commit", "-q", "--no-gpg-sign", "-m", message)
        run(repo, *DNA_CI, "check", "--record", expect=(0, 1, 23))
        if publish is not None:
            run(repo, *DNA_CI, "agent", "publish", "support", expect=(publish,))


def open_dashboard(repo: Path) -> int:
    command = [*DNA_CI, "serve", *sys.argv[1:]]
    with subprocess.Popen(command, cwd=repo, env=ENV, stdout=subprocess.PIPE, text=True) as server:
        with suppress(KeyboardInterrupt):
            address = server.stdout.readline().strip()
            print(address, flush=True)
            if address and sys.stdout.isatty():
                webbrowser.open(address)
            return server.wait()
        server.terminate()
    return 0


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        repo = Path(scratch, "bike-shop")
        ENV.update(serve(answer), XDG_CACHE_HOME=scratch)
        print(f"Making a little history in {repo}", file=sys.stderr, flush=True)
        build(repo)
        return open_dashboard(repo)


if __name__ == "__main__":
    sys.exit(main())
