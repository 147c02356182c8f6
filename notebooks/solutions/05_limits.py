# %% 5.1
from companion.exercises import check

# Two costly replies make 4,000 tokens and a third makes 6,000, so the budget must trip by 4,000.
my_limits = Limits(max_steps=8, max_repeats=2, max_tokens=3000)

check("5.1", my_limits)


# %% 5.2
def loose_key(name, arguments):
    try:
        parsed = dict(json.loads(arguments))
    except (ValueError, TypeError):
        return name, arguments
    tidy = {
        key: value.strip().lower() if isinstance(value, str) else value
        for key, value in parsed.items()
    }
    return name, json.dumps(tidy, sort_keys=True)


check("5.2", loose_key)


# %% 5.3
def reply_for(run):
    if run.stop == "final":
        return run.answer
    return f"Sorry, I could not finish that ({run.stop}). A colleague will take over."


check("5.3", reply_for)
