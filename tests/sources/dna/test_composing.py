"""What DNA 0.80.0 does where the recorded cases are silent. Each value was had from DNA itself."""

import pytest

from dna_ci.errors import Undecided
from dna_ci.files.tree import Tree
from dna_ci.sources.dna.compose.composer import Composer
from dna_ci.sources.dna.folder import DnaFolder
from dna_ci.sources.dna.parser import Parser
from tests.support.scopes import Link, Memory, agent, card_kind, composer_of, doc, write_scope

TENANT = "../tenants/t/scopes/s"
SKILL = {
    "a.yaml": agent(
        "skills: [k]",
        "promptTemplate: '{{#agentskills-skill}}{{description}}|{{{instruction}}}"
        "{{/agentskills-skill}}'",
    )
}
RULES = {
    "a.yaml": agent(
        "guardrails: [k]",
        "promptTemplate: '{{#guardrails-guardrail}}{{#rules}}{{{.}}}{{/rules}}"
        "{{/guardrails-guardrail}}'",
    )
}
CARDS = {
    "a.yaml": agent("promptTemplate: '{{#acme-card}}{{name}}{{/acme-card}}'"),
    "c/CARD.md": "C",
    "y.yaml": doc("Card", "y"),
    "../_lib/d/CARD.md": "D",
    "../_lib/z.yaml": doc("Card", "z"),
}
BARE_KIND = card_kind()[card_kind().index("spec:") :]


def depends(*sources):
    return doc("Genome", "s", f"dependencies: [{', '.join(sources)}]")


VENDOR = {
    **RULES,
    "Genome.yaml": depends("{source: 'local:../v'}"),
    "../../v/guardrails/k/GUARDRAIL.md": "- V",
    "../../w/guardrails/k/GUARDRAIL.md": "- W",
}
OTHER_VENDOR = depends("{source: 'local:../w'}")
CASES = {
    "a skill's body starts after four dashes": (
        {**SKILL, "k/SKILL.md": "---\nname: k\n----\nB"},
        "B|B",
    ),
    "a skill keeps frontmatter whose last line goes on": (
        {**SKILL, "k/SKILL.md": "---\nname: k\n--- \nB"},
        "name: k|---\nname: k\n--- \nB",
    ),
    "dashes cut a skill's description but not its body": (
        {**SKILL, "k/SKILL.md": "---\ndescription: a --- b\n---\nB"},
        "a|B",
    ),
    "strict frontmatter may end in spaces only at the end": (
        {**RULES, "k/GUARDRAIL.md": "---\n---\n- a\n---\n- b"},
        "b",
    ),
    "an unreadable marker gives way to the next": (
        {**RULES, "k/SKILL.md": b"\xff", "k/GUARDRAIL.md": "- G"},
        "G",
    ),
    "a broken soul.json leaves an empty soul": (
        {"j/SOUL.md": "J", "k/SOUL.md": "K", "k/soul.json": "{"},
        "Hi.",
    ),
    "an invalid guardrail is used as written": (
        {**RULES, "k.yaml": doc("Guardrail", "k", "rules: [1, {a: b}, null, true]")},
        "1{'a': 'b'}True",
    ),
    "a broken AGENT.md gives way to a guardrail": (
        {**RULES, "k/AGENT.md": "---\n[\n---\n", "k/GUARDRAIL.md": "- G"},
        "G",
    ),
    "an AGENT.md with a list for frontmatter is read strictly": (
        {"a/AGENT.md": "---\n- a\n---B"},
        "---\n- a\n---B",
    ),
    "a record that flattens is passed over in an ancestor": (
        {
            **CARDS,
            "Genome.yaml": doc("Genome", "s", "parent_scope: p"),
            "../p/k/KIND.yaml": card_kind("is_root: true").replace("composition", "record"),
            "../_lib/k/KIND.yaml": card_kind(),
        },
        "cydz",
    ),
    "a tab may follow a colon": ({"a.yaml": agent("instruction:\tHi")}, "Hi"),
    "bundles are found through a linked folder": (
        {**RULES, "k": Link("../../o"), "../../o/GUARDRAIL.md": "- O", "x/up": Link("..")},
        "O",
    ),
    "YAML is not": (
        {**RULES, "k": Link("../../o"), "../../o/k.yaml": doc("Guardrail", "k", "rules: [O]")},
        "",
    ),
    "a parent that cannot be loaded is passed over": (
        {**RULES, "../_lib/k/GUARDRAIL.md": "- L", "../_lib/x.yaml": "a: 2024-02-30"},
        "",
    ),
    "a source is taken once": (
        {**VENDOR, "Genome.yaml": depends(*["{source: 'local:../v'}"] * 2)},
        "V",
    ),
    "a mapping may stand for a list of names": (
        {
            **VENDOR,
            "Genome.yaml": depends(
                "{source: 'local:../v', items: [{kind: Guardrail, names: {k: 1}}]}"
            ),
        },
        "V",
    ),
    "a tenant's Genome.yaml decides the dependencies": (
        {**VENDOR, f"{TENANT}/Genome.yaml": OTHER_VENDOR},
        "W",
    ),
    "its manifest.yaml does not": ({**VENDOR, f"{TENANT}/manifest.yaml": OTHER_VENDOR}, "V"),
    "nor one in the older folder": ({**VENDOR, "layers/tenant/t/Genome.yaml": OTHER_VENDOR}, "V"),
    "a tenant changes the last of two namesakes": (
        {**VENDOR, "k/GUARDRAIL.md": "- O", f"{TENANT}/k/GUARDRAIL.md": "- T"},
        "OT",
    ),
    "a whole definition reaches ancestors": ({**CARDS, "k/KIND.yaml": card_kind()}, "cydz"),
    "a bare one finds only the scope's bundles, last": ({**CARDS, "k/KIND.yaml": BARE_KIND}, "yzc"),
    "and is not inherited": ({**CARDS, "../_lib/k/KIND.yaml": BARE_KIND}, ""),
    "a tenant's definition finds only YAML": (
        {**CARDS, f"{TENANT}/k/KIND.yaml": card_kind()},
        "yz",
    ),
    "a definition allows no unknown key": ({**CARDS, "k/KIND.yaml": card_kind("zz: 1")}, ""),
    "nor a null description": (
        {**CARDS, "k/KIND.yaml": card_kind().replace("card\n", "card\n  description:\n", 1)},
        "",
    ),
    "nor a null spec": ({**CARDS, "k/KIND.yaml": doc("KindDefinition", "card")}, ""),
    "a bare definition displaces an ancestor's": (
        {
            **CARDS,
            "k/KIND.yaml": BARE_KIND.replace("composition", "record"),
            "../_lib/k/KIND.yaml": card_kind(),
        },
        "",
    ),
    "and so does one with a foreign alias": (
        {
            **CARDS,
            "k/KIND.yaml": card_kind().replace("origin: acme", "origin: other"),
            "../_lib/k/KIND.yaml": card_kind(),
        },
        "",
    ),
    "without an overlay a record may have any name": ({"d/DOC.md": "---\nname: [a]\n---\n"}, "Hi."),
    "a bare definition's bundles come before the tenant's": (
        {**CARDS, "k/KIND.yaml": BARE_KIND, f"{TENANT}/t.yaml": doc("Card", "t")},
        "yzct",
    ),
    "an empty list for a name is no name": ({"k/SKILL.md": "---\nname: []\n---\n"}, "Hi."),
    "a dependency's names are never compared": (
        {**VENDOR, "../../v/skills/j/SKILL.md": "---\nname: [a]\n---\n"},
        "V",
    ),
    "names are not looked at for a folder that is absent": (
        {
            **VENDOR,
            "Genome.yaml": depends(
                "{source: 'local:../v', items: [{kind: Skill, names: 7}, {kind: Guardrail}]}"
            ),
        },
        "V",
    ),
    "a Kind may refuse to be inherited": (
        {**CARDS, "k/KIND.yaml": card_kind("scope_inheritable: false")},
        "cy",
    ),
    "sections are split at every kind of line break": (
        {
            "a.yaml": agent("promptTemplate: '{{{acme-card.0.instruction}}}'"),
            "k/KIND.yaml": card_kind(body_as="sections"),
            "c/CARD.md": "p\n## \ny\x85## a\nz",
        },
        "{'_preamble': 'p\\n## \\ny', 'a': 'z'}",
    ),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_prompt(folder, files, expected):
    run = write_scope(folder, files).run("prompt", "a", "--scope", "s", "--tenant", "t")
    assert (run.code, run.out) == (0, expected)


@pytest.mark.parametrize(
    "files",
    [
        {"k/SKILL.md": "---\nname: [a]\n---\n"},
        {"b.yaml": "kind: Other\nmetadata:\n"},
        {"b.yaml": "when: 2024-02-30"},
        {"b.yaml": b"\xff"},
        {"b.yaml": Link("gone")},
        {"b.yaml/inside": ""},
        {f"{TENANT}/k/SKILL.md": "---\nname: []\n---\n"},
        {"d/DOC.md": "---\nname: [a]\n---\n", f"{TENANT}/a.yaml": agent()},
        {"b.yaml": doc("Actor", "b", "- item")},
        {"Genome.yaml": depends("local:v")},
        {f"{TENANT}/Genome.yaml": doc("Genome", "s") + "---\n"},
    ],
)
def test_what_stops_dna_stops_us(folder, files):
    run = write_scope(folder, files).run("prompt", "a", "--tenant", "t")
    assert (run.code, run.out) == (2, "")
    assert "error[" in run.err


def test_a_scope_that_links_out_of_the_base_does_not_load(folder):
    write_scope(folder, {"../o": Link("../o"), "../../o/a.yaml": agent("instruction: Hi.")})
    run = folder.run("prompt", "a", "--scope", "o")
    assert (run.code, run.out) == (2, "")
    assert "leads out of the .dna folder" in run.err


def test_a_local_dependency_is_read_fresh(folder):
    write_scope(folder, {**VENDOR, "../../.dna-cache/s/local-v/k/GUARDRAIL.md": "- old"})
    assert folder.run("prompt", "a").out == "V"


@pytest.mark.parametrize(
    ("source", "cache"),
    [
        ("github:o/r/x@v1", "github-o-r-x-v1"),
        ("https://example.invalid/a", "https-example-invalid-a"),
    ],
)
def test_a_remote_dependency_comes_from_the_cache(folder, source, cache):
    cached = {f"../../.dna-cache/s/{cache}/k/GUARDRAIL.md": "- cached"}
    write_scope(folder, {**RULES, **cached, "Genome.yaml": depends(f"{{source: '{source}'}}")})
    assert folder.run("prompt", "a").out == "cached"


@pytest.mark.parametrize("command", [("prompt", "a"), ("validate",)])
def test_a_dependency_that_cannot_be_had_is_undecided(folder, command):
    run = write_scope(folder, {"Genome.yaml": depends("{source: 'registry:pack'}")}).run(*command)
    assert run.code == 3
    assert "registry:pack" in run.out + run.err


def test_a_github_dependency_is_fetched_once_and_a_failure_is_undecided():
    files = {
        ".dna/s/a.yaml": RULES["a.yaml"],
        ".dna/s/Genome.yaml": depends("{source: 'github:o/r/pack@v1'}"),
    }
    tree, calls = Tree(Memory({path: text.encode() for path, text in files.items()})), []

    def fetch(*where):
        calls.append(where)
        return Tree(Memory({"pack/guardrails/k/GUARDRAIL.md": b"- remote"}))

    def fail(*where):
        raise Undecided("no answer")

    composer = Composer(DnaFolder(tree, ".dna", Parser(), fetch))
    assert composer.diagnostics("s") == []
    assert composer.prompt("s", "a", "t").text == "remote"
    assert composer.prompt("s", "a").spans[0].path == "github:o/r/pack/guardrails/k/GUARDRAIL.md"
    assert calls == [("o", "r", "v1")]
    with pytest.raises(Undecided):
        Composer(DnaFolder(tree, ".dna", Parser(), fail)).prompt("s", "a")


def test_both_commits_share_what_identical_bytes_give():
    parser, data = Parser(), agent("instruction: Hi.").encode()
    before, after = (
        composer_of({path: data}, parser) for path in (".dna/s/a.yaml", ".dna/s/b.yaml")
    )
    assert before.agents("s")[0].spec is after.agents("s")[0].spec
    assert after.agents("s")[0].path == ".dna/s/b.yaml"
    assert after.prompt("s", "a") is after.prompt("s", "a")


def test_inheritance_stops_at_sixteen_scopes():
    files = {}
    for n in range(20):
        files[f".dna/s{n}/Genome.yaml"] = doc("Genome", f"s{n}", f"parent_scope: s{n + 1}").encode()
        files[f".dna/s{n}/a.yaml"] = doc("Agent", f"a{n}").encode()
    assert [a.name for a in composer_of(files).agents("s0")] == [f"a{n}" for n in range(16)]


def test_shared_rendering_keeps_each_prompt_its_own(folder):
    """Agents share a skill's rendering, and tenants an agent's, only where nothing differs."""
    for name in ("one", "two"):
        folder.add("Agent", name, instruction=name, skills=["s"])
    folder.write(".dna/shop/skills/s/SKILL.md", "Plain.")
    folder.write(".dna/tenants/acme/scopes/shop/skills/s/SKILL.md", "Acme.")
    folder.add("Agent", "two", ".dna/tenants/bolt/scopes/shop", instruction="bolt")
    told = {
        (agent, tenant): folder.run("prompt", agent, "--tenant", tenant).out.split()
        for agent in ("one", "two")
        for tenant in ("acme", "bolt")
    }
    assert {key: (words[0], words[-1]) for key, words in told.items()} == {
        ("one", "acme"): ("one", "Acme."),
        ("one", "bolt"): ("one", "Plain."),
        ("two", "acme"): ("two", "Acme."),
        ("two", "bolt"): ("bolt", "Plain."),
    }


@pytest.mark.parametrize(
    ("scope", "parent", "tenant", "prompt"),
    [("s", "s", "", "Hi."), ("_lib", None, "", "Hi."), ("s", "s", "t", ""), ("s", None, "", "")],
)
def test_a_mapping_for_a_name_is_fatal_only_where_names_are_compared(
    folder, scope, parent, tenant, prompt
):
    folder.add("Genome", scope, f".dna/{scope}", parent_scope=parent)
    folder.add("Agent", "a", f".dna/{scope}", instruction="Hi.")
    folder.add("Agent", "a", f".dna/tenants/t/scopes/{scope}", instruction="Hello.")
    folder.write(f".dna/{scope}/skills/c/SKILL.md", "---\nname: {k: v}\n---\nText.")
    run = folder.run("prompt", "a", "--scope", scope, "--tenant", tenant)
    assert (run.out, run.code) == (prompt, 0 if prompt else 2)
    assert "error[wrong-type]" in run.err
