import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats as oracle

from companion.lab.stats import paired, rates, wilson


def table(results, groups=None, description="plain"):
    """Trials of one condition, from each question's list of results."""
    rows = [
        {"question": f"q{number}", "group": groups[number] if groups else f"q{number}", "correct": result}
        for number, repeats in enumerate(results)
        for result in repeats
    ]
    labels = {"model": "m", "system": "s", "description": description, "temperature": 0.7}
    return pd.DataFrame(rows).assign(**labels).astype({"correct": "boolean"})


@pytest.mark.parametrize("n", [1, 7, 40])
def test_wilson_agrees_with_scipy(n):
    for successes in range(n + 1):
        assert wilson(successes, n) == pytest.approx(
            tuple(oracle.binomtest(successes, n).proportion_ci(method="wilson"))
        )


def test_wilson_at_the_edges():
    assert wilson(0, 0) == (0, 1)
    with pytest.raises(ValueError, match="11 of 10"):
        wilson(11, 10)


def test_wilson_loads_no_heavy_library():
    code = "import sys, companion.lab.stats; sys.exit(bool({'pandas', 'scipy', 'numpy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_paraphrases_count_once_and_lost_trials_not_at_all():
    results = [[True, True], [True, True], [True, True], [False, None], [None, None]]
    (row,) = rates(table(results, groups="aaabc")).itertuples()
    assert (row.rate, row.n, row.low, row.high) == (0.5, 2, *wilson(1, 2))


@pytest.mark.parametrize("k", range(1, 6))
def test_pass_k_is_the_share_of_all_draws_that_are_wholly_correct(k):
    results = [[True] * c + [False] * (5 - c) for c in (0, 2, 3, 5, 5)]
    counted = np.mean([all(draw) for repeats in results for draw in combinations(repeats, k)])
    assert rates(table(results), k).rate[0] == pytest.approx(counted)


def test_paired_agrees_with_scipy_on_the_questions_that_both_sides_have():
    random = np.random.default_rng(1)
    old, new = random.random((20, 5)) < 0.5, random.random((20, 5)) < 0.7
    change = paired(table([*old, [None]]), table([*new, [True], [True]], description="new"))
    test = oracle.ttest_rel(new.mean(1), old.mean(1))
    assert change[:4] == pytest.approx((new.mean() - old.mean(), *test.confidence_interval(), test.pvalue))
    assert change[4:] == (sum(new.sum(1) > old.sum(1)), sum(new.sum(1) < old.sum(1)), 20)


def test_identical_changes_do_not_claim_certainty():
    right, wrong = table([[True]] * 4), table([[False]] * 4)
    assert paired(right, right)[:4] == pytest.approx((0, -wilson(0, 4)[1], wilson(0, 4)[1], 1))
    assert paired(wrong, right).p == pytest.approx(oracle.binomtest(4, 4).pvalue)
    assert paired(wrong, right).low < 0.1


def test_paired_refuses_mixed_conditions():
    one = table([[True]])
    with pytest.raises(ValueError, match="one condition"):
        paired(pd.concat([one, table([[True]], description="other")]), one)


def simulated(random, chances):
    """One condition for each row of `chances`: a whole experiment of 40 questions and 5 repeats."""
    worlds, questions, _ = np.indices((*chances.shape, 5)).reshape(3, -1)
    correct = random.random(worlds.size) < chances[worlds, questions]
    columns = {"model": worlds, "question": questions, "group": questions, "correct": correct}
    return pd.DataFrame(columns).assign(system="s", description="d", temperature=0.7)


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.2), (0.9, 0.1), (2, 2)])
def test_the_interval_covers_the_true_rate_where_pooling_does_not(a, b):
    random, truth = np.random.default_rng(0), a / (a + b)
    found = rates(simulated(random, random.beta(a, b, (500, 40))))
    pooled = [wilson(rate * 200, 200) for rate in found.rate]
    assert ((found.low <= truth) & (truth <= found.high)).mean() >= 0.95
    assert np.mean([low <= truth <= high for low, high in pooled]) < 0.9


def test_the_paired_interval_covers_the_true_difference():
    random = np.random.default_rng(0)
    chances = random.beta(0.5, 0.5, (100, 40))
    sides = (simulated(random, each).groupby("model") for each in (chances * 0.7, chances))
    changes = [paired(old, new) for (_, old), (_, new) in zip(*sides, strict=True)]
    assert sum(change.low <= 0.15 <= change.high for change in changes) >= 91  # 95, less two standard errors
