# %% 12.1 keeps only the first call
def to_items(messages):
    items = []
    for message in messages:
        if message["role"] == "tool":
            call_id = message["tool_call_id"]
            items.append({"type": "function_call_output", "call_id": call_id, "output": message["content"]})
        elif "tool_calls" in message:
            call = message["tool_calls"][0]
            items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
        else:
            items.append(message)
    return items


check("12.1", to_items)


# %% 12.2 trusts every name
def rain_chances(text):
    places = {name: geocode_city(name) for name in text.split(", ")}
    return {
        name: get_weather(place["latitude"], place["longitude"], name)["tomorrow"]["rain_chance_percent"]
        for name, place in places.items()
    }


check("12.2", rain_chances)
