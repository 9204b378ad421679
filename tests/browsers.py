"""A reader at the page, in a real browser. `pytest --browser NAME` chooses chromium, firefox or webkit.

Playwright drives Chromium. It can drive only its own builds of the others, so those are driven by WebDriver.
"""

import itertools
import shutil
from contextlib import ExitStack

import pytest

from translator import Translator
from translator.code import load_code
from translator.explorer.models import Models
from translator.explorer.server import Server
from translator.store.loading import load

# These waits run in the page, so that every browser waits in the same way.
UNTIL = """async () => {
    for (const deadline = Date.now() + 100000; !(%s); await new Promise((wake) => setTimeout(wake, 15)))
        if (Date.now() > deadline) throw new Error("The page is still busy.");
}"""
DRAWN = "document.body?.getAttribute('aria-busy') === 'false'"
BOX = "(selector) => document.querySelector(selector).getBoundingClientRect().toJSON()"


def pytest_addoption(parser):
    parser.addoption("--browser", default="chromium", choices=["chromium", "firefox", "webkit"])


class Reader:
    """Someone at the page, who waits for it to be drawn after each action."""

    def __init__(self, tab, folder):
        self.tab, self.run = tab, tab.evaluate
        self._files = (folder / f"page-{number}.html" for number in itertools.count())

    def until(self, condition):
        self.run(UNTIL % condition)

    def do(self, action, *arguments):
        getattr(self.tab, action)(*arguments)
        self.until(DRAWN)

    def click(self, *ids):
        for name in ids:
            self.do("click", f'[id="{name}"]')

    def load(self, address):
        """A fresh load, even of an address that differs from the current one only after its #."""
        self.tab.goto("about:blank")
        self.do("goto", address)

    def save(self, html):
        (path := next(self._files)).write_text(html, "utf-8")
        return path.as_uri()

    def open(self, html):
        self.do("goto", self.save(html))

    def address(self):
        self.until(f"{DRAWN} && !document.body.hasAttribute('data-unwritten')")
        return self.run("location.href")

    def back(self):
        self.address()
        self.run("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })")
        self.until(DRAWN)

    def reload(self):
        self.address()
        self.do("reload")

    def texts(self, selector):
        return self.run(
            "(all) => [...document.querySelectorAll(all)].map((one) => one.textContent)", selector
        )

    def text(self, selector):
        return " ".join(self.texts(selector))

    def value(self, name):
        return self.run("(name) => document.getElementById(name).value", name)

    def box(self, selector):
        return self.run(BOX, selector)

    def in_view(self, selector):
        box = self.box(selector)
        return box["top"] >= 0 and box["height"] > 0 and box["bottom"] <= self.run("innerHeight") + 1

    def weights(self, lines="lines"):
        return self.texts(f"#{lines} .shares b")

    def pressed(self, prefix):
        return self.text(f'[id^="{prefix}"][aria-pressed=true]')


class WebDriverTab:
    """The methods of Playwright's Page that the tests use, for a browser under WebDriver."""

    def __init__(self, driver, size, problems):
        self.driver, self.problems = driver, problems
        driver.set_script_timeout(120)
        if driver.capabilities.get("webSocketUrl"):  # Firefox's window can't be as narrow as a phone.
            driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
        else:
            driver.set_window_size(size["width"], size["height"] + 50)

    def evaluate(self, script, argument=None):
        wrapped = f"""
            if (!window.errors) {{
                window.errors = [];
                addEventListener("error", (event) => window.errors.push(event.message));
                addEventListener("unhandledrejection", (event) => window.errors.push(`${{event.reason}}`));
            }}
            const given = ({script});
            return Promise.resolve(typeof given === "function" ? given(arguments[0]) : given)
                .then((value) => [value, window.errors.splice(0)]);"""
        value, errors = self.driver.execute_script(wrapped, argument)
        self.problems += errors
        return value

    def _find(self, selector):
        element = self.driver.find_element("css selector", selector)
        reveal = """const { top, bottom } = arguments[0].getBoundingClientRect();
            const hidden = document.elementFromPoint(innerWidth / 2, (top + bottom) / 2)?.closest("#dock");
            if (top < 0 || bottom > innerHeight || hidden) arguments[0].scrollIntoView({ block: "center" });"""
        self.driver.execute_script(reveal, element)
        return element

    def goto(self, address):
        self.driver.get(address)

    def reload(self):
        self.driver.refresh()

    def _point_at(self, selector):
        """By its place on the screen, since WebKit's driver can't find the middle of an SVG group."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        self._find(selector)
        box, actions = self.evaluate(BOX, selector), ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        return actions

    def click(self, selector):
        actions = self._point_at(selector)
        actions.pointer_action.click()
        actions.perform()

    def hover(self, selector):
        self._point_at(selector).perform()

    def press(self, selector, key):
        from selenium.webdriver import Keys

        self._find(selector).send_keys({"Enter": Keys.ENTER, "ArrowLeft": Keys.LEFT}[key])

    def _set(self, selector, value, event):
        change = """const [box, value, event] = arguments;
            box.focus(); box.value = value; box.dispatchEvent(new Event(event));"""
        self.driver.execute_script(change, self._find(selector), value, event)

    def fill(self, selector, text):
        self._set(selector, text, "input")

    def select_option(self, selector, value):
        self._set(selector, value, "change")

    def close(self):
        self.goto("about:blank")


def start_driver(name):
    from selenium import webdriver

    program = {"firefox": "geckodriver", "webkit": "WebKitWebDriver"}[name]
    path = shutil.which(program) or pytest.fail(f"--browser {name} needs {program} on the PATH.")
    if name == "webkit":
        return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(path))
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(path))


@pytest.fixture(scope="module")
def browser(pytestconfig):
    """Playwright's Chromium, or else a function that gives the nth running browser of the chosen kind."""
    name, drivers = pytestconfig.getoption("browser"), []
    with ExitStack() as running:
        if name == "chromium":  # scripts/install-page-tools installs the system's, or else Playwright's own.
            from playwright.sync_api import sync_playwright

            launch = running.enter_context(sync_playwright()).chromium.launch
            yield launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            return

        def nth(number):
            if number == len(drivers):
                drivers.append(running.enter_context(start_driver(name)))
            return drivers[number]

        yield nth


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a tab. An error in the page fails the test, and in Chromium so does a request to anywhere else."""
    problems, tabs = [], []

    def visit(address=None, size=(1280, 800), **options):
        viewport = {"width": size[0], "height": size[1]}
        if callable(browser):
            if options:
                pytest.skip(f"Only Playwright can set {', '.join(options)}.")
            tab = WebDriverTab(browser(len(tabs)), viewport, problems)
        else:
            tab = browser.new_page(viewport=viewport, **options)
            tab.set_default_timeout(100_000)
            own = ("data:", "file:", "/".join((address or "file:").split("/")[:3]))
            tab.on("pageerror", lambda error: problems.append(error.stack))
            tab.on("dialog", lambda dialog: problems.append(dialog.message))
            tab.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        tabs.append(tab)
        reader = Reader(tab, tmp_path)
        if address:
            reader.do("goto", address)
        return reader

    yield visit
    for tab in tabs:
        tab.close()
    assert not problems


@pytest.fixture
def serve():
    """Starts an explorer for a model's folder, in this process."""
    servers = []

    def serve(folder, port=0, code=None, token=False):
        servers.append(Server(Models(load(str(folder), load_code(code)), None), None, port, token=token))
        servers[-1].start()
        return servers[-1]

    yield serve
    for server in servers:
        server.close()


@pytest.fixture
def starter_explorer(serve, starter):
    return serve(starter).addresses[0]


@pytest.fixture(scope="module")
def starter_model(starter):
    return Translator.load(starter, device="cpu")


@pytest.fixture
def tiny_explorer(serve, home):
    from test_explorer import store
    from test_inspect import tiny

    store(home / "second", tiny(heads=2, positions="rotary"))
    return serve(store(home / "first", tiny())).addresses[0]
