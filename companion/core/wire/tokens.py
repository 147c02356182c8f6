"""A token count without a tokenizer, for when the server cannot be asked or did not say."""

import json
import re

from companion.core.schema import Json

# Small models spend a token on every digit, and on most bytes outside ASCII. A rule of "four
# characters a token" would put a table of figures at a third of its real size.
_PIECE = re.compile(rb'[A-Z]?[a-z]{1,6}|"[:,]| (?=[\d ])|[^ ]')
_PER_MESSAGE, _TOOL_INSTRUCTIONS = 12, 70


def estimate(text: str) -> int:
    return len(_PIECE.findall(text.encode("utf-8", "replace")))


def estimate_request(request: Json) -> int:
    total = _TOOL_INSTRUCTIONS + estimate(json.dumps(request["tools"])) if "tools" in request else 0
    for message in request["messages"]:
        total += _PER_MESSAGE + estimate(message["content"] or "")
        for call in message.get("tool_calls", ()):
            total += _PER_MESSAGE + estimate(call["function"]["name"] + call["function"]["arguments"])
    return total
