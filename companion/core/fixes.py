"""What a repair may ask the loop to do, and how a call is forced on any server."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from companion.core.run import FROM_CODE, Call, Run, Step, Stop
from companion.core.schema import Json
from companion.core.tools import Tool
from companion.core.wire.replies import make_call, parse_arguments


@dataclass
class Fix:
    """A repair's plan for the next request."""

    why: str  # shown in the trace
    force: Sequence[Tool] = ()  # demand a call to one of these tools
    choices: dict[str, list[Any]] = field(default_factory=dict)  # the only values its arguments may take
    mechanical: bool = False  # the call only passes values on, so code may write it if `choices` leave no choice
    prompt: str = ""  # start afresh from the system prompt and this, and offer no tools
    notice: str = ""  # added to the reply, if it becomes the answer
    by: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.force, Tool) or not all(isinstance(tool, Tool) for tool in self.force):
            raise TypeError('force takes a list of tools, such as [tools["lookup_order"]].')
        for tool in self.force:
            if tool.side_effect:
                raise ValueError(f"{tool.name} has a side effect, so a repair may not force it.")


Tools = Mapping[str, Tool]
# Looks at the run after each reply. Returns None if it has nothing to mend.
Repair = Callable[[Run, Tools], Fix | Stop | None]


def with_check(check: Callable[[Call, Run, Tools], str | None]) -> Callable[[Repair], Repair]:
    """Let a repair also hold back a call before it runs, by returning a reason."""

    def attach(repair: Repair) -> Repair:
        vars(repair)["check"] = check
        return repair

    return attach


def how_to_force(run: Run) -> str:
    """Ollama ignores `tool_choice`, and says who it is. Other servers get one chance to honour it."""
    ignored = any(s.fingerprint == "fp_ollama" or (s.forced and not s.calls) for s in run.steps)
    return "constrained" if ignored else "tool_choice"


def _shape(schema: Any) -> Any:
    """Keep only a schema's structure: a `pattern` can crash Ollama. Validation checks the rest."""
    if not isinstance(schema, dict):
        return [_shape(option) for option in schema] if isinstance(schema, list) else schema
    shape = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    shape |= {key: _shape(schema[key]) for key in ("items", "anyOf") if key in schema}
    if "properties" in schema:
        shape["properties"] = {name: _shape(part) for name, part in schema["properties"].items()}
    return shape


def forcing(fix: Fix, how: str) -> Json:
    """The request fields that demand a call."""
    if how == "tool_choice":
        if len(fix.force) == 1:
            return {"tool_choice": {"type": "function", "function": {"name": fix.force[0].name}}}
        return {"tool_choice": "required", "tools": [tool.schema for tool in fix.force]}
    options = []
    for tool in fix.force:
        arguments = _shape(tool.parameters)
        arguments.setdefault("properties", {}).update({name: {"enum": values} for name, values in fix.choices.items()})
        properties = {"name": {"enum": [tool.name]}, "arguments": arguments}
        options.append({"type": "object", "properties": properties, "required": ["name", "arguments"]})
    schema = options[0] if len(options) == 1 else {"anyOf": options}
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "tool_call", "schema": schema}}}


def only_possible_call(fix: Fix) -> Step | None:
    """If the constraint allows exactly one reply, there is no need to ask the model to spell it out."""
    names = fix.force[0].parameters.get("properties", {})
    if not fix.mechanical or any(len(fix.choices.get(name, ())) != 1 for name in names):
        return None
    call = make_call("", fix.force[0].name, {name: fix.choices[name][0] for name in names})
    return Step(calls=[call], source=FROM_CODE, started=time.time())


def read_forced_call(step: Step, fix: Fix) -> None:
    """Constrained output arrives as text. Make it the call that it spells."""
    written = None if step.calls or step.fault else parse_arguments(step.text)
    if written and any(written.get("name") == tool.name for tool in fix.force):
        step.text, step.calls, step.opaque = "", [make_call("", written["name"], written.get("arguments"))], {}
