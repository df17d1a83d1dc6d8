from tests.support.bar_fixtures import shop  # noqa: F401
from tests.support.serving import serve, visit  # noqa: F401
