"""What is wrong with some scopes, and the refusal to work on those that are broken or unread."""

from collections.abc import Collection, Sequence

from dna_ci.model.diagnostic import Broken, Diagnostic
from dna_ci.sources.project import Scope
from dna_ci.wording import count


def diagnose(scopes: Collection[Scope]) -> list[Diagnostic]:
    """Errors first. A fault in an inherited file is reported once."""
    found = dict.fromkeys(each for scope in scopes for each in scope.diagnostics())
    return sorted(found, key=lambda d: (d.severity != "error", d.path, d.line, d.code))


def require_read(scopes: Collection[Scope]) -> None:
    """Raises Undecided for a dependency, submodule or LFS file that cannot be had."""
    for scope in scopes:
        if error := scope.unavailable():
            raise error
        scope.refuse_if_unread()


def require_valid(scopes: Collection[Scope], message: str, more: Sequence[Diagnostic] = ()) -> None:
    """Raises Broken for any error. They are counted where the message has `{errors}`."""
    errors = [*more, *(found for found in diagnose(scopes) if found.severity == "error")]
    require_read(scopes)
    if errors:
        raise Broken(errors, message.format(errors=count(len(errors), "error")))
