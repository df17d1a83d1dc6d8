import json
import random
from datetime import timedelta

import pytest

from dna_ci.ledger import layout
from dna_ci.ledger.entry import Draft, encode, seal
from tests.support.ledger import BRANCH, add_origin, append, entries, tampering

PAGE = "entries/000/0000001.jsonl"


@pytest.fixture
def log(repo):
    repo.shop().commit()
    for action, agent in (("publish", "a"), ("refusal", "a"), ("publish", "b"), ("override", "b")):
        data, attached = {"summary": f"{action} of {agent}"}, {"prompt": f"Prompt of {agent}"}
        append(repo, Draft(action, "dev", "shop", agent, None, data, (agent,), attached))
    return repo


def numbers(project, *args):
    return [entry["number"] for entry in project.run("audit", "--json", *args).json["entries"]]


def test_filters(log):
    first, *_, last = (entry.moment for entry in entries(log))
    assert numbers(log, "--agent", "b") == [3, 4]
    assert numbers(log, "--action", "publish") == [1, 3]
    assert numbers(log, "--action", "publish", "--agent", "a") == [1]
    assert numbers(log, "--scope", "yard") == []
    assert numbers(log, "--since", first.date(), "--until", last.date()) == [1, 2, 3, 4]
    assert numbers(log, "--since", (last + timedelta(seconds=1)).isoformat()) == []
    assert numbers(log, "--until", first.date() - timedelta(days=1)) == []
    assert log.run("audit", "--since", "last week").code == 2


def test_an_empty_ledger(repo):
    assert repo.run("audit").out == "The ledger has no entries.\n"
    assert repo.run("audit", "--verify").code == 0


def test_an_entry_stays_one_line_of_text(repo):
    append(repo, Draft("override", "dev\x1b[2J", data={"summary": "a\n::error::b\n2  forged"}))
    out = repo.run("audit", env={"FORCE_COLOR": "1"}).out
    assert (len(out.splitlines()), "\x1b" in out) == (2, False)


def lines(*order):
    def edit(files):
        page = files.read(PAGE).splitlines(keepends=True)
        files.write(PAGE, "".join(page[at] for at in order))

    return edit


def rechain(keep, **changed):
    """Edit the last entry that is kept, and compute its hash, the head and the index anew."""

    def edit(files):
        *kept, last = entries(files)[:keep]
        body = {name: value for name, value in last._asdict().items() if name != "hash"}
        chain = [*kept, seal({**body, **changed})]
        files.write(PAGE, b"".join(encode(entry.as_json()) for entry in chain))
        for path, data in layout.pointer_files(chain).items():
            files.write(path, data)

    return edit


def attachment(files):
    return layout.attachment_path(entries(files)[0].attachments["prompt"])


TAMPERING = {
    "altered": (lambda f: f.replace(PAGE, "refusal of a", "fine"), "entry 2 was altered"),
    "last altered": (lambda f: f.replace(PAGE, "override of b", "fine"), "entry 4 was altered"),
    "reordered": (lines(0, 2, 1, 3), "entry 2 was removed or moved"),
    "removed": (lines(0, 2, 3), "entry 2 was removed or moved"),
    "last removed": (lines(0, 1, 2), "entry 4 is missing"),
    "last altered and hashed anew": (rechain(4, actor="admin"), "entry 4 is not the one"),
    "cut short and hashed anew": (rechain(3), "entry 4 is not the one"),
    "attachment": (lambda f: f.write(attachment(f), '"Other"\n'), "'prompt' of entry 2"),
    "index": (lambda f: f.remove(layout.index_path("a")), "does not agree"),
    "head": (lambda f: f.remove("head.json"), "head.json is missing"),
}


@pytest.mark.parametrize("how", TAMPERING)
def test_verify_finds_tampering(log, how):
    edit, problem = TAMPERING[how]
    with tampering(log) as files:
        edit(files)
    run = log.run("audit", "--verify")
    assert (run.code, problem in run.out) == (1, True), run.out


def test_verify_reads_the_remotes_history_and_passes_after_a_revert(log):
    origin = add_origin(log)
    with tampering(origin) as files:
        rechain(3)(files)
    assert log.run("audit", "--verify", "--json").json["valid"] is False
    with tampering(origin) as files:
        files.git("revert", "--no-edit", "HEAD")
    assert log.run("audit", "--verify", "--json").json["valid"] is True


def test_an_altered_prompt_is_never_served(repo):
    repo.shop().commit()
    repo.run("agent", "publish", "clerk")
    with tampering(repo) as files:
        files.replace(layout.attachment_path(entries(repo)[0].attachments["version"]), "30", "90")
    run = repo.run("prompt", "--live")
    assert (run.code, run.out, "damaged" in run.err) == (3, "", True)


def test_entries_of_any_shape_give_a_message_and_no_crash(shop, tmp_path):
    shop.run("agent", "publish", "clerk")
    shop.run("check", "--record")
    rng, tip, real = random.Random(6), shop.git("rev-parse", BRANCH), entries(shop)
    for _ in range(10):
        entry = rng.choice(real)
        data = json.loads(json.dumps(entry.data))
        holder = rng.choice([data, data["gates"][0]])
        holder[rng.choice(list(holder))] = rng.choice([None, -1, 1e308, "x", [[]], {"a": 1}, True])
        append(shop, Draft(entry.action, "dev", data=data, keys=tuple(entry.keys)))
        for command in (
            ("audit",),
            ("agent", "evidence", "clerk"),
            ("dashboard", tmp_path / "out"),
        ):
            assert shop.run(*command).code in (0, 3)
        shop.git("update-ref", f"refs/heads/{BRANCH}", tip)
