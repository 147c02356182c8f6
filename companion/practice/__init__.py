"""Whole tasks to try repairs on, and their scorer. The benchmark uses these as its development part."""
