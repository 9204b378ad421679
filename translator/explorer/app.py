"""The explorer's three routes, and the guards in front of them."""

from functools import lru_cache
from typing import Any

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from translator.errors import TranslatorError
from translator.explorer.models import Models
from translator.inspection.focus import Focus, choose_focus
from translator.inspection.options import InspectOptions
from translator.views.page import assemble
from translator.views.page.answers import Question, answer

MAX_REQUEST = 64 * 1024


class Subject(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is traced. But for `model`, these are fields of InspectOptions."""

    model: str | None = None
    sentence: str | None = None
    to: str | None = None
    target: str | None = None
    ablate: tuple[str, ...] = ()
    window: int | None = None
    pieces: bool = False
    begin: tuple[int, ...] = ()


class Ask(msgspec.Struct, forbid_unknown_fields=True):
    subject: Subject
    question: Question


def create_app(models: Models, sentence: str | None) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Another site can point its own name at this machine, but its requests then carry that name as their Host.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST)

    @lru_cache(maxsize=4)
    def trace(subject: Subject) -> Focus:
        fields = msgspec.structs.asdict(subject)
        engine, fields["to"] = models.open(fields.pop("model"), subject.to)
        if subject.sentence is not None and not subject.sentence.strip():
            raise TranslatorError("The sentence is empty. Type some words.")
        fields["target"] = (subject.target or "").strip() or None
        kind = "encoder" if engine.checkpoint.transformer.config.encoder == "attention" else "cross"
        return choose_focus(engine, InspectOptions(kind=kind, **fields))

    if sentence is not None:
        trace(Subject(sentence=sentence))  # a sentence that can't be traced is reported in the terminal
    page = assemble("translator explore", {"opening": {"view": "head", "sentence": sentence}})

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, "The explorer answers only its own page.")

    @app.get("/")
    def index() -> Response:
        return Response(page, headers={"X-Frame-Options": "DENY", "Cache-Control": "no-store"})

    @app.get("/models")
    def names() -> Response:
        return _json(models.names())

    @app.post("/ask")
    def ask() -> Response:
        asked = msgspec.json.decode(request.get_data(), type=Ask)
        return _json(answer(trace(asked.subject), asked.question))

    @app.errorhandler(TranslatorError)
    @app.errorhandler(msgspec.DecodeError)
    @app.errorhandler(UnicodeDecodeError)
    def bad_question(error: Exception) -> Response:
        return _json({"error": str(error)}, 400)

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        too_long = f"The explorer takes at most {MAX_REQUEST // 1024} KiB at once. Give a shorter sentence."
        return _json({"error": too_long if error.code == 413 else error.description}, error.code)

    return app


def _json(value: Any, status: int | None = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")
