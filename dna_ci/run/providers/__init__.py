"""The model APIs, by the name that a target gives as its `provider`."""

from dna_ci.run.providers.anthropic import Anthropic
from dna_ci.run.providers.openai import Azure, OpenAi
from dna_ci.run.providers.provider import Provider

PROVIDERS: dict[str, type[Provider]] = {"openai": OpenAi, "azure": Azure, "anthropic": Anthropic}
