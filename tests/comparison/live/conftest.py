from tests.support.live_fixtures import alone, check_live, model, short_waits  # noqa: F401
