"""The sockets and threads that serve the explorer, for one computer or for a class."""

import errno
import logging
import secrets
import socket
from contextlib import ExitStack
from ipaddress import ip_address
from threading import Thread
from typing import Any

import ifaddr
from waitress import wasyncore
from waitress.server import create_server

from translator.errors import TranslatorError
from translator.explorer.access import Access
from translator.explorer.app import create_app
from translator.explorer.models import Models
from translator.explorer.turns import QUEUE

PORTS_TO_TRY = 100
# Network adapters that belong to containers, virtual machines and tunnels, which a class is seldom on.
_VIRTUAL = ("docker", "br-", "bridge", "veth", "vir", "vm", "vbox", "hyper-v", "tun", "utun")


class Server:
    """An explorer that is listening. `share` opens it to other computers, and `token` makes visitors need one."""

    def __init__(
        self, models: Models, sentence: str | None, port: int, share: bool = False, token: bool = False
    ) -> None:
        access = Access(secrets.token_urlsafe(16), required=share or token)
        app = create_app(models, sentence, access)
        listeners = _listen(port, share)
        self.port: int = listeners[0].getsockname()[1]
        self.path = f"/?token={access.token}" if access.required else "/"
        hosts = [*(_network_addresses() if share else []), "127.0.0.1"]
        # The first address is the one to hand out, and the last is for this computer.
        self.addresses = [f"http://{host}:{self.port}{self.path}" for host in hosts]
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._channels: dict[int, Any] = {}
        self._waitress = create_server(
            app,
            map=self._channels,
            sockets=listeners,
            threads=QUEUE + 8,  # Each waiting request holds a thread. The rest serve the page, or say "busy".
            connection_limit=500,  # A browser keeps several connections open.
            channel_timeout=30,
            max_request_body_size=2**20,
        )
        self._closed = False

    def run(self) -> None:
        """Serve until Ctrl-C, or until `close` is called."""
        try:
            while not self._closed:
                wasyncore.loop(timeout=1, map=self._channels, count=1)
        finally:
            self._waitress.task_dispatcher.set_thread_count(0)
            wasyncore.close_all(self._channels)

    def start(self) -> None:
        """Serve in the background."""
        Thread(target=self.run, daemon=True).start()

    def close(self) -> None:
        """Stop within a second, and free the port."""
        self._closed = True


def _listen(first: int, share: bool) -> list[socket.socket]:
    """Sockets for IPv4 and, where this computer has it, IPv6, on the first port from `first` that is free in both."""
    for attempt in range(min(PORTS_TO_TRY, 2**16 - first)):
        port = first + attempt if first else 0
        try:
            with ExitStack() as opened:
                four = opened.enter_context(socket.create_server(("0.0.0.0" if share else "127.0.0.1", port)))
                six = _listen_on_ipv6("::" if share else "::1", four.getsockname()[1])
                opened.pop_all()
                return [four, six] if six else [four]
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise TranslatorError(
                    f"Can't use port {port}: {error.strerror}. Choose another --port."
                ) from error
    raise TranslatorError(f"Port {first} and those after it are busy. Choose another --port.")


def _listen_on_ipv6(host: str, port: int) -> socket.socket | None:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise
        return None


def _network_addresses() -> list[str]:
    """This computer's IPv4 addresses that another could reach, the likeliest first."""
    adapters = sorted(ifaddr.get_adapters(), key=lambda one: one.nice_name.lower().startswith(_VIRTUAL))
    found = [ip_address(str(one.ip)) for adapter in adapters for one in adapter.ips if one.is_IPv4]
    return [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
