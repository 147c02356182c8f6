"""The checks between a proposed call and its execution. Each returns None, or why the call stops here."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from companion.core.clock import Clock
from companion.core.execute import UNKNOWN, execute
from companion.core.fixes import Repair
from companion.core.limits import Limits
from companion.core.run import Call, Run
from companion.core.tools import KEY_PARAMETER, Tool, ToolError

Refusal = tuple[str, str] | None  # an error code, and a message for the model
Guard = Callable[[Call, Run], str | None]  # returns a reason to block the call
Approver = Callable[[Call], object]

ASK_A_PERSON = "ask a person"  # from a guard: skip the approver, and pause the run for this call


@dataclass
class Gates:
    """One call's way through the gates."""

    call: Call
    run: Run
    tools: Mapping[str, Tool]
    limits: Limits
    clock: Clock
    decision: bool | None = None  # a person's answer, when a paused run resumes
    keywords: dict[str, Any] = field(default_factory=dict)
    needs_person: bool = False

    def within_limits(self) -> Refusal:
        call, most, repeats = self.call, self.limits.max_calls, self.limits.max_repeats
        if most and any(call is extra for extra in self.run.steps[-1].calls[most:]):
            return "too_many_calls", f"Not run. Make at most {most} calls in one reply."
        seen = 0
        for earlier in self.run.calls if repeats else ():
            if earlier is call:
                break
            if earlier.same_as(call):
                seen += earlier.error != "too_many_calls"
            elif earlier.ran and earlier.side_effect:
                seen = 0  # something changed, so looking again is no repeat
        if repeats and seen >= repeats:
            return (
                "repeated",
                "Not run. You already made this exact call. Use its result, or say what went wrong.",
            )
        return None

    def allowlist(self) -> Refusal:
        if self.call.name not in self.tools:
            return "unknown_tool", f"There is no such tool. The tools are: {', '.join(self.tools) or 'none'}."
        self.call.side_effect = self.tools[self.call.name].side_effect
        return None

    def validate(self) -> Refusal:
        call, shown = self.call, self.call.arguments
        if call.parsed is None:
            return "invalid_arguments", "The arguments are not one complete JSON object. Send the call again."
        try:
            # After a pause, defaults such as "now" keep the values that the person was shown.
            checked = self.tools[call.name].validate((shown or {}) | call.parsed)
        except ToolError as error:
            return "invalid_arguments", str(error)
        except Exception as error:  # a bug in the tool's own validator
            call.exception = error
            return "invalid_arguments", f"Checking the arguments raised {type(error).__name__}."
        if shown is not None and checked.arguments != shown:
            return "denied", "Not run. The call is no longer the one that was shown for approval."
        call.arguments, self.keywords = checked.arguments, checked.keywords
        return None

    def guards(self, guards: Sequence[Guard], repairs: Sequence[Repair]) -> Refusal:
        for guard in guards:
            try:
                reason = guard(self._copy(), self.run)
            except Exception as error:
                self.call.exception, reason = error, f"A guard raised {type(error).__name__}."
            if reason == ASK_A_PERSON:
                self.needs_person = True
            elif reason is not None:
                return "blocked", f"Not run. {reason}"
        for repair in repairs:
            if (check := getattr(repair, "check", None)) and (reason := check(self.call, self.run, self.tools)):
                return "out_of_order", f"Not run. {reason}"
        return None

    def once_only(self) -> Refusal:
        if not self.call.side_effect:
            return None
        if self._key() in self.run.writes:
            return "duplicate_write", f"Not run again. The first time gave: {self.run.writes[self._key()]}"
        twins = (c for c in self.run.pending if (c.name, c.arguments) == (self.call.name, self.call.arguments))
        return ("duplicate_write", "Not run. The same call was sent twice.") if any(twins) else None

    def approval(self, approve: Approver | None) -> Refusal:
        if self.decision is None:
            if not (self.call.side_effect or self.needs_person):
                return None
            self.call.read_untrusted = list(dict.fromkeys(c.name for c in self.run.all_calls if c.untrusted))
            if approve is None or self.needs_person:
                return "needs_approval", "Not run. It is waiting for a person's approval."
            try:
                with self.clock.paused():
                    self.decision = approve(self._copy()) is True
            except Exception as error:
                self.call.exception = error
        return None if self.decision else ("denied", "Not run. Approval was refused. Do not try again.")

    def execute(self, scrub: Callable[[str], str]) -> Refusal:
        call, tool, writes = self.call, self.tools[self.call.name], self.run.writes
        if self.clock.expired():
            return "not_run", "Not run. The run is out of time."
        if tool.takes_key:
            self.keywords[KEY_PARAMETER] = self._key()
        # Claimed in one step, so that of two threads only one can win.
        claim = f"{UNKNOWN} (Call {call.id}.)"
        if tool.side_effect and writes.setdefault(self._key(), claim) is not claim:
            return self.once_only()
        seconds = self.clock.left(self.limits.tool_seconds)
        execute(tool, self.keywords, call, seconds, self.limits.max_result_chars, scrub)
        if tool.side_effect:
            writes[self._key()] = call.result
            if isinstance(call.exception, ToolError):
                del writes[self._key()]  # the tool itself says that it did nothing
        return None

    def _key(self) -> str:
        """The same for the same write in the same conversation, even after a save and a load."""
        parts = [self.run.conversation, self.call.name, self.call.arguments]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    def _copy(self) -> Call:
        """Guards and approvers get a copy, so that what runs is what they saw."""
        return replace(self.call, arguments=deepcopy(self.call.arguments), parsed=deepcopy(self.call.parsed))
