from math import comb

import pandas as pd

from companion.lab.questions import Question
from companion.lab.scoring import outcome

assert (run.stop, run.calls) == ("final", []) and "does not have the ability" in run.answer
assert "an order's status and total" in shop.lookup_order.description
assert cold == ["lookup_order"] * 10 and set(warm) == {"lookup_order", None}
assert warm[6] is None and outcome(Question(question, "lookup_order"), run) == "no call"
says(f"A **{0.95:.0%} interval**")
says(f"near {wilson(10, 10)[1]:.0%}")

assert trials.correct.notna().all()
assert not any(call.ran for each in trials.run for call in each.calls)
says(f"has {len(reliability.QUESTIONS)} model-written questions")
says(f"For {sum(not each.expected_tool for each in reliability.QUESTIONS)} of them")
says(f"cut off at {reliability.MAX_TOKENS} tokens")
says(f"There are {len(hot)} trials behind")
assert trials.outcome[47] == "no call" and "lookup tool indicates" in trials.reply[47]

rate = stats.rates(trials).set_index("temperature")
says(f"The rate is {rate.rate[0]:.0%} at temperature 0 and {rate.rate[1]:.0%} at 1")
says(f"The highest point is at {rate.rate.idxmax()}")
assert rate.rate[0.3] - rate.rate[0] < (rate.high - rate.low).min() / 5 and rate.rate.max() < 0.75
assert (round(rate.low[1], 9), rate.n[1]) == (round(wilson(by_group.sum(), len(by_group))[0], 9), len(by_group))

share = trials.groupby("question").correct.mean()
says(f"{(share == 1).sum()} are right in every trial and {(share == 0).sum()} in none")
assert share["Should I carry an umbrella in Lagos tomorrow?"] == 0 and share.std() > 3 * rate.rate.std()
cancelled = trials[trials.question == "Was DH1004 cancelled?"]
assert not cancelled.correct.iloc[0] and cancelled.correct.any()
says(cancelled.question.iloc[0])

kinds = pd.crosstab(trials.temperature, trials.outcome, normalize="index")
says(f"climb from {kinds['no call'][0]:.0%} of trials to {kinds['no call'][1]:.0%}")
assert kinds["no call"].is_monotonic_increasing and kinds["wrong tool"].is_monotonic_decreasing
assert (trials.called[trials.outcome == "wrong tool"] == "get_weather").mean() > 0.9
bad = trials[trials.outcome == "bad arguments"]
assert (bad.arguments.str.replace(" ", "") == '{"expression":"385+947*26"}').mean() > 0.5
says("(385 + 947) * 26")

five = stats.rates(trials, 5).set_index("temperature").rate
says(f"one trial is right {rate.rate[1]:.0%} of the time")
says(f"The answer is {five[1]:.0%}")
says(f"gives {rate.rate[1] ** 5:.0%}")
says(
    f"adds {(rate.rate[0.3] - rate.rate[1]) * 100:.0f} points to the average, and {(five[0.3] - five[1]) * 100:.0f} to"
)


def package_pass_k(counts, k):
    rows = [{"question": n, "group": n, "correct": i < c} for n, (c, K) in enumerate(counts) for i in range(K)]
    return stats.rates(pd.DataFrame(rows).assign(**dict.fromkeys(stats.CONDITION, 1)), k).rate[0]


assert check("8.1", package_pass_k).passed
says(reliability.SYSTEM)
assert round(package_pass_k([(3, 5)], 2), 9) == 0.3
says(f"has {comb(5, 2)} possible pairs")
says("such as 0.9.")  # an example, not a result
