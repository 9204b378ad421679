"""The live page's server. It listens on loopback alone, and answers only its own page."""

import errno
import logging
import socket
from collections.abc import Callable

from waitress.server import create_server

from translator.errors import TranslatorError
from translator.explorer.app import create_app
from translator.explorer.models import Models

HOST = "127.0.0.1"
PORTS_TO_TRY = 100


def serve(
    model: str | None, sentence: str | None, to: str | None, port: int, ready: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C. `ready` gets the address once the page can be opened."""
    app = create_app(Models(model, to), sentence)
    # Requests are meant to queue: with one thread, the model never runs twice at once.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listen(port) as listener:
        server = create_server(app, sockets=[listener], threads=1, max_request_body_size=2**20)
        ready(f"http://{HOST}:{listener.getsockname()[1]}/")
        server.run()
    raise KeyboardInterrupt  # waitress swallows Ctrl-C, which is the only thing that ends it


def _listen(first: int) -> socket.socket:
    """The first free port from `first` on."""
    for port in range(first, min(first + PORTS_TO_TRY, 2**16)):
        try:
            return socket.create_server((HOST, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise TranslatorError(
                    f"Can't use port {port}: {error.strerror}. Choose another --port."
                ) from error
    raise TranslatorError(f"Port {first} and those after it are busy. Choose another --port.")
