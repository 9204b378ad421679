"""The live explorer in a notebook."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
import torch
from nbclient import NotebookClient
from test_explorer_class import ask, fetch, is_free, wait_until
from test_inspect import tiny

from translator import Translator

NOTEBOOK = Path(__file__).parents[1] / "docs" / "explore.ipynb"


def test_a_notebook_explores_the_model_as_the_caller_has_changed_it(monkeypatch):
    threads = torch.get_num_threads()
    model = Translator(tiny()).with_hook("encoder.1.*.weights", lambda _, weights: torch.zeros_like(weights))
    explorer = model.explore("a cat")
    heads = ask(explorer.address, "a cat")[1]["answer"]["heads"]
    assert not any(heads[0]["weights"][0]) and any(heads[4]["weights"][0])
    assert fetch(explorer.address.partition("?")[0])[0] == 403 and torch.get_num_threads() == threads
    explorer.close()
    wait_until(lambda: is_free(urlsplit(explorer.address).port))
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/a/")
    for proxy, root in (None, "/user/a/proxy"), ("https://lab.example/at/{port}/", "https://lab.example/at"):
        explorer = model.explore(proxy=proxy)
        explorer.close()
        assert re.fullmatch(rf"{root}/\d+/\?token=[\w-]+", explorer.address)


def test_the_notebook_for_a_class_runs(starter_home, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_HOME", str(starter_home))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook).execute()
    [shown] = notebook.cells[-1].outputs
    assert re.match(r'<iframe src="http://127.0.0.1:\d+/\?token=', shown.data["text/html"])


@pytest.fixture
def jupyter(starter_home, tmp_path):
    """A real JupyterLab under a hub's prefix, whose folder holds the notebook and whose kernel is this Python."""
    program = shutil.which("jupyter-lab") or pytest.skip(
        "'make test-browsers' installs JupyterLab for this test."
    )
    shutil.copy(NOTEBOOK, tmp_path)
    kernel = tmp_path / "data" / "kernels" / "python3" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    start = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.write_text(json.dumps({"argv": start, "display_name": "Python 3", "language": "python"}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folders = {"JUPYTER_PATH": tmp_path / "data", "HOME": tmp_path, "TRANSLATOR_HOME": starter_home}
    options = [
        f"--port={port}",
        "--ServerApp.base_url=/user/a/",
        "--IdentityProvider.token=class",
        "--allow-root",
    ]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(
        [program, "--no-browser", "--ip=127.0.0.1", "--expose-app-in-browser", *options, *offline],
        cwd=tmp_path,
        env=os.environ | folders | {"JUPYTERHUB_SERVICE_PREFIX": "/user/a/"},
    ) as server:
        try:
            wait_until(lambda: not is_free(port))
            yield f"http://127.0.0.1:{port}/user/a/"
        finally:
            server.terminate()


def test_the_explorer_is_live_in_a_cell_of_jupyterlab(jupyter, browser, starter_model):
    if callable(browser):
        pytest.skip("This test needs Playwright.")
    tab = browser.new_page(viewport={"width": 1280, "height": 1000})
    tab.set_default_timeout(240_000)
    tab.goto(f"{jupyter}lab/tree/{NOTEBOOK.name}?token=class")
    tab.get_by_text("| Idle").wait_for()
    tab.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells'); }")
    frame = tab.frame_locator(".jp-OutputArea iframe[src^='/user/a/proxy/']")
    frame.locator("#tour").wait_for()
    frame.locator("#sentence").fill("The dog is tired.")
    frame.locator("body[aria-busy=false]").wait_for()
    assert frame.locator("#translation").text_content() == starter_model.translate("The dog is tired.")
