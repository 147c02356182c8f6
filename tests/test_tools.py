import datetime
import enum
import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from companion import Agent, ToolError, calls, scripted, tool


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    postcode: Annotated[str, Field(pattern=r"^\d{5}$")]


@tool
def send(to: Address, kg: Annotated[float, Field(gt=0, le=30)], speed: Speed = Speed.SLOW, title: str = "") -> str:
    """Send a parcel."""
    return f"{to.postcode} {kg} {speed.name}"


GOOD = {"to": {"postcode": "12345"}, "kg": 2}


def test_the_schema_has_no_refs_and_restates_limits():
    function = send.schema["function"]
    properties = function["parameters"]["properties"]
    assert (function["name"], function["description"]) == ("send", "Send a parcel.")
    assert "$ref" not in json.dumps(function)
    assert properties["speed"]["enum"] == ["slow", "fast"]
    assert properties["kg"]["description"] == "Above 0, at most 30."
    assert properties["to"]["properties"]["postcode"]["description"] == r"Must match ^\d{5}$."
    assert "title" in properties
    assert function["parameters"]["required"] == ["to", "kg"]


def test_the_function_receives_python_values_and_the_record_json():
    run = Agent(scripted(calls(send, to={"postcode": "12345"}, kg="2.5", speed="fast"), "Sent."), [send]).run("Go")
    assert run.calls[0].result == "12345 2.5 FAST"
    assert run.calls[0].arguments == {"to": {"postcode": "12345"}, "kg": 2.5, "speed": "fast", "title": ""}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kg": 500}, "kg: got 500, expected number, above 0, at most 30"),
        ({"kg": True}, "kg: got true, expected a number"),
        ({"kg": "NaN"}, "kg: got"),
        ({"speed": "warp"}, 'speed: got "warp", expected one of ["slow", "fast"]'),
        ({"to": {"postcode": "1; DROP"}}, 'to.postcode: got "1; DROP"'),
        ({"to": {}}, "to.postcode is missing"),
        ({"colour": "red"}, "colour is not an argument (the arguments are: to, kg, speed, title)"),
    ],
)
def test_a_rejection_says_what_to_change(change, message):
    with pytest.raises(ToolError) as raised:
        send.validate(GOOD | change)
    assert message in str(raised.value)


def test_one_pydantic_model_is_the_whole_schema():
    @tool
    def locate(address: Address) -> str:
        return address.postcode

    assert list(locate.parameters["properties"]) == ["postcode"]
    assert locate(**locate.validate({"postcode": "54321"}).keywords) == "54321"
    with pytest.raises(ToolError, match="city is not an argument"):
        locate.validate({"postcode": "54321", "city": "x"})


def test_arguments_may_have_any_name_and_type():
    @tool
    def odd(schema: str, _day: datetime.date, model_kind: Literal["a"]) -> None: ...

    checked = odd.validate({"schema": "s", "_day": "2026-06-15", "model_kind": "a"})
    assert checked.keywords == {"schema": "s", "_day": datetime.date(2026, 6, 15), "model_kind": "a"}


def test_a_changed_copy_keeps_the_rest():
    careful = tool(send, side_effect=True)
    copy = tool(careful, description="Other.", after=send)
    assert (copy.side_effect, copy.after, copy.schema["function"]["description"]) == (True, ("send",), "Other.")
    assert not send.side_effect


def test_signatures_that_cannot_work_are_refused_by_name():
    class Tree(BaseModel):
        children: list["Tree"]

    def untyped(x): ...
    def starred(*x: int): ...
    def recursive(tree: Tree, depth: int): ...

    for function, message in [(untyped, "give `x` a type"), (starred, "by name"), (recursive, "contains itself")]:
        with pytest.raises(TypeError, match=message):
            tool(function)
    with pytest.raises(ValueError, match="tool name"):
        tool(lambda: 1)
    with pytest.raises(ValueError, match="Two tools are named send"):
        Agent(scripted(), [send, tool(send, description="Twin.")])
