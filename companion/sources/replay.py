"""The course model as an HTTP transport: a recording if there is one, else the model on this computer."""

import datetime
import json
import os
import sys
import time
from functools import cache
from pathlib import Path

import httpx2
import openai

from companion.core.model import SECONDS_HEADER, SOURCE_HEADER
from companion.core.schema import Json
from companion.paths import DATA, IN_CHECKOUT, home
from companion.sources import local, ollama
from companion.sources.course_model import COURSE, with_defaults
from companion.sources.nearest import Outline, difference
from companion.sources.recordings import Recordings, canonical, key_of

RECORDINGS = DATA / "recordings"
COMMAND = "uv run companion model" if IN_CHECKOUT and "UV" in os.environ else "companion model"
_last_miss = -1.0


class NotRecorded(openai.OpenAIError):
    """No recording matches, and no local model is running."""

    def _render_traceback_(self) -> list[str]:  # a notebook shows this instead of the SDK's frames
        return [f"NotRecorded: {self}"]


def how_to_go_live() -> str:
    if url := local.shared():
        return f"COMPANION_SERVER is {url}, and {COURSE.name} is not served there. Check the address, http:// included."
    return (
        "Undo your edit, or start the live model. For that, install Ollama, then run this in a second terminal "
        f"and leave it open (the first time, it downloads 3.4 GB):\n  {COMMAND}"
    )


def _miss(request: Json) -> NotRecorded:
    global _last_miss
    # An Agent turns the error into a stop, which a cell that prints only the answer would hide. Once a burst.
    if "ipykernel" in sys.modules and time.monotonic() > _last_miss + 1:
        print(f"The model did not reply: this request is new. {how_to_go_live()}", file=sys.stderr)
    nearest, _last_miss = difference(Outline(request), _outlines()), time.monotonic()
    return NotRecorded(f"No reply was recorded for this request. {nearest}\n{how_to_go_live()}")


@cache
def _outlines() -> list[Outline]:
    return list(map(Outline, _course().requests()))


@cache
def _course() -> Recordings:
    return Recordings(sorted(RECORDINGS.glob("*.jsonl")))


@cache
def _file(path: Path) -> Recordings:
    return Recordings([path])


def transport(settings: Json | None = None) -> httpx2.MockTransport:
    """For any `httpx2` client, sync or async. `settings` apply where a request does not set its own."""
    return httpx2.MockTransport(lambda request: _answer(request, settings or {}))


def _answer(http: httpx2.Request, settings: Json) -> httpx2.Response:
    endpoint = http.url.path
    body = with_defaults(json.loads(http.content or "{}"), settings, endpoint)
    request = canonical(body)
    key, cached = key_of(endpoint, request), home() / "replies.jsonl"
    repeatable = not body.get("stream") and (body["temperature"] == 0 or "seed" in request)

    entry, source = _course().get(key), "recorded"
    if not entry:
        entry, source = _file(cached).get(key), "cached"
    if not entry:
        if not (url := local.address()):
            raise _miss(request)
        # A request of our own: none of the caller's headers, so no key, reaches that server.
        with ollama.client(url) as client:
            live = client.send(httpx2.Request(http.method, url + endpoint, json=body, extensions=http.extensions))
        seconds, source = round(live.elapsed.total_seconds(), 2), "live"
        if not (repeatable and live.is_success and http.method == "POST"):
            return _response(live.status_code, live.content, source, seconds, live.headers.get("content-type", ""))
        server = f"ollama {ollama.get(f'{url}/api/version').get('version')}"
        entry = {"key": key, "endpoint": endpoint, "request": request, "reply": live.json(), "seconds": seconds}
        entry |= {"server": server, "date": datetime.date.today().isoformat()}
        _file(cached).add(cached, entry)
    if journal := os.environ.get("COMPANION_JOURNAL"):  # how scripts/record.py learns what a lesson asked
        with open(journal, "a", encoding="utf-8") as used:
            used.write(key + "\n")
    return _response(200, json.dumps(entry["reply"]).encode(), source, entry["seconds"], "application/json")


def _response(status: int, content: bytes, source: str, seconds: float, kind: str) -> httpx2.Response:
    headers = {"content-type": kind, SOURCE_HEADER: source, SECONDS_HEADER: str(seconds)}
    return httpx2.Response(status, headers=headers, content=content)
