"""List and filter a folder of saved runs."""

import os
from pathlib import Path

from companion.core.run import Run
from companion.views.text import escape, shorten, visible


def _errors(run: Run) -> list[str]:
    return list(dict.fromkeys(call.error for call in run.calls if call.error))


class SavedRuns(list[Run]):
    """A list of runs that shows itself as a table. Take one out, as in `found[0]`, to see its trace."""

    def __init__(self, runs: list[Run], unreadable: list[str]) -> None:
        super().__init__(runs)
        self.unreadable = unreadable  # for each file that is not a saved run, why not

    def _rows(self) -> list[tuple[str, ...]]:
        rows = [
            (str(number), run.source, run.stop, ", ".join(_errors(run)), shorten(" ".join(run.prompt.split()), 80))
            for number, run in enumerate(self)
        ]
        return [("", "source", "stop", "call errors", "prompt"), *rows]

    def _notes(self) -> list[str]:
        return ["No saved run matches."] * (not self) + [f"Skipped: {why}" for why in self.unreadable]

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return visible("\n".join(lines + self._notes()))

    def _repr_html_(self) -> str:
        def line(row: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in row) + "</tr>"

        heading, *rows = self._rows()
        table = f"<table>{line(heading, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def find_runs(
    folder: str | os.PathLike[str], *, stop: str | None = None, error: str | bool | None = None, tool: str | None = None
) -> SavedRuns:
    """The runs saved in `folder` and below it, oldest first, that match every filter given.

    `error` is a call's error code, or True for any failed call, or False for none.
    """
    if not Path(folder).is_dir():
        raise NotADirectoryError(f"There is no folder {folder}.")
    runs, unreadable = [], []
    for file in sorted(Path(folder).rglob("*.json")):
        try:
            runs.append(Run.load(file))
        except (ValueError, OSError) as problem:
            unreadable.append(str(problem).partition("\n")[0])
    matching = [
        run
        for run in runs
        if stop in (None, run.stop)
        and error in (None, bool(_errors(run)), *_errors(run))
        and tool in (None, *(call.name for call in run.calls))
    ]
    return SavedRuns(sorted(matching, key=lambda run: run.started), unreadable)
