import pytest

from tests.support.live import live_scope
from tests.support.live_fixtures import alone, check_live, model, run, short_waits  # noqa: F401
from tests.support.model import Raw, in_turn
from tests.support.replies import APP


@pytest.fixture
def ask(repo, model, alone):  # noqa: F811
    def asked(answer, *checks, **env):
        live_scope(repo, target=APP, checks=list(checks))
        model.script = in_turn(answer if isinstance(answer, Raw) else Raw(200, answer))
        return alone("--target", f"app={model.url}", **env)

    return asked
