unused, used = (ask("Was DH1004 cancelled?", texts) for texts in (reliability.DESCRIPTIONS["plain"], better))
assert not unused.calls and "don't have real-time access" in unused.answer
assert used.calls[0].arguments == {"order_id": "DH1004"} and used.calls[1].same_as(used.calls[0])
assert used.answer is None

assert trials.correct.notna().all() and tried.correct.notna().all()
assert not {each.text for each in practice} & set(trials.question) and not tried.correct[6:].all()
says(f"lesson 8's {len(reliability.QUESTIONS)} questions")
says(f"With only {sum(not each.expected_tool for each in reliability.QUESTIONS)} such questions")

warm = trials[trials.temperature == 0.7]
rate = stats.rates(warm).set_index("description")
terse, plain, usage = rate.rate
says(f"the terse style gets {terse:.0%}, the plain one {plain:.0%}, and the usage condition {usage:.0%}")
assert rate.low.max() < rate.high.min() and round(1 / (1 - usage)) == 5
lesson_8 = sweep(
    reliability.recorded_model(),
    reliability.TOOLS,
    reliability.QUESTIONS,
    system=reliability.SYSTEM,
    descriptions={"plain": reliability.DESCRIPTIONS["plain"]},
    temperatures=[0, 0.3, 0.7, 1],
)
assert usage - terse > stats.rates(lesson_8).rate.max() - stats.rates(lesson_8).rate.min()

assert abs(mean - change.mean) < 1e-9 and abs(mean - 2 * error - change.low) < 0.01
assert ((table.change > 0).sum(), (table.change < 0).sum()) == (change.better, change.worse)
says(f"{change.better} got better and {change.worse} got worse")
says(f"gains {change.mean * 100:.0f} points on these questions")
says(f"from {change.low * 100:.0f} to {change.high * 100:.0f}")
says(f"a {0.95:.0%} interval")


def against_plain(style, temperature):
    rows = trials[(trials.expected_tool != "") & (trials.temperature == temperature)]
    return stats.paired(rows[rows.description == "plain"], rows[rows.description == style])


assert against_plain("usage condition", 0).low > 0 and against_plain("terse", 0).mean == 0
assert -change.mean < against_plain("terse", 0.7).mean < 0

no_tool = warm[warm.expected_tool == ""]
cost = stats.rates(no_tool.assign(correct=no_tool.outcome == "needless call")).set_index("description")
says(f"go from {cost.rate['plain']:.0%} to {cost.rate['usage condition']:.0%}")
says(f"the interval reaches {cost.high['usage condition']:.0%}")
assert needless.question[needless.description == "usage condition"].str.contains("name for my mower").mean() > 0.5
assert "Always call this first when the user asks about the mower" in better["search_docs"]

kinds = warm.groupby(["outcome", "description"]).size() / (len(warm) / 3)
says("fall from {:.0%} to {:.0%} to {:.0%}".format(*(kinds["no call", style] for style in reliability.DESCRIPTIONS)))
(bad,) = {kinds["bad arguments", style] for style in reliability.DESCRIPTIONS}
says(f"they are {bad:.0%} under every style")
assert warm.question[warm.outcome == "bad arguments"].str.contains(r"\(|gram").all()


def package_gain(before, after):
    import pandas as pd

    sides = (pd.DataFrame({"question": list(side), "rate": list(side.values())}) for side in (before, after))
    fives = (side.loc[side.index.repeat(5)].assign(**dict.fromkeys(stats.CONDITION, 1)) for side in sides)
    return stats.paired(
        *(t.assign(group=t.question, correct=t.groupby("question").cumcount() < (t.rate * 5).round()) for t in fives)
    ).mean


assert check("9.1", package_gain).passed
says(f"so {needed.question.nunique()} questions make {len(table)} rows")
says(f"such as {change.mean:.2f} for")
says(f"Ours gets {tried.correct[6:].sum()} of the {len(practice)}.")
