from tests.support.gate_fixtures import change, shop  # noqa: F401
