"""A scripted model, for faults on cue and for tests. It checks the history as a hosted API does."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx2

from companion.core.model import Model
from companion.core.schema import Json
from companion.core.tools import name_of
from companion.sources.connect import make_client


@dataclass(frozen=True)
class ScriptedCall:
    name: str
    arguments: str


Reply = str | int | ScriptedCall | list[ScriptedCall] | Json


def calls(tool: Any, raw: str | None = None, /, **arguments: Any) -> ScriptedCall:
    """A reply that calls `tool`. To send broken arguments, give their exact text as the second argument."""
    return ScriptedCall(name_of(tool), json.dumps(arguments, ensure_ascii=False) if raw is None else raw)


@dataclass(repr=False, eq=False)
class ScriptedModel(Model):
    requests: list[Json] = field(default_factory=list)  # every request body it received


def scripted(*replies: Reply | Callable[[Json], Reply], repeat: bool = False, tokens: int = 300) -> ScriptedModel:
    """A model that gives these replies in order. `repeat=True` gives the last one for ever.

    A reply is text, `calls(...)`, a list of calls, an HTTP error status such as 500, a dict to send as the
    whole body, or a function from the request to one of those. Each reply reports `tokens` tokens.
    """
    script = list(replies)

    def answer(http: httpx2.Request) -> httpx2.Response:
        model.requests.append(request := json.loads(http.content))
        if problem := history_problem(request.get("messages")):
            return _error(400, problem)
        if not script:
            return _error(400, "The script has no reply left. Add one, or use repeat=True.")
        planned = script[0] if repeat and len(script) == 1 else script.pop(0)
        reply = planned(request) if callable(planned) else planned
        if isinstance(reply, int):
            return _error(reply, "A scripted server error.")
        return httpx2.Response(
            200, json=reply if isinstance(reply, dict) else _completion(reply, len(model.requests), tokens)
        )

    client = make_client("http://scripted.invalid/v1", httpx2.Client(transport=httpx2.MockTransport(answer)))
    model = ScriptedModel(client, "scripted", source="scripted", retries=0, last_source="scripted")
    return model


def _completion(reply: str | ScriptedCall | list[ScriptedCall], number: int, tokens: int) -> Json:
    message: Json = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
    if not isinstance(reply, str):
        message["tool_calls"] = [
            {"id": f"call_{number}_{place}", "type": "function", "function": vars(call)}
            for place, call in enumerate(reply if isinstance(reply, list) else [reply], 1)
        ]
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "stop" if isinstance(reply, str) else "tool_calls",
    }
    usage = {
        "prompt_tokens": tokens - tokens // 10,
        "completion_tokens": tokens // 10,
        "total_tokens": tokens,
    }
    return {
        "id": f"scripted-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [choice],
        "usage": usage,
    }


def _error(status: int, message: str) -> httpx2.Response:
    return httpx2.Response(status, json={"error": {"message": message}})


def history_problem(messages: Any) -> str | None:
    """Why a hosted API would refuse these messages, or None."""
    if not messages:
        return "There are no messages."
    unanswered: list[str] = []
    for place, message in enumerate(messages):
        where, role = f"messages[{place}]", message.get("role")
        if role == "tool":
            if (call_id := message.get("tool_call_id")) not in unanswered:
                if unanswered:
                    return f"{where} answers the id {call_id!r}, but the open call has the id {unanswered[0]!r}."
                return f"{where} is a tool message, but no assistant message before it has an open call."
            if not isinstance(message.get("content"), str | list):
                return f"{where}: a tool message's content must be a string."
            unanswered.remove(call_id)
        elif unanswered:
            break
        elif role not in ("system", "developer", "user", "assistant"):
            return f"{where} has the unknown role {role!r}."
        elif message.get("tool_calls") == [] or not (message.get("tool_calls") or message.get("content") is not None):
            return f"{where} needs content, or at least one tool call."
        for call in message.get("tool_calls") or ():
            if not call.get("id") or call["id"] in unanswered:
                return f"{where}: each tool call needs an id of its own."
            if not isinstance(call.get("function", {}).get("arguments"), str):
                return f"{where}: a tool call's arguments must be a string of JSON."
            unanswered.append(call["id"])
    return f"The call {unanswered[0]!r} has no tool message after it." if unanswered else None
