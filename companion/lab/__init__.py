"""The reliability lab: ask many questions under several conditions, then count, compare and chart."""
