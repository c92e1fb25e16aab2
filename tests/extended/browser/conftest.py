"""The real binary on a temporary store, and a headless browser looking at it."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


class Store:
    def __init__(self, home):
        self.binary = os.environ["MEM_BINARY"]
        self.folder = home / "store/local/main"
        self.environment = {
            "HOME": str(home),
            "MEM_ROOT": str(home / "store"),
            "MEM_NOW": "2026-03-31T09:00:00Z",
            "TZ": "UTC",
        }

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(
            command, env=self.environment, check=True, capture_output=True, text=True
        ).stdout

    def operations(self):
        return json.loads(self.run("history", "--json"))["operations"]

    def read(self, path):
        return (self.folder / path).read_text()

    def append(self, path, text):
        with (self.folder / path).open("a") as file:
            file.write(text)


# Playwright keeps an event loop running, which must not outlast these tests.
@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    names = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}[
        request.param
    ]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.fail(f"{names[0]} is not on PATH; on Debian: apt-get install {names[0]}")
    with sync_playwright() as playwright:
        # With this channel, Playwright drives an ordinary Firefox and not its own build.
        channel = "moz-firefox" if request.param == "firefox" else None
        yield getattr(playwright, request.param).launch(executable_path=path, channel=channel)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.run("write", "-t", "clients", "-k", "calls", "Prefers morning calls.")
    store.run("write", "-t", "billing", "--on", "2026-03-01", "Invoices go out on the 5th.")
    return store


@pytest.fixture
def server(store):
    command = [store.binary, "ui", "--port", "0", "--no-open"]
    with subprocess.Popen(command, env=store.environment, stdout=subprocess.PIPE) as process:
        process.url = process.stdout.readline().decode().strip()
        yield process
        process.terminate()


@pytest.fixture
def page(browser, server):
    """The agent's page. A script error, a dialog, a policy violation or a request to another
    host fails the test."""
    page, faults = browser.new_page(), []
    origin = server.url.split("?")[0]
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "console",
        lambda line: "Security Policy" in line.text and faults.append(line.text),
    )
    page.on(
        "request",
        lambda sent: sent.url.startswith((origin, "data:")) or faults.append(sent.url),
    )
    page.goto(server.url)
    page.get_by_role("link", name="local/main").click()
    page.wait_for_selector(".scripted .facts")
    yield page
    page.close()
    assert not faults
