"""Before 2.38, git takes `safe.directory` only from the system's and the user's own files."""

import subprocess

from tests.support.project import check


def test_a_checkout_that_another_user_owns_needs_no_safe_directory(repo, monkeypatch):
    repo.shop().commit()
    repo.branch().replace(".dna/shop/agents/clerk.yaml", "polite", "rude")
    start = subprocess.Popen

    def before_2_38(command, env, **options):
        env = {name: "x.ignored" if v == "safe.directory" else v for name, v in env.items()}
        if command[2] == str(repo.path):
            env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
        return start(command, env=env, **options)

    monkeypatch.setattr("subprocess.Popen", before_2_38)
    assert check(repo)["exit_code"] == 1
