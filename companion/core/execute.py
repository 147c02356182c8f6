"""Run one permitted call, and turn whatever happens into one result."""

import asyncio
import inspect
import json
import re
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from companion.core.clock import TooSlow, within
from companion.core.run import Call
from companion.core.tools import Tool, ToolError
from companion.core.wire.replies import clean

UNKNOWN = "The outcome is unknown: it may or may not have happened. Do not try again. A person must check."
_MOST_ITEMS = 10_000  # taken from a generator, which may never end
# How chat templates open and close a turn, a call or a result.
_MARKER = re.compile(r"<(?=[|｜]|/?(tool_\w+|think|\w+_of_turn)>|/s>)|\[(?=/?(INST|TOOL_[A-Z]+|SYSTEM_PROMPT)\])")


def escape_markers(text: str) -> str:
    """A server joins all messages into one text, so a result that held a marker could pose as another speaker."""
    return _MARKER.sub(lambda marker: "&lt;" if marker[0] == "<" else "&lsqb;", text)


def _plain(value: Any) -> Any:
    if isinstance(value, Iterator):
        return list(islice(value, _MOST_ITEMS))
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return to_jsonable_python(value, fallback=str)


def encode(value: Any) -> str:
    """Any return value, as text."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except Exception:  # circular, odd keys, raw bytes...
        try:
            return repr(value)
        except Exception:
            return f"<a {type(value).__name__} that cannot be shown>"


def call_function(tool: Tool, keywords: dict[str, Any]) -> Any:
    value = tool.function(**keywords)
    # Tools run in a thread of their own, which has no event loop, even in a notebook.
    value = asyncio.run(value) if inspect.iscoroutine(value) else value
    # A generator does its work, and raises its errors, only when it is read.
    return _plain(value) if isinstance(value, Iterator) else value


def _call(tool: Tool, keywords: dict[str, Any]) -> tuple[str, bool]:
    value = call_function(tool, keywords)
    return encode(value), isinstance(value, dict) and bool(value.get("error"))


def execute(
    tool: Tool,
    keywords: dict[str, Any],
    call: Call,
    seconds: float,
    most: int | None,
    scrub: Callable[[str], str] = str,
) -> None:
    def fit(text: str) -> str:
        text = scrub(clean(text))
        if not most or len(text) <= most:
            return text
        call.cut = True
        return f"{text[:most]}\n[Cut: these are the first {most} of {len(text)} characters.]"

    # Written down first, so that the record is true wherever a Ctrl-C lands.
    call.fail(*(("outcome_unknown", UNKNOWN) if tool.side_effect else ("interrupted", "The tool was interrupted.")))
    call.ran, call.untrusted, call.started, timer = True, tool.untrusted, time.time(), time.perf_counter()
    try:
        text, reports_error = within(seconds, lambda: _call(tool, keywords))
        call.result, call.error, call.notice = fit(text), "tool_error" if reports_error else None, tool.notice
    except ToolError as error:
        call.exception = error
        call.fail("tool_error", fit(str(error)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit() in a tool ends the call, not the program
        call.exception = error
        # Only the type: the message can hold a password or a path.
        what = f"gave {error}" if isinstance(error, TooSlow) else f"raised {type(error).__name__}"
        if tool.side_effect:
            call.fail("outcome_unknown", f"The tool {what}. {UNKNOWN}")
        else:
            call.fail("timeout" if isinstance(error, TooSlow) else "exception", f"The tool {what}.")
    finally:
        call.seconds = time.perf_counter() - timer
