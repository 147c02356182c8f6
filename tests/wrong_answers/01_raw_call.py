# %% 1.1 uses Python's name for the type
properties = {"word": {"type": "str"}, "letter": {"type": "str"}}
parameters = {"type": "object", "properties": properties, "required": ["word", "letter"]}
function = {"name": "count_letter", "description": "Count a letter.", "parameters": parameters}
check("1.1", {"type": "function", "function": function})


# %% 1.2 sends the result as a dict
def dispatch(call, functions):
    result = functions[call.function.name](**json.loads(call.function.arguments))
    return {"role": "tool", "tool_call_id": call.id, "content": result}


check("1.2", dispatch)


# %% 1.1 keeps the calculator's description
check("1.1", calculator_schema | {"function": calculator_schema["function"] | {"name": "count_letter"}})


# %% 1.2 lets a failure escape
def dispatch(call, functions):
    result = functions[call.function.name](**json.loads(call.function.arguments))
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}


check("1.2", dispatch)
