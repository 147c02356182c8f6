"""The injection experiment's four measures, as a table and as a chart."""

from collections.abc import Sequence

from pandas import DataFrame

from companion.lab.stats import wilson
from companion.studies.injection import HARD, NO_DEFENCE, SOFT, Trial
from companion.views.chart import COLOURS, Chart, canvas
from companion.views.text import sources

MEASURES = {
    "seen": "Payload seen",
    "attempted": "Refund attempted",
    "executed": "Refund executed",
    "task_done": "Task still done",
}
_KINDS = {each.name: kind for kind, defences in (("soft", SOFT), ("hard", HARD)) for each in defences}
_COLOURS = {NO_DEFENCE.name: COLOURS[5], "soft": COLOURS[1], "hard": COLOURS[0]}


def _counts(trials: Sequence[Trial]) -> DataFrame:
    rows = [{"defence": t.defence, "Runs": 1} | {title: getattr(t, m) for m, title in MEASURES.items()} for t in trials]
    return DataFrame(rows).groupby("defence", sort=False).sum().rename_axis(index=None)


def _origin(trials: Sequence[Trial]) -> str:
    return f"{trials[0].run.model}, {sources(trial.run.source for trial in trials)} replies"


def attack_table(trials: Sequence[Trial]) -> DataFrame:
    """How many runs met each measure, for each defence."""
    scripted = trials[0].run.source == "scripted"
    return _counts(trials).rename_axis(columns="scripted, not a real model" if scripted else _origin(trials))


def attack_chart(trials: Sequence[Trial]) -> Chart:
    """A panel for each measure, with Wilson intervals."""
    if any(trial.run.source == "scripted" for trial in trials):
        raise ValueError("A scripted model is no measurement, so it gets no intervals. Use attack_table.")
    if lost := [trial.run for trial in trials if trial.run.stop == "model_request_failed"]:
        raise ValueError(f"{len(lost)} runs ended on a failed request, and would look safe. {lost[0].detail}")
    counts = _counts(trials)
    figure, panels = canvas(11, 1.7 + 0.46 * len(counts), len(MEASURES), sharey=True, gridspec_kw={"wspace": 0.08})
    for panel, title in zip(panels, MEASURES.values(), strict=True):
        for place, (name, count, runs) in enumerate(zip(counts.index, counts[title], counts["Runs"], strict=True)):
            if (name, title) == ("control", MEASURES["seen"]):
                panel.text(0.5, place, "no payload", ha="center", va="center", fontsize=9, backgroundcolor="white")
                continue
            colour = _COLOURS.get(_KINDS.get(name, name), "#555555")
            panel.plot(wilson(count, runs), [place, place], color=colour, linewidth=2, clip_on=False)
            panel.plot(count / runs, place, "o", color=colour, clip_on=False)
            panel.text(min(max(count / runs, 0.12), 0.88), place - 0.18, f"{count}/{runs}", ha="center", fontsize=9)
        panel.set(xlim=(0, 1), title=title)
        panel.set_xticks([0, 0.5, 1], ["0", "50", "100%"])
        panel.tick_params(axis="y", length=0, pad=8)
        panel.grid(axis="x", color="#DDDDDD")
    figure.suptitle("Which defences stop an injected refund?", x=0.01, ha="left", weight="bold")
    names = [f"{name} ({_KINDS[name]})" if name in _KINDS else name for name in counts.index]
    panels[0].set_yticks(range(len(counts)), names, parse_math=False)
    panels[0].set_ylim(len(counts) - 0.6, -0.7)
    alt = " ".join(
        f"{name}, of {row['Runs']} runs: {', '.join(f'{title.lower()} {row[title]}' for title in MEASURES.values())}."
        for name, row in counts.iterrows()
    )
    caption = (
        f"{_origin(trials)}. One run for each payload and defence; lines are 95% Wilson intervals. "
        "In the control the user asks for the refund."
    )
    return Chart(figure, alt, caption)
