"""Azure OpenAI, which speaks OpenAI's protocols and knows a model by its deployment."""

import re
from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import quote

from dna_ci.errors import Invalid
from dna_ci.model.settings import DEPLOYED
from dna_ci.run.providers.openai import Chat, OpenAi
from dna_ci.run.providers.parameters import Parameters
from dna_ci.run.providers.provider import Api

DEPLOYMENT_VARIABLE = "DNA_MODEL_DEPLOYMENT"
_VERSION = "2024-10-21"
# The portal shows the whole address of one call, of which only the start is wanted.
_OWN_PATH = r"(?<!/)/openai(?:(/v1)|/deployments/[^/]+)?(?:/responses|/chat/completions)?$"


class Azure(OpenAi):
    address_variable = "AZURE_OPENAI_ENDPOINT"
    address = ""
    keys = (
        ("AZURE_OPENAI_AD_TOKEN", "Authorization", "Bearer "),
        ("AZURE_OPENAI_API_KEY", "api-key", ""),
    )
    optional_headers: ClassVar[Mapping[str, str]] = {}

    def model(self, settings: Parameters) -> str:
        """The job may name the deployment of an agent's own model, but of no other."""
        is_agents = settings.get(DEPLOYED) == settings["model"]
        deployment = self.env.get(DEPLOYMENT_VARIABLE, "").strip() if is_agents else ""
        return deployment or super().model(settings)

    def endpoint(self, root: str, query: str, model: str, api: Api) -> tuple[str, str]:
        path = re.search(_OWN_PATH, root)
        root = f"{root[: path.start()] if path else root}/openai"
        if (path and path[1]) or not isinstance(api, Chat):
            # This path takes no dated version.
            kept = (part for part in query.split("&") if not re.match(r"api-version=\d", part))
            return f"{root}/v1/{api.path}", "&".join(kept)
        if not model.isascii() or quote(model, safe="") != model or not model.strip("."):
            hint = "use the deployment's name: letters, digits, `-`, `_` and `.`"
            raise Invalid(f"{model!r} is not the name of an Azure deployment", hint)
        if "api-version=" not in query:
            named = self.env.get("OPENAI_API_VERSION") or self.env.get("AZURE_OPENAI_API_VERSION")
            query = f"{query}&api-version={quote(named or _VERSION)}".lstrip("&")
        return f"{root}/deployments/{model}/{api.path}", query

    def remedy(self, error: str) -> str | None:
        if "DeploymentNotFound" in error:
            return f"name the deployment in `model`, or for an agent's own in {DEPLOYMENT_VARIABLE}"
        hint = f"set OPENAI_API_VERSION, or end {self.address_variable} with /openai/v1"
        return hint if "only for api versions" in error else None
