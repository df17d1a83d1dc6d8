from tests.support.live_fixtures import model, short_waits  # noqa: F401
from tests.support.whole_agent import shop  # noqa: F401
