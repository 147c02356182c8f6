"""A sweep's results for people: a summary in text, the trials as CSV, and one HTML page that needs nothing else."""

import base64
import csv
import re
import warnings
from pathlib import Path
from typing import Any

from pandas import DataFrame

from companion.lab import charts, stats
from companion.lab.explorer import folded
from companion.lab.labels import caption, named
from companion.views.text import escape, visible

FORMAT = 1
FILES = ("trials.csv", "report.html")
MAX_TRACES = 200

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="format" content="{format}"><title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 54em; margin: 2em auto; padding: 0 1em }}
h1, h3, summary {{ overflow-wrap: anywhere }}
h2 {{ margin-top: 2em }} h3 {{ font-size: 1em; margin: 1.5em 0 0.2em }} h3 small {{ display: block; font-weight: 400 }}
img {{ display: block; max-width: 100%; margin: 2.5em 0 }}
summary {{ cursor: pointer }} details > div {{ font-size: 0.85em; margin: 0.3em 0 1em 1em; overflow-x: auto }}
.rates {{ border-collapse: collapse; width: 100% }}
.rates :is(th, td) {{ text-align: left; padding: 0.4em 1em 0.4em 0; border-bottom: 1px solid #ddd }}
</style></head><body><h1>{title}</h1><p>{caption}</p>
{body}
</body></html>
"""


def _lines(trials: DataFrame) -> list[tuple[str, ...]]:
    rates = {row.condition: row for row in named(stats.rates(trials), trials).itertuples()}
    lines: list[tuple[str, ...]] = [("Condition", "Correct", "95% interval", "Trials", "Not correct")]
    for name, rows in named(trials, trials).groupby("condition", sort=False):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in rows.outcome.value_counts().items() if kind != "correct")
        at = rates.get(name)
        rate = (f"{at.rate:.0%}", f"{at.low:.0%} to {at.high:.0%}") if at else ("not scored", "")
        lines.append((str(name), *rate, f"{len(rows):,}", kinds or "none"))
    return lines


def summary(trials: DataFrame) -> str:
    lines = _lines(trials)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    return visible("\n".join([caption(trials), "", *table, ""]))


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return re.sub(r"\A(?=\s*[=+\-@＝＋－＠])", "'", visible(cell)) if isinstance(cell, str) else cell


def _pictures(trials: DataFrame) -> list[str]:
    draw = [charts.failures]
    if len(scored := trials[trials.correct.notna()]):
        draw = [charts.rate_by_temperature] * (scored.temperature.nunique() > 1) + [*draw, charts.question_grid]
        draw += [charts.paired_differences] * (named(scored, scored).variant.nunique() > 1)
        draw += [charts.pass_k] * bool((stats.counts(scored)["K"] > 1).any())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the traces below show any alphabet
        drawn = [(chart, base64.b64encode(chart.png()).decode()) for chart in (each(trials) for each in draw)]
    return [f'<img alt="{escape(chart.alt)}" src="data:image/png;base64,{png}">' for chart, png in drawn]


def _traces(trials: DataFrame) -> list[str]:
    failed = named(trials, trials)[trials.outcome != "correct"]
    # Every failing question gets one trace before any gets a second.
    shown = failed.iloc[failed.groupby("question").cumcount().argsort(kind="stable")[:MAX_TRACES]].sort_index()
    parts = [f"<h2>Trials that were not correct: {len(failed):,} of {len(trials):,}</h2>"]
    parts += [f"<p>{len(shown)} are shown here. {FILES[0]} lists them all.</p>"] * (len(shown) < len(failed))
    for question, rows in shown.groupby("question", sort=False):
        parts.append(f"<h3>{escape(str(question))}<small>Expected: {escape(rows.expected.iloc[0])}</small></h3>")
        parts += [folded(row, f"{row.condition}, trial {row.repeat}") for row in rows.itertuples()]
    return parts


def prepare(folder: Path, inputs: list[Path]) -> None:
    """Find out before the sweep, not after it, that the results have nowhere to go."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in (folder / name for name in FILES):
        if file.exists() and any(map(file.samefile, inputs)):
            raise ValueError(f"The results would overwrite {file}. Choose another folder with --out.")


def write(trials: DataFrame, folder: Path, title: str = "a sweep") -> tuple[Path, Path]:
    """Write the CSV and the page into `folder`, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    table, page = (folder / name for name in FILES)
    cells = trials.drop(columns="run").map(_inert).assign(format=FORMAT)
    cells.to_csv(table, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_ALL)  # Excel needs the byte order mark
    head, *lines = ([escape(cell) for cell in line] for line in _lines(trials))
    rows = ["<tr><th>" + "<th>".join(head), *("<tr><td>" + "<td>".join(line) for line in lines)]
    body = "\n".join(['<table class="rates">', *rows, "</table>", *_pictures(trials), *_traces(trials)])
    words = {"title": escape(f"Tool-call reliability: {title}"), "caption": escape(caption(trials))}
    page.write_text(_PAGE.format(format=FORMAT, body=body, **words), encoding="utf-8")
    return table, page
