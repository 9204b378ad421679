"""The explorer's server: its guards, its models, its port and its end."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from conftest import COMMAND
from test_inspect import look, tiny

from translator.code import load_code
from translator.decoding.engine import Engine
from translator.explorer.access import Access
from translator.explorer.app import create_app
from translator.explorer.models import Models
from translator.inspection.questions.align import counterparts
from translator.store.checkpoint import TrainingRecord, write_checkpoint
from translator.views.page import page


def store(path, model):
    checkpoint = model.checkpoint
    write_checkpoint(path, checkpoint, checkpoint.transformer.state_dict(), TrainingRecord())
    return path


@contextmanager
def explorer(*arguments, home=None, said=None):
    """The installed command, and its address. It must end cleanly at Ctrl-C. `said` gets its notes."""
    process = subprocess.Popen(
        [COMMAND, "explore", "--no-browser", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | ({"TRANSLATOR_HOME": str(home)} if home else {}),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    try:
        yield process.stdout.readline().strip()
    finally:
        process.send_signal(signal.SIGINT)
        printed, notes = process.communicate(timeout=30)
    assert (process.returncode, printed) == (130, "") and "Traceback" not in notes, notes
    if said is not None:
        said.append(notes)


def models_of(model):
    return Models(Engine.load(str(model), "cpu").checkpoint, None)


def client_of(model, required=False):
    return create_app(models_of(model), None, Access("secret", required)).test_client()


@pytest.fixture
def client(home):
    store(home / "second", tiny(norm_first=True))
    store(home / "first", tiny())
    return client_of("first")


def ask(client, question=("sentence",), headers=None, **subject):
    body = {"subject": {"sentence": "a cat", **subject}, "question": question}
    return client.post("/ask", json=body, headers=headers)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_other_sites_are_refused(client, headers):
    assert ask(client, headers={"Origin": "http://localhost"}).status_code == 200
    for response in (
        ask(client, headers=headers),
        client.post("/open", json={}, headers=headers),
        *(client.get(at, headers=headers) for at in ("/", "/any/where")),
    ):
        assert response.status_code == 403 and "secret" not in response.text and "first" not in response.text


@pytest.mark.parametrize("host", ["127.0.0.1:8642", "localhost", "[::1]:8642"])
def test_each_name_of_this_computer_is_answered(client, host):
    assert ask(client, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_a_shared_explorer_needs_its_token_or_its_cookie(home):
    store(home / "first", tiny())
    client = client_of("first", required=True)
    for query in ("", "?token=", "?token=secre", "?token=secret1", "?token=%E7%A7%98", "?token=%ff"):
        for method in ("GET", "POST", "HEAD", "OPTIONS", "PUT"):
            for path in ("/", "/open", "/ask", "/no/such"):
                refused = client.open(path + query, method=method, json={})
                assert refused.status_code == 403 and "Set-Cookie" not in refused.headers
                assert "secret" not in refused.text and "first" not in refused.text
    assert client.get("/").mimetype == "text/html"

    behind_a_proxy = {"Host": "10.1.2.3:80", "Origin": "https://hub.example"}
    assert client.post("/user/a/open?token=secret", json={}, headers=behind_a_proxy).status_code == 200
    cookie = client.get("/?token=secret").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "Path" not in cookie
    assert client.get("/").status_code == ask(client).status_code == 200
    assert ask(client, headers={"Origin": "http://localhost:1"}).status_code == 403
    client.set_cookie(cookie.partition("=")[0], "wrong")
    assert client.get("/").status_code == 403


def test_what_an_address_asks_of_a_model_that_lacks_it_is_dropped(client):
    subject = {"model": "gone", "to": "de", "ablate": ["encoder:9.1", "cross:01.2", "x"], "begin": [5]}
    opened = client.post("/open", json=subject).json
    assert opened["dropped"] == ["model=gone", "to=de", "ablate=encoder:9.1", "ablate=x", "begin=5"]
    assert opened["subject"]["ablate"] == ["cross:1.2"] and opened["subject"]["sentence"] == opened["example"]
    assert ask(client, **opened["subject"]).status_code == 200
    again = client.post("/open", json=opened["subject"]).json
    assert (again["subject"], again["dropped"]) == (opened["subject"], [])
    for begin in ([-1], [10**6], [0], [5] * 300):
        assert client.post("/open", json={"begin": begin}).json["subject"]["begin"] == []


def test_a_request_may_have_64_kib_and_no_more(client):
    body = json.dumps({"subject": {"sentence": "a cat"}, "question": ["sentence"]})
    assert client.post("/ask", data=body.ljust(65536)).status_code == 200
    refused = client.post("/ask", data=body.ljust(65537))
    assert refused.status_code == 413 and "64 KiB" in refused.json["error"]


def test_a_request_can_name_only_a_stored_model(client, home, tmp_path, monkeypatch):
    assert client.post("/open", json={}).json["models"] == ["first", "second"]
    assert ask(client, model="second").json["answer"]["model"]["config"]["norm_first"]
    outside = store(tmp_path / "outside", tiny())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Engine, "load", lambda *given: pytest.fail(f"It tried to load {given}"))
    for name in (str(outside), "outside", "../../outside", str(home / "second"), "t5-small", ""):
        refused = ask(client, model=name)
        assert refused.status_code == 400 and "first, second" in refused.json["error"]


def test_a_visitor_is_not_told_where_the_owners_files_are(home, tmp_path):
    store(home / "second", tiny())
    client = client_of(first := store(tmp_path / "first", tiny()), required=True)
    client.get("/?token=secret")
    for file in (*first.glob("*.safetensors"), *(home / "second").glob("*.safetensors")):
        file.unlink()
    for refused, name in ((ask(client, ["history"]), "first"), (ask(client, model="second"), "second")):
        assert f"The model in {name} is damaged" in refused.json["error"]
        assert str(tmp_path) not in refused.text and str(home) not in refused.text


def test_a_folder_does_not_hide_the_stored_model_of_its_name(home, tmp_path):
    store(home / "mine", tiny())
    folder = shutil.copytree(home / "mine", tmp_path / "mine")
    assert models_of(folder).names() == ["mine (folder)", "mine"]


def test_a_bad_request_gets_a_message(client):
    responses = [
        *(client.post("/ask", data=body) for body in (b"", b"[]", b'{"subject": {"sentence": "\xff"}}')),
        *(ask(client, sentence=text) for text in (" ", "cat " * 300, 3)),
        ask(client, ablate=["encoder:9.9"]),
        ask(client, begin=[10**6]),
        ask(client, window=-1),
        ask(client, to="de"),
        ask(client, ["nothing"]),
        ask(client, ["history"]),
        ask(client, ["flow", "encoder", -1]),
        ask(client, ["explain", "cross", 0, 9, 1]),
        ask(client, ["compare", "encoder", 0, 1, 1, " "]),
    ]
    assert [(one.status_code, list(one.json)) for one in responses] == [(400, ["error"])] * len(responses)


def test_a_sentence_is_searched_once_and_once_more_for_each_ablation(starter, monkeypatch):
    search, searches = Engine.search, []
    monkeypatch.setattr(Engine, "search", lambda *given: searches.append(given) or search(*given))
    client = client_of(starter)
    plain = ask(client, sentence=None).json["answer"]
    assert len(searches) == 1
    ablated = ask(client, sentence=None, ablate=["encoder:1.1"]).json["answer"]
    assert len(searches) == 2 and ablated["before"]["translation"] == plain["translation"]


@pytest.mark.parametrize("name", ["first", "second"])
def test_a_model_that_is_trained_again_is_loaded_again(client, home, name):
    old = ask(client, model=name).json
    assert ask(client, model=name).json == old
    store(home / name, tiny(heads=2))
    new = ask(client, model=name).json
    assert new["answer"]["model"]["config"]["heads"] == 2 and new["version"] != old["version"]
    assert client.post("/open", json={"model": name}).json["version"] == new["version"]


def test_every_model_runs_the_code_that_the_explorer_was_started_with(home, tmp_path):
    for name in ("first", "second"):
        store(home / name, tiny())
    code = tmp_path / "even.py"
    code.write_text("def attention(q, k, v, mask):\n    return (0 * q @ k.mT + mask).softmax(-1) @ v\n")
    first = Engine.load("first", "cpu", load_code(code), quiet=True).checkpoint
    client = create_app(Models(first, None), None, Access("secret", False)).test_client()
    store(home / "first", tiny(heads=2))
    for name in ("first", "second"):
        assert "attention from even.py" in client.post("/open", json={"model": name}).json["code"]
        weights = ask(client, model=name, pieces=True).json["answer"]["heads"][0]["weights"]
        assert np.allclose(weights, 1 / len(weights), atol=1e-3)
    assert ask(client, code=str(code)).status_code == 400


def test_a_busy_port_gets_the_next_one(home):
    store(home / "first", tiny())
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with explorer("a dog", "--port", port) as address:
            assert address in [f"http://127.0.0.1:{later}/" for later in range(port + 1, port + 10)]
            assert '"sentence":"a dog"' in build_opener(ProxyHandler({})).open(address).read().decode()


def test_mistakes_are_reported_in_the_terminal(run):
    assert "translator train" in run("explore", "--no-browser").stderr
    assert run("explore", " ", "--no-browser").returncode == run("explore", "--port", 70000).returncode == 2


def test_every_word_has_a_counterpart():
    result = look(tiny((7, 8)), align=True)
    trace = result.focus.trace
    to_target, to_source = counterparts(result.focus.engine.checkpoint, trace)
    assert all(
        (to_target[source], to_source[target]) == (target, source) for source, target in result.answer.links
    )
    assert (to_target[-1], to_source[-1]) == (len(trace.target.words), len(trace.source.words) - 1)


def test_a_saved_page_of_t5_small_has_every_head_and_stays_small(t5):
    result = look(Engine(t5), "The animal didn't cross the street because it was too tired", None, to="de")
    text = page(result)
    assert len(text.encode()) < 4_000_000
    data = json.loads(text.partition('id="data">')[2].partition("</script>")[0])
    heads = data["answers"][0][1]["heads"]
    assert len(heads) == 3 * 6 * 8
    assert np.allclose(heads[47]["weights"], result.attention[47].weights, atol=1.01e-4)
