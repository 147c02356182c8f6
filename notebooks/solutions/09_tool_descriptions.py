# %% 9.1
def gain(before, after):
    shared = before.keys() & after.keys()
    return sum(after[question] - before[question] for question in shared) / len(shared)


check("9.1", gain)


# %% 9.2
def needless_rate(trials):
    chances = trials[(trials.expected_tool == "") & trials.correct.notna()]
    return (chances.outcome == "needless call").mean()


check("9.2", needless_rate)
