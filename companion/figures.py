"""Find the figures in an answer, and where each one came from."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations

from companion.core.run import Run

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?:[. \u00a0\u202f]\d{3})+(?!\d)|\d+,\d{1,2}(?!\d)")  # 42.500, 42 500, 27,7
_LIST_MARKER = re.compile(r"^\s*\d{1,2}[.)] ", re.MULTILINE)
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MOST_TO_COMBINE = 40  # among more figures than this, some pair adds up to anything

# The unit after a figure, and the factors that could have led to it.
_CONVERSIONS = {
    r"%|percent": (100,),
    r"k\b|thousand|km\b|kilo|kg\b|kw|l\b|lit[re]|tonne|gb\b|tb\b|mb\b": (1e-3, 1 / 1024),
    r"m\b|million|met[er]": (1e-6, 1e3, 1e-2, 0.3048),
    r"billion": (1e-9,),
    r"g\b|gram|ml\b|milli|mm\b|ms\b|w\b|watt|mb\b": (1e3, 10, 1024, 25.4),
    r"cm\b|centi|cents?\b|pence": (100, 0.1, 2.54),
    r"dollar|euro|pound|usd|eur|gbp": (1e-2,),
    r"mi\b|mile|mph": (0.621371,),
    r"km|kilomet": (1.609344, 3.6),
    r"lbs?\b|pound": (2.20462,),
    r"kg\b|kilog": (0.453592,),
    r"oz\b|ounce": (1 / 28.3495,),
    r"inch|in\b(?! \w)": (1 / 25.4, 1 / 2.54),
    r"ft\b|feet": (3.28084,),
    r"s\b|sec": (60, 3600, 1e-3),
    r"min": (60, 1 / 60),
    r"h\b|hr|hour": (24, 1 / 60, 1 / 3600),
    r"day": (7, 1 / 24),
    r"week": (1 / 7,),
    r"month": (12, 1 / 12),
    r"year": (1 / 12, 12),
}
# The same, where it takes more than a factor. 135 minutes may be given as 2 hours 15 minutes.
_FORMULAS: dict[str, Callable[[float], tuple[float, ...]]] = {
    r"(°|degrees )?(f\b|fahr)": lambda c: (abs(c * 1.8 + 32), abs(32 - c * 1.8)),
    r"(°|degrees )?(c\b|celsius)": lambda f: (abs(f - 32) / 1.8,),
    r"(:\d\d)? ?p\.?m\b": lambda hour: (hour - 12,),
    r"h": lambda minutes: (minutes // 60,),
    r"min": lambda minutes: (minutes % 60,),
}


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    origin: str  # "tool", "user", "error", "worked out" (a sum or conversion of those) or "nowhere"


def numbers(text: str) -> list[float]:
    return [float(match.replace(",", "")) for match in _NUMBER.findall(text)]


def _given(text: str) -> list[float]:
    """Every reading of the numbers in a source: [1,250] may be two of them."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    spelled = [float(n) for n, word in enumerate(_WORDS) if word in words]
    return list(dict.fromkeys(numbers(text) + numbers(text.replace(",", " ")) + spelled))


def _units(before: str, after: str) -> tuple[str, ...]:
    """The keys of the two tables that fit the words around a figure."""
    words = [after.lower().lstrip(" -"), *["dollar"] * (before in ("$", "€", "£"))]
    return tuple(unit for unit in _CONVERSIONS | _FORMULAS if any(re.match(unit, word) for word in words))


def _converted(known: list[float], units: tuple[str, ...]) -> Iterator[float]:
    for unit in units:
        for value in known:
            yield from (value * factor for factor in _CONVERSIONS.get(unit, ()))
            yield from _FORMULAS[unit](value) if unit in _FORMULAS else ()


def _combined(known: list[float], results: list[str], units: tuple[str, ...]) -> Iterator[float]:
    for a, b in combinations(known[-_MOST_TO_COMBINE:], 2):
        yield from (a + b, abs(a - b), a * b)
        if "%|percent" in units and a and b:
            yield from (100 * a / b, 100 * b / a)
    if len(known) <= 12:
        yield from map(sum, combinations(known, 3))
    # The total, mean and count of one field across a list or across several results, or of a bare list.
    text, fields = " ".join(results), dict[str, list[float]]()
    for name, value in re.findall(r'"([^"]{1,60})": "?-?(\d+(?:\.\d+)?)?', text):
        fields.setdefault(name, []).append(float(value or 0))
    lists = re.findall(r"\[([^\[\]{}]*)\]", text)
    columns = [values for values in (*fields.values(), *map(numbers, lists)) if len(values) > 1]
    for values in columns:
        yield from (*accumulate(values), sum(values) / len(values))
    if not _CONVERSIONS.keys() & units:  # "2 results" is a count, "2 hours" is not
        yield from (*map(len, columns), *(items.count(",") + 1 if items else 0 for items in lists))


def _holds(ordered: list[float], value: float, slack: float) -> bool:
    place = bisect_left(ordered, value - slack)
    return place < len(ordered) and ordered[place] <= value + slack


def figures(text: str, run: Run) -> Iterator[Figure]:
    """Each figure in `text`, traced to the conversation's results and prompts. Rounding is allowed, signs ignored."""
    text = _LIST_MARKER.sub(lambda marker: " " * len(marker[0]), text)
    if not _NUMBER.search(text):
        return
    ran = [call for call in run.all_calls if call.ran]
    results, words = [call.result for call in ran], [run.system, *(turn.prompt for turn in (*run.earlier, run))]
    # An error often echoes what the model sent, so it is no evidence for a figure.
    worked, failed = ([call.result for call in ran if bool(call.error) == fails] for fails in (False, True))
    found = {name: _given(" ".join(texts)) for name, texts in (("tool", worked), ("user", words), ("error", failed))}
    known = [*found["error"], *found["tool"], *found["user"]]
    given = {name: sorted(values) for name, values in found.items()}
    converted = cache(lambda units: sorted(_converted(known, units)))
    combined = cache(lambda units: sorted(_combined(known, results, units)))

    def origin(digits: str, start: int, end: int) -> str:
        value, slack = float(digits), 0.5 * 10.0 ** -len(digits.partition(".")[2]) + 1e-9
        for name, values in given.items():
            if _holds(values, value, slack):
                return name
        # Arithmetic offers many near misses, so a small whole number must be hit exactly.
        near = slack if "." in digits or value >= 1000 else 1e-6
        units = _units(text[start - 1 : start], text[end : end + 20])
        follows = _holds(converted(units), value, min(slack, 0.05 * value)) or _holds(combined(units), value, near)
        return "worked out" if follows else "nowhere"

    done = 0
    for match in _NUMBER.finditer(text):
        if match.start() < done:
            continue
        readings = [(match[0].replace(",", ""), *match.span())]
        if other := _GROUPED.match(text, match.start()):
            readings.insert(0, (re.sub(r"[^\d,]", "", other[0]).replace(",", "."), *other.span()))
        traced = [Figure(start, end, origin(digits, start, end)) for digits, start, end in readings]
        yield (best := next((figure for figure in traced if figure.origin != "nowhere"), traced[-1]))
        done = best.end
