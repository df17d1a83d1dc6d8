"""Seeded random `.dna` folders that use every part of the format, for comparing and for tests."""

from __future__ import annotations

import json
import random
from typing import Any

import yaml

DNA = "github.com/ruinosus/dna"
API_VERSIONS = {
    "Skill": "agentskills.io/v1",
    "Soul": "soulspec.org/v1",
    "AgentDefinition": "agents.md/v1",
    "KindDefinition": f"{DNA}/core/v1",
    "LayerPolicy": f"{DNA}/policy/v1",
    "Card": "acme.test/v1",
    "Note": "custom/v1",
}
NAMES = ("a", "b", "c")
TENANT = "t"
WORDS = (
    *("alpha", "beta", "gamma", "delta", "Refund in 30 days.", "it's", "naïve", "日本", "🙂", "no"),
    *(
        "Q&A",
        "<b>",
        '"quoted"',
        "a: b",
        "x # y",
        "back\\slash",
        "{ }",
        "}}",
        "1.10",
        "and so on " * 9,
    ),
)
GAPS = (" ", " ", " ", " ", "\n", "\n", "\n\n", "  ", "\t", " \n", "\n  ", "\n- ", "\n## ", "\n# ")
ODD_GAPS = ("\xa0", "\u2028", "\x85", "\x0c", "\n---\n", " --- ", "\n* ", "\ue000", "\n===\n")
TAGS = (
    *("{{agent.name}}", "{{{agent.description}}}", "{{agentId}}", "{{missing}}", "{{! note }}"),
    *("{{metadata.name}}", "{{spec.budget.daily}}", "{{{spec.tags}}}", "{{spec.tags.0}}"),
    *("{{soul_content}}", "{{&style_content}}", "{{{agents_content}}}", "{{{content}}}"),
    *("{{motto}}", "{{{soul_json}}}", "{{^spec.budget}}none{{/spec.budget}}", "{{> part}}"),
    *("{{{acme-card}}}", "{{{note}}}", "{{{helix-hook}}}", "{{{helix-usecase}}}"),
    *("{{{guardrails-guardrail}}}", "{{{soulspec-soul}}}", "{{=<% %>=}}<%agentId%><%={{ }}=%>"),
    "{{#agentskills-skill}}\n{{name}}: {{description}} {{{instruction}}}\n{{/agentskills-skill}}",
    "{{#agentskills-skill}}{{{references}}}{{{root_files}}}{{/agentskills-skill}}",
    "{{#guardrails-guardrail}}\n  {{#rules}}\n* {{.}}\n  {{/rules}}\n{{/guardrails-guardrail}}",
    "{{#helix-agent}}{{name}}/{{model}}/{{description}}/{{{skills}}};{{/helix-agent}}",
    "{{#acme-card}}{{name}} {{description}} {{{instruction}}}{{/acme-card}}",
)
ODD_VALUES = (None, "", 0, 7, True, [], ["a", 1], {"k": "v"}, "text/x.md", "gone.md")


def random_scope(seed: int) -> dict[str, bytes]:
    """Files by path. The scope to ask about is `s`, with the tenant `TENANT` and any of `NAMES`."""
    return _Writer(random.Random(seed)).write()


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files: dict[str, bytes] = {}

    def write(self) -> dict[str, bytes]:
        self.scope("s", 9)
        for name in NAMES[:2]:
            self.agent(".dna/s", name)
        self.put(".dna/s/text/x.md", self.text(tags=True))
        for name in ("p", "q", "_lib"):
            if self.chance(0.5):
                self.scope(name, 4)
        for folder in (f".dna/tenants/{TENANT}/scopes/s", f".dna/s/layers/tenant/{TENANT}"):
            if self.chance(0.55):
                self.documents(folder, 5)
                if self.chance(0.3):
                    self.genome(folder, "s", "other")
        for folder in ("vendor", "other"):
            self.documents(folder, 5)
        return self.files

    def chance(self, odds: float) -> bool:
        return self.rng.random() < odds

    def pick(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def some(self, **fields: Any) -> dict[str, Any]:
        kept = {key: value for key, value in fields.items() if self.chance(0.5)}
        return {k: self.pick(*ODD_VALUES) if self.chance(0.02) else v for k, v in kept.items()}

    def names(self) -> list[str]:
        return self.rng.sample((*NAMES, "missing"), self.rng.randint(1, 4))

    def text(self, *, tags: bool = False) -> str:
        parts = [self.pick("", "", "", "\n", "  ", "# ", "- ")]
        for _ in range(self.rng.randint(0, 7)):
            parts.append(self.pick(*(TAGS if self.chance(0.4 if tags else 0.03) else WORDS)))
            parts.append(self.pick(*(ODD_GAPS if self.chance(0.05) else GAPS)))
        return "".join(parts[: self.pick(-1, None)])

    def dump(self, value: Any) -> str:
        """YAML in which each string has a style of its own."""
        pick = self.pick

        class Dumper(yaml.SafeDumper):
            def represent_str(self, data: str) -> yaml.ScalarNode:
                style = None if data.isidentifier() else pick(None, "|", "|", ">", '"', "'")
                return self.represent_scalar("tag:yaml.org,2002:str", data, style)

        Dumper.add_representer(str, Dumper.represent_str)
        options = {"width": self.pick(20, 80), "allow_unicode": self.chance(0.8)}
        return yaml.dump(value, Dumper=Dumper, sort_keys=False, **options)

    def put(self, path: str, text: str) -> None:
        text = text.replace("\n", "\r\n") if self.chance(0.05) else text
        self.files[path] = (("\ufeff" if self.chance(0.02) else "") + text).encode()

    def document(self, path: str, kind: str, name: str, spec: dict[str, Any]) -> None:
        api_version = "wrong/v1" if self.chance(0.02) else API_VERSIONS.get(kind, f"{DNA}/v1")
        metadata = {"name": name, **self.some(description=self.text())}
        text = self.dump(
            {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
        )
        self.put(path, text + ("---\n" if self.chance(0.02) else ""))

    def either(self, root: str, kind: str, name: str, marker: str, field: str, **spec: Any) -> str:
        """A document as a bundle or as YAML. Returns its folder."""
        group = self.pick(*[f"{kind.lower()}s"] * 8, "misc/deep", "_drafts", "agents/a")
        folder = f"{root}/{group}/{name}"
        if self.chance(0.4):
            path = self.pick(f"{folder}.yaml", f"{folder}/doc.yaml")
            self.document(path, kind, name, spec)
            return folder
        body = spec.pop(field, "")
        body = "".join(f"- {rule}\n" for rule in body) if isinstance(body, list) else str(body)
        front = {**self.some(name=self.pick(name, *NAMES), description=self.text()), **spec}
        source = self.dump(front) if front else ""
        source = (
            self.pick("a: [\n", "- a\n", "\n", "d: 2024-02-30\n") if self.chance(0.05) else source
        )
        closing = self.pick(*["---\n"] * 8, "---\n\n", "--- \n", "----\n", "---")
        self.put(
            f"{folder}/{marker}",
            f"---\n{source}{closing}{body}" if source or self.chance(0.2) else body,
        )
        return folder

    def scope(self, name: str, size: int) -> None:
        root = f".dna/{name}"
        self.documents(root, size)
        if self.chance(0.85):
            self.genome(root, name if self.chance(0.9) else "misnamed", "vendor")
        if self.chance(0.35):
            self.definition(root)
        if self.chance(0.4):
            keys = (
                "Agent",
                "helix-agent",
                "skill",
                "x-guardrail",
                "soulspec-soul",
                "Genome",
                "card",
            )
            words = ("open", "locked", "restricted", "Locked", "other")
            policies = {key: self.pick(*words) for key in self.rng.sample(keys, 3)}
            self.document(
                f"{root}/policy.yaml",
                "LayerPolicy",
                "p",
                {"layer_id": "tenant", "policies": policies},
            )

    def genome(self, root: str, name: str, vendor: str) -> None:
        kinds = self.rng.sample(("Skill", "Guardrail", "Agent", "Soul"), 2)
        items = [{"kind": kind, **self.some(names=self.names())} for kind in kinds]
        source = self.pick(f"local:../{vendor}", f"local:../{vendor}", "local:gone")
        spec = self.some(
            default_agent=self.pick(*NAMES),
            parent_scope=self.pick("p", "q", "s", "_lib"),
            budget=self.some(daily=self.pick(0, 5, 1.5), strict=True),
            tags=[self.pick(*WORDS), "x"],
        )
        if self.chance(0.5):
            spec["dependencies"] = [
                {"source": source, **({"items": items} if self.chance(0.5) else {})}
            ]
        if self.chance(0.4):
            spec["custom_kinds"] = [{"kind": "Note", "approved_by": self.pick("dev", "dev", "")}]
        self.document(
            f"{root}/{self.pick('Genome', 'Genome', 'manifest')}.yaml", "Genome", name, spec
        )

    def definition(self, root: str) -> None:
        storage = {"type": "bundle", "container": "cards", "marker": "CARD.md"}
        spec = {
            "target_api_version": "acme.test/v1",
            "target_kind": "Card",
            "alias": "acme-card",
            "origin": self.pick(*["acme.test"] * 9, "other.test"),
            "approved_by": self.pick(*["dev"] * 9, " "),
            "storage": {**storage, "body_as": self.pick("text", "text", "list", "sections")},
        }
        options = {
            "plane": self.pick("composition", "composition", "record"),
            "prompt_target": True,
            "prompt_target_priority": self.pick(1, 10, 20),
            "flatten_in_context": True,
            "dep_filters": {"skills": "agentskills-skill"},
            "description_fallback_field": "motto",
            "scope_inheritable": self.chance(0.7),
        }
        spec.update({key: value for key, value in options.items() if self.chance(0.5)})
        if self.chance(0.2):
            self.put(f"{root}/kinds/card/KIND.yaml", self.dump({"spec": spec}))
        else:
            self.document(f"{root}/kinds/card/KIND.yaml", "KindDefinition", "card", spec)

    def documents(self, root: str, most: int) -> None:
        writers = (self.agent, self.skill, self.guardrail) * 2 + (self.soul, self.card, self.other)
        for _ in range(self.rng.randint(most // 2, most)):
            self.pick(*writers)(root, self.pick(*NAMES))

    def agent(self, root: str, name: str) -> None:
        spec = self.some(
            soul=self.pick(*NAMES), model="m", layout=self.pick("persona-first", "default")
        )
        spec |= {key: self.names() for key in ("skills", "guardrails") if self.chance(0.8)}
        if self.chance(0.9):
            spec["instruction"] = "text/x.md" if self.chance(0.1) else self.text(tags=True)
        if self.chance(0.25):
            spec["promptTemplate"] = self.pick(
                "text/x.md", "{{{agent.instruction}}}\n" + self.text(tags=True)
            )
        if self.chance(0.1):
            spec |= {"instruction_file": self.pick("i.md", "i.md", "gone.md"), "instruction": ""}
        folder = self.either(root, "Agent", name, "AGENT.md", "instruction", **spec)
        if "instruction_file" in spec:
            self.put(f"{folder}/i.md", self.text(tags=True))

    def skill(self, root: str, name: str) -> None:
        text = "text/x.md" if self.chance(0.05) else self.text()
        folder = self.either(root, "Skill", name, "SKILL.md", "instruction", instruction=text)
        if self.chance(0.3):
            self.put(f"{folder}/{self.pick('references/r.md', 'notes.txt', 'x.png')}", self.text())

    def guardrail(self, root: str, name: str) -> None:
        rules = [self.text() for _ in range(self.rng.randint(0, 3))]
        spec = self.some(severity=self.pick("error", "hard", "high"), instruction=self.text())
        self.either(root, "Guardrail", name, "GUARDRAIL.md", "rules", rules=rules, **spec)

    def soul(self, root: str, name: str) -> None:
        folder = self.either(
            root, "Soul", name, "SOUL.md", "soul_content", soul_content=self.text()
        )
        companions = {
            "STYLE.md": self.text(),
            "AGENTS.md": self.text(),
            "soul.json": json.dumps({"k": self.text()}),
        }
        for file, text in companions.items():
            if self.chance(0.2):
                self.put(f"{folder}/{file}", text)

    def card(self, root: str, name: str) -> None:
        spec = self.some(
            motto=self.text(), skills=self.names(), prompt_template=self.text(tags=True)
        )
        self.either(root, "Card", name, "CARD.md", "instruction", instruction=self.text(), **spec)

    def other(self, root: str, name: str) -> None:
        kind, marker, field = self.pick(
            ("Hook", "HOOK.md", "body"),
            ("AgentDefinition", "AGENTS.md", "content"),
            ("Note", "CHANGELOG.md", "body"),
            ("UseCase", "DOC.md", "soul"),
        )
        self.either(root, kind, name, marker, field, **{field: self.text()})
