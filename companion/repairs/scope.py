"""Requests that no tool serves. A small model reaches for a tool anyway."""

import re

from companion.core.fixes import Fix, Tools
from companion.core.run import Run
from companion.repairs import links, reading

_READS = re.compile(r"(?i)get|find|look|search|list|check|fetch|read|show|query|count|calc|compute|convert|estimate")
_NOT_FOUND = re.compile(r"(?i)\b(not? (\w+ ){0,4}(found|such|match\w*|named|called|exists?)|unknown)\b")
_UNAIDED = (
    "Answer in one sentence if this is general knowledge. "
    "If it is about someone's private records, say that you could not find them.\n\n"
)


def out_of_scope(run: Run, tools: Tools) -> Fix | None:
    """Withdraw the tools when the model guesses at calls for a request that is none of theirs."""
    last = run.steps[-1]
    if reading.times_used(run, "out_of_scope"):
        return None
    held = any(call.error == "out_of_order" for call in last.calls)
    stumbles = held or bool(last.forced) or last.fault == "empty_reply" or reading.is_repeat(run)
    pretends = bool(run.calls) and not last.calls and not reading.admits(last.text) and not last.text.endswith("?")
    # By their names too, in case a tool that writes was not marked as such.
    only_read = bool(tools) and all(_READS.match(tool.name) and not tool.side_effect for tool in tools.values())
    if (stumbles or pretends) and only_read and reading.asks_for_action(run.prompt):
        prompt = f'Reply in one sentence that you cannot do this: "{run.prompt}"'
        return Fix("The request is to change something, and these tools can only read.", prompt=prompt)
    if stumbles and _is_unrelated(run, tools):
        why = "The model only guessed, and the question has nothing to do with the tools."
        return Fix(
            why, prompt=_UNAIDED + run.prompt, notice="This comes from the model's memory. The tools had nothing."
        )
    return None


def _is_unrelated(run: Run, tools: Tools) -> bool:
    """Strict on purpose: asked about a real record with no tools, the model would make one up."""
    tried = [call for call in run.all_calls if call.ran]
    in_vain = all(
        c.error == "tool_error" and _NOT_FOUND.search(c.message) and not reading.quotes_user(c, run) for c in tried
    )
    if not tried or not in_vain or re.search(r"(?i)\b(my|our|we)\b", run.prompt):
        return False
    return not any(reading.touches(run.prompt, t) or links.from_user(run, t) for t in tools.values())
