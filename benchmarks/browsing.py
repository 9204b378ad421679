"""The explorer in a headless Chromium, for the scripts that time it and take its picture."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright


@contextmanager
def serving(*arguments: str) -> Iterator[str]:
    """Start `translator explore`, and give its address."""
    command = [sys.executable, "-m", "translator", "explore", "--no-browser", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip() or sys.exit(1)
        finally:
            server.terminate()


@contextmanager
def explorer(*arguments: str, scale: float = 1) -> Iterator[Callable[[str], Page]]:
    """Start `translator explore`, and give a function that opens its page in the state after an address's #."""
    with serving(*arguments) as address, sync_playwright() as driver:
        # Left alone, a headless Chromium emulates a GPU, which is slower than drawing without one.
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])

        def open_page(state: str) -> Page:
            page = browser.new_page(viewport={"width": 1400, "height": 800}, device_scale_factor=scale)
            page.goto(f"{address}#{state}")
            page.wait_for_function("() => document.body.ariaBusy === 'false'")
            return page

        yield open_page
