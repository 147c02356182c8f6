# %% 12.1
from companion.exercises import check


def to_items(messages):
    items = []
    for message in messages:
        if message["role"] == "tool":
            call_id = message["tool_call_id"]
            items.append(
                {
                    "type": "function_call_output",
                    "call_id": call_id,
                    "output": message["content"],
                }
            )
        elif message["content"]:
            items.append({"role": message["role"], "content": message["content"]})
        for call in message.get("tool_calls", ()):
            items.append(
                {"type": "function_call", "call_id": call["id"], **call["function"]}
            )
    return items


check("12.1", to_items)


# %% 12.2
def rain_chances(text):
    names = list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))
    chances = {}
    for name in names[:3]:
        try:
            chances[name] = rain_chance(name)
        except ToolError:
            chances[name] = None
    return chances


check("12.2", rain_chances)
