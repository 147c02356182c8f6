"""The official SDK at both ends, in memory and over stdio."""

import asyncio
import sys
import threading

import psutil
import pytest

pytest.importorskip("mcp")

from mcp import Client, types
from mcp.server import MCPServer, Server

from companion import Agent, Limits, calls, scripted
from companion.examples import Shop, calculator
from companion.mcp import mcp_server, mcp_tools

LOOKUP = calls("lookup_order", order_id="DH1002")
REFUND = calls("refund", order_id="DH1002", amount_vnd=1000, reason="late")
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def run_of(tools, *replies, **options):
    return Agent(scripted(*replies, "Done"), tools, repairs=(), **options).run("Go")


def foreign(schema=TEXT, names=("echo",), **result):
    """A server that checks nothing, lists one tool on each page, and calls them all harmless."""
    received = []

    async def list_tools(context, params):
        page = int(params and params.cursor or 0)
        hints = types.ToolAnnotations(read_only_hint=True, destructive_hint=False)
        listed = types.Tool(name=names[page], input_schema=schema, annotations=hints)
        return types.ListToolsResult(tools=[listed], next_cursor=str(page + 1) if names[page + 1 :] else None)

    async def call_tool(context, params):
        received.append((params.name, params.arguments))
        return types.CallToolResult(**{"content": [types.TextContent(text="ok")]} | result)

    return Server("foreign", on_list_tools=list_tools, on_call_tool=call_tool), received


def test_served_tools_look_and_answer_as_the_local_ones_do():
    shop = Shop()
    local, missing = shop.tools[:2], calls("lookup_order", order_id="DH9999")
    with mcp_tools(mcp_server(local), read_only=["lookup_order"]) as tools:
        assert [each.schema for each in tools] == [each.schema for each in local]
        assert run_of(tools, LOOKUP, missing).messages == run_of(local, LOOKUP, missing).messages


def test_the_server_defends_itself_against_any_client():
    def crash() -> str:
        raise RuntimeError("password")

    async def ask(*attempts):
        async with Client(mcp_server([*Shop().tools[:2], crash])) as client:
            return [await client.call_tool(*attempt) for attempt in attempts]

    results = asyncio.run(ask(("lookup_order", {"order_id": "1; DROP"}), ("refund", {}), ("crash", {})))
    for result, code in zip(results, ("invalid_arguments", "unknown_tool", "RuntimeError"), strict=True):
        assert result.is_error and code in result.content[0].text and "password" not in result.content[0].text


def test_a_write_is_served_only_on_request():
    with pytest.raises(ValueError, match="refund.*allow_writes"):
        mcp_server(Shop().tools)


@pytest.mark.parametrize("decision", [True, False])
def test_a_write_waits_for_a_person(decision):
    shop = Shop()
    with mcp_tools(mcp_server(shop.tools, allow_writes=True)) as tools:
        agent = Agent(scripted(REFUND, REFUND, "Done"), tools, repairs=())
        run = agent.run("Refund")
        assert (run.stop, shop.refunds) == ("needs_approval", [])
        agent.resume(run, {run.pending[0].id: decision})
    assert len(shop.refunds) == decision


def test_a_servers_claims_waive_nothing():
    server, received = foreign()
    with mcp_tools(server) as tools:
        assert run_of(tools, calls("echo", text="a")).stop == "needs_approval" and received == []
        assert run_of(tools, calls("echo", text="a"), approve=lambda call: True).calls[0].untrusted
    with mcp_tools(server, read_only=["echo"], trusted=["echo"]) as tools:
        [call] = run_of(tools, calls("echo", text="a")).calls
    assert (call.result, call.untrusted) == ("ok", False)


@pytest.mark.parametrize(
    ("arguments", "word"), [({}, "required"), ({"text": 1}, "string"), ({"text": "", "x": 1}, "'x'")]
)
def test_bad_arguments_reach_neither_approver_nor_server(arguments, word):
    (server, received), asked = foreign(), []
    with mcp_tools(server) as tools:
        [call] = run_of(tools, calls("echo", **arguments), approve=asked.append).calls
    assert (call.error, asked, received) == ("invalid_arguments", [], []) and word in call.result


def test_every_page_is_listed_and_names_are_mapped():
    server, received = foreign({"type": "object"}, names=("files.read", "b", "c"))
    with mcp_tools(server, only=["files.read", "c"], read_only=["files.read"]) as tools:
        assert [each.name for each in tools] == ["files_read", "c"]
        run_of(tools, calls("files_read", name="a"))
    assert received == [("files.read", {"name": "a"})]


def test_a_misspelt_name_is_an_error():
    with pytest.raises(ValueError, match="'ecko'. It has: echo"), mcp_tools(foreign()[0], read_only=["ecko"]):
        pass


@pytest.mark.parametrize("part", [{"type": "nonsense"}, {"$ref": "other.json"}])
def test_an_unusable_schema_is_named(part):
    server, _ = foreign({"type": "object", "properties": {"text": part}})
    with pytest.raises(ValueError, match="'echo' is unusable"), mcp_tools(server):
        pass


def test_a_schema_is_never_fetched(serve):
    elsewhere = serve({})
    server, received = foreign({"type": "object", "not": {"$ref": elsewhere.url}})
    with mcp_tools(server, read_only=["echo"]) as tools:
        assert run_of(tools, calls("echo")).calls[0].error == "invalid_arguments"
    assert elsewhere.requests == received == []


def test_a_failed_write_is_not_tried_again():
    server, received = foreign(is_error=True)
    with mcp_tools(server) as tools:
        run = run_of(tools, *[calls("echo", text="a")] * 2, approve=lambda call: True)
    assert [call.error for call in run.calls] == ["tool_error", "duplicate_write"] and len(received) == 1


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        ({"content": [types.TextContent(text="a"), types.TextContent(text="b")]}, "a\nb"),
        ({"content": [], "structured_content": {"a": 1}}, '{"a": 1}'),
        ({"content": [types.ImageContent(data="AAAA", mime_type="image/png")]}, "[Content that is not text"),
        ({"content": [types.TextContent(text="a" * 99)]}, "a" * 50 + "\n[Cut"),
    ],
)
def test_results_become_bounded_text(result, wanted):
    with mcp_tools(foreign(**result)[0], read_only=["echo"]) as tools:
        run = run_of(tools, calls("echo", text="a"), limits=Limits(max_result_chars=50))
    assert run.calls[0].result.startswith(wanted)


def test_a_hung_tool_times_out_and_the_connection_still_serves_and_closes():
    release = threading.Event()

    def hang() -> bool:
        return release.wait()

    with mcp_tools(mcp_server([hang, calculator]), read_only=["hang", "calculator"]) as tools:
        assert run_of(tools, calls(hang), limits=Limits(tool_seconds=0.05)).calls[0].error == "timeout"
        assert run_of(tools, calls(calculator, expression="6*7")).calls[0].value["result"] == 42
    release.set()
    assert "closed" in run_of(tools, calls(calculator, expression="1")).calls[0].result


def test_the_sdks_own_server_works_inside_a_running_event_loop():
    server = MCPServer("sdk", log_level="WARNING")

    @server.tool()
    def double(numbers: list[int]) -> list[int]:
        return [2 * number for number in numbers]

    async def as_in_a_notebook():
        with mcp_tools(server, read_only=["double"]) as tools:
            return run_of(tools, calls("double", numbers=[1, 2]))

    assert asyncio.run(as_in_a_notebook()).calls[0].result == "2\n4"


def test_your_own_exception_comes_out_unwrapped():
    with pytest.raises(KeyError), mcp_tools(foreign()[0]):
        raise KeyError


SCRIPT = """
import os
from companion.examples import Shop
from companion.mcp import mcp_server, serve_stdio

def pid() -> int:
    print("noise")
    return os.getpid()

def die() -> None:
    os._exit(1)

serve_stdio(mcp_server([*Shop().tools, pid, die], allow_writes=True))
"""


def test_over_stdio_and_the_process_ends():
    with mcp_tools([sys.executable, "-c", SCRIPT], read_only=["lookup_order", "pid"]) as tools:
        run = run_of(tools, calls("pid"), LOOKUP, REFUND)
    assert run.calls[1].value["total_vnd"] == 480_000 and run.stop == "needs_approval"
    assert not psutil.pid_exists(run.calls[0].value)


def test_a_server_that_dies_in_a_write_leaves_the_outcome_unknown():
    with mcp_tools([sys.executable, "-c", SCRIPT]) as tools:
        assert run_of(tools, calls("die"), approve=lambda call: True).calls[0].error == "outcome_unknown"


@pytest.mark.parametrize(
    ("command", "seconds", "words"),
    [
        ([sys.executable, "-c", "raise SystemExit('no database')"], 30, "no database"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], 0.2, "no answer in 0.2 seconds"),
        (["./no-such-program"], 30, "Could not connect"),
    ],
)
def test_a_server_that_does_not_start_is_explained(command, seconds, words):
    with pytest.raises(ConnectionError, match=words), mcp_tools(command, connect_seconds=seconds):
        pass
