"""The Chat Completions wire format."""

from typing import Any

from companion.core.replies import count, make_call, text_of
from companion.core.run import Step
from companion.core.schema import Json

PATH = "/chat/completions"
ITEMS = "responses_items"  # on an assistant message: what only the Responses API takes back

_FAULTS = {
    **dict.fromkeys(("length", "max_tokens", "model_length", "error", "abort"), "truncated"),
    **dict.fromkeys(("content_filter", "safety", "recitation"), "content_filter"),
    "refusal": "refused",
}
_SEND_BACK = ("reasoning_content", "reasoning", "reasoning_details", "extra_content", "thinking_blocks")


def encode(request: Json) -> Json:
    messages = [{k: v for k, v in m.items() if k != ITEMS} if ITEMS in m else m for m in request["messages"]]
    return request | {"messages": messages}


def decode(body: Any) -> Step:
    """Raises LookupError, TypeError or AttributeError if the body is not a completion."""
    choice, usage = body["choices"][0], body.get("usage")
    message, finish = choice["message"], choice.get("finish_reason")
    step = Step(
        text=text_of(message.get("content")),
        fault=_FAULTS.get(str(finish).lower()),
        input_tokens=count(usage, "prompt_tokens"),
        output_tokens=count(usage, "completion_tokens"),
        opaque={key: message[key] for key in _SEND_BACK if message.get(key)},
    )
    if finish is None and body.get("system_fingerprint") == "fp_ollama":
        step.fault = "truncated"  # how Ollama reports a reply that it gave up on
    if refusal := text_of(message.get("refusal")):
        step.text, step.fault = refusal, "refused"
    if step.fault in ("content_filter", "refused"):
        return step

    # What counts is whether there are calls: finish_reason says "stop" beside them on many servers.
    entries = message.get("tool_calls") or message.get("function_call") or []
    entries = [e for e in (entries if isinstance(entries, list) else [entries]) if isinstance(e, dict)]
    for entry in entries:
        function = entry.get("function") or entry.get("custom") or entry
        function = function if isinstance(function, dict) else {}
        known = ("id", "type", "index", "function", "custom", "name", "arguments", "input")
        opaque = {key: value for key, value in entry.items() if key not in known and value is not None}
        arguments = function.get("arguments", function.get("input", ""))
        cut_off = bool(step.fault) and entry is entries[-1]
        step.calls.append(make_call(entry.get("id"), function.get("name"), arguments, cut_off, opaque))
    return step
