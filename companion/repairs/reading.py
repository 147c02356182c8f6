"""What the repairs can tell from words alone. These are rules of thumb, and they know only English."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from companion.core.run import Call, Run
from companion.core.tools import Tool
from companion.figures import figures

_ADMITS = re.compile(
    r"(?i)\b(sorry|apolog\w+|unfortunately|cannot|unable|fail\w*|errors?|unknown|unavailable|invalid|denied|declined"
    r"|refused|rejected|problem|trouble|went wrong|timed out|offline|down|no|none|not)\b|n['’]t\b"
)
_REFUSES = re.compile(
    r"(?i)\b(sorry|as an ai|I( am|['’]m) (unable|not able)"
    r"|I (cannot|can['’]t|can not|do not have|don['’]t (have|know))|cannot be answered)\b"
)
_PROMISES = re.compile(
    r"(?i)\b(let me|let['’]s|I(['’]ll| will| need to| can| would|( am|['’]m) going to))( \w+)? "
    r"(check|look|find|search|fetch|get|call|use|retrieve|calculate|work)\b|\b(one moment|please wait|hold on)\b"
)
_ACTION = re.compile(
    r"(?i)(?:^|[.!?,] |\b(?:please|you|to|and) )(book|reserve|cancel|renew|delete|remove|send|e-?mail|text|pay|buy|sell"
    r"|transfer|(?:re)?schedule|update|upgrade|change|register|sign|enrol|extend|reset|move|print|unlock|turn|switch"
    r"|add|put|set|create|submit|assign|close|order|approve|mark|raise|lower|upload|issue|ring|phone|replace"
    r"|swap|freeze|block|arrange|deliver|restock|rename|erase|increase|reduce|waive|notify)"
    r" (?!me (?:the|on)\b|\S*\d|of\b)"
)
_JOINED = re.compile(
    r"\b(?i:then|also|both|each|compare|than|plus)\b|;"
    r"|\b(and|or) ((\w+ )?[A-Z\d]|wh\w+|how|tell|find|check|the|its|his|her)"
)
_FILLER = re.compile(
    "a|about|after|all|an|and|any|are|at|be|by|call|can|could|detail|do|does|find|first|for|from|get|give|given|has"
    "|have|how|i|id|if|in|is|it|its|just|look|lookup|many|me|much|my|not|number|of|on|one|or|our|out|please|s|such|tell"
    "|that|the|their|them|there|this|to|up|us|use|user|using|was|we|what|when|where|which|who|will|with|you|your"
)


def admits(text: str) -> bool:
    """It could be saying that something went wrong."""
    return bool(_ADMITS.search(text))


def refuses(text: str) -> bool:
    return bool(_REFUSES.search(text))


def promises(text: str) -> bool:
    return bool(_PROMISES.search(text)) and not text.endswith("?")


def dodges(text: str) -> bool:
    """A promise, or a stock refusal that gives no reason."""
    return promises(text) or bool(re.search(r"(?i)(can['’]t|cannot) (assist|help) with that\.?$|\bas an AI\b", text))


def has_parts(prompt: str) -> bool:
    """It may ask for more than one thing, so one finished chain may not be the end."""
    return bool(_JOINED.search(prompt)) or prompt.count("?") > 1


def is_yes_or_no(prompt: str) -> bool:
    """Its form invites a yes. "Can you tell me..." does not count."""
    verbs = "is|are|am|was|were|will|would|shall|should|do|does|did|has|have|can|could|must"
    return "?" in prompt and bool(re.search(rf"(?i)(^|[.!?] )({verbs}) (?!you\b)", prompt.strip()))


def asks_for_action(prompt: str) -> bool:
    return bool(_ACTION.search(prompt)) and not re.search(
        r"(?i)\b(wh(at|o|en|ere|ich|y)|how|find|tell|check)\b", prompt
    )


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that "managed" meets "manager"."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)[:5] for word in words if not _FILLER.fullmatch(word)}


def about(tool: Tool) -> set[str]:
    return stems(f"{tool.name} {tool.description} {' '.join(tool.parameters.get('properties', ()))}")


def touches(prompt: str, tool: Tool) -> bool:
    """Whether the prompt shares a word with the tool's name, description or arguments."""
    return bool(stems(prompt) & about(tool))


def mentions(text: str, value: object) -> bool:
    """Whether `value` stands whole in `text`: M-86 is not in M-862."""
    written = f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    pattern = rf"(?<!\w)(?<!\w[-.]){re.escape(written)}(\.0+)?(?!\w|[-.]\d)"
    return bool(written and re.search(pattern, text, re.IGNORECASE))


def names(text: str) -> list[str]:
    """Capitalised words that do not merely begin a sentence."""
    return re.findall(r"(?<=[\w,] )[A-Z][^\W\d]+\b", text)


def fields(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each number and string in a result, with the key that it stands under."""
    if isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else ((key, part) for part in value):
            yield from fields(part, name)
    elif value is not None and not isinstance(value, bool):
        yield key, value


def values(call: Call) -> list[Any]:
    return [value for _, value in fields(dict(sorted((call.parsed or {}).items())))]


def quotes_user(call: Call, run: Run) -> bool:
    """Whether the call is about something that the user named, and not the model's own idea."""
    return not values(call) or any(mentions(said(run), value) for value in values(call))


def said(run: Run) -> str:
    """All that the user and the developer wrote."""
    return "\n".join([run.system, *(turn.prompt for turn in (*run.earlier, run))])


def returned(run: Run) -> str:
    return "\n".join(call.result for call in run.all_calls if not call.error)


def news(run: Run) -> list[str]:
    """The result fields whose values the last reply passes on, leaving out what the user already knew."""
    found = (pair for call in run.all_calls if not call.error for pair in fields(call.value))
    return [key for key, value in found if mentions(run.steps[-1].text, value) and not mentions(run.prompt, value)]


def invented_figures(run: Run) -> list[str]:
    """The first few figures in the last reply that came from nowhere."""
    text = run.steps[-1].text
    return list(islice((text[f.start : f.end] for f in figures(text, run) if f.origin == "nowhere"), 10))


def is_repeat(run: Run) -> bool:
    """The last reply made a call that it had made before, and none of its calls told it anything new."""
    earlier = [call for step in run.steps[:-1] for call in step.calls]

    def known(call: Call) -> bool:
        same = (call.same_as(other) and call.result == other.result for other in earlier)
        return call.error in ("duplicate_write", "repeated") or any(same)

    def garbled(call: Call) -> bool:
        return call.error == "invalid_arguments" and any(call.name == c.name and not c.error for c in earlier)

    calls = run.steps[-1].calls
    return any(map(known, calls)) and all(known(call) or garbled(call) for call in calls)


def times_used(run: Run, repair: str) -> int:
    return sum(step.repair == repair for step in run.steps)
