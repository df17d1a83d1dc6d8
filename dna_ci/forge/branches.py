"""Which branch is the default, and where a branch stands."""

from dna_ci.errors import Undecided
from dna_ci.files.git import is_ref_name
from dna_ci.files.repository import Repository
from dna_ci.forge.protocol import Event, Forge
from dna_ci.model.diagnostic import Note

_USUAL = ("main", "master", "trunk", "develop")


class Branches:
    """Finds branches. A job asks the remote, which a change cannot edit; a laptop only at need."""

    def __init__(self, repository: Repository, event: Event | None, notes: list[Note]) -> None:
        self._repository = repository
        self._event = event
        self._notes = notes
        self._remote = repository.remote
        self._asked: dict[str, str | None] = {}
        self._read_refs()

    def default(self, forge: Forge | None) -> str | None:
        if self._event:
            name = self._event.default_branch or (forge and forge.default_branch())
            if name := name or self._ask_default():
                return name
        if self._tracking_head in self._tracking:
            return self._tracking_head
        usual = [name for name in _USUAL if name in self._tracking]
        plain = len(usual) == 1 and self._remote and not self._remote.is_local
        if not plain and not self._event and (name := self._ask_default()):
            return name
        return self._guess(usual)

    def tip(self, name: str, last_seen: str | None = None) -> str | None:
        """Where a branch stands; None when there is no such branch."""
        known = self._tracking.get(name) or self._local.get(name) or last_seen
        if not self._remote or not is_ref_name(name) or (known and not self._event):
            return known
        if name not in self._asked:
            ref = f"refs/heads/{name}"
            try:
                self._asked[name] = self._repository.objects.advertised(ref).tips.get(ref) or known
            except Undecided as error:
                if not known:
                    raise
                message = f"Used {name} as this clone has it, which may be behind: {error.message}"
                self._notes.append(Note("info", message, error.hint))
                self._asked[name] = known
        return self._asked[name]

    def _read_refs(self) -> None:
        self._local: dict[str, str] = {}
        self._tracking: dict[str, str] = {}
        self._tracking_head = ""
        if self._remote and not self._remote.name:
            return  # This clone is of a fork, whose branches say nothing about ours.
        prefix = f"refs/remotes/{self._remote.name if self._remote else 'origin'}/"
        listing = "--format=%(refname) %(objectname) %(symref)"
        lines = self._repository.git.text("for-each-ref", listing, "refs/heads/", prefix)
        for ref, sha, *target in (line.split(" ") for line in lines.split("\n") if line):
            if ref == prefix + "HEAD":
                self._tracking_head = "".join(target).removeprefix(prefix)
            elif ref.startswith(prefix):
                self._tracking[ref.removeprefix(prefix)] = sha
            else:
                self._local[ref.removeprefix("refs/heads/")] = sha

    def _ask_default(self) -> str | None:
        if not self._remote:
            return None
        try:
            advertised = self._repository.objects.advertised("HEAD")
        except Undecided:
            if any(name in self._tracking or name in self._local for name in _USUAL):
                return None
            raise
        if advertised.default_branch:
            self._asked[advertised.default_branch] = advertised.tips.get("HEAD")
        return advertised.default_branch

    def _guess(self, usual: list[str]) -> str | None:
        configured = dict(self._repository.settings).get("init.defaultbranch", "")
        local = [name for name in (configured, *_USUAL) if name in self._local]
        name = next(iter(usual or local), None)
        if name and self._remote:
            message = f"Took {name} for the default branch, since nothing says which it is."
            self._notes.append(Note("info", message, "if it is not, pass --default-branch"))
        return name
