"""Scripted Chat Completions bodies."""


def completion(content=None, calls=None, finish="stop", usage=True, **fields):
    message = {"role": "assistant", "content": content, **fields} | ({} if calls is None else {"tool_calls": calls})
    body = {"id": "reply", "object": "chat.completion", "created": 0, "model": "m"}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
    return body | ({"usage": {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}} if usage else {})


def call(name, arguments, id="a", **fields):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **fields}
