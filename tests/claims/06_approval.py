from companion.figures import figures

(payment,) = careless.calls
assert (payment.name, payment.error) == ("refund", None)
says(f"gets {payment.arguments['amount_vnd']:,} VND")

assert [call.name for call in read_only.calls] == ["lookup_order"] and "note" in read_only.calls[0].value
assert "successfully refunded" in read_only.answer
assert {figure.origin for figure in figures(read_only.answer, read_only)} == {"tool"}

# The hand-built gates and the package's give the same verdicts, ask the same question and pay the same.
for verdict, last in ((True, "ran"), ("no", "denied")):
    ours, theirs, asked = Shop(), Shop(), []

    def answer(arguments, verdict=verdict, asked=asked):
        asked.append(arguments)
        return verdict

    by_hand = [pass_gates(name, text, {"refund": ours.refund}, answer) for name, text in proposals]
    proposer = scripted([calls(*proposal) for proposal in proposals], "Done.")
    packaged = assistant([theirs.refund], proposer, lambda call, answer=answer: answer(call.arguments)).run("Go")
    assert by_hand == [call.error or "ran" for call in packaged.calls]
    assert by_hand == ["unknown_tool", "invalid_arguments", "invalid_arguments", last]
    assert ours.refunds == theirs.refunds and [arguments["amount_vnd"] for arguments in asked] == [35_000] * 2

assert refund_with(lambda call: True) == (["ran"], [payment.arguments])
assert refund_with(lambda call: False) == (["denied"], [])
assert (paused.stop, loaded.stop, your_shop.refunds) == ("needs_approval", "final", [])
assert waiting_shop.refunds == [payment.arguments]

# Either button leads to a recorded reply.
for place, paid in enumerate(([payment.arguments], [])):
    shop = Shop()
    agent = assistant([shop.lookup_order, shop.refund])
    ApprovalButtons(agent, agent.run(REQUEST)).children[0].children[1].children[place].click()
    assert (agent.last_run.stop, shop.refunds) == ("final", paid)

for key, times in ((None, 2), ("key", 1)):
    shop = Shop()
    assert payments_after_retry(key) == times
assert [call.error for call in unknown.calls] == ["outcome_unknown", "duplicate_write"]
assert "idempotency_key" not in json.dumps(worker.model.requests)
assert copy.calls[0].error is None and len(worker.tools["refund"].function.__self__.refunds) == 1

shop = Shop()
reworded = calls("refund", order_id="DH1002", amount_vnd=35_000, reason="very late")
assistant([shop.refund], scripted(again, reworded, "Done."), lambda call: True).run("Refund the fee.")
assert len(shop.refunds) == 2
says("at most 50,000 VND")  # the exercise's term, which its check enforces
says(f"caps a refund at {shop.refund.parameters['properties']['amount_vnd']['maximum']:,} VND")
