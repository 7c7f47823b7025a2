import pytest
from playwright.sync_api import expect

from tests.support.waiting import PATIENCE
from tests.web.chromium import chromium
from tests.web.site import ADMIN_TOKEN, Site

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def site(shared_server, shared_executor):
    """With authentication off."""
    return Site(shared_server, shared_executor)


@pytest.fixture(scope="module")
def locked_site(start_shared_server, shared_executor):
    """With authentication on."""
    return Site(start_shared_server(admin_token=ADMIN_TOKEN), shared_executor)


# Playwright keeps an event loop running in this thread, which must be gone before an async test.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab in Berlin. A script error, a breach of the CSP or an alert() fails the test."""
    faults = []
    context = browser.new_context(timezone_id="Europe/Berlin")
    context.set_default_timeout(PATIENCE * 1000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield context.new_page()
    context.close()
    assert faults == []
