"""A widget that shows the runs behind one cell of the grid."""

from typing import Any

import ipywidgets as widgets
from pandas import DataFrame

from companion.lab.labels import named
from companion.views.text import escape
from companion.views.trace import as_html

MAX_SHOWN = 50


def folded(row: Any, heading: str, is_open: bool = False) -> str:
    """One trial's trace, under a line that opens it."""
    mark = "✓" if row.outcome == "correct" else "✗"
    summary = escape(f"{mark} {row.outcome} · {heading}")
    # When only the first call is scored, the sweep itself holds that call back and ends the run.
    trace = as_html(row.run, leave_out=("blocked:", "max_steps.") * (row.scored == "first call"))
    return f"<details{' open' * is_open}><summary>{summary}</summary>{trace}</details>"


def _score(trials: DataFrame) -> str:
    return f"{trials.correct.sum()} of {trials.correct.count()} correct"


def _first_failure(trials: DataFrame) -> int:
    """Its place in the table, or 0 if there is none."""
    return int((trials.outcome == "correct").argmin())


def _options(trials: DataFrame, column: str) -> list[tuple[str, Any]]:
    return [(f"{value}  ({_score(rows)})", value) for value, rows in trials.groupby(column, sort=False)]


def explore(trials: DataFrame) -> widgets.VBox:
    """Pick a question, a temperature and a description, and read the trials of that cell."""
    trials = named(trials, trials)
    labels = {"question": "Question", "temperature": "Temperature", "variant": "Description"}
    start = trials.iloc[_first_failure(trials)]
    look = {"layout": {"width": "46em"}, "style": {"description_width": "7em"}}
    menus = {
        column: widgets.Dropdown(options=_options(trials, column), value=start[column], description=label, **look)
        for column, label in labels.items()
        if column != "variant" or trials.variant.nunique() > 1
    }
    page = widgets.HTML()

    def show(_: object = None) -> None:
        cell = trials
        for column, menu in menus.items():
            cell = cell[cell[column] == menu.value]
        if cell.empty:
            page.value = "<p>This was not run.</p>"
            return
        opened = _first_failure(cell)
        page.value = f"<p><b>{_score(cell)}.</b> Expected: {escape(cell.expected.iloc[0])}</p>" + "".join(
            folded(row, f"trial {row.repeat}, seed {row.seed}", is_open=place == opened)
            for place, row in enumerate(cell.head(MAX_SHOWN).itertuples())
        )

    for menu in menus.values():
        menu.observe(show, "value")
    show()
    return widgets.VBox([*menus.values(), page])
