"""Local checks for the exercises: `check("2.1", your_answer)`."""

from companion.exercises.checking import check

__all__ = ["check"]
