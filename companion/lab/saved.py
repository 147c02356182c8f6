"""Keep each finished trial on disk, under a key that changes whenever its result could."""

import hashlib
import inspect
import json
import threading
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from companion import Run, Tool

FORMAT = 1
_writing = threading.Lock()


def fingerprint(value: Any) -> str:
    """A hash of data and code. For a function it covers its file or cell, and the values and helpers that it uses."""
    seen: dict[int, Any] = {}

    def parts(item: Any) -> Any:
        if item is None or isinstance(item, str | int | float | bytes | Path):
            return repr(item)
        if isinstance(item, list | tuple | set | frozenset | dict) and not item or id(item) in seen:
            return type(item).__name__
        seen[id(item)] = item  # held, so that its id is not used again
        match item:
            case dict():
                return parts(list(item.items()))
            case list() | tuple():
                return [parts(each) for each in item]
            case set() | frozenset():
                return sorted(json.dumps(parts(each)) for each in item)
            case Tool():
                return parts([item.schema, item.function, item.side_effect, item.untrusted, item.after, item.notice])
            case partial():
                return parts([item.func, item.args, item.keywords])
        if inspect.ismethod(item):
            return parts([item.__func__, getattr(item.__self__, "__dict__", None)])
        if inspect.iscode(item):  # the code that is loaded can be older than its file
            return parts([item.co_code, item.co_consts, item.co_names])
        if inspect.isfunction(item := inspect.unwrap(item) if callable(item) else item):
            source, uses = "", inspect.getclosurevars(item)
            with suppress(OSError):
                source = "".join(inspect.findsource(item)[0])
            # Another module's functions count by their source alone, or this would walk whole libraries.
            helpers = {
                name: used.__code__ if inspect.isfunction(used) and used.__module__ != item.__module__ else used
                for name, used in sorted({**uses.globals, **uses.nonlocals}.items())
            }
            return parts([source, item.__code__, item.__defaults__, helpers])
        is_record = is_dataclass(item) and not inspect.isclass(item)
        return parts(getattr(item, "__dict__", None)) if is_record else type(item).__name__

    return hashlib.sha256(json.dumps(parts(value)).encode()).hexdigest()[:24]


class Saved:
    """One condition's trials. Each line of its file is a trial's key, a space and the run."""

    def __init__(self, folder: Path, condition: Any) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.file = folder / f"trials-v{FORMAT}-{fingerprint(condition)}.txt"
        self.runs: dict[str, Run] = {}
        for line in self.file.read_bytes().splitlines() if self.file.exists() else ():
            key, _, run = line.partition(b" ")
            with suppress(ValueError):  # a line that a crash cut short; that trial is run again
                self.runs[key.decode()] = Run.from_json(run)

    def add(self, key: str, run: Run) -> None:
        with _writing, self.file.open("ab") as out:
            # The line break comes first, so that a line cut short cannot spoil the next one.
            out.write(f"\n{key} {run.to_json()}".encode("utf-8", "backslashreplace"))
