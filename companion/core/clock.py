"""Time: how much a run has left, and how to stop waiting for a tool or a server."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from companion.core.run import Stop


class Clock:
    """The time a run has used, not counting the time it waits for a person."""

    def __init__(self, limit: float | None, used: float = 0.0) -> None:
        self.limit = limit or math.inf
        self._zero = time.monotonic() - used

    @property
    def used(self) -> float:
        return time.monotonic() - self._zero

    def left(self, at_most: float | None = None) -> float:
        return min(self.limit - self.used, at_most or math.inf)

    def expired(self) -> Stop | None:
        return Stop("deadline", f"The limit is {self.limit:g} seconds.") if self.left() <= 0 else None

    @contextmanager
    def paused(self) -> Iterator[None]:
        used = self.used
        try:
            yield
        finally:
            self._zero = time.monotonic() - used


class TooSlow(Exception):
    """We stopped waiting. Python cannot kill a thread, so the work may still finish."""


def within(seconds: float, work: Callable[[], Any]) -> Any:
    """Return `work()`, or raise what it raises, or raise TooSlow."""
    outcome: dict[str, Any] = {}

    def target() -> None:
        try:
            outcome["value"] = work()
        except BaseException as error:
            outcome["error"] = error

    # A daemon thread, because a pool's thread would keep a hung tool's process from exiting.
    worker = threading.Thread(target=copy_context().run, args=(target,), daemon=True)
    give_up = time.monotonic() + seconds
    worker.start()
    while not outcome and (left := give_up - time.monotonic()) > 0:
        worker.join(min(left, 0.2))  # short waits let Ctrl-C through on Windows
    if "error" in outcome:
        raise outcome["error"]
    if not outcome:
        raise TooSlow(f"no result in {seconds:.3g} seconds")
    return outcome["value"]
