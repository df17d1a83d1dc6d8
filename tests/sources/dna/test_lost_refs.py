"""An instruction that names a file which is not there."""

import pytest

from tests.support.project import check


def codes(report):
    return [found["code"] for found in report["diagnostics"] if found["new"]]


@pytest.mark.parametrize("path", ["prompts/manager", "staff/manager", "our staff/the manager"])
@pytest.mark.parametrize("emptied", [False, True])
def test_a_change_that_takes_the_file_away_is_invalid(repo, path, emptied):
    file = f".dna/shop/{path}"
    repo.shop().add("Agent", "manager", instruction=path).write(file, "You manage.").commit()
    report = check(repo.branch().write(file, "") if emptied else repo.branch().remove(file))
    assert (report["exit_code"], codes(report)) == (2, ["missing-ref"])


@pytest.mark.parametrize("path", ["prompts/manager", "./manager", "staff/manager"])
def test_a_path_with_no_ending_is_known_without_a_base(folder, path):
    folder.shop().add("Agent", "manager", instruction=path).write(".dna/shop/staff/clerk", "Hi.")
    assert codes(check(folder)) == ["missing-ref"]


@pytest.mark.parametrize("text", ["Translate", "yes/no", "N/A", "Summarise/translate.", "24/7"])
def test_a_one_word_instruction_is_no_path(repo, text):
    repo.shop().commit()
    assert codes(check(repo.branch().add("Agent", "manager", instruction=text))) == []
