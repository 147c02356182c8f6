"""A small tool-calling agent, made to be read. Start with `core/agent.py`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from companion.core.agent import Agent
    from companion.core.limits import Limits
    from companion.core.model import Model
    from companion.core.run import Call, Run
    from companion.core.tools import Tool, ToolError, tool
    from companion.sources.connect import connect
    from companion.sources.scripted import calls, scripted

__all__ = [
    "Agent",
    "Call",
    "Limits",
    "Model",
    "Run",
    "Tool",
    "ToolError",
    "calls",
    "connect",
    "scripted",
    "tool",
]

_MODULES = {
    "core.agent": ("Agent",),
    "core.limits": ("Limits",),
    "core.model": ("Model",),
    "core.run": ("Call", "Run"),
    "core.tools": ("Tool", "ToolError", "tool"),
    "sources.connect": ("connect",),
    "sources.scripted": ("calls", "scripted"),
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `companion --help` does not wait for the openai SDK.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"companion.{module}"), name)
    raise AttributeError(f"module 'companion' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
