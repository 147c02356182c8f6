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
