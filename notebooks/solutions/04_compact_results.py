# %% 4.1
def wettest_hour(payload):
    hourly = payload["hourly"]
    pairs = zip(hourly["time"], hourly["precipitation_probability"], strict=True)
    hour, chance = max(
        (pair for pair in pairs if pair[1] is not None), key=lambda pair: pair[1]
    )
    return {"time": hour, "rain_chance_percent": chance}


check("4.1", wettest_hour)


# %% 4.2
def careful(payload):
    if payload.get("error"):
        raise ToolError(f"The weather service failed: {payload['reason']}")
    return {"rain_chance_percent": payload["daily"]["precipitation_probability_max"][1]}


check("4.2", careful)
