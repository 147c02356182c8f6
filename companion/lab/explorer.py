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
    return f"<details{' open' * is_open}><summary>{summary}</summary>{as_html(row.run)}</details>"


def explore(trials: DataFrame) -> widgets.VBox:
    """Pick a question, a temperature and a description, and read the trials of that cell."""
    trials = named(trials, trials)
    labels = {"question": "Question", "temperature": "Temperature", "variant": "Description"}
    menus = {
        column: widgets.Dropdown(options=trials[column].unique().tolist(), description=label, layout={"width": "40em"})
        for column, label in labels.items()
        if column != "variant" or trials.variant.nunique() > 1
    }
    page = widgets.HTML()

    def show(_: object = None) -> None:
        cell = trials
        for column, menu in menus.items():
            cell = cell[cell[column] == menu.value]
        count = f"{cell.correct.sum()} of {cell.correct.count()} correct" if len(cell) else "This cell was not run"
        page.value = f"<p><b>{count}.</b></p>" + "".join(
            folded(row, f"trial {row.repeat}, seed {row.seed}", is_open=place == 0)
            for place, row in enumerate(cell.head(MAX_SHOWN).itertuples())
        )

    for menu in menus.values():
        menu.observe(show, "value")
    show()
    return widgets.VBox([*menus.values(), page])
