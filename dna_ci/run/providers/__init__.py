"""The model APIs, by the name that a target gives as its `provider`."""

from pkgutil import resolve_name

from dna_ci.model import settings
from dna_ci.run.providers.provider import Provider

PROVIDERS: dict[str, type[Provider]] = {
    name: resolve_name(f"{__name__}.{path}") for name, path in settings.PROVIDERS.items()
}
