"""Times `check` against a loopback model that takes 200 ms: python benchmarks/live.py"""

import argparse
import asyncio
import json
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

BODY = json.dumps({"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]})
RESPONSE = f"HTTP/1.1 200 OK\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}".encode()
LATENCY = 0.2


def write_scope(folder, cases):
    def write(path, api, kind, name, **spec):
        file = Path(folder, ".dna/shop", path)
        file.parent.mkdir(parents=True, exist_ok=True)
        envelope = {"apiVersion": f"github.com/ruinosus/dna/{api}", "kind": kind}
        file.write_text(json.dumps({**envelope, "metadata": {"name": name}, "spec": spec}))

    target, checks = {"type": "llm", "model": "mini"}, [{"type": "contains", "value": "Hello"}]
    write("Genome.yaml", "v1", "Genome", "shop", default_agent="clerk")
    write("agents/clerk.yaml", "v1", "Agent", "clerk", instruction="You are a clerk. " * 200)
    write("eval-suites/live.yaml", "eval/v1", "EvalSuite", "live", target=target)
    for name in (f"q{number}" for number in range(cases)):
        write(f"eval-cases/{name}.yaml", "eval/v1", "EvalCase", name, input=name, checks=checks)


async def answer(reader, writer):
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while headers := await reader.readuntil(b"\r\n\r\n"):
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", headers)[1]))
            await asyncio.sleep(LATENCY)
            writer.write(RESPONSE)
    writer.close()


async def timed(folder, port, args):
    """One run, from the start of the process to its end, with an empty cache."""
    url = f"http://127.0.0.1:{port}/v1"
    env = {**os.environ, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "no_proxy": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as cache:
        command = ["-m", "dna_ci", "check", "--baseline", "none", "--json", "--cache", cache]
        started = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, *command, "--concurrency", str(args.concurrency)),
            cwd=folder,
            env=env,
            stdout=asyncio.subprocess.PIPE,
        )
        out, _ = await process.communicate()
        seconds = time.perf_counter() - started
    if process.returncode or json.loads(out)["usage"]["calls"] != args.cases:
        sys.exit(f"the run did not pass with one call a case:\n{out.decode()[:2000]}")
    return seconds


async def measure(args):
    async with await asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024) as server:
        with tempfile.TemporaryDirectory() as folder:
            write_scope(folder, args.cases)
            port = server.sockets[0].getsockname()[1]
            return [await timed(folder, port, args) for _ in range(args.runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=640)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    median = statistics.median(asyncio.run(measure(args)))
    ideal = args.cases * LATENCY / args.concurrency
    print(
        f"{args.cases} cases at concurrency {args.concurrency}: {median:.2f} s,"
        f" {median / ideal:.2f}x the ideal {ideal:g} s (median of {args.runs})"
    )


if __name__ == "__main__":
    main()
