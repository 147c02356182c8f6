from companion.figures import numbers

says(f"The model said {numbers(guess.content)[-1]:,.0f}, and the product is {4817 * 2953:,}.")
assert not reply.content and isinstance(call.function.arguments, str)
assert 4817 * 2953 in numbers(final.content)
assert ask(opening("What is the capital of France?"), tools=[calculator_schema]).tool_calls is None

# The hand-built steps and the package send the same result, and both answers use it.
assert [each.result for each in run.calls] == [message["content"] for message in results]
assert len(run.steps) == 2 and 4817 * 2953 in numbers(run.answer)

eggs = ask(opening("A crate holds 144 eggs. How many eggs are in 37 crates?"), tools=[calculator_schema])
assert not eggs.tool_calls
says(f"says {numbers(eggs.content)[0]:.0f}, when the answer is {144 * 37:,}.")
assert calculator_schema == calculator.schema
assert "5328" in answer("A crate holds 144 eggs. How many eggs are in 37 crates? Use the calculator.")
