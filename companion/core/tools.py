"""`@tool`: one typed signature gives both the schema the model sees and the check on its arguments."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from companion.core.schema import Json, explain, flatten

KEY_PARAMETER = "idempotency_key"  # filled in by the agent, and never shown to the model


class ToolError(Exception):
    """A failure that the model may read. Of any other exception, it is told only the type."""


@dataclass(frozen=True)
class Checked:
    """Arguments that passed validation."""

    arguments: Json  # as plain JSON values: what guards, the approver and the trace see
    keywords: dict[str, Any]  # as Python values: what the function receives


@dataclass(frozen=True, eq=False)
class Tool:
    function: Callable[..., Any]
    name: str
    description: str
    parameters: Json
    validate: Callable[[Json], Checked]  # raises ToolError
    side_effect: bool = False
    untrusted: bool = False
    after: tuple[str, ...] = ()
    notice: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise ValueError(f"Servers refuse the tool name {self.name!r}. Use 1 to 64 letters, digits, _ or -.")

    @cached_property
    def schema(self) -> Json:
        """The entry for a request's `tools` list."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    @cached_property
    def takes_key(self) -> bool:
        return KEY_PARAMETER in inspect.signature(self.function).parameters

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the plain function, with no validation and no approval."""
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<tool {self.name}({', '.join(self.parameters.get('properties', ()))})>"


def name_of(target: Any) -> str:
    """The name of a tool given as a tool, a function or a string."""
    return target if isinstance(target, str) else getattr(target, "name", None) or target.__name__


@overload
def tool(function: Callable[..., Any], /, **options: Any) -> Tool: ...
@overload
def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a tool from a typed function, or a changed copy of a tool.

    side_effect=True   it changes something, so each call needs approval
    after=other_tool   its arguments come from that tool's result (or from a list of tools)
    untrusted=True     its result can hold text written by strangers
    notice="..."       a line added to every answer that rests on it, such as a data credit
    name=, description=   instead of the function's name and docstring
    """
    if function is None:
        return partial(tool, **options)
    if "after" in options:
        after = options["after"] or ()
        several = isinstance(after, Sequence) and not isinstance(after, str)
        options["after"] = tuple(map(name_of, after if several else [after]))
    if isinstance(function, Tool):
        return replace(function, **options)
    name = options.pop("name", None) or function.__name__
    parameters, validate = _from_signature(function, name)
    return replace(Tool(function, name, inspect.getdoc(function) or "", parameters, validate), **options)


def _from_signature(function: Callable[..., Any], name: str) -> tuple[Json, Callable[[Json], Checked]]:
    hints = get_type_hints(function, include_extras=True)
    inputs = [p for p in inspect.signature(function).parameters.values() if p.name != KEY_PARAMETER]
    for p in inputs:
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(f"{name}: a model passes arguments by name, so it cannot fill `{p}`.")
        if p.name not in hints:
            raise TypeError(f"{name}: give `{p.name}` a type, such as `{p.name}: str`.")

    only = hints[inputs[0].name] if len(inputs) == 1 else None
    whole = inspect.isclass(only) and issubclass(only, BaseModel)
    # The aliases let an argument have a name that pydantic keeps for itself, such as `schema`.
    fields: dict[str, Any] = {
        f"field_{p.name}": (
            Annotated[hints[p.name], Field(alias=p.name)],
            ... if p.default is p.empty else p.default,
        )
        for p in inputs
    }
    model: Any = only if whole else create_model(name, __config__=ConfigDict(allow_inf_nan=False), **fields)
    parameters = flatten(model.model_json_schema()) | {"additionalProperties": False}
    parameters.pop("description", None)

    def validate(sent: Json) -> Checked:
        try:
            valid = model.model_validate_json(json.dumps(sent), extra="forbid")
        except ValidationError as error:
            raise ToolError(explain(error, parameters)) from None
        arguments = valid.model_dump(mode="json", by_alias=True)
        for key, value in sent.items():  # pydantic would read `true` as the amount 1
            if isinstance(value, bool) and type(arguments.get(key)) in (int, float):
                raise ToolError(f"{key}: got {json.dumps(value)}, expected a number")
        if whole:
            return Checked(arguments, {inputs[0].name: valid})
        return Checked(arguments, {key.removeprefix("field_"): value for key, value in valid})

    return parameters, validate
