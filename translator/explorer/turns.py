"""The queue in which requests wait for the model.

Small models spend their time in Python, where threads that run at once only slow each other down. So requests
take turns. A long search gives up its turn between steps. Other long work has no such pause, so after a while it
no longer counts, and the next request begins beside it.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, get_ident

QUEUE = 64  # the most requests that may be waiting or running
PATIENCE = 0.1  # the seconds for which a request has the model to itself
AT_ONCE = 6  # the most requests that run side by side


class Busy(Exception):
    """The queue is full."""


class Turns:
    def __init__(self) -> None:
        self._lock = Lock()
        # Each event wakes one request, to see whether its turn has come.
        self._waiting: deque[Event] = deque()
        self._running: dict[int, float] = {}  # by thread, when its turn began

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            if len(self._waiting) + len(self._running) >= QUEUE:
                raise Busy
            self._waiting.append(place := Event())
        self._wait(place)
        try:
            yield
        finally:
            with self._lock:
                del self._running[get_ident()]
                self._wake_first()

    def let_others_go(self, after: float = 0) -> None:
        """If this thread has had its turn for `after` seconds, go to the back of the queue."""
        with self._lock:
            began = self._running.get(get_ident())
            if began is None or time.monotonic() - began < after:
                return
            del self._running[get_ident()]
            self._waiting.append(place := Event())
            self._wake_first()
        self._wait(place)

    def _wait(self, place: Event) -> None:
        while True:
            with self._lock:
                place.clear()
                delay = None  # until it is woken
                if self._waiting[0] is place and len(self._running) < AT_ONCE:
                    now = time.monotonic()
                    delay = max((began + PATIENCE - now for began in self._running.values()), default=0)
                    if delay <= 0:
                        self._waiting.popleft()
                        self._running[get_ident()] = now
                        self._wake_first()
                        return
            place.wait(delay)

    def _wake_first(self) -> None:
        if self._waiting:
            self._waiting[0].set()
