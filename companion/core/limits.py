"""The bounds on a run. Each catches a runaway that the others miss, so all are on by default."""

import math
from dataclasses import dataclass

from companion.core.clock import Clock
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

    def reached(self, run: Run, clock: Clock) -> Stop | None:
        if sum(call.error == "repeated" for step in run.steps for call in step.calls[-1:]) >= BLOCKS_TO_STOP:
            return Stop("loop_detected", f"A repeated call was blocked {BLOCKS_TO_STOP} times.")
        if len(run.steps) >= self.max_steps:
            return Stop("max_steps", f"The limit is {self.max_steps} step{'s' * (self.max_steps > 1)}.")
        if self.max_tokens and run.tokens >= self.max_tokens:
            return Stop("token_budget", f"{run.tokens:,} tokens were used, of {self.max_tokens:,}.")
        return clock.expired()
