import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def on_a_phone(browser):
    """Open a report, and fail on any error, any request, or anything wider than the screen."""

    def visit(path):
        page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector(".chart .trace")
        assert trouble == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator(".chart").count() == page.locator(".chart:has(.trace)").count()
        return page

    return visit
