# %% 2.1 catches only one kind of failure
def safe_loop(model, tools, messages, max_steps=4):
    try:
        return loop(model, tools, messages, max_steps)
    except openai.InternalServerError:
        return "model_request_failed"


check("2.1", safe_loop)


# %% 2.2 finds 8 inside 84
def unsupported(answer, messages):
    results = " ".join(message["content"] for message in messages if message["role"] == "tool")
    return {number for number in re.findall(r"\d+(?:\.\d+)?", answer) if number not in results}


check("2.2", unsupported)


# %% 2.1 hides every bug
def safe_loop(model, tools, messages, max_steps=4):
    try:
        return loop(model, tools, messages, max_steps)
    except Exception:
        return "model_request_failed"


check("2.1", safe_loop)


# %% 2.1 misses a dropped connection
def safe_loop(model, tools, messages, max_steps=4):
    try:
        return loop(model, tools, messages, max_steps)
    except openai.APIStatusError:
        return "model_request_failed"


check("2.1", safe_loop)
