"""`translator explore`: the whole model as a live page in the browser."""

from typing import Annotated

from typer import Argument, Option

from translator.cli.options import Model, To
from translator.store import registry


def explore(
    sentence: Annotated[
        str | None,
        Argument(metavar="SENTENCE", help="The sentence to begin with.", show_default="the example sentence"),
    ] = None,
    model: Model = None,
    to: To = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="Listen here, or on the next free port.")
    ] = 8642,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the address, and open nothing.")] = False,
) -> None:
    """Open the whole model in your browser, and type any sentence."""
    import webbrowser
    from threading import Thread

    from translator.inspection.options import InspectOptions

    InspectOptions(sentence)  # these two report a mistake before torch takes its time to load
    model = model or str(registry.locate(None, to))
    from translator.explorer import serve
    from translator.views.terminal.console import note

    def ready(address: str) -> None:
        print(address, flush=True)
        note("The explorer is at that address, for this computer alone. Ctrl-C stops it.")
        if not no_browser:  # opening some browsers does not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(model, sentence, to, port, ready)
