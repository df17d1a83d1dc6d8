"""A ledger to write to and tamper with, and a scope that has a quality bar."""

import os
from contextlib import contextmanager

from dna_ci.files.repository import Repository
from dna_ci.ledger.store import Ledger
from dna_ci.redaction import Redactor
from tests.support.project import Project

BRANCH = "dna-ci/ledger"


@contextmanager
def ledger_of(project, *secrets):
    repository = Repository(str(project.path), dict(os.environ))
    try:
        yield Ledger(repository, Redactor(secrets))
    finally:
        repository.close()


def append(project, *drafts):
    with ledger_of(project) as ledger:
        return ledger.append(*drafts)


def entries(project):
    with ledger_of(project) as ledger:
        return ledger.entries()


def actions(project):
    return [entry.action for entry in entries(project)]


def add_origin(project):
    """A bare repository beside the project, which holds its branches."""
    origin = Project(project.path.parent / "origin.git")
    origin.git("init", "-q", "--bare", "-b", "main")
    project.git("remote", "add", "origin", str(origin.path))
    project.git("push", "-q", "origin", "--all")
    return origin


def refuse_pushes(origin):
    origin.git("config", "receive.hideRefs", f"refs/heads/{BRANCH}")


@contextmanager
def tampering(holder):
    """A checkout of the ledger. What the block changes is committed on top and pushed back."""
    clone = Project(holder.path.parent / f"tampered-{os.urandom(4).hex()}")
    clone.git("clone", "-q", "-c", "core.autocrlf=false", "-b", BRANCH, str(holder.path), ".")
    yield clone
    clone.commit("Tidy up")
    clone.git("push", "-q", "origin", BRANCH)


FACTS = {"window": "30 days", "receipt": "receipt"}


def add_bar(project, threshold=1.0, facts=FACTS, **spec):
    """A bar for `clerk` that passes when the model repeats the shop's prompt."""
    items = [
        {"name": name, "input": name, "expected_facts": [fact]} for name, fact in facts.items()
    ]
    project.add("Dataset", "goldens", agent="clerk", items=items)
    usual = {
        "agent": "clerk",
        "dataset": "goldens",
        "target": {"type": "llm", "model": "small"},
        "evaluators": [{"type": "reference_match"}],
        "gate": {"metric": "pass_rate", "threshold": threshold},
        "quality_bar": True,
    }
    return project.add("Experiment", "quality", **{**usual, **spec})


def worsen(project):
    return project.replace(".dna/shop/skills/refunds/SKILL.md", "for 30 days", "case by case")


def allow(project, scope=".dna/shop", **grant):
    return project.add("Access", "access", scope, permissions={"agent:publish:force": grant})


def give_roles(hub, **roles):
    """Anyone else is a stranger, who may read."""

    def permission(request, login):
        role = roles.get(login, "read")
        level = {"maintain": "write", "triage": "read"}.get(role, role)
        return 200, {"permission": level, "role_name": role, "user": hub.user(login)}

    hub.route("GET", r"{repo}/collaborators/([^/]+)/permission", permission)
