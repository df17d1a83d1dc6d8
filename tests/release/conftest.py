from tests.support.bar_fixtures import shop  # noqa: F401
