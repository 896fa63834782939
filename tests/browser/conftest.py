import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import skip_or_fail_in_ci

expect.set_options(timeout=60_000)


# Not for the whole session: Django refuses to reach its database while Playwright's event loop runs.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        skip_or_fail_in_ci("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def session(browser, live_site):
    """The cookies of a member who has followed a sign-in link."""
    with browser.new_context() as context:
        context.new_page().goto(live_site.sign_in_link())
        return context.storage_state()


@pytest.fixture
def page(browser, live_site, session):
    """A signed-in tab. The test fails if it logs an error or asks any other server for anything."""
    faults = []
    with browser.new_context(base_url=live_site.url, storage_state=session) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        own = (live_site.url, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
