says(f"That is {len(runaway.calls)} calls and {runaway.tokens:,} tokens for no answer")
assert (runaway.stop, runaway.answer) == ("max_steps", None)
says(f"reports {runaway.tokens // len(runaway.steps)} tokens")

reference = [
    (5, 5, "max_steps", 1500),
    (5, 2, "loop_detected", 1500),
    (4, 4, "token_budget", 1200),
    (50, 50, "max_steps", 15000),
]
by_hand = [
    loop_by_hand(stubborn, 5),
    loop_by_hand(stubborn, 50, max_repeats=2),
    loop_by_hand(stubborn, 20, max_tokens=1000),
    loop_by_hand(restless, 50, max_repeats=2),
]
by_hand = [(used["steps"], used["tool runs"], stop, used["tokens"]) for stop, used in by_hand]
assert [tuple(row.values()) for row in rows.values()] == by_hand == reference
says(f"now cost {by_hand[1][0]} steps and {by_hand[1][1]} tool runs")
says(f"let the broken tool run {by_hand[0][1]} times")
says(f"of 1,000 let {by_hand[2][3]:,} through")
says(f"spent {by_hand[3][3]:,} tokens")
says(f"cost {by_hand[3][3]:,} tokens above")
assert first != second and call_key("a", first) == call_key("a", second)

assert (stuck.stop, stuck.answer) == ("loop_detected", None)
assert [call.error for call in stuck.calls] == [None, None, "repeated", "repeated", "repeated"]
assert stuck.steps[1].calls[0].name == "get_weather"
inputs = [step.input_tokens for step in stuck.steps]
assert inputs == sorted(set(inputs))

assert (hung.calls[0].error, hung.stop, late.stop) == ("timeout", "final", "deadline")
assert all(vars(Limits()).values())

assert measure(restless, Limits(max_steps=10, max_tokens=4000))["stop"] == "max_steps"
says("raise the budget to 4,000")
# The exercise's terms, which its check enforces.
says("takes 6 replies of 300 tokens")
says("more than 8 replies, and stop a model with 2,000-token replies before it passes 5,000 tokens")

# A learner who allows the default two repeats gets recorded replies too.
agent = Agent(connect(), weather, system=lagos.SYSTEM, limits=Limits(max_steps=10, max_repeats=2), repairs=())
assert agent.run(lagos.QUESTION).stop == "loop_detected"
