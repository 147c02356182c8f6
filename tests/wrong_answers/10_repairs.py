# %% 10.1 forces a call whenever there was none
def keep_promises(run, tools):
    return None if run.calls else Fix("No call yet.", force=[tools["lookup_order"]])


check("10.1", keep_promises)


# %% 10.2 misses a capital letter
def legal_matters(run, tools):
    return Stop("needs_person", "Legal.") if "lawyer" in run.steps[-1].text else None


check("10.2", legal_matters)


# %% 10.1 overlooks a call that came with the promise
def keep_promises(run, tools):
    return Fix("A promise.", force=[tools["lookup_order"]]) if run.steps[-1].text.startswith("I will") else None


check("10.1", keep_promises)

# %% 10.1 forces a name
check("10.1", lambda run, tools: Fix("A promise.", force=["lookup_order"]))
