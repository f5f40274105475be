import pytest
from playwright.sync_api import expect

from tests.support.cli import require
from tests.viewer.chromium import CHROMIUM, open_chromium
from tests.viewer.site import open_site

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """Shared, so a test adds only sessions of its own, and clears nothing."""
    with open_site(tmp_path_factory.mktemp("viewer")) as site:
        site.deploy()
        yield site


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop while it runs, so it must end before other tests begin."""
    require(CHROMIUM, "Chromium is not installed")
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, site):
    """Opens a page. An exception or a breach of the content policy in it fails the test."""
    contexts, problems = [], []

    def visit(address, at=site, **options):
        contexts.append(browser.new_context(**{"locale": "en-US", **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.goto(f"{at.url}#{address}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems
