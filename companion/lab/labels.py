"""The words that go with a table of trials: what each condition is called, and where the trials came from."""

from pandas import DataFrame

from companion.lab.stats import CONDITION
from companion.views.text import sources


def named(table: DataFrame, trials: DataFrame) -> DataFrame:
    """Add `variant` (what differs among `trials`, temperature aside) and `condition` (with the temperature)."""
    differing = [name for name in CONDITION[:-1] if trials[name].nunique() > 1]
    variants = [", ".join(map(str, row)) for row in table[differing].to_numpy()]
    conditions = [f"{v}, T = {t:g}".removeprefix(", ") for v, t in zip(variants, table.temperature, strict=True)]
    return table.assign(variant=variants, condition=conditions)


def caption(trials: DataFrame) -> str:
    source = sources(trials.source.unique())
    model = "not a real model" if source == "scripted" else ", ".join(map(str, trials.model.unique()))
    n, groups, lost = trials.question.nunique(), trials.group.nunique(), trials.correct.isna().sum()
    repeats = ["1 trial at temperature 0"] * bool((trials.temperature == 0).any())
    repeats += [f"K = {trials.repeat.max()} seeded trials above 0"] * bool((trials.temperature > 0).any())
    return (
        f"{source.capitalize()} runs, {model}, scored on the {trials.scored.iloc[0]}. N = {n:,} question{'s' * (n > 1)}"
        + f" ({groups:,} with paraphrases counted once)" * (groups < n)
        + f"; for each, {' and '.join(repeats)}."
        + (f" Not scored: {lost:,} of {len(trials):,} trials got no reply." if lost else "")
    )
