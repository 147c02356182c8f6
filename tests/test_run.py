import json
from pathlib import Path

import pytest

from companion import Agent, Run, ToolError, calls, scripted, tool
from companion.examples import Shop
from companion.figures import figures


def run_with(result, answer="Done.", prompt="How much?"):
    fetch = tool(lambda: result, name="fetch")
    return Agent(scripted(calls(fetch), answer), [fetch], repairs=()).run(prompt)


def test_only_final_has_an_answer():
    assert Agent(scripted("Hello.")).run("Hi").answer == "Hello."
    failed = Agent(scripted(500)).run("Hi")
    assert (failed.stop, failed.answer) == ("model_request_failed", None)
    assert "HTTP 500" in failed.detail


def test_an_exceptions_message_reaches_the_developer_alone():
    @tool
    def leaky(deliberate: bool) -> None:
        raise ToolError("No such thing.") if deliberate else OSError("password=hunter2")

    model = scripted([calls(leaky, deliberate=True), calls(leaky, deliberate=False)], "It failed.")
    run = Agent(model, [leaky]).run("Try")
    sent = json.dumps(model.requests)
    assert "No such thing." in sent and "OSError" in sent
    assert "hunter2" not in sent + run.to_json() + str(run)
    assert "hunter2" in str(run.calls[1].exception)


def test_a_conversation_goes_on_after_a_save(tmp_path):
    model = scripted(calls("lookup_order", order_id="DH1002"), "Delivered.", "Da Nang.")
    agent = Agent(model, Shop().tools)
    assert agent.last_run is None
    first = agent.run("Where is DH1002? ☂")
    loaded = Run.load(first.save(tmp_path / "new folder" / "run.json"))
    assert loaded == first
    agent.run("To where?", follows=loaded)
    assert [m["role"] for m in model.requests[-1]["messages"]] == ["user", "assistant", "tool", "assistant", "user"]


def test_a_run_saved_in_format_1_still_opens_whole():
    file = Path(__file__).with_name("saved_run_format_1.json")
    saved, run = json.loads(file.read_bytes()), Run.load(file)
    assert json.loads(run.to_json()) == saved
    shop = Shop()
    Agent(scripted("Refunded."), shop.tools).resume(run, {run.pending[0].id: True})
    assert [refund["amount_vnd"] for refund in shop.refunds] == [480_000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "Expecting value"), ("[]", "no format version"), ('{"format": 9}', "format 9"), ('{"format": 1}', "prompt")],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match=f"(?s)run.json cannot be read.*{cause}"):
        Run.load(tmp_path / "run.json")


def test_the_trace_answers_the_four_questions():
    run = run_with({"total": 42500}, "It is 42,500, or 99 with tax.")
    text, page = str(run), run._repr_mimebundle_()["text/html"]
    for words in ("Scripted run", "fetch {}", "42500", "✓ in a tool result: 42,500", "✗ in no tool result: 99"):
        assert words in text and words in page


@pytest.mark.parametrize(
    ("result", "answer", "origins"),
    [
        ({"fee": 42500}, "42,500 or 42.500 or 42 500", ["tool"] * 3),
        ({"fee": 42500}, "$4,250", ["nowhere"]),
        ({"c": 27.7}, "about 28 °C, or 81.9°F", ["tool", "worked out"]),
        ({"a": 480000, "b": 42500}, "522,500 in all", ["worked out"]),
        ({"chance": 0.84}, "84%", ["worked out"]),
        ({"chance": 84, "c": 27.7, "mm": 6.5}, "a 20% chance", ["nowhere"]),
        ({"minutes": 135}, "2 hours 15 minutes", ["worked out"] * 2),
        ({"minutes": 95}, "2 hours", ["nowhere"]),
        ({"grams": 2500}, "2.5 kg", ["worked out"]),
        ([{"n": 11}, {"n": 23}, {"n": 47}, {"n": 95}], "4 items, 176 in total", ["worked out"] * 2),
        ({"n": 84}, "1. It is 84\n2. And 7 was asked", ["tool", "user"]),
    ],
)
def test_each_figure_is_traced(result, answer, origins):
    assert [figure.origin for figure in figures(answer, run_with(result, prompt="Is it 7?"))] == origins


def test_no_tick_goes_to_an_id_or_to_a_figure_that_an_error_only_echoed():
    def visit(pet: int) -> dict:
        if pet != 7:
            raise ToolError(f"There is no pet {pet}.")
        return {"prescription": "RX-648"}

    model = scripted([calls(visit, pet=123), calls(visit, pet=7)], "Not 123, but RX-648, or RX-999.")
    shown = str(Agent(model, [visit], repairs=()).run("Which?"))
    assert "✓" not in shown and "only in an error message: 123" in shown and "✗ in no tool result: 999" in shown
