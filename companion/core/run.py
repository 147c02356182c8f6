"""The record of a run. The messages sent to the model are derived from it, so they are always valid."""

import json
import os
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import TypeAdapter

from companion.core.schema import Json

FORMAT = 1
FROM_CODE = "code"  # the source of a step that a repair wrote, with no request


class Stop(NamedTuple):
    name: str
    detail: str = ""


@dataclass
class Call:
    """One tool call that the model proposed, and what became of it."""

    id: str
    name: str
    sent: str  # the arguments, as the model wrote them
    parsed: Json | None = None  # None if they were not one whole JSON object
    arguments: Json | None = None  # None until they pass validation
    result: str = '{"error": "not_run", "message": "The run stopped before this call ran."}'
    error: str | None = "not_run"  # None once the tool has succeeded
    ran: bool = False  # whether the Python function was started
    cut: bool = False  # whether the result was too long to send whole
    side_effect: bool = False
    untrusted: bool = False  # its result can hold a stranger's text
    read_untrusted: list[str] = field(default_factory=list)  # for the approver: such tools read so far
    notice: str = ""
    started: float = 0.0
    seconds: float = 0.0
    opaque: Json = field(default_factory=dict)  # provider fields that must be sent back

    def __post_init__(self) -> None:
        # For the developer. Not a field, so never saved: its message can hold a secret.
        self.exception: BaseException | None = None

    def fail(self, error: str, message: str) -> None:
        self.error, self.result = error, json.dumps({"error": error, "message": message}, ensure_ascii=False)

    @property
    def value(self) -> Any:
        """The result as the model received it, parsed if it is JSON."""
        try:
            return json.loads(self.result)
        except (ValueError, RecursionError):
            return self.result

    @property
    def message(self) -> str:
        """What the model was told about a failure."""
        return str(self.value.get("message", self.result)) if isinstance(self.value, dict) else self.result

    def same_as(self, other: "Call") -> bool:
        same = self.name == other.name and self.parsed == other.parsed
        return same and (self.parsed is not None or self.sent == other.sent)

    @cached_property
    def wire(self) -> Json:
        # Servers refuse a history with broken arguments or an odd name, even their own model's.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", self.name)[:64] or "unnamed"
        function = {"name": name, "arguments": json.dumps(self.parsed or {}, ensure_ascii=False)}
        return self.opaque | {"id": self.id, "type": "function", "function": function}


@dataclass
class Step:
    """One reply from the model."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    fault: str | None = None  # why the text cannot be an answer, such as "truncated"
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # the server gave no token counts
    started: float = 0.0
    seconds: float = 0.0
    source: str = "live"  # or "recorded", "cached", "scripted", or FROM_CODE
    request_id: str = ""
    fingerprint: str = ""
    repair: str = ""  # the repair that asked for this reply
    why: str = ""
    notice: str = ""
    forced: str = ""  # "tool_choice" or "constrained", if a call was demanded
    set_aside: bool = False  # a repair rejected this reply, so the model is not shown it again
    opaque: Json = field(default_factory=dict)


@dataclass
class Turn:
    """One prompt, and all that followed from it."""

    prompt: str
    steps: list[Step] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]


@dataclass(repr=False)
class Run(Turn):
    model: str = ""
    source: str = "live"
    system: str = ""
    stop: str = "interrupted"  # until the loop says otherwise
    detail: str = ""
    elapsed: float = 0.0  # counted against the deadline
    started: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    conversation: str = field(default_factory=lambda: uuid.uuid4().hex)
    earlier: list[Turn] = field(default_factory=list)
    # Every write that was started. All runs of a conversation share this one dict, so a cell that is
    # run again from an earlier point still knows what was paid.
    writes: dict[str, str] = field(default_factory=dict)
    views: ClassVar[dict[str, Callable[["Run"], str]]] = {}  # by media type; drawing lives outside the core

    @property
    def answer(self) -> str | None:
        """The model's last words and the tools' notices. None unless the run stopped with "final"."""
        return "\n\n".join([self.steps[-1].text, *self.notices]) if self.stop == "final" else None

    @property
    def pending(self) -> list[Call]:
        """Calls that wait for a person."""
        return [call for step in self.steps[-1:] for call in step.calls if call.error == "needs_approval"]

    @property
    def all_calls(self) -> list[Call]:
        """The calls of the whole conversation."""
        return [call for turn in (*self.earlier, self) for call in turn.calls]

    @property
    def notices(self) -> list[str]:
        notices = [call.notice for call in self.all_calls] + [step.notice for step in self.steps[-1:]]
        return list(dict.fromkeys(filter(None, notices)))

    @property
    def replies(self) -> list[Step]:
        """The steps that took a request."""
        return [step for step in self.steps if step.source != FROM_CODE]

    @property
    def tokens(self) -> int:
        return sum(step.input_tokens + step.output_tokens for step in self.steps)

    @property
    def seconds(self) -> float:
        """Model time and tool time. A recorded reply counts for as long as it took when it was recorded."""
        return sum(step.seconds for step in self.steps) + sum(call.seconds for call in self.calls)

    @property
    def messages(self) -> list[Json]:
        """The conversation in Chat Completions form, with one result for every call."""
        messages: list[Json] = [{"role": "system", "content": self.system}] if self.system else []
        for turn in (*self.earlier, self):
            messages.append({"role": "user", "content": turn.prompt})
            for step in turn.steps:
                if step.set_aside or (step.fault and not step.calls):
                    continue
                messages.append(reply := {**step.opaque, "role": "assistant", "content": step.text or None})
                if step.calls:
                    reply["tool_calls"] = [call.wire for call in step.calls]
                    messages += [{"role": "tool", "tool_call_id": c.id, "content": c.result} for c in step.calls]
        return messages

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, separators=(",", ":"))

    @staticmethod
    def from_json(text: str | bytes) -> "Run":
        saved = json.loads(text)
        if not isinstance(saved, dict) or "format" not in saved:
            raise ValueError("it has no format version")
        if saved["format"] != FORMAT:
            raise ValueError(f"it has format {saved['format']!r}, and this version reads {FORMAT}: upgrade companion")
        return _ADAPTER.validate_python(saved)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the run as JSON. A failed write leaves the old file whole."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
        try:
            partial.write_text(self.to_json() + "\n", encoding="utf-8", errors="backslashreplace")
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Run":
        try:
            return Run.from_json(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} cannot be read as a saved run: {error}") from None

    def __repr__(self) -> str:
        errors = "".join(dict.fromkeys(f" [{call.error}]" for call in self.calls if call.error))
        return f"<{self.source} run of {self.prompt[:60]!r}: {self.stop}{errors}>"

    def __str__(self) -> str:
        return self.views.get("text/plain", repr)(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {kind: draw(self) for kind, draw in self.views.items()}


_ADAPTER = TypeAdapter(Run)
