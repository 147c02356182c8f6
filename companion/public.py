"""The parts, put together. The core knows nothing of repairs or drawing, so it is handed both here."""
# ruff: noqa: F401  (`companion` takes its public names from here)

from companion.core.agent import PlainAgent
from companion.core.limits import Limits
from companion.core.model import Model
from companion.core.run import Call, Run
from companion.core.tools import Tool, ToolError, tool
from companion.repairs import DEFAULT
from companion.sources.connect import connect
from companion.sources.scripted import calls, scripted
from companion.views.trace import as_html, as_text

Run.views = {"text/plain": as_text, "text/html": as_html}


class Agent(PlainAgent):
    """A model, its tools, and the limits, gates and repairs around them. The loop is in `core/agent.py`."""

    default_repairs = DEFAULT
