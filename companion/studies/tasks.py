"""What a task and a tool set are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

from companion import Tool, ToolError, tool

Function = Callable[..., dict[str, Any]]
Kind = Literal["one call", "chain of two", "chain of three", "no tool", "cannot be done"]

SYSTEM = "You are a helpful assistant. Use the tools when you need them, and answer the user briefly."


@dataclass(frozen=True)
class Task:
    """`steps` is one way to solve it, as (function, *arguments). `fact` lists its spellings, split by `|`.

    A task with no fact cannot be done. Its steps are the look-ups worth trying: either the last one finds
    no record, or they all succeed and no tool offers what was asked.
    """

    question: str
    fact: str | None
    steps: tuple[tuple[Any, ...], ...] = ()

    @property
    def kind(self) -> Kind:
        kinds: tuple[Kind, ...] = ("no tool", "one call", "chain of two", "chain of three")
        return "cannot be done" if self.fact is None else kinds[len(self.steps)]

    def results(self) -> list[dict[str, Any]]:
        """What the steps return, up to the first that fails."""
        results = []
        for function, *arguments in self.steps:
            try:
                results.append(function(*arguments))
            except ToolError:
                break
        return results

    @property
    def needs(self) -> str | None:
        """The tool that must have run: the one that holds the fact, or that finds the record missing."""
        if not self.steps or (self.fact is None and len(self.results()) == len(self.steps)):
            return None
        return self.steps[-1][0].__name__


def ask(question: str, fact: str | None, *steps: tuple[Any, ...]) -> Task:
    return Task(question, fact, steps)


@dataclass(frozen=True)
class ToolSet:
    name: str
    functions: list[Function]
    after: dict[Function, Function]  # a tool, and the tool whose result holds its argument
    tasks: list[Task]

    def tools(self, ran: list[str] | None = None, after: bool = True) -> list[Tool]:
        """The functions as companion tools. Each adds its name to `ran` when it really runs."""
        return [
            tool(f if ran is None else _watched(f, ran), after=self.after.get(f) if after else None)
            for f in self.functions
        ]


def look_up(what: str, wanted: object, fields: str, rows: Mapping[Any, tuple[Any, ...]]) -> dict[str, Any]:
    """Find a row as a forgiving search box would: in any case, and with extra words around its key."""
    for key, row in rows.items():
        if f" {key} ".casefold() in f" {wanted} ".casefold():
            return dict(zip(fields.split(), row, strict=True))
    raise ToolError(f"No {what} was found for {wanted!r}.")


def _watched(function: Function, ran: list[str]) -> Function:
    @wraps(function)
    def watched(*args: Any, **kwargs: Any) -> dict[str, Any]:
        ran.append(function.__name__)
        return function(*args, **kwargs)

    return watched
