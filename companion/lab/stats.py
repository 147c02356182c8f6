"""Rates, intervals and comparisons. The unit is the question, or a group of paraphrases: never the single trial."""

from __future__ import annotations

from math import comb, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # `wilson` alone should not wait for pandas
    from pandas import DataFrame, Series

CONDITION = ["model", "system", "description", "temperature"]
_Z = NormalDist().inv_cdf(0.975)


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float  # from the paired t test
    better: int
    worse: int
    n: int


def wilson(successes: float, n: int) -> tuple[float, float]:
    """The 95% Wilson interval. `successes` may be a fraction: a question right 3 times in 5 adds 0.6."""
    if not 0 <= successes <= n:
        raise ValueError(f"The successes must be from 0 to n, not {successes} of {n}.")
    if n == 0:
        return 0.0, 1.0
    centre, margin = successes + _Z**2 / 2, _Z * sqrt(successes * (n - successes) / n + _Z**2 / 4)
    low, high = (centre - margin) / (n + _Z**2), (centre + margin) / (n + _Z**2)
    return (low if successes else 0.0), (high if successes < n else 1.0)


def counts(trials: DataFrame) -> DataFrame:
    """For each condition and question: `c` correct trials of `K`. Trials that got no reply are in neither."""
    cells = trials.groupby([*CONDITION, "group", "question"], sort=False).correct.agg(c="sum", K="count")
    return cells.astype(int).reset_index()


def _by_group(trials: DataFrame, k: int = 1) -> Series:
    """For each condition and group: the chance that k trials of one question are all correct."""
    cells = counts(trials)
    cells = cells[cells["K"] >= k]
    chance = [comb(c, k) / comb(K, k) for c, K in zip(cells["c"], cells["K"], strict=True)]
    return cells.assign(chance=chance).groupby([*CONDITION, "group"], sort=False).chance.mean()


def rates(trials: DataFrame, k: int = 1) -> DataFrame:
    """One row a condition: the `rate` over its `n` groups, from `low` to `high`. A `k` above 1 gives pass^k."""
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    table = _by_group(trials, k).groupby(CONDITION, sort=False).agg(rate="mean", n="count").reset_index()
    ends = [wilson(rate * n, n) for rate, n in zip(table.rate, table.n, strict=True)]
    return table.assign(low=[low for low, _ in ends], high=[high for _, high in ends])


def paired(before: DataFrame, after: DataFrame) -> Difference:
    """How much better `after` did than `before`, one condition each, on the questions that both have scores for."""
    from scipy.special import stdtr, stdtrit  # a fifth of the import time of scipy.stats

    if any(len(side[CONDITION].drop_duplicates()) > 1 for side in (before, after)):
        raise ValueError("Give paired() one condition on each side: select one temperature and one description.")
    shared = set(before.question[before.correct.notna()]) & set(after.question[after.correct.notna()])
    if not shared:
        raise ValueError("The two sides have no scored question in common.")
    old, new = (_by_group(side[side.question.isin(shared)]).droplevel([*CONDITION]) for side in (before, after))
    changes = (new - old).round(12)
    mean, n = float(changes.mean()), len(changes)
    if changes.nunique() > 1:
        error = changes.std() / sqrt(n)
        margin, p = stdtrit(n - 1, 0.975) * error, 2 * stdtr(n - 1, -abs(mean) / error)
        low, high = max(-1, mean - margin), min(1, mean + margin)
    else:
        # With no spread, the t interval would claim certainty. This share of questions could still be
        # unlike all those seen, and the sign test stands in for the t test.
        unseen = wilson(0, n)[1]
        low, high, p = mean - unseen * (1 + mean), mean + unseen * (1 - mean), 2 * 0.5**n if mean else 1
    return Difference(mean, float(low), float(high), float(p), int((changes > 0).sum()), int((changes < 0).sum()), n)
