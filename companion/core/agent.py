"""The loop: the model proposes, this code executes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from companion.core.clock import Clock
from companion.core.execute import escape_markers
from companion.core.fixes import Fix, Repair, forcing, how_to_force, only_possible_call, read_forced_call
from companion.core.gates import Approver, Gates, Guard
from companion.core.limits import Limits
from companion.core.log import log_call, log_end
from companion.core.model import Model
from companion.core.run import Call, Run, Step, Stop, Turn
from companion.core.schema import Json
from companion.core.tools import Tool, name_of, tool
from companion.core.wire.replies import clean, settle

_FAULTS = {
    "empty_reply": "The model sent no text and no call.",
    "truncated": "The reply was cut off.",
    "content_filter": "The server filtered the reply.",
    "refused": "The server marked the reply as a refusal.",
    "leaked_call": "The model wrote a tool call, or a tool's result, in place of an answer.",
}
_deciding = threading.Lock()


class PlainAgent:
    default_repairs: tuple[Repair, ...] = ()

    def __init__(
        self,
        model: Model,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        *,
        system: str = "",
        limits: Limits | None = None,
        approve: Approver | None = None,
        guards: Iterable[Guard] = (),
        repairs: Iterable[Repair] | None = None,
        escape: bool = True,
    ) -> None:
        """With no approver, a side effect pauses the run. `repairs=()` gives the plain loop.

        `escape=False` lets chat markers in a tool's result reach the model, to study injection.
        """
        self.model, self.system, self.limits = model, system or "", limits or Limits()
        self.approve, self.guards, self.escape = approve, tuple(guards), escape
        self.repairs = self.default_repairs if repairs is None else tuple(repairs)
        self.last_run: Run | None = None
        self.tools: dict[str, Tool] = {}
        for each in map(tool, tools):
            if self.tools.setdefault(each.name, each) is not each:
                raise ValueError(f"Two tools are named {each.name}. Rename one with tool(..., name=...).")

    def run(self, prompt: str, follows: Run | None = None) -> Run:
        """Work on `prompt` until there is an answer or a reason to stop. `follows` continues a conversation."""
        if not isinstance(prompt, str) or not prompt.strip():
            raise ValueError(f"The prompt must be some text, not {prompt!r}.")
        run = Run(clean(prompt), model=self.model.name, source=self.model.source, system=self.system)
        if follows is not None:
            run.earlier = [*follows.earlier, Turn(follows.prompt, list(follows.steps))]
            run.conversation, run.writes = follows.conversation, follows.writes
        with self._working_on(run) as clock:
            run.stop, run.detail = self._loop(run, clock)
        return run

    def _loop(self, run: Run, clock: Clock) -> Stop:
        fix: Fix | Stop | None = None
        while True:
            if run.pending:
                return Stop("needs_approval", "A call is waiting for a person.")
            if run.steps:
                last, fix = run.steps[-1], self._review(run, fix)
                if isinstance(fix, Stop):
                    return fix
                if not fix and not last.calls:
                    return Stop(last.fault, _FAULTS[last.fault]) if last.fault else Stop("final")
            step = self.limits.reached(run, clock) or self._ask(run, clock, fix)
            if isinstance(step, Stop):
                return step
            run.steps.append(step)
            for call in step.calls:
                self._pass_gates(call, run, clock)

    def _pass_gates(self, call: Call, run: Run, clock: Clock, decision: bool | None = None) -> None:
        gates = Gates(call, run, self.tools, self.limits, clock, decision)
        refusal = (
            gates.within_limits()
            or gates.allowlist()
            or gates.validate()
            or gates.guards(self.guards, self.repairs)
            or gates.once_only()
            or gates.approval(self.approve)
            or gates.execute(self._scrub)
        )
        if refusal:
            call.fail(*refusal)
        log_call(run, call)

    def resume(self, run: Run, decisions: Mapping[str, object]) -> Run:
        """Answer waiting calls by id, and carry the same run on. Only True approves, and the first answer stands."""
        if unknown := set(decisions) - {call.id for call in run.calls}:
            waiting = [call.id for call in run.pending]
            raise ValueError(f"This run has no call with the id {unknown.pop()!r}. Waiting: {waiting}.")
        with _deciding:  # a double click finds nothing left to decide
            decided = [call for call in run.pending if call.id in decisions]
            for call in decided:
                call.fail("not_run", "The run stopped before this call ran.")
        if decided:
            with self._working_on(run) as clock:
                for call in decided:
                    self._pass_gates(call, run, clock, decisions[call.id] is True)
                run.stop, run.detail = self._loop(run, clock)
        return run

    def _scrub(self, result: str) -> str:
        result = self.model.hide_key(result)
        return escape_markers(result) if self.escape else result

    def _review(self, run: Run, previous: Fix | Stop | None) -> Fix | Stop | None:
        """Let the first repair that sees a fault plan the next request."""
        last = run.steps[-1]
        fix: Fix | Stop | None = None
        if last.forced and not last.calls and last.fault not in ("refused", "content_filter"):
            gave_up = Stop("needs_person", "The model made no call, even when forced. Hand this to a person.")
            fix = previous if last.forced == "tool_choice" else gave_up
        else:
            for repair in self.repairs:
                if fix := repair(run, self.tools):
                    if isinstance(fix, Fix):
                        fix.by = name_of(repair)
                    break
        # A small model copies its own mistakes, so a rejected reply stays out of the conversation.
        forces = isinstance(fix, Fix) and bool(fix.force)
        if fix and (not last.calls or forces and all(call.error == "out_of_order" for call in last.calls)):
            last.set_aside = True
        return fix

    def _ask(self, run: Run, clock: Clock, fix: Fix | Stop | None) -> Step | Stop:
        plan = fix if isinstance(fix, Fix) else Fix("")
        how = how_to_force(run) if plan.force else ""
        request: Json = {"messages": (Run(plan.prompt, system=run.system) if plan.prompt else run).messages}
        if self.tools and not plan.prompt:
            request["tools"] = [each.schema for each in self.tools.values()]
        if plan.force:
            request |= forcing(plan, how)
        certain = only_possible_call(plan) if how == "constrained" else None
        step = certain or self.model.ask(request, clock, self.limits.request_seconds)
        if isinstance(step, Step):
            step.repair, step.why, step.notice, step.forced = plan.by, plan.why, plan.notice, how
            if plan.force:
                read_forced_call(step, plan)
            settle(step, self.tools, {call.id for call in run.all_calls})
        return step

    @contextmanager
    def _working_on(self, run: Run) -> Iterator[Clock]:
        """Keep the record whole even if Ctrl-C ends the work."""
        self.last_run, run.stop, run.detail = run, "interrupted", ""
        clock = Clock(self.limits.max_seconds, run.elapsed)
        try:
            yield clock
        finally:
            run.elapsed = clock.used
            run.source = " and ".join(dict.fromkeys(step.source for step in run.replies)) or run.source
            log_end(run)
