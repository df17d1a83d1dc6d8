from tests.support.gate_fixtures import change, shop  # noqa: F401
from tests.support.live_fixtures import run, short_waits  # noqa: F401
