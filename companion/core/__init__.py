"""The loop and all it needs. It depends on pydantic and openai alone, and prints nothing."""
