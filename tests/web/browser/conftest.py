"""Chromium, with every script error and every request to another host a failure."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser(lacking):
    program = shutil.which("chromium") or lacking("chromium is not on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, serve, person):
    """Open an address in a new browser profile, and sign in if given a name."""
    faults, contexts = [], []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1", "blob:", "data:")):
            faults.append(request.url)

    def open_page(url, username=None):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 768}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", note_request)
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
        page.goto(url)
        if username:
            page.get_by_label("User name").fill(username)
            page.get_by_label("Password").fill(person.password)
            page.keyboard.press("Enter")
            page.wait_for_selector("#bar nav")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
