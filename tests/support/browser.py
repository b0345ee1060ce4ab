"""Real Chromium, for the tests of pages. Import the fixtures into the module that uses them."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_MISSING = (
    "Chromium was not found, so the HTML report was not tested in a browser. Install it "
    "(`apt-get install chromium` on Debian), or set CHROMIUM to the path of Chromium or Chrome."
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_chromium():
    path = next(filter(None, map(shutil.which, (os.environ.get("CHROMIUM", ""), *_NAMES))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(_MISSING)
    return path


@pytest.fixture(scope="module")
def chromium():
    """For one module at a time, since Playwright's event loop would be in the way of other tests."""
    path = find_chromium()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a file. The test fails if the page asks for any other, logs an error or opens a dialog."""
    pages, trouble = [], []

    def open_file(file, fragment="", **options):
        page = chromium.new_page(offline=True, **options)
        page.on(
            "request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url)
        )
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(file.as_uri() + fragment)
        pages.append(page)
        return page

    yield open_file
    for page in pages:
        page.context.close()
    assert trouble == []
