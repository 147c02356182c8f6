"""A call that your own code knows to be needed."""

import re

from companion.core.fixes import Fix, Repair, Tools
from companion.core.run import Run, Stop
from companion.core.tools import Tool, name_of
from companion.repairs import links, reading


def require(pattern: str, tool: Tool | str) -> Repair:
    """A rule in code: if the prompt matches `pattern`, no answer counts until `tool` has run."""
    if isinstance(tool, Tool):
        Fix("", force=[tool])  # refuses a side effect now, and not in the middle of a run
    matcher, name = re.compile(pattern), name_of(tool)

    def required_call(run: Run, tools: Tools) -> Fix | Stop | None:
        match = matcher.search(run.prompt)
        if not match or run.steps[-1].calls or any(call.name == name and call.ran for call in run.calls):
            return None
        if name not in tools or tools[name].side_effect or reading.times_used(run, "required_call") >= 2:
            return Stop("needs_person", f"A rule requires {name}, and it could not be run. Hand this to a person.")
        why = f"The prompt mentions {match[0]}, so {name} must run."
        return Fix(why, force=[tools[name]], choices=links.from_user(run, tools[name]))

    return required_call
