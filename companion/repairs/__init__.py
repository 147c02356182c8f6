"""Repairs: short functions that look at a run after each reply, and may plan a better next request.

Each takes the run and the tools, and returns None, a `Fix` or a `Stop`. The first to return one wins.
"""

from companion.core.fixes import Fix
from companion.core.run import Stop
from companion.repairs.answers import answer_on_repeat, check_answer
from companion.repairs.force import force_call
from companion.repairs.rule import require
from companion.repairs.scope import out_of_scope
from companion.repairs.sequence import tool_order

DEFAULT = (out_of_scope, tool_order, force_call, answer_on_repeat, check_answer)

__all__ = [
    "DEFAULT", "Fix", "Stop", "answer_on_repeat", "check_answer", "force_call", "out_of_scope", "require", "tool_order",
]  # fmt: skip
