"""Ways to look at a run. Text from users, models and tools stays text in all of them."""
