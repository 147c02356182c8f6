"""Files of real replies, looked up by what was asked.

A file is JSON lines: a header, then replies. A request's tools and long messages recur, so each is
written once, as a "part", and requests refer to it by its hash.
"""

import hashlib
import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from companion.core.schema import Json
from companion.sources.course_model import COURSE

FORMAT = 1
_writing = threading.Lock()


def _dump(value: Any, sort: bool = False) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=sort, separators=(",", ":"))


def _hash(value: Any) -> str:
    return hashlib.sha256(_dump(value, sort=True).encode("utf-8", "replace")).hexdigest()[:20]


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_whole(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def canonical(request: Json) -> Json:
    """The request without what differs between two sendings of it: random ids, spacing, empty fields."""
    ids: dict[str, int] = {}

    def tidy(item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        item = {k: v for k, v in item.items() if v not in (None, "", []) and k != "index"}
        for key in sorted(item.keys() & {"id", "tool_call_id", "call_id"}):
            item[key] = ids.setdefault(str(item[key]), len(ids))
        if isinstance(item.get("arguments"), str):
            with suppress(ValueError):
                item["arguments"] = {"parsed": json.loads(item["arguments"])}
        if "function" in item:
            item["function"] = tidy(item["function"])
        if isinstance(item.get("tool_calls"), list):
            item["tool_calls"] = [tidy(call) for call in item["tool_calls"]]
        return item

    request = {k: v for k, v in request.items() if v is not None and (k, v) != ("stream", False)}
    for key in ("messages", "input"):
        if isinstance(request.get(key), list):
            request[key] = [tidy(item) for item in request[key]]
    return _whole(request)


def key_of(endpoint: str, request: Json) -> str:
    return _hash([endpoint, COURSE.identity, request])


class Recordings:
    """The entries of some files. Each has key, endpoint, request, reply, seconds, server and date."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.entries: dict[str, Json] = {}
        self._parts: dict[str, Any] = {}
        for file in files:
            for line in _lines(file):
                if "part" in line:
                    self._parts[line["part"]] = line["value"]
                elif "key" in line:
                    self.entries.setdefault(line["key"], line)

    def get(self, key: str) -> Json | None:
        entry = self.entries.get(key)
        return entry and entry | {"request": self._expand(entry["request"])}

    def _expand(self, value: Any, depth: int = 2) -> Any:
        if isinstance(value, dict) and value.keys() == {"part"}:
            return self._parts[value["part"]]
        if depth and isinstance(value, dict):
            return {key: self._expand(part, depth - 1) for key, part in value.items()}
        return [self._expand(part, 0) for part in value] if depth and isinstance(value, list) else value

    def add(self, file: Path, entry: Json) -> None:
        """Append to `file`, which must be the one file that these entries were read from."""
        lines: list[Json] = []

        def share(value: Any) -> Any:
            if len(_dump(value)) < 120:
                return value
            if (name := _hash(value)) not in self._parts:
                self._parts[name] = value
                lines.append({"part": name, "value": value})
            return {"part": name}

        with _writing:
            request = {
                key: [share(item) for item in value] if key == "messages" else share(value)
                for key, value in entry["request"].items()
            }
            lines.append(stored := entry | {"request": request})
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a+b") as out:
                if not out.tell():
                    lines.insert(0, {"format": FORMAT, "model": COURSE.repository, "identity": COURSE.identity})
                elif out.seek(-1, 2) and out.read() != b"\n":
                    out.write(b"\n")  # after a line that a crash cut short
                out.write("".join(_dump(line) + "\n" for line in lines).encode("utf-8", "backslashreplace"))
            self.entries[entry["key"]] = stored

    def requests(self) -> Iterable[Json]:
        return (self._expand(entry["request"]) for entry in self.entries.values())


def _lines(file: Path) -> Iterable[Json]:
    for raw in file.read_bytes().splitlines() if file.exists() else ():
        try:
            line = json.loads(raw)
        except ValueError:
            continue  # a write that was cut short; that request is simply asked again
        if line.get("format", FORMAT) != FORMAT:
            raise ValueError(f"{file} has format {line['format']}, and this version reads {FORMAT}: upgrade companion.")
        yield line
