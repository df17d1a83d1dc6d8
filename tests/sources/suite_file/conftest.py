from tests.support.suite_files import echo  # noqa: F401
