"""Tool order, as declared with `after=`: no invented link, and no chain left half done."""

import re

from companion.core.fixes import Fix, Tools, with_check
from companion.core.run import Call, Run
from companion.core.tools import Tool
from companion.figures import figures
from companion.repairs import links, reading
from companion.repairs.answers import from_results
from companion.repairs.reading import about, stems


@with_check(links.invented)
def tool_order(run: Run, tools: Tools) -> Fix | None:
    """Force the next call of a chain that the model skipped, or dropped before its end."""
    if not any(tool.after for tool in tools.values()):
        return None
    last = run.steps[-1]
    is_simple = not reading.has_parts(run.prompt) and not _may_need_more(run, tools)
    goal = _jumped_to(run, tools) if last.calls else None
    overshoots = goal and is_simple and _succeeded(run, goal.name)
    if goal and not overshoots:
        fix = _towards(goal, run, tools, f"{goal.name} needs a value from {' and '.join(goal.after)}.")
        if fix or not is_simple:
            return fix
    steering = is_simple and (bool(goal) or bool(last.forced and any(call.ran for call in last.calls)))
    if (steering or not last.calls or reading.is_repeat(run)) and (goal := _left_undone(run, tools)):
        return _towards(goal, run, tools, f"The chain stopped before {goal.name}.")
    # Handed back a finished chain, a model that needed help with it goes on calling tools at random.
    return from_results(run, "The chain of calls is over.") if steering else None


def _may_need_more(run: Run, tools: Tools) -> bool:
    """Whether the prompt points at a write, or at a tool outside the chain, which the model must choose itself."""
    asked, called = stems(run.prompt), {call.name for call in run.calls}
    chained = {name for tool in tools.values() for name in (tool.after and (tool.name, *tool.after))}
    others = [t for t in tools.values() if t.side_effect or t.name not in chained | called]
    writes = any(tool.side_effect for tool in others)
    return any(asked & stems(tool.name) for tool in others) or (writes and not run.prompt.rstrip().endswith("?"))


def _succeeded(run: Run, *names: str) -> list[Call]:
    return [call for call in run.calls if call.name in names and not call.error]


def _jumped_to(run: Run, tools: Tools) -> Tool | None:
    """The tool that the model wanted too early, while we are still on the way to it."""
    for step in reversed(run.steps):
        for call in step.calls:
            tool = tools.get(call.name)
            if tool and tool.after and _was_too_early(call, tool, run, tools):
                later = run.calls[run.calls.index(call) + 1 :]
                if not any(other.name == tool.name and other.ran for other in later):
                    return tool
        if step.repair != "tool_order":
            break
    return None


def _was_too_early(call: Call, tool: Tool, run: Run, tools: Tools) -> bool:
    if call.error not in ("invalid_arguments", "tool_error"):
        return call.error == "out_of_order"
    before = run.calls[: run.calls.index(call)]
    if any(other.name in tool.after and other.ran for other in before) or tool.side_effect:
        return False
    if call.error == "invalid_arguments":
        return True
    # It failed on a value from the user, which may have been meant for the tool before it.
    takes_id = any(links.is_id(p) for name in tool.after if name in tools for p in links.needs(tools[name]))
    return not links.from_user(run, tool) and (takes_id or any(map(links.is_name, (call.arguments or {}).values())))


def _towards(goal: Tool, run: Run, tools: Tools, why: str) -> Fix | None:
    """Force `goal` if its arguments are known, or else the nearest tool before it that can run."""
    for _ in tools:  # bounded, even if `after=` goes in a circle
        used = _succeeded(run, goal.name)
        fresh = [c for c in _succeeded(run, *goal.after) if not used or run.calls.index(c) > run.calls.index(used[-1])]
        given = links.from_user(run, goal) or ({} if fresh else links.unclaimed(run, goal, tools))
        waits_for = [tools[name] for name in goal.after if name in tools and name not in {c.name for c in fresh}]
        if (given and given.keys() >= set(links.needs(goal))) or not waits_for:
            tries = [call for step in run.steps for call in step.calls if call.name == goal.name and step.forced]
            dead_end = any(call.name == goal.name and call.ran and call.error for call in run.calls) and not fresh
            if goal.side_effect or dead_end or len(tries) >= 2:
                return None
            return Fix(why, force=[goal], choices=given | links.from_results(fresh, goal), mechanical=True)
        goal = waits_for[0]
    return None


def _left_undone(run: Run, tools: Tools) -> Tool | None:
    """A tool whose turn has come, if the question seems to need it or the reply rests on nothing."""
    done, called = _succeeded(run, *tools), {call.name for call in run.calls if call.ran}
    ready = [t for t in tools.values() if t.after and t.name not in called and not t.side_effect]
    ready = [t for t in ready if all(_succeeded(run, name) for name in t.after)]
    last = run.steps[-1]
    if not ready or any(call.side_effect for call in run.calls) or last.fault in ("refused", "content_filter"):
        return None
    found = [pair for call in done for pair in reading.fields(call.value)]
    if not found or last.text.endswith("?") and _is_choice(found):
        return None
    asked = stems(run.prompt) - stems(" ".join(f"{call.name} {call.result}" for call in done))
    background = set().union(*(about(tools[call.name]) for call in done))

    def wanted(tool: Tool, depth: int = len(tools)) -> set[str]:
        further = [wanted(t, depth - 1) for t in tools.values() if depth and tool.name in t.after and not t.side_effect]
        return (asked & (stems(tool.name) | about(tool) - background)).union(*further)

    best = max(ready, key=lambda tool: len(wanted(tool)))
    if wanted(best):
        return best
    # With no such hint, do not wander past a result that has a field for the question.
    answerable = stems(run.prompt) & stems(" ".join(key for key, _ in found if not links.is_id(key)))
    if last.calls or last.fault:
        chose_its_end = last.forced and any(call.name == done[-1].name and call.error for call in run.calls)
        return None if answerable or chose_its_end else best
    return None if _rests_on_results(run) or (answerable and called - set(best.after)) else best


def _is_choice(found: list[tuple[str, object]]) -> bool:
    """Several matches, so that asking the user which one is right."""
    return len({key for key, _ in found}) < len(found)


def _rests_on_results(run: Run) -> bool:
    """Whether the reply passes on something that a tool found, other than an id that only leads onwards."""
    text, sources = run.steps[-1].text, f"{reading.said(run)} {reading.returned(run)}"
    if reading.promises(text) or reading.invented_figures(run):
        return False
    news = reading.news(run)
    asks_for_id = re.search(r"(?i)\b(id|code|number(?! of)|reference|link|url)\b", run.prompt)
    kinds = stems(" ".join(re.findall(r"(?i)\b(?:which|what) (\w+)", run.prompt)))
    ids = [key for key in news if links.is_id(key) and not asks_for_id and not stems(key) & kinds]
    if (ids or any(step.repair for step in run.steps)) and any(n not in sources for n in reading.names(text)):
        return False
    return len(news) > len(ids) or (not ids and any(f.origin != "user" for f in figures(text, run)))
