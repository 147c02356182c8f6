"""The bounds on a run. Each catches a runaway that the others miss, so all are on by default."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from companion.core.run import Run, Stop

BLOCKS_TO_STOP = 3


@dataclass(frozen=True, kw_only=True)
class Limits:
    """None switches a limit off, except for `max_steps`: a loop always has one bound."""

    max_steps: int = 20  # replies from the model, repairs included
    max_tokens: int | None = 200_000  # input and output, checked before each request
    max_seconds: float | None = 600  # the deadline; time spent waiting for a person is free
    max_repeats: int | None = 2  # how often an identical call may run
    tool_seconds: float | None = 30
    request_seconds: float | None = 120
    max_calls: int | None = 32  # in one reply
    max_result_chars: int | None = 8_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            kinds = (int, float) if name.endswith("seconds") else (int,)
            if value is None and name != "max_steps":
                continue
            if type(value) is bool or not isinstance(value, kinds) or not 0 < value < math.inf:
                kind = "a number" if float in kinds else "a whole number"
                raise ValueError(f"Limits: {name} must be {kind} above 0, not {value!r}.")

    def reached(self, run: Run, clock: "Clock") -> Stop | None:
        if sum(call.error == "repeated" for step in run.steps for call in step.calls[-1:]) >= BLOCKS_TO_STOP:
            return Stop("loop_detected", f"A repeated call was blocked {BLOCKS_TO_STOP} times.")
        if len(run.steps) >= self.max_steps:
            return Stop("max_steps", f"The limit is {self.max_steps} replies from the model.")
        if self.max_tokens and run.tokens >= self.max_tokens:
            return Stop("token_budget", f"{run.tokens:,} tokens were used, of {self.max_tokens:,}.")
        return clock.expired()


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
