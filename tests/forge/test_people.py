import pytest

from dna_ci.forge import connect


@pytest.mark.parametrize(("level", "is_admin"), [("owner", True), ("write", False)])
def test_giteas_owner_is_an_admin_and_a_custom_role_of_that_name_is_not(hub, level, is_admin):
    answer = {"permission": level, "role_name": "owner"}
    hub.route("GET", "{repo}/collaborators/dev/permission", lambda _: (200, answer))
    assert ("admin" in connect(hub.env).person("dev").roles) is is_admin
