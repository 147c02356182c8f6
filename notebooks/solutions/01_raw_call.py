# %% 1.1
count_letter_schema = {
    "type": "function",
    "function": {
        "name": "count_letter",
        "description": "Count how often a letter occurs in a word.",
        "parameters": {
            "type": "object",
            "properties": {"word": {"type": "string"}, "letter": {"type": "string"}},
            "required": ["word", "letter"],
        },
    },
}

check("1.1", count_letter_schema)


# %% 1.2
def dispatch(call, functions):
    try:
        function = functions[call.function.name]
        result = function(**json.loads(call.function.arguments))
    except Exception as error:
        result = {"error": type(error).__name__}
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}


check("1.2", dispatch)
