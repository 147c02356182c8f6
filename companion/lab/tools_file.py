"""Load the tools of a user's Python file."""

import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from companion import Tool

_MODULE = "companion_eval_tools"  # not the file's own name, which could hide a real module
_loading = threading.Lock()


def tools_from(path: Path) -> Callable[[], list[Tool]]:
    """A function that runs the file afresh and returns its tools, so that no trial sees another's variables."""
    source, path = path.read_bytes(), path.resolve()
    sys.path.append(str(path.parent))  # for the file's own imports

    def load() -> list[Tool]:
        module = ModuleType(_MODULE)
        module.__file__ = str(path)
        try:
            with _loading:
                sys.modules[_MODULE] = module  # dataclasses and pydantic look a class's module up here
                exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
            where = f"line {lines[-1]}: " if lines else ""
            raise ValueError(f"{path.name}: {where}{type(error).__name__}: {error}") from None
        values = (each for v in vars(module).values() for each in (v if isinstance(v, list | tuple) else [v]))
        if not (tools := list(dict.fromkeys(each for each in values if isinstance(each, Tool)))):
            raise ValueError(f"{path.name} has no tools. Put @tool, from companion, above each function.")
        return tools

    return load
