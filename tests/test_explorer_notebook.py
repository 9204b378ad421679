"""The live explorer in a notebook."""

import re
from pathlib import Path
from urllib.error import URLError

import nbformat
import torch
from nbclient import NotebookClient
from test_explorer_class import ask, fetch, wait_until
from test_inspect import tiny

from translator import Translator


def test_a_notebook_explores_the_model_as_the_caller_has_changed_it(monkeypatch):
    threads = torch.get_num_threads()
    model = Translator(tiny()).with_hook("encoder.1.*.weights", lambda _, weights: torch.zeros_like(weights))
    explorer = model.explore("a cat")
    heads = ask(explorer.address, "a cat")[1]["answer"]["heads"]
    assert not any(heads[0]["weights"][0]) and any(heads[4]["weights"][0])
    assert fetch(explorer.address.partition("?")[0])[0] == 403 and torch.get_num_threads() == threads
    explorer.close()

    def stopped():
        try:
            return not fetch(explorer.address)
        except (URLError, ConnectionError):
            return True

    wait_until(stopped)
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/a/")
    for proxy, root in (None, "/user/a/proxy"), ("https://lab.example/at/{port}/", "https://lab.example/at"):
        explorer = model.explore(proxy=proxy)
        explorer.close()
        assert re.fullmatch(rf"{root}/\d+/\?token=[\w-]+", explorer.address)


def test_the_notebook_for_a_class_runs(starter_home, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_HOME", str(starter_home))
    notebook = nbformat.read(Path(__file__).parents[1] / "docs" / "explore.ipynb", as_version=4)
    NotebookClient(notebook).execute()
    [shown] = notebook.cells[-1].outputs
    assert re.match(r'<iframe src="http://127.0.0.1:\d+/\?token=', shown.data["text/html"])
