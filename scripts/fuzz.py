"""Fuzz one of our parsers with atheris. For development only; CI runs just the samples.

    pip install atheris
    python -m scripts.fuzz TARGET -max_total_time=30

The options are libFuzzer's. A target may refuse its input with its parser's own error. Anything
else is a fault: libFuzzer saves the input as `crash-*`, and it belongs in a test.
"""

import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

SKILL = b"---\nname: k\ndescription: >\n  a & b\n---\n# K\n\n- one\n## Two\n{{x}}\n"
CALL = {"type": "tool_use", "name": "f", "input": {"a": 1}, "function": {"name": "f"}}
CHOICE = {"message": {"content": "<think></think>a", "tool_calls": [CALL]}, "finish_reason": "stop"}
USAGE = {"prompt_tokens": 1, "input_tokens": 1}


def yaml_text(data):
    """Values equal PyYAML's, and tracing them changes none."""
    import yaml

    from dna_ci.documents.places import YamlText
    from dna_ci.documents.yaml_values import Yaml, YamlError

    try:
        text = data.decode().replace("\r", "").removeprefix("\ufeff")
        loaded = Yaml(text)
    except (UnicodeDecodeError, YamlError):
        return
    for root, value in zip(YamlText(text, "f").roots, loaded.documents, strict=True):
        assert repr(root.trace(value)) == repr(value) or "!!set" in text
        list(root.repeated_keys())
    if not loaded.impossible and "nan" not in text.lower():
        with suppress(yaml.YAMLError):
            assert loaded.documents == list(yaml.load_all(text, yaml.CSafeLoader))


def bundles(data):
    markers = ("SKILL.md", "AGENT.md", "GUARDRAIL.md", "SOUL.md", "soul.json", "HOOK.md")
    agent = b"---\nskills: [k]\nguardrails: [k]\nsoul: k\n---\nHi."
    _scope({f"k/{markers[sum(data[:1]) % len(markers)]}": data[1:], "a/AGENT.md": agent})


def documents(data):
    _scope({"k.yaml": data, "k/SKILL.md": SKILL, "../tenants/t/scopes/s/k.yaml": data})


def mustache(data):
    _scope({"a/AGENT.md": b"---\nskills: [k]\n---\n" + data, "k/SKILL.md": SKILL})


def _scope(files):
    """The files give diagnostics, and each prompt that composes is wholly traced."""
    from posixpath import normpath

    from dna_ci.errors import DnaCiError
    from tests.support.scopes import composer_of

    composer = composer_of({normpath(f".dna/s/{path}"): data for path, data in files.items()})
    with suppress(DnaCiError):
        assert all(found.line >= 1 for found in composer.diagnostics("s"))
        for agent in composer.agents("s"):
            prompt = composer.prompt("s", agent.name)
            assert sum(span.end - span.start for span in prompt.spans) == len(prompt.text)


def table(data):
    _dataset("a.csv", data)


def lines(data):
    _dataset("a.jsonl", data)


def _dataset(path, data):
    from dna_ci.datasets.reading import read_file
    from dna_ci.datasets.rows import BadFile
    from dna_ci.model.dataset import FileKeys

    with suppress(BadFile):
        read_file(path, data, FileKeys())


def verdict(data):
    from dna_ci.checks.grades import read_grade

    grade = read_grade(data.decode(errors="replace"), "")
    assert grade is None or 0 <= (grade.score or 0) <= 1


def replies(data):
    from dna_ci.errors import Undecided
    from dna_ci.redaction import Redactor
    from dna_ci.run import answers, masking
    from dna_ci.run.models import UNREADABLE, answer_of
    from dna_ci.run.providers import PROVIDERS

    def from_model(provider, text):
        return answer_of(provider({}).read(json.loads(text)))

    text, redactor = data.decode(errors="replace"), Redactor.from_env({"A_KEY": "12345678"})
    for reader in (answers.read, *(partial(from_model, each) for each in PROVIDERS.values())):
        try:
            reply = reader(text)
        except (*UNREADABLE, Undecided):
            continue
        answers.stand_in(reply, [])
        masking.masked(reply, redactor.error).text.encode()


def report(data):
    from dna_ci.errors import Invalid
    from dna_ci.report import markdown
    from dna_ci.report.saved import from_json

    try:
        read = from_json(data)
    except Invalid:
        return
    markdown.render(read, markdown.Links(), budget=60_000).encode()


def ledger(data):
    from dna_ci.errors import Undecided
    from dna_ci.ledger.entry import parse
    from dna_ci.ledger.layout import parse_pointer, witnessed

    with suppress(Undecided):
        parse(data, 1)
    with suppress(Undecided):
        parse_pointer(data, "head")
    witnessed(data.decode(errors="replace"))


def samples():
    """Each target with the sound inputs that fuzzing starts from."""
    from dna_ci.ledger import entry, layout
    from dna_ci.report.json_report import to_json
    from tests.support.reports import everything
    from tests.support.scopes import agent, card_kind, doc

    [saved], files = layout.extend(layout.Pointer(), b"", [entry.Draft("publish", "dev")], "n")
    written = (
        agent("instruction: |", "  Hi {{agent.name}}", "skills: [k]", "layout: default"),
        doc("EvalCase", "c", "checks:", "- &c {type: regex, value: 1.10}", "- <<: *c"),
        doc("Genome", "s", "dependencies: [{source: 'local:s', items: [{kind: Skill}]}]"),
        doc("Guardrail", "k", 'rules: ["a\\x41\\', '  b", !!str 2021-03-04]', "scope: >-", "  c"),
        card_kind("prompt_target: true"),
    )
    reply = {"choices": [CHOICE], "content": [{"type": "text", "text": "a"}, CALL], "usage": USAGE}
    return {
        yaml_text: [text.encode() for text in written],
        documents: [text.encode() for text in written],
        bundles: [*(bytes([n]) + SKILL for n in range(6)), b'\4{"a": [1, {"b": null}]}'],
        mustache: [b"{{#agentskills-skill}}{{name.0}}{{/agentskills-skill}}{{^x}}{{{.}}}{{/x}}"],
        table: [b'sep=;\nname;input;expected_facts;status\na;"b ""c""";["d"];draft\n# e\n'],
        lines: [b'{"input": [{"role": "user", "content": "a"}], "expected_facts": ["b"]}\n'],
        verdict: [b'```json\n{"reason": "a", "verdict": "pass", "score": 0.5}\n```'],
        replies: [json.dumps({**reply, "tool_calls": [CALL]}).encode()],
        report: [json.dumps(to_json(everything())).encode()],
        ledger: [*files.values(), layout.commit_message([saved]).encode()],
    }


def main(name, *options):
    import atheris

    with atheris.instrument_imports(include=["dna_ci"]):
        known = {target.__name__: (target, seeds) for target, seeds in samples().items()}
        if name not in known:
            sys.exit(f"the targets are: {', '.join(known)}")
        target, seeds = known[name]
        corpus = tempfile.mkdtemp(prefix="fuzz-")
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", *options], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:] or [""])
