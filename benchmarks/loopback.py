"""A loopback HTTP server, and the proxy that counts and caps every contender's requests alike."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

import httpx2

Reply = tuple[int, bytes]


@contextmanager
def listen(respond: Callable[[str, str, bytes], Reply]) -> Iterator[str]:
    """Serve `respond(method, path, body)` until the block ends, and yield the address."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True  # or each reply waits 40 ms between its headers and its body

        def do_POST(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = respond(self.command, self.path, sent)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

        def log_message(self, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def refusal(status: int, message: str) -> Reply:
    return status, json.dumps({"error": {"message": message}}).encode()


def completion(request: dict[str, Any], reply: str | tuple[str, dict[str, Any]]) -> Reply:
    """A scripted reply: an answer, or a call given as (name, arguments)."""
    offered = [entry["function"]["name"] for entry in request.get("tools", ())]
    if isinstance(reply, str) and "final_answer" in offered:  # the only way that smolagents takes an answer
        reply = "final_answer", {"answer": reply}
    message: dict[str, Any] = {"role": "assistant", "content": reply}
    if not isinstance(reply, str):
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        call = {"id": f"call_{len(request['messages'])}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    body = {"id": "scripted", "object": "chat.completion", "created": 1, "model": request["model"]}
    return 200, json.dumps(body | {"choices": [choice], "usage": usage}).encode()


class Meter:
    """Passes requests on unchanged, up to `cap` for a task. Give it to `listen`."""

    def __init__(self, server: httpx2.Client, cap: int) -> None:
        self.server, self.cap = server, cap
        self.reset()

    def reset(self) -> None:
        self.requests = 0
        self.capped = False
        self.outage: httpx2.HTTPError | None = None

    def __call__(self, method: str, path: str, body: bytes) -> Reply:
        if path.endswith("/chat/completions"):
            if self.requests == self.cap:
                self.capped = True
                return refusal(400, "The request cap is reached.")  # a status that no client retries
            self.requests += 1
        try:
            reply = self.server.request(method, path, content=body)
        except httpx2.HTTPError as error:
            self.outage = error
            return refusal(400, "The model server is down.")
        return reply.status_code, reply.content
