"""Lesson 12's chart: a fixed workflow beside an agent, on the same questions."""

from companion import Run
from companion.views.chart import COLOURS, Chart, canvas
from companion.views.text import sources


def workflow_chart(runs: dict[str, list[Run]], right: dict[str, list[bool]]) -> Chart:
    """For each way of working: all the runs that it took, and whether each question came out right."""
    asked, every = max(map(len, right.values())), [run for group in runs.values() for run in group]
    totals = {
        f"Right figures, of {asked}": [sum(right[name]) for name in runs],
        "Model requests": [sum(len(run.replies) for run in group) for group in runs.values()],
        "Model seconds": [round(sum(step.seconds for run in group for step in run.steps)) for group in runs.values()],
    }
    figure, panels = canvas(8, 2.2, columns=3, sharey=True)
    for axes, (title, values) in zip(panels, totals.items(), strict=True):
        axes.bar_label(axes.barh(list(runs), values, color=COLOURS[:2]), padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.2 * max(asked, *values)), ylim=(1.6, -0.6))
        axes.spines["bottom"].set_visible(False)
    alt = " ".join(f"{title}: {', '.join(map('{} {}'.format, runs, values))}." for title, values in totals.items())
    origin = sources(run.source for run in every)
    return Chart(figure, alt, f"Totals, one run for each question. {every[0].model}, {origin}. Sample weather.")
