"""The arguments that link one tool to the one before it, and where their values may come from."""

import re
from typing import Any

from companion.core.fixes import Tools
from companion.core.run import Call, Run
from companion.core.tools import Tool
from companion.figures import figures, numbers
from companion.repairs.reading import fields, mentions, names, returned, said, stems

_ID_NAME = re.compile(r"(^|_)(ids?|code|key|ref|reference|number|no|url|sku|slug|isbn|handle)$|[a-z]Id$")
# A word, perhaps "number" or the like, then something with a digit in it: "ticket number T-58".
_LABELLED = re.compile(
    r"(?i)\b([^\W\d]+)(?: (?:id|number|no\.?|code|ref|reference))?(?: is|:)? #?((?=[\w-]*\d)\w[\w-]*)"
)
_CODE = re.compile(r"\b[A-Z]+-?\d[\w-]*")


def is_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def is_name(value: object) -> bool:
    return isinstance(value, str) and not re.search(r"\d", value) and (" " in value or value.istitle())


def needs(tool: Tool) -> list[str]:
    """The required arguments that say which record a call is about: its ids, or else the first."""
    required = list(tool.parameters.get("required", ()))
    return list(filter(is_id, required)) or required[:1]


def from_user(run: Run, tool: Tool) -> dict[str, list[Any]]:
    """Ids in the prompt that are plainly meant for this tool: they fit its pattern, or follow its label."""
    found = {}
    for name, schema in tool.parameters.get("properties", {}).items():
        if "pattern" in schema:
            values = [word for word in re.findall(r"\w[\w-]*", run.prompt) if _fits(schema["pattern"], word)]
            values = [word for word in values if re.search(r"\d", word)]
        else:
            labels = (stems(name) or stems(tool.name)) if is_id(name) else set()
            labels |= stems(name) if tool.after and schema.get("type") == "string" and "format" not in schema else set()
            values = [value for label, value in _LABELLED.findall(run.prompt) if stems(label) & labels]
        if schema.get("type") in ("integer", "number"):
            values = [int(value) for value in values if value.isdecimal()]
        if values:
            found[name] = list(dict.fromkeys(values))
    return found


def unclaimed(run: Run, tool: Tool, tools: Tools) -> dict[str, list[Any]]:
    """A code in the prompt, such as KV482, with nothing to say which tool it is for. It may be this one's."""
    required, codes = tool.parameters.get("required", ()), _CODE.findall(run.prompt)
    if len(required) != 1 or len(codes) != 1 or not is_id(required[0]) or names(_CODE.sub("", run.prompt)):
        return {}
    tried = any(call.name == tool.name and codes[0] in (call.parsed or {}).values() for call in run.calls)
    return {} if tried or any(from_user(run, other) for other in tools.values()) else {required[0]: codes}


def _fits(pattern: str, word: str) -> bool:
    try:
        return bool(re.fullmatch(pattern, word))
    except re.error:  # pydantic knows some syntax that `re` does not
        return False


def from_results(calls: list[Call], tool: Tool) -> dict[str, list[Any]]:
    """For each required argument, the values that those calls returned under its name."""
    pairs = [pair for call in calls for pair in fields(call.value)]
    found = {}
    for name in tool.parameters.get("required", ()):
        kind = tool.parameters.get("properties", {}).get(name, {}).get("type")
        values = [value for key, value in pairs if key == name]
        values = values or [value for key, value in pairs if is_id(name) and is_id(key) and stems(key) <= stems(name)]
        if values and kind in ("string", "integer", "number"):
            found[name] = list(dict.fromkeys(map(str, values) if kind == "string" else values))
    return found


def _links(call: Call, tool: Tool, sources: list[Call]) -> list[tuple[str, Any]]:
    """The values in a call that ought to have come from somewhere. A date or a remark is the model's to write."""
    schemas = tool.parameters.get("properties", {})
    sent = {k: v for k, v in (call.arguments or {}).items() if k in (call.parsed or {})}
    free = list(fields({k: v for k, v in sent.items() if "enum" not in schemas.get(k, {})}))
    required = [
        (name, value) for name, value in free if name in tool.parameters.get("required", ()) or name not in sent
    ]
    keys = {key for source in sources for key, _ in fields(source.value)}
    return (
        [(name, value) for name, value in free if is_id(name) and value != ""]
        or [(name, value) for name, value in required if name in keys and not is_name(value)]
        or [(name, value) for name, value in required if isinstance(value, float)]
        or [(name, value) for name, value in required or free if not (sources and " " in str(value))][:1]
    )


def invented(call: Call, run: Run, tools: Tools) -> str | None:
    """Why a call to a tool with `after=` must wait, if it must."""
    tool = tools[call.name]
    if not any(name in tools for name in tool.after):
        return None
    sources = [other for other in run.all_calls if other.name in tool.after and not other.error]
    results, words = returned(run), said(run)
    for name, value in _links(call, tool, sources):
        if mentions(results, value) or _is_rounded(value, f"{results} {words}"):
            continue
        # An amount, unlike an id or a position that a tool supplied, may be worked out from the results.
        is_amount = sources and isinstance(value, int | float) and not is_id(name) and not mentions(results, name)
        if is_amount and all(figure.origin != "nowhere" for figure in figures(f"{value:.15g}", run)):
            continue
        owners = [t.name for t in tools.values() if any(value in values for values in from_user(run, t).values())]
        misplaced = (owners and tool.name not in owners) or (is_id(name) and is_name(value))
        if misplaced or not mentions(words, value):
            return f"The {name} must come from the user or from {' and '.join(tool.after)}. Do not guess it."
    return None


def _is_rounded(value: object, text: str) -> bool:
    places = len(str(value).partition(".")[2]) if isinstance(value, float) else 0
    return places >= 2 and any(abs(abs(float(str(value))) - each) < 10**-places for each in numbers(text))
