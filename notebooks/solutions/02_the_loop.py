# %% 2.1
def safe_loop(model, tools, messages, max_steps=4):
    try:
        return loop(model, tools, messages, max_steps)
    except openai.OpenAIError:
        return "model_request_failed"


check("2.1", safe_loop)


# %% 2.2
def unsupported(answer, messages):
    number = r"\d+(?:\.\d+)?"
    results = " ".join(
        message["content"] for message in messages if message["role"] == "tool"
    )
    return set(re.findall(number, answer)) - set(re.findall(number, results))


check("2.2", unsupported)
