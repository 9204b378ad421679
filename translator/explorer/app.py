"""The explorer's routes: the page, what an address means, and the answer to a question."""

from functools import lru_cache
from html import escape
from typing import Any

import msgspec
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from translator.decoding.engine import code_notice
from translator.errors import TranslatorError
from translator.explorer.access import Access
from translator.explorer.engine import LONG
from translator.explorer.models import Models
from translator.explorer.subject import Subject, example_for, settle, trace
from translator.explorer.turns import QUEUE, Busy
from translator.views.page import assemble
from translator.views.page.data import PageQuestion, page_data

MAX_REQUEST = 64 * 1024
# A browser shows this in place of the page, so it can't know the reader's language.
REFUSAL = """<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>translator explore</title><body style="font: 1.2rem system-ui; margin: 2rem">
<p>{}</p><p lang="zh-Hans">这个地址打不开。请使用 translator explore 给出的完整地址，或向分享的人索取。</p>"""


class Ask(msgspec.Struct, forbid_unknown_fields=True):
    subject: Subject
    question: PageQuestion


def create_app(models: Models, sentence: str | None, access: Access) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST)
    # Merging slashes would redirect, to an address that lacks a proxy's prefix.
    app.url_map.merge_slashes = False
    app.before_request(access.check)
    app.after_request(access.protect)
    # A trace grows with the square of its sentence's length, so few long ones are kept.
    short_trace, long_trace = lru_cache(maxsize=QUEUE)(trace), lru_cache(maxsize=2)(trace)

    if sentence is not None:
        # A sentence that can't be traced is reported in the terminal, before any page opens.
        trace(models.first, Subject(sentence=sentence))
    data = {"opening": {"sentence": sentence}, "token": access.token}
    page = assemble("translator explore", data)

    # Some proxies take their prefix off the path and some leave it on, so only a path's end counts.
    @app.get("/")
    @app.get("/<path:path>")
    def index(path: str = "/") -> Response:
        if path.endswith("/"):
            return Response(page)
        # The rest of a mangled address may still be good, so the page opens and says what it dropped.
        return Response(assemble("translator explore", data | {"strayPath": path}), 404)

    @app.post("/open")
    @app.post("/<path:prefix>/open")
    def open_subject(prefix: str = "") -> Response:
        served, subject, dropped = settle(models, msgspec.json.decode(request.get_data(), type=Subject))
        about = {"models": models.names(), "version": served.version, "example": example_for(served)}
        return _json(
            {"subject": subject, "dropped": dropped, "code": code_notice(served.engine.checkpoint), **about}
        )

    @app.post("/ask")
    @app.post("/<path:prefix>/ask")
    def ask(prefix: str = "") -> Response:
        asked = msgspec.json.decode(request.get_data(), type=Ask)
        subject = asked.subject
        with models.turns.take():
            served = models.open(subject.model)
            models.choose_threads(served)
            is_long = max(len(subject.sentence or ""), len(subject.target or "")) > LONG
            focus = (long_trace if is_long else short_trace)(served, subject)
            return _json({"version": served.version, "answer": page_data(focus, asked.question)})

    @app.errorhandler(TranslatorError)
    @app.errorhandler(msgspec.DecodeError)
    @app.errorhandler(UnicodeDecodeError)
    def bad_question(error: Exception) -> Response:
        return _json({"error": models.without_folders(str(error)) if access.required else str(error)}, 400)

    @app.errorhandler(Busy)
    def busy(error: Busy) -> Response:
        response = _json(
            {"error": f"The explorer is busy with {QUEUE} requests. Try again in a moment."}, 503
        )
        response.headers["Retry-After"] = "2"
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        if request.method == "GET":
            return Response(REFUSAL.format(escape(str(error.description))), error.code)
        too_long = f"The explorer takes at most {MAX_REQUEST // 1024} KiB at once. Give a shorter sentence."
        return _json({"error": too_long if error.code == 413 else error.description}, error.code)

    return app


def _json(value: Any, status: int | None = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")
