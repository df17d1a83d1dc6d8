"""Each mistake gets one diagnostic, on its line, that says what is lost."""

# ruff: noqa: E501 (the tables are read a row to a line)

import pytest

from tests.support.scopes import Link, agent, card_kind, composer_of, diagnostics, doc, write_scope

TENANT = "../tenants/t/scopes/s"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
HI = "instruction: Hi."


def a(*spec):
    return {"a.yaml": agent(*spec)}


def genome(*spec, name="s"):
    return {"Genome.yaml": doc("Genome", name, *spec)}


def needs(entry):
    return genome("dependencies:", f"- {entry}")


def policy(word):
    return {"p.yaml": doc("LayerPolicy", "p", "layer_id: tenant", "policies:", f"  Agent: {word}")}


def agent_md(front, body="Hi."):
    return {"b/AGENT.md": f"---\n{front}\n---\n{body}"}


# The files; then severity, code and place; then words of the message or the hint.
MISTAKES = [
    ({**a(HI, "soul: j"), "j/SOUL.md": "J", "k/SOUL.md": "K"}, "error wrong-soul a.yaml:7", "soul 'k', not 'j'"),
    ({**a(HI, "soul: j"), "j/SOUL.md": "J", "../_lib/k/SOUL.md": "K"}, "error wrong-soul a.yaml:7", "_lib/k/SOUL.md"),
    ({"k/SOUL.md": "K"}, "warning unnamed-soul a.yaml:5", "soul: k"),
    ({"b.yml": doc("Agent", "b")}, "error unread-file b.yml:2", "end in .yaml"),
    ({"b.yaml": doc("Agent", "b") + "---\n"}, "error unread-file b.yaml:2", "several YAML documents"),
    ({"k/skill.md": "K"}, "warning unread-file k/skill.md:1", "SKILL.md"),
    ({"eval-cases/c.YAML": ""}, "error unread-file eval-cases/c.YAML:1", ".yaml"),
    ({"more": Link("../../o"), "../../o/b.yaml": doc("Agent", "b")}, "error unread-file more:1", "link"),
    ({f"{TENANT}/c.yaml": doc("EvalSuite", "c")}, f"error unread-file {TENANT}/c.yaml:2", "tenant: t"),
    ({"b.yaml": doc("Agent", "b", "instruction: a: b")}, "error bad-yaml b.yaml:6", "in quotes"),
    ({"b.yaml": doc("Agent", "b", "instruction: {{x}}")}, "error bad-yaml b.yaml:6", "in quotes"),
    ({"b.yaml": doc("Agent", "b", 'instruction: "a', "model: m")}, "error bad-yaml b.yaml:6", "quoted"),
    ({"b.yaml": doc("Agent", "b").replace("kind: ", "kind:\xa0")}, "error bad-yaml b.yaml:2", "U+00A0"),
    ({"b.yaml": f"```yaml\n{doc('Agent', 'b')}```"}, "error bad-yaml b.yaml:1", "remove the ```"),
    ({"eval-cases/c.yaml": "# Later."}, "warning unread-file eval-cases/c.yaml:1", "no document"),
    ({"eval-cases/tenants/c.yaml": doc("EvalCase", "c")}, "error unread-file eval-cases/tenants:1", "named tenants"),
    ({"../tenants/t/scopes/z/a.yaml": agent(HI)}, "warning unread-file ../tenants/t/scopes/z:1", "no such scope"),
    ({f"{TENANT}/a.yaml": agent(HI), "layers/tenant/t/a.yaml": agent(HI)}, "warning unread-file layers/tenant/t:1", "replaces it"),
    ({"notes.yaml": "a: ["}, "warning bad-yaml notes.yaml:1", "not read"),
    ({"b.yaml": doc("Agent", "b").replace("/v1", "/v2")}, "error unknown-api-version b.yaml:1", "dna/v1'?"),
    ({"b.yaml": "kind: Agent\nmetadata: {name: b}"}, "error unknown-api-version b.yaml:1", "no apiVersion"),
    ({"b.yaml": doc("Skill", "b").replace("agentskills.io", "github.com/ruinosus/dna")}, "error unknown-api-version b.yaml:1", "agentskills.io/v1"),
    ({"b.yaml": doc("Agent", "b").replace(": Agent", ": agent")}, "error unknown-kind b.yaml:2", "'Agent'?"),
    ({"b.yaml": doc("EvalCase", "b").replace("EvalCase", "EvalCas")}, "error unknown-kind b.yaml:2", "'EvalCase'?"),
    ({"b.yaml": doc("Agent", "b").replace("kind", "Kind")}, "error missing-kind b.yaml:1", "'kind' for 'Kind'"),
    (a(HI, "skills:", "- k", "- refund") | {"k/SKILL.md": "K", "refunds/SKILL.md": "R"}, "error unknown-skill a.yaml:9", "'refunds'?"),
    (a(HI, "guardrails: j, k"), "error unknown-guardrail a.yaml:7", "[j, k]"),
    (a(HI, "soul: calm"), "error unknown-soul a.yaml:7", "'calm'"),
    ({"../_lib/b.yaml": doc("Agent", "b", HI, "skills: [k]")}, "error unknown-skill ../_lib/b.yaml:7", "'k'"),
    (genome("default_agent: b"), "error unknown-agent Genome.yaml:6", "'b'"),
    (a(HI, "guardrail: [k]"), "error unknown-key a.yaml:7", "'guardrails'?"),
    (a(HI, "system_prompt: x"), "error unknown-key a.yaml:7", "'instruction'?"),
    (a(HI, "favourite: kale"), "warning unknown-key a.yaml:7", "drops 'favourite'"),
    ({"a.yaml": agent(HI) + "skills: [k]\n"}, "error unknown-key a.yaml:7", "under `spec:`"),
    (agent_md("name: b\nskils: [k]"), "error unknown-key b/AGENT.md:3", "'skills'?"),
    (agent_md("spec: {skills: [k]}"), "error unknown-key b/AGENT.md:2", "top of the frontmatter"),
    ({"k/SKILL.md": "---\ndescripton: x\n---\nK"}, "error unknown-key k/SKILL.md:2", "'description'?"),
    ({"k/GUARDRAIL.md": "---\nseverty: hard\n---\n- K"}, "error unknown-key k/GUARDRAIL.md:2", "'severity'?"),
    (a(HI, HI), "error duplicate-key a.yaml:7", "'instruction' is written twice"),
    (agent_md("model: a\nmodel: b"), "error duplicate-key b/AGENT.md:3", "'model'"),
    (a("instruction: [x]"), "error wrong-type a.yaml:6", "must be text"),
    (a(HI, "max_turns: '4'"), "warning wrong-type a.yaml:7", "no quotes"),
    ({"k.yaml": doc("Guardrail", "k", "rules:", "- Never: lie")}, "error wrong-type k.yaml:7", "in quotes"),
    ({"b.yaml": doc("Agent", "404", HI)}, "error wrong-type b.yaml:4", "404"),
    ({"b.yaml": doc("Agent", "b", "- x")}, "error wrong-type b.yaml:5", "no prompt"),
    ({"k/GUARDRAIL.md": "---\nseverity: eror\n---\n- K"}, "warning bad-value k/GUARDRAIL.md:2", "'error'?"),
    ({"b.yaml": doc("Agent", "b").replace("\n  name: b", "")}, "error bad-metadata b.yaml:3", "is empty"),
    ({"b.yaml": doc("Agent", "b").replace("\n  name: b", " {}")}, "error missing-key b.yaml:3", "`name`"),
    (a(HI, "tags: [2024-02-30]"), "error impossible-value a.yaml:7", "'2024-02-30'"),
    ({"b.yaml": doc("Agent", "b", "instruction: café").encode("latin-1")}, "error not-utf8 b.yaml:6", "0xE9"),
    ({"k/SKILL.md": "One\ncafé".encode("latin-1")}, "error not-utf8 k/SKILL.md:2", "Skill is not loaded"),
    ({"k/SKILL.md": Link("gone")}, "error dangling-link k/SKILL.md:1", "no file"),
    ({"k/SKILL.md": Link("../../../../x")}, "error outside-repository k/SKILL.md:1", "outside"),
    ({"k/SKILL.md": LFS}, "error lfs-pointer k/SKILL.md:1", "LFS"),
    ({"k/soul.json": "{\n,"}, "error bad-json k/soul.json:2", "none of this soul"),
    (a(HI, "instruction_file: x.md"), "error instruction-file a.yaml:7", "only in AGENT.md"),
    (agent_md("instruction_file: ../x.md"), "error instruction-file b/AGENT.md:2", "only the body"),
    (agent_md("instruction_file: x.md") | {"b/x.md": "X"}, "error instruction-file b/AGENT.md:2", "one of the two"),
    (a("instruction: gone.md"), "error missing-ref a.yaml:6", "told 'gone.md' itself"),
    (a("instruction: /help me"), "error bad-ref a.yaml:6", "no prompt of the scope"),
    (a("instruction: ../../../x.md"), "error bad-ref a.yaml:6", "outside"),
    ({"b/AGENT.md": "\ufeff---\nguardrails: [g]\n---\nHi."}, "error bad-frontmatter b/AGENT.md:1", "byte order mark"),
    (agent_md("name: b\ndescription: a --- b"), "error bad-frontmatter b/AGENT.md:3", "told to the model"),
    (agent_md("name: b\nguardrails: [g"), "error bad-frontmatter b/AGENT.md:3", "loses its skills, guardrails"),
    ({"k/SKILL.md": "---\ndescription: Use: often\n---\nK"}, "error bad-frontmatter k/SKILL.md:2", "in quotes"),
    ({"k/SKILL.md": "---\nname: k\n--- \nK"}, "error bad-frontmatter k/SKILL.md:3", "not exactly `---`"),
    ({"k/SKILL.md": "\n---\nname: k\n---\nK"}, "error bad-frontmatter k/SKILL.md:1", "first line"),
    ({"k/SKILL.md": "\ufeffK"}, "warning byte-order-mark k/SKILL.md:1", "U+FEFF"),
    ({"k/GUARDRAIL.md": "- One\n  wrapped.\n"}, "error lost-text k/GUARDRAIL.md:2", "on one line"),
    ({"k/GUARDRAIL.md": "# Rules\n\n* One\n1. Two\n"}, "error lost-text k/GUARDRAIL.md:3", "'* One'"),
    ({"k/GUARDRAIL.md": "---\nrules: [x]\n---\n- y"}, "error lost-text k/GUARDRAIL.md:2", "`rules`"),
    (agent_md("instruction: x"), "error lost-text b/AGENT.md:2", "`instruction`"),
    ({"k.yaml": doc("Guardrail", "k", "instruction: |", "  One.", "  Two.")}, "error lost-text k.yaml:6", "`rules`"),
    (a(HI, "skills: k") | {"k/SKILL.md": "---\ndescription: For Q&A\n---\nK"}, "warning escaped-text k/SKILL.md:2", "'Q&amp;A' for 'Q&A'"),
    (a("instruction: |", "  One.", "  Hi {{customer}}!"), "warning erased-placeholder a.yaml:8", "{{customer}}"),
    (a("instruction: x.md") | {"x.md": "Hi\n{{who}}"}, "warning erased-placeholder x.md:2", "{{who}}"),
    (a("instruction: Hi {{> p}}"), "error template-partial a.yaml:6", "p.mustache"),
    (a("instruction: x{{#agentId}}{{title}}{{/agentId}}"), "error python-attribute a.yaml:6", "{{title}}"),
    (a("instruction: |", "  One.", "  {{#open}}."), "error bad-template a.yaml:8", "never closed"),
    (a(HI, "promptTemplate: memo"), "error literal-template a.yaml:7", "is 'memo'"),
    (a(HI, "promptTemplate: page.mustache"), "error literal-template a.yaml:7", "./"),
    (a("promptTemplate: Be kind.", "guardrails: [k]") | {"k/GUARDRAIL.md": "- K"}, "warning unused-by-template a.yaml:7", "guardrails"),
    (a(HI, "layout: persona_first"), "error unknown-layout a.yaml:7", "'persona-first'?"),
    (a("model: m"), "warning empty-prompt a.yaml:5", "is empty"),
    ({"z.yaml": agent("instruction: Other.")}, "warning shadowed-document z.yaml:4", "s/a.yaml"),
    ({"b/AGENT.md": "B", "b/AGENTS.md": "C"}, "error hidden-bundle b/AGENT.md:1", "AGENTS.md"),
    ({"agents/b/AGENT.md": "B", "agents/CHANGELOG.md": "C"}, "error hidden-bundle agents/b/AGENT.md:1", "CHANGELOG.md"),
    (genome("parent_scope: p", name="other") | {"../p/x.txt": ""}, "error ignored-parent Genome.yaml:6", "'s'"),
    (genome("parent_scope: p"), "error unknown-parent Genome.yaml:6", "'p'"),
    (needs("source: local:gone"), "error missing-dependency Genome.yaml:7", "no such folder"),
    (needs("source: gitlab:o/r"), "error missing-dependency Genome.yaml:7", "scheme"),
    (needs("{source: 'local:v', skills: [k]}"), "error missing-dependency Genome.yaml:7", "`skills`"),
    (needs("{source: 'local:../v', items: [{kind: Skill, names: [j]}]}") | {"../../v/skills/k/SKILL.md": "K"}, "error missing-dependency Genome.yaml:7", "'j'"),
    (needs("source: local:../../v"), "error outside-repository Genome.yaml:7", "outside"),
    (needs("local:v"), "error bad-dependency Genome.yaml:6", "- source:"),
    (needs("source: local:../v") | {"../../v/skills/k/SKILL.md": "new", "../../.dna-cache/s/local-v/k/SKILL.md": "old"}, "warning stale-cache Genome.yaml:7", "local-v"),
    (needs("source: local:_lib") | a(HI, "guardrails: [k]") | {"../_lib/guardrails/k/GUARDRAIL.md": "- K"}, "warning told-twice a.yaml:7", "2 times"),
    ({"k/SKILL.md": "K", f"{TENANT}/a/AGENT.md": "---\nskills: k\n---\n"}, f"error blanked-text {TENANT}/a/AGENT.md:1", "no instruction"),
    ({f"{TENANT}/a.yaml": agent("skills: [k]")}, f"error unknown-skill {TENANT}/a.yaml:6", "'k'"),
    (policy("restricted") | {f"{TENANT}/a.yaml": agent(HI, "model: m")}, f"warning ignored-overlay {TENANT}/a.yaml:7", "`model`"),
    (policy("lockd"), "error unknown-policy p.yaml:8", "'locked'?"),
    ({"k/KIND.yaml": card_kind().replace("dev", "''")}, "warning unapproved-kind k/KIND.yaml:10", "approved_by"),
    ({"k/KIND.yaml": card_kind().replace("acme-card", "card")}, "error bad-kind-definition k/KIND.yaml:8", "origin"),
    (a("instruction: x{{#acme-card}}{{name}}{{/acme-card}}") | {"../_lib/k/KIND.yaml": card_kind(), "../_lib/c/CARD.md": "C"}, "warning runtime-differs ../_lib/c/CARD.md:1", "Kernel.quick"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "expected", "words"), MISTAKES, ids=[row[1] for row in MISTAKES])
def test_mistake(folder, files, expected, words):
    found = diagnostics(write_scope(folder, files))
    shown = [f"{d['severity']} {d['code']} {d['path']}:{d['line']}" for d in found]
    severity, code, place = expected.split()
    assert shown == [f"{severity} {code} .dna/{f's/{place}'.removeprefix('s/../')}"]
    assert words in f"{found[0]['message']} {found[0]['hint']}"


def test_a_misspelt_instruction_says_that_the_prompt_is_empty(folder):
    found = diagnostics(write_scope(folder, a("instructions: Hi.")))
    assert {d["code"] for d in found} == {"unknown-key", "empty-prompt"}


def test_all_problems_come_in_one_run(folder):
    files = {"b.yaml": "when: 2024-02-30", "c.yml": doc("Agent", "c"), **a(HI, "skils: []")}
    codes = {d["code"] for d in diagnostics(write_scope(folder, files))}
    assert codes == {"impossible-value", "unread-file", "unknown-key"}


HARMLESS = {
    "other tools' files": {"k8s.yaml": "apiVersion: apps/v1\nkind: Deployment\n---\nkind: Service", "data.yml": "- 1", "empty.yaml": ""},
    "another tool's Experiment": {"e.yaml": "apiVersion: kubeflow.org/v1\nkind: Experiment\nmetadata: {name: e}"},
    "Kinds that reach no prompt": {"t.yaml": doc("Tool", "t", "any: /x"), "adr/ADR.md": "---\n[\n---\n"},
    "a skill's own files": {
        "k/SKILL.md": "---\nlicense: MIT\nallowed-tools: Read\nmetadata: {a: b}\n---\nK",
        "k/CHANGELOG.md": "",
        "k/AGENTS.md": "",
        "k/assets/chart.yaml": "a: {{ .Values.a }}",
        "k/assets/big.bin": LFS,
    },
    "a soul with its companions": a(HI, "soul: k") | {"k/SOUL.md": "K", "k/AGENTS.md": "A", "k/soul.json": "{}"},
    "headings and comments in a guardrail": {"k/GUARDRAIL.md": "# Rules\n<!-- for\npeople -->\n\n- K\n---\n"},
    "a rule at the top of a skill": {"k/SKILL.md": "---\nJust prose, with no frontmatter.\n"},
    "prose with a slash": a("instruction: Answer yes/no. See https://example.invalid/a.md"),
    "braces in a skill": a(HI, "skills: k") | {"k/SKILL.md": "{{customer}}"},
    "a document that replaces an inherited one": {"../_lib/a.yaml": agent("instruction: Other.")},
    "a parent's agent whose heirs supply its parts": {
        "../_lib/b.yaml": doc("Agent", "b", "instruction: text.md", "skills: [k]"),
        "k/SKILL.md": "K",
        "text.md": "T",
    },
    "nulls": a(HI, "skills:", "soul:", "model:") | genome("version: 1.0", "tags:"),
    "a snapshot of the Genome": genome() | {"versions/1/manifest.yaml": doc("Genome", "s", "owner: dev")},
    "a byte order mark and CRLF in YAML": {"a.yaml": "\ufeff" + agent(HI).replace("\n", "\r\n")},
}  # fmt: skip


@pytest.mark.parametrize("files", HARMLESS.values(), ids=HARMLESS)
def test_what_loses_nothing_is_silent(folder, files):
    assert diagnostics(write_scope(folder, files)) == []


def test_a_scope_that_lacks_what_a_sibling_supplies_is_only_warned(folder):
    files = {"../_lib/b.yaml": doc("Agent", "b", HI, "skills: [k]"), "../other/k/SKILL.md": "K"}
    [found] = diagnostics(write_scope(folder, files))
    assert (found["severity"], found["code"]) == ("warning", "unknown-skill")
    assert "in 's'" in found["message"]


@pytest.mark.parametrize(
    ("fault", "other"),
    [
        (agent(HI, "skills: [j]"), agent(HI, "skills: [k]")),
        (agent(HI, "skils: []"), agent(HI, "guardrals: []")),
        (agent("instruction: a: b"), agent("model: a: b")),
        (agent("instruction: x{{#a}}"), agent("instruction: x{{#b}}")),
        (agent(HI, HI), agent(HI, "model: a", "model: b")),
        (doc("EvalCase", "c", "checks: [{type: x}]"), doc("EvalCase", "c", "checks: [{type: y}]")),
    ],
)
def test_a_fault_keeps_its_identity_when_it_moves(fault, other):
    def identities(path, text):
        found = composer_of({f".dna/s/{path}": text.encode()}).diagnostics("s")
        return [(d.code, d.document, d.subject) for d in found]

    assert len(identities("a.yaml", fault)) == 1
    assert identities("a.yaml", fault) == identities("moved/b.yaml", f"# A note.\n\n{fault}")
    assert identities("a.yaml", fault) != identities("a.yaml", other)
