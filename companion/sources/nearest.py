"""Tell a learner why a request has no recording."""

import json
from collections.abc import Iterable
from os.path import commonprefix

from companion.core.schema import Json


class Outline:
    """A request as short texts under readable names, such as "messages[1] (user)"."""

    def __init__(self, request: Json) -> None:
        parts = {}
        for key, value in request.items():
            for number, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
                match item:
                    case {"role": role, "content": content} if "tool_calls" not in item:
                        parts[f"{key}[{number}] ({role})"] = content
                    case {"function": dict(fields)} if key == "tools":
                        parts |= {f"tools[{number}] ({name})": part for name, part in fields.items()}
                    case _:
                        parts[key if number is None else f"{key}[{number}]"] = item
        self.texts = {name: json.dumps(part, ensure_ascii=False, sort_keys=True) for name, part in parts.items()}
        self.words = set(" ".join(self.texts.values()).split())

    def differing(self, other: "Outline") -> list[str]:
        return [name for name in self.texts | other.texts if self.texts.get(name) != other.texts.get(name)]


def difference(wanted: Outline, recorded: Iterable[Outline]) -> str:
    """How a request differs from the most similar of the recorded ones."""
    nearest = min(recorded, key=lambda one: (len(wanted.differing(one)), len(wanted.words ^ one.words)), default=None)
    if nearest is None:
        return "There are no recordings."
    if not (names := wanted.differing(nearest)):
        return "The same request was recorded for another endpoint, or another build of the model."
    lines = ["It differs from the nearest recording in:"]
    for name in names[:3]:
        both = [side.texts.get(name, "(nothing)") for side in (wanted, nearest)]
        ours, theirs = (text[max(0, len(commonprefix(both)) - 60) :][:160] for text in both)
        lines += [f"  {name}", f"    yours:    {ours}", f"    recorded: {theirs}"]
    return "\n".join(lines + [f"  and {len(names) - 3} more"] * (len(names) > 3))
