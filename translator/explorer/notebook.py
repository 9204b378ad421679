"""The live explorer in a notebook's cell: a server in the kernel, and a frame that shows its page."""

import os
import sys
from collections import deque
from copy import deepcopy
from dataclasses import replace
from html import escape

from translator.explorer.models import Models
from translator.explorer.server import Server
from translator.model.probe import Probe
from translator.store.checkpoint import Checkpoint

HEIGHT = 820
MAX_SERVERS = 4  # Running a cell again starts another server, so the oldest are stopped.
_servers: deque[Server] = deque()


class Explorer:
    """A running explorer, which a notebook shows. `address` opens it in a browser, and `close` stops it."""

    def __init__(
        self, checkpoint: Checkpoint, hooks: Probe, sentence: str | None, to: str | None, proxy: str | None
    ) -> None:
        # The server remembers its answers, so it gets a copy that the caller's later changes can't reach.
        checkpoint = replace(checkpoint, transformer=deepcopy(checkpoint.transformer).cpu())
        # A hosted notebook may share its computer with other users, so the token is always needed.
        self._server = Server(Models(checkpoint, to, hooks, follow=False), sentence, port=0, token=True)
        self._server.start()
        _servers.append(self._server)
        if len(_servers) > MAX_SERVERS:
            _servers.popleft().close()
        self._in_colab = proxy is None and "google.colab" in sys.modules
        base = (proxy or _usual_proxy()).replace("{port}", str(self._server.port))
        self.address = base.rstrip("/") + self._server.path

    def close(self) -> None:
        self._server.close()

    def __repr__(self) -> str:
        return f"The explorer is at {self.address}"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._in_colab:
            from google.colab import output

            output.serve_kernel_port_as_iframe(self._server.port, path=self._server.path, height=HEIGHT)
            return
        address, look = escape(self.address), f"width:100%;height:{HEIGHT}px;border:0"
        frame = (
            f'<iframe src="{address}" title="Inside a Transformer" style="{look}"></iframe>'
            f'<a href="{address}" target="_blank">Open it in a tab.</a> If it is blank and Jupyter runs on another '
            'computer, install jupyter-server-proxy there, and call explore(proxy="/proxy/{port}").'
        )
        display({"text/html": frame, "text/plain": repr(self)}, raw=True)


def _usual_proxy() -> str:
    """Where a browser finds a port of the kernel's computer, going by what hosted services put in the environment."""
    if prefix := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
        return prefix.rstrip("/") + "/proxy/{port}"
    if name := os.environ.get("CODESPACE_NAME"):
        domain = os.environ.get("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN", "app.github.dev")
        return f"https://{name}-{{port}}.{domain}"
    return "http://127.0.0.1:{port}"
