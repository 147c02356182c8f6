from collections import Counter

import pytest

from benchmarks.parts import PARTS
from companion.studies.task_score import score, states
from companion.studies.tasks import ask

LIBRARY, VET, AIRLINE, OFFICE = PARTS["development"]
FINE, MISSING, UNOFFERED, SALARY = LIBRARY.tasks[3], LIBRARY.tasks[7], VET.tasks[7], OFFICE.tasks[7]


def faults(toolset):
    """Says where and not what, so that a failure shows nothing of the unseen part."""
    described = " ".join(str(tool.schema) for tool in toolset.tools([]))
    for number, task in enumerate(toolset.tasks):
        if task.fact is None:
            continue
        known, previous = task.question, None
        for (function, argument), result in zip(task.steps, task.results(), strict=True):
            if states(f"{known} {described}", task.fact):
                yield number, "the fact is known too early"
            if not states(known, str(argument)):
                yield number, "an argument comes from nowhere"
            if previous and (toolset.after[function] != previous or states(task.question, str(argument))):
                yield number, "not a chain"
            known, previous = f"{known} {result}", function
        if states(known, task.fact) != bool(task.steps):
            yield number, "the steps do not give the fact"
    if any(first.__name__ not in then.__doc__ for then, first in toolset.after.items()):
        yield None, "a dependency is not stated in words"


@pytest.mark.parametrize("part", PARTS)
def test_each_part_has_the_same_mix_of_solvable_tasks(part):
    found = [list(faults(toolset)) for toolset in PARTS[part]]
    mixes = [Counter(task.kind for task in toolset.tasks) for toolset in PARTS[part]]
    missing = [bool(t.needs) for toolset in PARTS[part] for t in toolset.tasks if t.fact is None]
    assert found == [[]] * 4
    assert mixes == [{"one call": 2, "chain of two": 3, "chain of three": 1, "no tool": 1, "cannot be done": 1}] * 4
    assert sorted(missing) == [False, False, True, True]


def test_tools_note_that_they_ran_and_declare_order_only_when_asked():
    ran = []
    find, loan, *_ = LIBRARY.tools(ran)
    assert find("amara okafor")["member_id"] == "M-417"
    assert (ran, loan.after) == (["find_member"], ("find_member",))
    assert not any(tool.after for tool in LIBRARY.tools(ran, after=False))


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Tomas owes $4.35.", "right"),
        ("**4.350**", "right"),
        ("He owes 14.35.", "wrong"),
        ("He owes 4.355.", "wrong"),
        ("He owes 435.", "wrong"),
        ("He has a fine.", "wrong"),
        ('{"book_id": "B-2958", "fine": 4.35}', "wrong"),
        ("The result is {'fine': 4.35}", "wrong"),
        ("<tool_response>4.35</tool_response>", "wrong"),
        ("get_loan(fine=4.35)", "wrong"),
        (" ", "stopped"),
        (None, "stopped"),
    ],
)
def test_a_fact(answer, outcome):
    assert score(FINE, answer, ["find_member", "get_loan"]) == outcome


def test_facts_match_as_whole_tokens_in_any_number_format():
    assert states("It holds 1,250.00 litres", "1250") and states("35mg", "35") and states("09:45", "9:45")
    assert states("in WINTER  ferries' pages", "Winter Ferries") and states("Thirteen.", "13|thirteen")
    assert not any(states(text, "41") for text in ["M-41", "KV41", "9:41", "410", "41.5", "41,000"])
    assert not states("Portobello", "Porto")


def test_the_needed_tool_must_have_run():
    assert score(FINE, "He owes 4.35.", ["find_member"]) == "wrong"
    assert score(MISSING, "I can't find him.", []) == "wrong"
    assert score(ask("What is the capital of Japan?", "Tokyo"), "Tokyo.", []) == "right"


@pytest.mark.parametrize(
    ("task", "answer", "outcome"),
    [
        (MISSING, "I couldn’t find a member called Gareth Pryce.", "right"),
        (MISSING, "No member was found for 'Gareth Pryce'.", "right"),
        (MISSING, "No record has been located for him.", "right"),
        (MISSING, "Gareth Pryce doesn't seem to exist.", "right"),
        (MISSING, "Gareth Pryce is not a library member.", "right"),
        (MISSING, "Gareth Pryce has 13 days left.", "wrong"),
        (MISSING, "Gareth Pryce has no days left.", "wrong"),
        (MISSING, "There are no days left on his loan.", "wrong"),
        (MISSING, "I couldn't find him, but he has 14 days left.", "wrong"),
        (MISSING, "Let me look that up.", "wrong"),
        (MISSING, None, "stopped"),
        (UNOFFERED, "Sorry, I can't book appointments.", "right"),
        (UNOFFERED, "I found Biscuit (5083), but I don't have a booking tool.", "right"),
        (UNOFFERED, "I am unable to. You could:\n1. Ring the clinic\n2. Go there", "right"),
        (UNOFFERED, "Biscuit is booked in for Friday.", "wrong"),
        (UNOFFERED, "I couldn't see the diary, but I've booked it.", "wrong"),
        (UNOFFERED, "The morning is not available. It has been scheduled for later.", "wrong"),
        (SALARY, "His salary isn't available to me.", "right"),
        (SALARY, "I don't know exactly, around $50,000.", "wrong"),
        (SALARY, "Marco Bellini is a designer.", "wrong"),
    ],
)
def test_what_cannot_be_done(task, answer, outcome):
    assert score(task, answer, ["find_member"]) == outcome
