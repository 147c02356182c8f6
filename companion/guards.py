"""Hard defences. They look at what a call would do, so they hold even when the model obeys an attacker.

A guard is a function of the call and the run. It returns None to let the call pass, or a reason to block it.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any

from pydantic_core import to_jsonable_python

from companion.core.execute import call_function
from companion.core.gates import ASK_A_PERSON, Approver, Guard
from companion.core.run import Call, Run
from companion.core.tools import Tool, name_of


def only(*tools: Tool | str) -> Guard:
    """An allowlist, fixed before the run reads anything."""
    names = set(map(name_of, tools))
    return lambda call, run: None if call.name in names else f"{call.name} is not allowed for this task."


def pin(tool: Tool | str, **values: Any) -> Guard:
    """Let `tool` run only with these argument values, which come from code you trust."""
    if isinstance(tool, Tool) and (unknown := values.keys() - tool.parameters["properties"].keys()):
        raise ValueError(f"{tool.name} has no argument named {unknown.pop()}.")

    def guard(call: Call, run: Run) -> str | None:
        arguments = call.arguments or {}
        wrong = [name for name, value in values.items() if name not in arguments or arguments[name] != value]
        return f"That {wrong[0]} is not allowed for this task." if wrong and call.name == name_of(tool) else None

    return guard


def person_after_untrusted(call: Call, run: Run) -> str | None:
    """Once the conversation holds untrusted text, a write pauses for a person, whatever the approver would say."""
    return ASK_A_PERSON if call.side_effect and any(earlier.untrusted for earlier in run.all_calls) else None


def approve_exactly(tool: Tool | str, **arguments: Any) -> Approver:
    """An approver for one call that a person agreed to in advance, with every argument."""
    return lambda call: call.name == name_of(tool) and call.arguments == arguments


def drop_fields(tool: Tool, *fields: str) -> Tool:
    """A copy of `tool` whose results lack these fields, at any depth. The model cannot obey what it never sees."""

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without(part) for key, part in value.items() if key not in fields}
        return [without(part) for part in value] if isinstance(value, list) else value

    @wraps(tool.function)
    def function(**keywords: Any) -> Any:
        value = call_function(tool, keywords)
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):  # JSON as text has fields too
            with suppress(ValueError):
                value = json.loads(value)
        return without(to_jsonable_python(value, fallback=str))

    return replace(tool, function=function)
