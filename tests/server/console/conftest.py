import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.server.console.visitor import Visitor

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Not for the whole session: Playwright keeps an event loop running, which other tests would trip over.
@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium: put it on PATH, or give its path in CHROMIUM."
    with sync_playwright() as playwright:
        # As in people's own browsers.
        kept_on = ["--disable-back-forward-cache"]
        yield playwright.chromium.launch(executable_path=program, args=QUIET, ignore_default_args=kept_on)


@pytest.fixture
def service(sqlite_service):
    return sqlite_service


@pytest.fixture
def visit(browser, service):
    """Open a browser, as the admin by default. A logged error or an outside request fails the test."""
    visitors = []

    def arrive(key=service.key, **options):
        visitors.append(Visitor(browser, service, key, **options))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.leave()
