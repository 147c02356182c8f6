"""A small tool-calling agent, made to be read. Start with `core/agent.py`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from companion.public import Agent, Call, Limits, Model, Run, Tool, ToolError, calls, connect, scripted, tool

__all__ = ["Agent", "Call", "Limits", "Model", "Run", "Tool", "ToolError", "calls", "connect", "scripted", "tool"]


def __getattr__(name: str) -> Any:
    # The names load on first use, so that `companion --help` does not wait for the openai SDK.
    if name not in __all__:
        raise AttributeError(f"module 'companion' has no attribute {name!r}")
    return getattr(import_module("companion.public"), name)


def __dir__() -> list[str]:
    return __all__
