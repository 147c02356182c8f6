"""One request to a model: send it, retry within the deadline, and return a step or a named stop."""

import json
import re
import time
from dataclasses import dataclass, field
from typing import Any

import httpx2
import openai

from companion.core.clock import Clock, TooSlow, within
from companion.core.run import Step, Stop
from companion.core.schema import Json
from companion.core.wire import chat, responses
from companion.core.wire.replies import clean
from companion.core.wire.tokens import estimate, estimate_request

APIS = {"chat": chat, "responses": responses}
SOURCE_HEADER, SECONDS_HEADER = "x-companion-source", "x-companion-seconds"

_TOO_LONG = re.compile(r"context_length_exceeded|exceed_context_size|maximum context length|context window")


@dataclass(repr=False, eq=False)
class Model:
    """A real `openai` client, the model's name, and the settings to send. Made by `connect` or `scripted`."""

    client: openai.OpenAI
    name: str
    settings: Json = field(default_factory=dict)
    source: str = "live"  # or "recorded" (the course model, live when there is no recording), or "scripted"
    context_tokens: int | None = None
    api: str = "chat"
    retries: int = 2
    last_source: str = ""  # where the latest reply came from, for cells that use the client directly

    def __repr__(self) -> str:
        where = {
            "recorded": "recorded replies, and live ones for new prompts if the model is running",
            "scripted": "replies written in advance, not a real model",
        }.get(self.source, f"live at {self.client.base_url.copy_with(userinfo=b'', query=None)}")
        return f"<{self.name}: {where}>"

    def hide_key(self, text: str) -> str:
        key = self.client.api_key
        # Local servers are given a word such as "anything" for a key, and that may stay in the text.
        is_secret = len(key) >= 20 or key.startswith("sk-") or (len(key) >= 8 and bool(re.search(r"\d", key)))
        return text.replace(key, "[hidden key]") if is_secret else text

    def ask(self, request: Json, clock: Clock, seconds: float | None) -> Step | Stop:
        """`request` holds `messages` and perhaps `tools`, in Chat Completions form."""
        request = {"model": self.name, **self.settings, **request}
        if self.context_tokens:
            # Ollama would drop the oldest messages, the question among them, and answer anyway.
            needed = estimate_request(request) + (request.get("max_tokens") or 0)
            if needed > self.context_tokens:
                detail = f"The request needs about {needed:,} tokens, and the model holds {self.context_tokens:,}."
                return Stop("context_overflow", detail)
        attempt = 0
        while not (expired := clock.expired()):
            api = self.api
            try:
                return self._send(request, APIS[api], clock.left(seconds or 86_400))
            except (openai.OpenAIError, httpx2.HTTPError, TooSlow, _NotACompletion) as error:
                detail = clean(self.hide_key(_describe(error)))[:1500]
                wait = _wait_before_retry(error, attempt)
            if api == "chat" and detail.startswith("HTTP 40") and "v1/responses" in detail:
                self.api = "responses"  # the server says that this model takes tools only there
            elif _TOO_LONG.search(detail):
                return Stop("context_overflow", detail)
            elif wait is None or attempt >= self.retries:
                return clock.expired() or Stop("model_request_failed", detail)
            elif wait >= clock.left():
                return Stop("deadline", f"No time is left to try again after this: {detail}")
            else:
                time.sleep(wait)
                attempt += 1
        return expired

    def _send(self, request: Json, api: Any, seconds: float) -> Step:
        content, started, timer = json.dumps(api.encode(request)).encode(), time.time(), time.perf_counter()
        # `post` skips the SDK's typed models, which check nothing and cost more than this whole loop.
        # The SDK's timeout is for each read, so `within` also bounds a server that trickles.
        response = within(
            seconds,
            lambda: self.client.post(api.PATH, cast_to=httpx2.Response, content=content, options={"timeout": seconds}),
        )
        try:
            body = json.loads(self.hide_key(response.text).removeprefix("\ufeff"))
            step: Step = api.decode(body)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _NotACompletion(
                f"The server's reply is not a completion: {self.hide_key(response.text)[:300]}"
            ) from None
        step.started, step.seconds, step.source = started, time.perf_counter() - timer, self.source
        if self.source == "recorded":
            step.source, step.seconds = (
                response.headers[SOURCE_HEADER],
                float(response.headers[SECONDS_HEADER]),
            )
        step.request_id = clean(str(body.get("id") or ""))
        step.fingerprint = clean(str(body.get("system_fingerprint") or ""))
        if not step.input_tokens:  # or a silent server would switch the token budget off
            step.input_tokens, step.estimated = estimate_request(request), True
            step.output_tokens = step.output_tokens or estimate(
                step.text + "".join(c.name + c.sent for c in step.calls)
            )
        return step


class _NotACompletion(Exception):
    pass


def _describe(error: Exception) -> str:
    if isinstance(error, openai.APIStatusError):
        return f"HTTP {error.status_code}: {error.response.text}"
    if isinstance(error, TooSlow | openai.APITimeoutError):
        return "The server did not reply in time."
    if isinstance(error, openai.APIConnectionError):
        return f"Could not reach {error.request.url.netloc.decode()}: {error.__cause__}"
    return str(error)


def _wait_before_retry(error: Exception, attempt: int) -> float | None:
    """Seconds to wait, or None if trying again cannot help."""
    pause = 0.5 * 2**attempt
    if not isinstance(error, openai.APIStatusError):
        return pause if isinstance(error, openai.APIConnectionError | TooSlow | _NotACompletion) else None
    if error.code == "insufficient_quota" or not (error.status_code in (408, 409, 429) or error.status_code >= 500):
        return None
    asked = error.response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked) if float(asked) <= 60 else None
    return pause
