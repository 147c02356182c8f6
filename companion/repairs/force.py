"""Force a call that the model should have made."""

import re

from companion.core.fixes import Fix, Tools, with_check
from companion.core.run import Call, Run
from companion.core.tools import Tool
from companion.figures import figures, numbers
from companion.repairs import links, reading

_MADE_UP = "Nobody gave those numbers."


def _beside_the_point(call: Call, run: Run, tools: Tools) -> str | None:
    """A first call that ignores what the user named, and feeds made-up numbers to an unrelated tool."""
    tool, sent = tools[call.name], reading.values(call)
    if len(run.steps) > 1 or run.earlier or not sent or not tool.parameters.get("required"):
        return None
    made_up = all(isinstance(value, int | float) for value in sent) and not reading.quotes_user(call, run)
    if not made_up or re.search(r"(?<![\w-])\d", run.prompt) or reading.touches(run.prompt, tool):
        return None
    has_subject = reading.names(run.prompt) or any(links.from_user(run, other) for other in tools.values())
    return _MADE_UP if has_subject and _candidates(run, tools) else None


@with_check(_beside_the_point)
def force_call(run: Run, tools: Tools) -> Fix | None:
    """The model refused, promised, said nothing or guessed, and no tool has run."""
    last = run.steps[-1]
    if last.repair or last.fault in ("refused", "content_filter") or reading.asks_for_action(run.prompt):
        return None
    if not (why := _why_force(run, tools)) or not (candidates := _candidates(run, tools)):
        return None
    return Fix(why, force=candidates, choices=links.from_user(run, candidates[0]) if len(candidates) == 1 else {})


def _why_force(run: Run, tools: Tools) -> str | None:
    if run.calls:
        strayed = all(not call.ran and call.message.endswith(_MADE_UP) for call in run.calls)
        return "The model gave made-up numbers to a tool that has nothing to do with the question." if strayed else None
    text, readers, addressed = run.steps[-1].text, _readers(tools), _addressed(run, tools)
    if run.steps[-1].fault in ("empty_reply", "leaked_call"):
        return "The reply held no usable call and no answer."
    if reading.promises(text) and not reading.refuses(text) and not _has_results(run):
        return "The model promised to look, and called nothing."
    could_help = addressed or reading.names(run.prompt) or any(reading.touches(run.prompt, tool) for tool in readers)
    if reading.refuses(text) and could_help and not _knows_its_tools(text):
        return "The model refused without trying a tool."
    if _asks_for_a_link(text, readers) and reading.names(run.prompt):
        return "The model asked the user for an id that a tool can find."
    if (addressed or _expects_a_lookup(run.prompt, readers)) and reading.invented_figures(run):
        return "The model gave figures without calling a tool."
    return None


def _readers(tools: Tools) -> list[Tool]:
    return [tool for tool in tools.values() if not tool.side_effect]


def _addressed(run: Run, tools: Tools) -> list[Tool]:
    """The tools for which the prompt holds an id."""
    return [tool for tool in _readers(tools) if links.from_user(run, tool)]


def _candidates(run: Run, tools: Tools) -> list[Tool]:
    """The tools that a forced first call may go to."""
    return _addressed(run, tools) or [tool for tool in _readers(tools) if _can_start(tool, run.prompt)]


def _asks_for_a_link(text: str, tools: list[Tool]) -> bool:
    wanted = [
        re.escape(name).replace("_", "[ _]")
        for tool in tools
        if tool.after
        for name in links.needs(tool)
        if links.is_id(name)
    ]
    return any(
        re.search(rf"(?i)\b(provide|give|tell|need|share|specify)\b.{{0,60}}\b{name}\b", text) for name in wanted
    )


def _expects_a_lookup(prompt: str, tools: list[Tool]) -> bool:
    """Whether a figure in the answer should have come from a tool, and not from general knowledge."""
    asked, is_specific = reading.stems(prompt), bool(reading.names(prompt) or numbers(prompt))
    if len(numbers(prompt)) > 1:
        asked |= reading.stems("calculate compute arithmetic")
    return is_specific and any(asked & reading.about(tool) for tool in tools)


def _can_start(tool: Tool, prompt: str) -> bool:
    """With no figure in the prompt, the model could only make up a number, or a link in a chain."""
    kinds = {
        tool.parameters.get("properties", {}).get(name, {}).get("type") for name in tool.parameters.get("required", ())
    }
    return bool(re.search(r"\d", prompt)) or not (tool.after or kinds & {"integer", "number"})


def _has_results(run: Run) -> bool:
    return any(figure.origin == "tool" for figure in figures(run.steps[-1].text, run))


def _knows_its_tools(refusal: str) -> bool:
    """A refusal that weighs the tools, or asks for a missing detail, is an honest answer."""
    return "cannot be answered" not in refusal and bool(
        re.search(r"(?i)\b(tools?|functions?|can only|only (help|look|have))\b|\?$", refusal)
    )
