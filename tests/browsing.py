"""Headless Chromium, for pages that the tests serve or build themselves."""

import shutil
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
OFFLINE = ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def browser_page(home):
    """A page, and a list of its faults: script errors, and requests that would leave `home`."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("needs Chromium on PATH")
    faults = []

    def keep_at_home(route):
        if route.request.url.startswith(home):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=QUIET + OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        playwright.expect.set_options(timeout=120_000)
        page.route("**/*", keep_at_home)
        page.on("pageerror", lambda error: faults.append(error.message))
        yield page, faults
        browser.close()
