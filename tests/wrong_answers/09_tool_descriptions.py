# %% 9.1 subtracts the two averages
check("9.1", lambda before, after: sum(after.values()) / len(after) - sum(before.values()) / len(before))

# %% 9.2 divides by all trials
check("9.2", lambda trials: (trials.outcome == "needless call").mean())

# %% 9.2 counts server errors
check("9.2", lambda trials: (trials[trials.expected_tool == ""].outcome == "needless call").mean())


# %% 9.1 pairs by position
def gain(before, after):
    changes = [new - old for old, new in zip(before.values(), after.values(), strict=False)]
    return sum(changes) / len(changes)


check("9.1", gain)
