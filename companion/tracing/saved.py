"""Search a folder of saved runs."""

import os
import warnings
from pathlib import Path

from companion import Run
from companion.views.text import visible


def find_runs(
    folder: str | os.PathLike[str], *, stop: str | None = None, error: str | bool | None = None, tool: str | None = None
) -> list[Run]:
    """The runs saved in `folder` and below it, oldest first, that match every filter given.

    `error` is a call's error code, or True for any failed call, or False for none.
    """
    if not Path(folder).is_dir():
        raise NotADirectoryError(f"There is no folder {folder}.")
    found = []
    for file in sorted(Path(folder).rglob("*.json")):
        try:
            run = Run.load(file)
        except (ValueError, OSError) as problem:
            warnings.warn(visible(f"Skipped: {problem}".partition("\n")[0]), stacklevel=2)
            continue
        errors, tools = [call.error for call in run.calls if call.error], [call.name for call in run.calls]
        if stop in (None, run.stop) and error in (None, bool(errors), *errors) and tool in (None, *tools):
            found.append(run)
    return sorted(found, key=lambda run: run.started)
