"""Keep what a run did: as log lines, as files that you can search, or as a tree in Weave."""

from companion.tracing.json_lines import json_log
from companion.tracing.saved import find_runs
from companion.tracing.stub import weave_stub
from companion.tracing.to_weave import WeaveError, send_to_weave

__all__ = ["WeaveError", "find_runs", "json_log", "send_to_weave", "weave_stub"]
