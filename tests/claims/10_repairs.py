from companion.studies.ladder import totals
from companion.repairs import DEFAULT

says(f"had there been a pet {failed.calls[0].arguments['pet_id']},")
assert ignored.tool_calls[0].function.name != "find_pet"
assert json.loads(forced.content) == {"name": "find_pet", "arguments": {"name": "Biscuit"}}

# The hand-built repair and the package's both force the look-up and reach the right visit.
for each in (by_hand, repaired):
    assert each.steps[1].forced and each.calls[1].name == "find_pet" and each.calls[2].value["vet"] == "Dr Halloran"
assert by_hand.calls[0].ran and by_hand.stop == "max_steps"
assert not repaired.calls[0].ran and repaired.steps[2].source == "code" and "Halloran" in repaired.answer
assert "123456789" in padded.steps[1].text and "123456789" not in padded.answer

table, tasks = totals(runs), runs.question.nunique()
says(f"We have {tasks} whole tasks")
says(f"The plain loop gets {table.right.iloc[0]} right, and the last bar {table.right.iloc[-1]}.")
says(f"raised the wrong answers from {table.wrong.iloc[0]} to {table.wrong.iloc[1]}")
assert table.stopped.iloc[1] < table.stopped.iloc[0] and table.right.diff().idxmax() == "+ tool_order"
says(f"`tool_order` gains {table.right.diff().max():.0f} tasks")
says(f"takes {table.requests.iloc[-1]} requests with all five, and {table.requests.iloc[0]} with none")
assert table.right.iloc[0] < tasks / 3 and table.right.iloc[-1] == tasks
assert [step.forced for step in handed_over.steps] == ["", "tool_choice", "constrained"]
assert handed_over.stop == "needs_person" and tuple(everything) == DEFAULT

import pandas as pd

from companion.paths import ROOT

_, *unseen = map(json.loads, (ROOT / "benchmarks/results/unseen.jsonl").read_bytes().splitlines())
fair = pd.DataFrame(unseen).query("outcome == 'right'").contender.value_counts()
peers = fair.drop(["companion", "companion-no-after"])
says(f"this loop got {fair['companion']} of {tasks}, and the best framework {peers.max()};")
assert [step.repair for step in mine.steps if step.set_aside][-1] == "tool_order" and "$46,000" in mine.steps[4].text
assert mine.calls[-1].value["desks"] == 46 and mine.steps[-1].repair == "check_answer" and "46" not in mine.answer
says("46 desks")
says("46,000 dollars")
for repairs in ([force_call], [each for each in everything if each is not tool_order]):
    assert attempt(mine.prompt, repairs, OFFICE.tools()).stop != "model_request_failed"
assert "per day" in padded.answer and "per day" not in padded.calls[0].result
