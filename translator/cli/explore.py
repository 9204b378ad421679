"""`translator explore`: the whole model as a live page in the browser."""

from io import StringIO
from typing import Annotated

from typer import Argument

from translator import flags
from translator.flags import Flag
from translator.inspection.options import InspectOptions
from translator.store import registry
from translator.views.terminal.console import err, note


def explore(
    sentence: Annotated[
        str | None,
        Argument(metavar="SENTENCE", help="The sentence to begin with.", show_default="the example sentence"),
    ] = None,
    model: flags.Model = None,
    to: flags.To = None,
    port: Annotated[int, Flag("Listen here, or on the next free port.", "N", min=0, max=65535)] = 8642,
    share: Annotated[bool, Flag("Let other computers in, by an address with a secret token.")] = False,
    no_browser: Annotated[bool, Flag("Print the address, and open nothing.")] = False,
    code: flags.Code = None,
) -> None:
    """Open the whole model in your browser, and type any sentence."""
    import webbrowser
    from threading import Thread

    # These two lines report a bad sentence or a missing model before torch takes its time to load.
    InspectOptions(sentence)
    model = model or str(registry.locate(None, to))
    from translator.code import load_code
    from translator.decoding.engine import Engine
    from translator.explorer.models import Models
    from translator.explorer.server import Server

    first = Engine.load(model, "cpu", load_code(code)).checkpoint
    server = Server(Models(first, to), sentence, port, share)
    print(server.addresses[0], flush=True)
    if share:
        _invite(server.addresses)
    else:
        note("The explorer is at that address, for this computer alone. Ctrl-C stops it.")
    if not no_browser:  # opening some browsers does not return until they are closed
        Thread(target=webbrowser.open, args=[server.addresses[-1]], daemon=True).start()
    server.run()


def _invite(addresses: list[str]) -> None:
    import segno

    segno.make_qr(addresses[0]).terminal(code := StringIO(), compact=True)
    # The blocks are the code's light squares, so their colour is fixed whatever the terminal's own.
    err.print(code.getvalue().rstrip("\n"), style="bright_white on black", soft_wrap=True)
    if len(addresses) == 1:
        note("This computer is on no network, so only it can open that address. Join one, and start again.")
    note("Anyone who has that address can use the explorer and your stored models. Ctrl-C stops it.")
    note("Behind a proxy or in a container, put the outer address before /?token=.")
    for address in addresses[1:]:
        note(f"It is also at {address}")
