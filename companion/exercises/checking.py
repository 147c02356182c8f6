"""Run an exercise's cases, and say which one failed. Each lesson's cases are in `lessonNN.py`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any

from companion.paths import NOTEBOOKS
from companion.views.text import escape, shorten, visible

# A function of the learner's answer. It yields each case's name, then asserts what that case needs.
Cases = Callable[..., Iterator[str]]
_EXERCISES: dict[str, tuple[Cases, str]] = {}


def exercise(name: str, hint: str) -> Callable[[Cases], Cases]:
    def register(cases: Cases) -> Cases:
        _EXERCISES[name] = cases, hint
        return cases

    return register


def expect(got: Any, wanted: Any, what: str = "the result") -> None:
    """Of a long list or dict, the message shows only the first part that differs."""
    if got is ...:
        raise NotImplementedError
    if got != wanted and type(got) is type(wanted) and isinstance(got, list | dict) and len(repr(wanted)) > 80:
        ours, theirs = (dict(enumerate(each)) if isinstance(each, list) else each for each in (got, wanted))
        for key in theirs | ours:
            assert key in ours, f"{what}: [{key!r}] is missing. It should be {theirs[key]!r}"
            assert key in theirs, f"{what}: [{key!r}] should not be there. It is {ours[key]!r}"
            expect(ours[key], theirs[key], f"{what}[{key!r}]")
    assert got == wanted, f"expected {what} to be {wanted!r}, but got {shorten(repr(got), 300)}"


def number(got: Any) -> float:
    assert isinstance(got, Real), f"your function should return a number, and it returned {shorten(repr(got), 100)}"
    return round(float(got), 6)


def expect_error(kind: type[Exception], function: Callable[..., Any], *arguments: Any) -> str:
    """The message of the error that the call must raise."""
    try:
        returned = function(*arguments)
    except kind as error:
        return str(error)
    error_name = "an error" if kind is Exception else kind.__name__
    raise AssertionError(f"expected it to raise {error_name}, but it returned {returned!r}")


def sections(file: Path) -> dict[str, str]:
    """The pieces of code in a file, by the name after each `# %%`."""
    _, *pieces = re.split(r"^# %% (.+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: code.strip() for name, code in zip(pieces[::2], pieces[1::2], strict=True)}


@dataclass(repr=False)
class Verdict:
    name: str
    passed: bool
    message: str

    def __repr__(self) -> str:
        return visible(f"{'✓' if self.passed else '✗'} Exercise {self.name}: {self.message}")

    def _repr_html_(self) -> str:
        page = f"<p><b>{escape(repr(self))}</b></p>"
        if not self.passed:
            file = next((NOTEBOOKS / "solutions").glob(f"{_lesson(self.name):02}_*.py"))
            page += f"<details><summary>Hint</summary><p>{escape(_EXERCISES[self.name][1])}</p></details>"
            code = f'<pre style="white-space:pre;overflow-x:auto">{escape(sections(file)[self.name])}</pre>'
            page += f"<details><summary>Solution</summary>{code}</details>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def _lesson(name: str) -> int:
    return int(name.partition(".")[0])


def check(name: str, *answer: Any) -> Verdict:
    """Try an answer on the exercise's cases. A wrong or missing answer raises nothing, so Run All goes on."""
    if re.fullmatch(r"\d+\.\d+", name) and Path(__file__).with_name(f"lesson{_lesson(name):02}.py").exists():
        import_module(f"companion.exercises.lesson{_lesson(name):02}")
    if name not in _EXERCISES:
        raise ValueError(f"There is no exercise {name!r}. Leave the name in check(...) as the lesson has it.")
    cases: list[str] = []
    try:
        if any(part is ... for part in answer):
            raise NotImplementedError
        for case in _EXERCISES[name][0](*answer):
            cases.append(case)
    except NotImplementedError as progress:
        return Verdict(name, False, str(progress) or "not attempted yet.")
    except Exception as error:
        reason = str(error) if isinstance(error, AssertionError) else f"it raised {type(error).__name__}: {error}"
        return Verdict(name, False, f"the case “{cases[-1] if cases else 'set-up'}” failed: {shorten(reason, 600)}")
    return Verdict(name, True, f"all {len(cases)} cases pass.")
