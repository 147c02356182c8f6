"""The course's running example. This wording was tuned until the course model could finish it."""

QUESTION = "Should I carry an umbrella in Lagos tomorrow?"
SYSTEM = (
    "You answer questions by calling tools. Never guess coordinates: call geocode_city first. "
    "After get_weather has returned, answer in plain words and quote the rain chance."
)
