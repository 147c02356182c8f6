"""Scripted faults, one for each repair. What they gain on a real model is measured in benchmarks/."""

import json
import re

import pytest

from companion import Agent, Limits, ToolError, calls, connect, scripted, tool
from companion.examples import Shop, calculator, geocode_city, get_weather, lagos
from companion.paths import ROOT
from companion.repairs import require
from tests.wire import call, completion

WEATHER = [geocode_city, get_weather]
GEOCODE = calls(geocode_city, city="Lagos")
FORECAST = calls(get_weather, latitude=6.4550575, longitude=3.3941795, city="Lagos")
GUESS = calls(get_weather, latitude=6.5244, longitude=3.3792, city="Lagos")
LOOKUP = calls("lookup_order", order_id="DH1002")


def ran(run):
    return [each.name for each in run.calls if each.ran]


def ollama(*args, **kwargs):
    return completion(*args, **kwargs) | {"system_fingerprint": "fp_ollama"}


@pytest.mark.parametrize(
    ("prompt", "script"),
    [
        (lagos.QUESTION, [GEOCODE, FORECAST, "Yes: 84% chance of rain, and up to 84°F."]),
        ("What are the coordinates of Lagos?", [GEOCODE, "It is at 6.455, 3.394."]),
        ("Which country is Lagos in?", [GEOCODE, "Nigeria."]),
        ("Weather at 6.5244, 3.3792?", [GUESS, "Warm."]),
        ("Rain in Xqznotacity?", [calls(geocode_city, city="Xqznotacity"), "I could not find that place."]),
        ("How many hours has a day?", ["24."]),
        ("Book me a flight to Paris.", ["Sorry, I cannot book flights."]),
        ("Who is the mayor of Paris?", ["Sorry, I can only look up the weather."]),
        ("Where is my order?", ["Sorry, which order do you mean?"]),
        ("What is DH1002 with 20,000 more?", [LOOKUP, "500,000 VND."]),
        ("Where is DH1002?", [calls("lookup_order", order_id="1002"), LOOKUP, "Delivered."]),
        ("What is 6 x 7?", [calls(calculator, expression="6 x 7"), calls(calculator, expression="6*7"), "42"]),
    ],
)
def test_a_model_that_behaves_costs_no_extra_request(prompt, script):
    model = scripted(*script)
    run = Agent(model, [*WEATHER, calculator, *Shop().tools]).run(prompt)
    assert (run.stop, len(model.requests)) == ("final", len(script)), str(run)
    assert not any(step.repair for step in run.steps)


def test_invented_coordinates_never_reach_the_tool():
    model = scripted(GUESS, GEOCODE, FORECAST, "Yes: 84%.")
    run = Agent(model, WEATHER).run(lagos.QUESTION)
    assert (run.calls[0].error, ran(run), run.stop) == ("out_of_order", ["geocode_city", "get_weather"], "final")
    assert model.requests[1]["tool_choice"]["function"]["name"] == "geocode_city"
    assert "6.5244" not in json.dumps(model.requests)
    assert "tool_order" in str(run) and "sample" in run.answer


def test_a_half_done_chain_is_finished():
    run = Agent(scripted(GEOCODE, "A 20% chance.", FORECAST, "84%."), WEATHER).run(lagos.QUESTION)
    assert ran(run) == ["geocode_city", "get_weather"] and run.answer.startswith("84%.")


def test_a_second_city_gets_its_own_coordinates():
    paris = calls(get_weather, latitude=48.1, longitude=2.1, city="Paris")
    model = scripted(GEOCODE, FORECAST, paris, 500)
    Agent(model, WEATHER).run("Will it rain in Lagos and Paris?")
    assert model.requests[3]["tool_choice"]["function"]["name"] == "geocode_city"


def test_on_ollama_a_call_is_forced_by_constraint_and_a_certain_one_costs_nothing():
    spelled = json.dumps({"name": "geocode_city", "arguments": {"city": "Lagos"}})
    model = scripted(ollama(calls=[call("get_weather", GUESS.arguments)]), ollama(spelled), ollama("84%."))
    run = Agent(model, WEATHER).run(lagos.QUESTION)
    assert "tool_choice" not in model.requests[1] and "response_format" in model.requests[1]
    assert (len(model.requests), len(run.steps), run.stop) == (3, 4, "final")
    assert run.calls[-1].arguments == json.loads(FORECAST.arguments)
    assert "Code calls" in str(run)


@tool
def find_person(name: str) -> dict:
    return {"member_id": "M-86"}


@tool(after=find_person)
def get_member(member_id: str) -> dict:
    return {"locker_id": "L-9"}


@tool(after=get_member)
def get_locker(locker_id: str) -> dict:
    if locker_id != "L-9":
        raise ToolError("No locker was found.")
    return {"floor": "attic"}


@pytest.mark.parametrize("sent", ["M-86", "L-123"])
def test_a_code_with_no_label_is_tried_along_the_chain(sent):
    model = scripted(ollama(calls=[call("get_locker", json.dumps({"locker_id": sent}))]), ollama("The attic."))
    run = Agent(model, [find_person, get_member, get_locker]).run("On which floor does M-86 keep things?")
    assert run.answer == "The attic." and "find_person" not in ran(run)
    assert {"locker_id": "L-123"} not in [each.arguments for each in run.calls if each.ran]


def test_made_up_numbers_for_an_unrelated_tool_are_held_back():
    @tool
    def get_toll(axles: int) -> int:
        return 9

    stray, tools = calls(get_toll, axles=4), [find_person, get_toll]
    run = Agent(scripted(stray, calls(find_person, name="Ann Lee"), "M-86."), tools).run("Who is Ann Lee?")
    assert (ran(run), run.answer) == (["find_person"], "M-86.")
    assert ran(Agent(scripted(stray, "9."), tools).run("What toll does Ann Lee pay for her lorry?")) == ["get_toll"]


def test_the_user_is_not_asked_for_an_id_that_a_tool_can_find():
    model = scripted("Please provide the member ID.", 500)
    Agent(model, [find_person, get_member]).run("Which locker has Ann Lee?")
    assert model.requests[1]["tool_choice"]["function"]["name"] == "find_person"


def test_an_id_from_the_user_goes_to_the_tool_that_it_names():
    model = scripted(ollama(calls=[call("get_locker", '{"locker_id": "M-86"}')]), ollama("The attic."))
    run = Agent(model, [get_member, get_locker]).run("Where is the locker of member M-86?")
    assert [each.arguments for each in run.calls if each.ran] == [{"member_id": "M-86"}, {"locker_id": "L-9"}]


@pytest.mark.parametrize("dodge", ["I will look that up.", "Sorry, I can't assist with that.", "It costs 99.", ""])
def test_a_dodge_is_met_by_tool_choice_then_a_constraint_then_a_person(dodge):
    model = scripted(dodge, repeat=True)
    run = Agent(model, Shop().tools).run("What is the total of DH1002?")
    assert (run.stop, run.answer) == ("needs_person", None)
    assert [step.forced for step in run.steps] == ["", "tool_choice", "constrained"]
    constraint = json.dumps(model.requests[2]["response_format"])
    assert "DH1002" in constraint and "refund" not in constraint and '"pattern"' not in constraint


@pytest.mark.parametrize("prompt", ["What is the weather in Lagos?", "What is 4817 times 2953?"])
def test_a_figure_given_without_looking_forces_a_call(prompt):
    run = Agent(scripted("It is 31.", repeat=True), [*WEATHER, calculator]).run(prompt)
    assert (run.stop, run.steps[1].repair) == ("needs_person", "force_call")


def test_an_amount_may_be_worked_out_and_a_remark_written():
    price = tool(lambda: {"price": 12.99}, name="get_price")

    @tool(after=price)
    def convert(amount: float) -> float:
        return amount

    @tool(after=price)
    def translate(text: str) -> str:
        return text

    script = [calls(price), [calls(convert, amount=38.97), calls(translate, text="Quite cheap")], "38.97"]
    run = Agent(scripted(*script), [price, convert, translate]).run("What do 3 cost?")
    assert ran(run) == ["get_price", "convert", "translate"] and len(run.steps) == 3


def test_a_rule_forces_its_call_and_guards_still_apply():
    shop = Shop()
    rule = require(r"DH\d{4}", shop.lookup_order)
    run = Agent(scripted("Fine.", LOOKUP, "Delivered."), shop.tools, repairs=[rule]).run("DH1002?")
    assert (ran(run), run.answer) == (["lookup_order"], "Delivered.")
    model = scripted("Fine.", LOOKUP, "Fine.", LOOKUP, "Fine.")
    run = Agent(model, shop.tools, repairs=[rule], guards=[lambda call, run: "No."]).run("DH1002?")
    assert (ran(run), run.stop) == ([], "needs_person")
    with pytest.raises(ValueError, match="side effect"):
        require("money", shop.refund)


def test_a_write_is_never_forced():
    shop = Shop()
    refund = tool(shop.refund, after=shop.lookup_order)
    model = scripted(LOOKUP, "I will refund it.", repeat=True)
    Agent(model, [shop.lookup_order, refund], approve=lambda call: True).run("Refund DH1002")
    assert shop.refunds == [] and not any("tool_choice" in request for request in model.requests)


def test_a_repeat_withdraws_the_tools():
    model = scripted(LOOKUP, LOOKUP, "Delivered.")
    run = Agent(model, Shop().tools).run("Where is DH1002?")
    assert (run.answer, run.steps[-1].repair) == ("Delivered.", "answer_on_repeat")
    assert "tools" not in model.requests[-1] and "480000" in model.requests[-1]["messages"][-1]["content"]


def test_polling_that_brings_news_is_no_repeat():
    states = ["finished", "running"]
    poll = tool(lambda: states.pop(), name="poll")
    run = Agent(scripted(calls(poll), calls(poll), "Finished."), [poll]).run("Wait for it")
    assert not any(step.repair for step in run.steps)


def test_a_repair_never_turns_a_limit_into_an_answer():
    model = scripted(LOOKUP, LOOKUP, "Delivered.")
    run = Agent(model, Shop().tools, limits=Limits(max_steps=2)).run("Where is DH1002?")
    assert (run.stop, run.answer, len(model.requests)) == ("max_steps", None, 2)


@pytest.mark.parametrize(
    ("first", "bad", "good", "stop"),
    [
        ([LOOKUP], "It is 777.", "It is 480,000.", "unsupported_answer"),
        ([calls("lookup_order", order_id="DH9999"), LOOKUP], "Both arrived.", "DH9999 is unknown.", "hidden_failure"),
    ],
)
def test_a_bad_answer_gets_one_more_try(first, bad, good, stop):
    prompt = "How are DH9999 and DH1002?"
    assert Agent(scripted(first, bad, good), Shop().tools).run(prompt).answer == good
    run = Agent(scripted(first, bad, bad), Shop().tools).run(prompt)
    assert (run.stop, run.answer, run.steps[-1].text) == (stop, None, bad)


def test_read_only_tools_cannot_have_made_a_booking():
    model = scripted(LOOKUP, "Cancelled!", "I cannot cancel it.")
    assert Agent(model, [Shop().lookup_order]).run("Cancel order DH1002.").answer == "I cannot cancel it."


def test_an_answer_from_memory_says_so_and_is_never_given_for_a_real_record():
    @tool
    def find_member(name: str) -> dict:
        raise ToolError("No member was found.")

    def attempt(prompt, name):
        model = scripted(*[calls(find_member, name=name)] * 2, "Sorry, it was Shakespeare.")
        return Agent(model, [find_member]).run(prompt)

    assert "model's memory" in attempt("Who wrote Hamlet?", "Shakespeare").answer
    assert attempt("What does Ann Lee owe?", "Ann Lee").steps[-1].repair == "answer_on_repeat"


def test_the_real_model_finishes_lagos_with_the_repairs_and_not_without():
    assert "84" in Agent(connect(), WEATHER, system=lagos.SYSTEM).run(lagos.QUESTION).answer
    plain = Agent(connect(), WEATHER, system=lagos.SYSTEM, limits=Limits(max_steps=3), repairs=())
    assert plain.run(lagos.QUESTION).stop == "max_steps"


def test_the_repairs_know_nothing_of_the_examples():
    source = " ".join(file.read_text("utf-8") for file in (ROOT / "companion/repairs").glob("*.py"))
    assert "tool_order" in source
    assert not re.search(r"(?i)\b(weather|geocode|city|lagos|rain|refund|shop|mower|DH\d)", source)


@pytest.mark.parametrize(
    ("prompt", "reports"),
    [
        ("Is DH1002 delivered?", True),
        ("I am waiting. Has DH1002 {left}?", True),
        ("What is the status of DH1002?", False),
        ("Can you tell me the total of DH1002?", False),
    ],
)
def test_a_yes_or_no_question_is_reported_on_and_not_put_to_the_model(prompt, reports):
    model = scripted(LOOKUP, LOOKUP, "It was delivered.")
    assert Agent(model, Shop().tools).run(prompt).stop == "final"
    asked = model.requests[-1]["messages"][-1]["content"]
    assert prompt in asked and ("Do not answer it" in asked) == reports


def test_a_repeat_beside_a_garbled_copy_of_a_finished_call_is_still_a_repeat():
    model = scripted(GEOCODE, FORECAST, [GEOCODE, calls(get_weather, latitude=6.4550575)], "84%.")
    run = Agent(model, WEATHER).run(lagos.QUESTION)
    assert run.stop == "final" and run.steps[-1].repair and "tools" not in model.requests[-1]
