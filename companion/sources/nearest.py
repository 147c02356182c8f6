"""Tell a learner why a request has no recording."""

import json
from collections.abc import Iterable
from os.path import commonprefix

from companion.core.schema import Json


def difference(request: Json, recorded: Iterable[Json]) -> str:
    """How `request` differs from the most similar of the recorded ones."""
    wanted = _flatten(request)
    words = set(" ".join(wanted.values()).split())

    def differing(other: dict[str, str]) -> list[str]:
        return [path for path in wanted | other if wanted.get(path) != other.get(path)]

    def distance(other: dict[str, str]) -> tuple[int, int]:
        return len(differing(other)), len(words ^ set(" ".join(other.values()).split()))

    if (nearest := min(map(_flatten, recorded), key=distance, default=None)) is None:
        return "There are no recordings."
    if not (paths := differing(nearest)):
        return "The same request was recorded for another endpoint, or another build of the model."
    lines = ["It differs from the nearest recording in:"]
    for path in paths[:3]:
        both = [side.get(path, "(nothing)") for side in (wanted, nearest)]
        ours, theirs = (text[max(0, len(commonprefix(both)) - 60) :][:160] for text in both)
        lines += [f"  {path}", f"    yours:    {ours}", f"    recorded: {theirs}"]
    return "\n".join(lines + [f"  and {len(paths) - 3} more"] * (len(paths) > 3))


def _flatten(request: Json) -> dict[str, str]:
    flat = {}
    for key, value in request.items():
        for number, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            is_text = isinstance(item, dict) and item.keys() == {"role", "content"}
            label = key if number is None else f"{key}[{number}]" + (f" ({item['role']})" if is_text else "")
            flat[label] = json.dumps(item["content"] if is_text else item, ensure_ascii=False, sort_keys=True)
    return flat
