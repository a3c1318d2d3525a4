"""Real Chromium, for the unit tests and the end-to-end tests."""

import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)


def _find():
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    return next(filter(None, map(shutil.which, names)), None)


def executable():
    if not _find() and not os.environ.get("CHROMIUM") and os.geteuid() == 0 and shutil.which("apt-get"):
        env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120", *words], env=env, check=False)
    if found := _find():
        return found
    # Without root, Playwright can fetch a Chromium of its own, which it then finds without a path.
    download = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    if os.environ.get("CHROMIUM") or subprocess.run(download, check=False).returncode:
        pytest.fail(
            "these tests need Chromium: run `sudo apt-get install chromium`, or set CHROMIUM to its path"
        )
    return None


@asynccontextmanager
async def chromium():
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=executable(), args=FLAGS) as browser,
    ):
        yield browser


@asynccontextmanager
async def new_page(browser):
    """Fails if a script throws, or the page asks for anything that its own policy forbids."""
    errors = []
    async with await browser.new_page(viewport={"width": 1440, "height": 860}) as page:
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: errors.append(line.text) if "Security Policy" in line.text else None)
        yield page
    assert not errors
