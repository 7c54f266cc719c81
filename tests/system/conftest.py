import shutil

import pytest

pytest.register_assert_rewrite("harness")
from clients import Shop  # noqa: E402
from harness import Lab, require  # noqa: E402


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


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    require(shutil.which("chromedriver"), "Chromium and its driver")
    options = webdriver.ChromeOptions()
    # The page is a local file, so the browser gets no names to look up.
    for flag in [
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost",
    ]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
