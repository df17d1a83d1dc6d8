"""The model APIs, by the name that a target gives as its `provider`."""

from dna_ci.model import settings
from dna_ci.run.providers.azure import DEPLOYMENT_VARIABLE
from dna_ci.run.providers.provider import Provider
from dna_ci.tables import load

PROVIDERS: dict[str, type[Provider]] = {
    name: load(__name__, entry) for name, entry in settings.PROVIDERS.items()
}
# These say where a model's name leads.
ADDRESS_VARIABLES = (*(each.address_variable for each in PROVIDERS.values()), DEPLOYMENT_VARIABLE)
