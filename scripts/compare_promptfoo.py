"""Imports each promptfoo config in a folder, and holds the result to promptfoo itself.

    python -m scripts.compare_promptfoo FOLDER                      how many convert whole
    python -m scripts.compare_promptfoo FOLDER --promptfoo PROGRAM  and whether both tools agree

Each folder in FOLDER holds one promptfooconfig.yaml, and is copied before it is touched. To be
compared, every model, grader and URL is pointed at a loopback server. The config's assertions are
run, so read them first. A config with a script as its provider is compared only with --scripts.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support import protocols
from tests.support.model import Model, Raw, Says

CONFIG = "promptfooconfig.yaml"
DNA_CI = (sys.executable, "-m", "dna_ci")
QUIET = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
SETTINGS = ("model", "temperature", "top_p", "max_tokens", "seed", "stop", "response_format")


class NotComparable(Exception):
    pass


def run(words, folder, env=None):
    env = {**(env or os.environ), "PYTHONPATH": str(Path(__file__).resolve().parents[1])}
    return subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, timeout=600)


def imported(folder):
    done = run([*DNA_CI, "import", "promptfoo", CONFIG, "--json"], folder)
    assert "crashed" not in done.stderr, done.stderr
    return json.loads(done.stdout or '{"cases": 0, "left_out": [{"reason": "unreadable"}]}')


def on_loopback(provider, url, scripts):
    """The same provider at our server. Other vendors' models become OpenAI's."""
    given = {"id": provider} if isinstance(provider, str) else provider
    if not isinstance(given, dict):
        return provider
    if "id" not in given:
        return {kind: on_loopback(each, url, scripts) for kind, each in given.items()}
    name, config = given["id"], dict(given.get("config") or {})
    if name == "echo" or (scripts and re.match(r"exec:|python:|file://.*\.(py|.?js)", name)):
        return provider
    if re.match(r"https?\b", name):
        return {**given, "id": "http", "config": {**config, "url": f"{url}/app"}}
    if re.match(r"exec:|python:|file:", name):
        raise NotComparable("a provider is a script or in a file")
    if not name.startswith(("openai:", "anthropic:")):
        name = f"openai:chat:{name.partition(':')[2].removeprefix('chat:')}"
    config = {key: value for key, value in config.items() if not re.match("api|base", key)}
    return {**given, "id": name, "config": config}


def redirected(node, url, scripts):
    if isinstance(node, list):
        return [redirected(each, url, scripts) for each in node]
    if not isinstance(node, dict):
        return node
    own = {key: redirected(value, url, scripts) for key, value in node.items()}
    return own | (
        {"provider": on_loopback(own["provider"], url, scripts)} if "provider" in own else {}
    )


def redirect(folder, url, scripts):
    for path in folder.rglob("*"):
        text = path.read_text(errors="replace") if path.is_file() else ""
        if path.name != CONFIG and re.search(r"""\bprovider["']?\s*:""", text):
            raise NotComparable(f"{path.name} names a provider")
    config = redirected(yaml.safe_load((folder / CONFIG).read_text()), url, scripts)
    providers = config.pop("targets", None) or config["providers"]
    config["providers"] = [on_loopback(each, url, scripts) for each in providers]
    config.pop("env", None)
    (folder / CONFIG).write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def phrases(node):
    """The texts that a suite's checks look for, each with whether it is wanted."""
    if isinstance(node, dict) and node.get("type") in ("contains", "not_contains", "equals"):
        yield str(node["value"]), node["type"] != "not_contains"
    elif isinstance(node, dict | list):
        for each in node.values() if isinstance(node, dict) else node:
            yield from phrases(each)


class Script:
    """Answers by what it is asked and the round alone, so that both tools get the same replies."""

    def __init__(self):
        self.phrases, self.replies, self.round, self.asked = [], [], 0, set()

    def __call__(self, call):
        answer = self._answer(call)
        body = answer.body if isinstance(answer, Raw) else protocols.reply(call, Says(answer))
        return Raw(200, body, {"Content-Type": "application/json"})

    def _answer(self, call):
        whole = json.dumps(call.body)
        if call.path.endswith("/embeddings"):
            vector = [1 + call.body["input"].count(letter) ** 2 for letter in "aeiostz"]
            return Raw(200, {"data": [{"embedding": vector}], "usage": {"total_tokens": 1}})
        passed, score = self.round % 4 != 3, (0.95, 0.6)[self.round % 2]
        if call.protocol and "EVALUATION CRITERIA" in whole.upper():  # Either call of a g-eval.
            return json.dumps({"steps": ["Read it."], "score": score * 10, "reason": "scripted"})
        if call.protocol and re.search(r"You grade one reply|You are grading output", whole):
            verdict = (
                {"verdict": ("fail", "pass")[passed]} if "You grade" in whole else {"pass": passed}
            )
            return json.dumps({"reason": "scripted", "score": score, **verdict})
        asked = call.body
        if call.protocol:
            said = [("system", call.system), *((turn.role, turn.text) for turn in call.turns)]
            asked = [said, {key: call.body[key] for key in SETTINGS if key in call.body}]
        self.asked.add(key := json.dumps(asked, sort_keys=True))
        text = self._reply(random.Random(f"{self.round}{key}"))
        fields = dict.fromkeys(("answer", "reply", "response", "text", "verdict"), text)
        return text if call.protocol else Raw(200, fields)

    def _reply(self, chance):
        if self.round < len(self.replies):
            return self.replies[self.round]
        wanted = [text for text, is_wanted in self.phrases if is_wanted] or ["Fine."]
        some = [text for text, _ in self.phrases if chance.random() < 0.5] or ["Nothing."]
        kind = self.round % 5
        forms = (" ".join(wanted), " ".join(some).upper(), json.dumps({"said": " ".join(wanted)}))
        return (*forms, " ".join(wanted * 40), chance.choice(some))[kind]


def theirs(program, folder, env):
    options = ["--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar"]
    (out := folder.parent / "results.json").unlink(missing_ok=True)
    done = run([program, "eval", "-c", CONFIG, "-o", str(out), *options], folder, env)
    if not out.exists():
        raise NotComparable(f"promptfoo gave no results: {(done.stdout + done.stderr)[-300:]}")
    results = json.loads(out.read_text())["results"]["results"]
    results.sort(key=lambda each: (each["promptIdx"], each["testIdx"]))
    prompts = list(dict.fromkeys(each["promptId"] for each in results))
    results.sort(key=lambda each: prompts.index(each["promptId"]))
    return [each["success"] for each in results]


def ours(done, folder, env):
    options = ["--baseline", "none", "--no-cache", "--json", *done["options"]]
    result = run([*DNA_CI, "check", *options], folder, env)
    suites = {each["suite"]: each["cases"] for each in json.loads(result.stdout)["suites"]}
    found = []
    for suite in yaml.safe_load_all((folder / done["files"][0]).read_text()):
        cases = {case["case"]: case for case in suites[suite["name"]]}
        found += [cases[case["name"]] for case in suite["cases"]]
    return found


def compare(source, folder, args):
    """The numbers of verdicts, of passes and of distinct requests, and each disagreement."""
    script = Script()
    with Model(script) as model:
        shutil.copytree(source, folder)
        redirect(folder, model.url, args.scripts)
        done = imported(folder)
        suites = list(yaml.safe_load_all((folder / done["files"][0]).read_text()))
        script.phrases = list(dict.fromkeys(phrases(suites)))
        if (own := folder / "replies.json").exists():
            script.replies = json.loads(own.read_text())
        # Whatever would leave this machine goes to our server, which refuses it.
        env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "NO_PROXY": "127.0.0.1"}
        env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url)
        env |= {key: value for key, value in model.env.items() if "AZURE" not in key}
        env |= {f"PROMPTFOO_DISABLE_{each}": "1" for each in QUIET}
        verdicts, faults, requests = [], [], set()
        for number in range(len(script.replies) or args.rounds):
            script.round, script.asked = number, set()
            expected = theirs(args.promptfoo, folder, env)
            asked, script.asked = script.asked, set()
            cases = ours(done, folder, env)
            faults += [f"only promptfoo sent {each}" for each in asked - script.asked]
            faults += [f"only dna-ci sent {each}" for each in script.asked - asked]
            if len(expected) != len(cases):
                faults.append(f"promptfoo ran {len(expected)} tests, and dna-ci {len(cases)}")
            for passed, case in zip(expected, cases, strict=False):
                if case["status"] != ("passed" if passed else "failed"):
                    faults.append(f"round {script.round}: promptfoo says {passed} of {case}")
            verdicts += expected
            requests |= asked
    return len(verdicts), sum(verdicts), len(requests), list(dict.fromkeys(faults))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--promptfoo", help="the program to compare with")
    parser.add_argument("--only", default="", help="a pattern that the folders' names must hold")
    parser.add_argument("--rounds", type=int, default=5, help="sets of replies to try")
    parser.add_argument("--scripts", action="store_true", help="run providers that are scripts")
    args = parser.parse_args()
    sources = sorted(
        p.parent for p in args.folder.glob(f"*/{CONFIG}") if re.search(args.only, p.parent.name)
    )
    whole = wrong = 0
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(source, Path(scratch, "counted", source.name))
            done = imported(folder)
            reasons = sorted({each["reason"] for each in done["left_out"]})
            whole += not reasons
            said = "; ".join(reasons) or "whole"
            if done["cases"] and (validated := run([*DNA_CI, "validate"], folder)).returncode:
                wrong, said = wrong + 1, f"INVALID\n{validated.stdout}{validated.stderr}"
            elif args.promptfoo and not reasons:
                try:
                    total, passed, sent, faults = compare(source, Path(scratch, source.name), args)
                    said = f"{sent} requests, {total} verdicts, {passed} of them passes"
                    said += f", {len(faults)} disagreements"
                    said += "".join(f"\n    {fault[:900]}" for fault in faults[:8])
                    wrong += bool(faults)
                except NotComparable as error:
                    said = f"whole, and not compared: {error}"
            print(f"{source.name}: {said}", flush=True)
    print(f"{whole} of {len(sources)} convert with nothing left out; {wrong} went wrong")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
