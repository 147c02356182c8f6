from companion.figures import numbers

fees = [Shop().shipping_fee("Da Nang", kg)["fee_vnd"] for kg in (1, 2)]
says(f"costs {fees[0]:,} Vietnamese dong (VND), and each further one {fees[1] - fees[0]:,}")
says(f"up to {Shop().shipping_fee.parameters['properties']['weight_kg']['maximum']} kg")
assert unchecked.calls[0].value["fee_vnd"] * 10 in numbers(unchecked.answer)

# The hand-built gate and the package's give the same verdict on every attempt.
by_hand = [gate(*attempt, {"shipping_fee": (Parcel, shipping_fee)}).get("error") for attempt in attempts.values()]
assert by_hand == [each.error for each in gated.calls]
assert [each.ran for each in gated.calls] == [True] + [False] * 6
says("may have been on its way to `25`")  # an example, not a result

assert [(each.parsed["weight_kg"], each.ran) for each in checked.calls] == [(500, False)] * 2
assert "maximum" not in seen_by_model(Parcel.model_json_schema())
assert "at most 30" in checked_fee.parameters["properties"]["weight_kg"]["description"]
assert not stopped.calls[0].ran and (len(pasted), passed) == (2, [])
heavy_as_true = {"province": "Da Nang", "weight_kg": True}
says(f"reads it as {Parcel(**heavy_as_true).weight_kg:.0f} kg")
assert not Agent(scripted(calls(checked_fee, **heavy_as_true), "No."), [checked_fee], **plain).run("Go").calls[0].ran
assert gate("f", '{"province": "", "weight_kg": 1}', {"f": (Parcel, lambda **_: 1 / 0)})["error"] == "exception"
