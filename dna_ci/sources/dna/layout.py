"""Where DNA keeps its files."""

from collections.abc import Mapping
from urllib.parse import unquote

from dna_ci.errors import Invalid
from dna_ci.files.tree import Layout

# The names by which a scope's folder is told from one that holds scopes.
SCOPE_ENTRIES = frozenset(
    ("Genome.yaml", "agents", "eval-cases", "eval-suites", "experiments", "starter-cases.yml")
)


def _is_document(name: str) -> bool:
    """Whether a file is YAML or a bundle's marker, such as SKILL.md."""
    return name.endswith((".yaml", ".yml")) or (name.endswith(".md") and name[:-3].isupper())


def _root_from_env(env: Mapping[str, str]) -> str | None:
    if not (url := env.get("DNA_SOURCE_URL")):
        return env.get("DNA_BASE_DIR")
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url.removeprefix("file:")
    if scheme != "file":
        # The rest of the address may hold a password.
        message = f"DNA_SOURCE_URL names a {scheme}: source, and dna-ci reads only files"
        raise Invalid(message, "unset it, or name a folder with --path")
    return unquote(rest[1:] if rest[2:3] == ":" else rest)  # file:///C:/scopes


LAYOUT = Layout(
    folder=".dna",
    cache=".dna-cache",
    stored_runs=("eval-runs", "eval-baselines"),
    is_document=_is_document,
    root_from_env=_root_from_env,
    named_by="--path, DNA_BASE_DIR or DNA_SOURCE_URL",
)
