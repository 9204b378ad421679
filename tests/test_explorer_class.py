"""The explorer for many readers: the queue, and --share."""

import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import segno
from test_explorer import explorer, models_of, store
from test_inspect import tiny

from translator.decoding.engine import Engine
from translator.errors import TranslatorError
from translator.explorer import app, turns
from translator.explorer.server import Server

SENTENCES = ["a cat", "the dog", "it saw a cat", "It saw the dog.", "a dog", "it didn't sleep", "the cat"]


def fetch(address, body=None, **headers):
    """The status and the text of the reply."""
    request = Request(address, body and json.dumps(body).encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def ask(address, sentence):
    root, _, query = address.partition("?")
    status, text = fetch(f"{root}ask?{query}", {"subject": {"sentence": sentence}, "question": ["sentence"]})
    return status, json.loads(text)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.fixture
def served(home):
    models = models_of(store(home / "first", tiny()))
    server = Server(models, None, port=0)
    server.start()
    yield server.addresses[0], models
    server.close()


@pytest.fixture
def release(monkeypatch):
    """Until this event is set, a question about the sentence "slow" does not end."""
    release, answer = Event(), app.page_data

    def held(focus, question):
        assert focus.options.sentence != "slow" or release.wait(60)
        return answer(focus, question)

    monkeypatch.setattr(app, "page_data", held)
    yield release
    release.set()


def test_a_long_request_does_not_hold_up_the_rest(served, release):
    address, models = served
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(ask, address, "slow")
        wait_until(lambda: models.turns._running)
        assert ask(address, "a cat")[0] == 200 and not slow.done()
        release.set()
        assert slow.result()[0] == 200


def test_past_its_queue_the_server_says_that_it_is_busy(served, release):
    address, models = served
    with ThreadPoolExecutor(turns.QUEUE) as pool:
        queued = [pool.submit(ask, address, "slow") for _ in range(turns.QUEUE)]
        wait_until(lambda: len(models.turns._running) + len(models.turns._waiting) == turns.QUEUE)
        status, reply = ask(address, "a cat")
        assert status == 503 and "busy" in reply["error"] and fetch(address)[0] == 200
        release.set()
        assert {one.result()[0] for one in queued} == {200}
    assert ask(address, "a cat")[0] == 200


def test_readers_who_ask_at_once_share_a_search_and_each_gets_their_own_answer(served, release, monkeypatch):
    address, models = served
    sentences, search, batches = SENTENCES, Engine.search, []

    def failing(engine, sentences, *settings, **more):
        batches.append(len(sentences))
        if "the cat" in sentences:
            raise TranslatorError("Not the cat.")
        return search(engine, sentences, *settings, **more)

    def at_once(sentences):
        with ThreadPoolExecutor(len(sentences)) as pool:
            with models.turns.take():
                replies = [pool.submit(ask, address, one) for one in sentences]
                wait_until(lambda: len(models.turns._waiting) == len(sentences))
            return [reply.result() for reply in replies]

    monkeypatch.setattr(turns, "PATIENCE", 60)
    monkeypatch.setattr(Engine, "search", failing)
    replies = at_once(sentences[:4])
    assert batches[0] == 4
    *others, failed = at_once(sentences[4:])
    assert failed == (400, {"error": "Not the cat."})
    for sentence, (status, reply) in zip(sentences, replies + others, strict=False):
        alone = tiny().text(search(tiny(), [sentence])[0][0])
        assert (status, reply["answer"]["source"], reply["answer"]["translation"]) == (200, sentence, alone)


def has_ipv6():
    with suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


def test_it_answers_on_ipv6(served):
    if not has_ipv6():
        pytest.skip("This computer has no IPv6.")
    assert ask(served[0].replace("127.0.0.1", "[::1]"), "a cat")[0] == 200


def test_share_prints_an_address_with_a_token_and_its_qr_code(home):
    store(home / "first", tiny())
    with explorer("--share", "--port", 0, said=(said := [])) as address:
        port, token = re.fullmatch(r"http://[\d.]+:(\d+)/\?token=([\w-]{22})", address).groups()
        assert fetch(address)[0] == ask(address, "a cat")[0] == 200
        assert fetch(f"http://127.0.0.1:{port}/?token={token}", Host="class.example:80")[0] == 200
        assert fetch(f"http://127.0.0.1:{port}/")[0] == ask(address[:-1], "a cat")[0] == 403
    # Each line of text holds two rows of the code, and a filled half is a light square.
    lines = [line for line in said[0].splitlines() if line.startswith(("█", "▀"))]
    rows = [[int(cell not in light) for cell in line] for line in lines for light in ("█▀", "█▄")]
    assert rows[:-1] == [list(row) for row in segno.make_qr(address).matrix_iter()]
