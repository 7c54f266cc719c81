import pytest

pytest.register_assert_rewrite("harness")
from clients import Shop  # noqa: E402
from harness import Lab  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=8, help="size of the kill campaign")


@pytest.fixture
def lab(tmp_path):
    opened = Lab(tmp_path)
    yield opened
    opened.close()


@pytest.fixture
def shop(lab):
    return Shop(lab)
