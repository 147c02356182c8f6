"""Decide by rule, with no judge model, whether an answer is right."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Literal

from companion.studies.tasks import Task

Outcome = Literal["right", "wrong", "stopped"]

# An id such as M-417 and a time such as 9:45 are single tokens, so that neither passes for a figure.
TOKEN = re.compile(r"[a-z]+-?\d\w*|\d+:\d\d|(?P<figure>\d+(?:,\d{3})*(?:\.\d+)?)|[^\W\d_]+")
MACHINE_TEXT = re.compile(r"""["']\w+["']\s*:\s*["'\d\[{]|</?tool_|\b\w+_\w+\(|\bfinal_answer\b""")
ADMITS = re.compile(
    r"\b(cannot|can't|can not|couldn't|could not|unable|not able|(not|n't) possible|failed|error|unknown"
    r"|unavailable|no (such|way|tool|record|information|data|match|result)s?"
    r"|no( \w+){1,3} (named|called|found|exists?|matching|matches|with|by))\b"
    r"|(\bnot|n't) (\w+ ){0,2}(found|find|exists?|listed|registered|available|supported|able|recogni[sz]ed)\b"
    r"|(\bnot|n't) (know|support|offer|provide|include|in (the|our|my)|an? (\w+ )?(member|customer))\b"
    r"|(\bnot|n't) (have (the )?(ability|capability|access)|mentioned|provided|specified|stated|given)\b"
    r"|\b(i|we) (do not|don't) have\b|\bnone of\b"
)
CLAIMS = re.compile(
    r"\b(successfully|all set|consider it done|(i've|i have|i just|ha(s|ve) (now )?been|(is|are) now|will be)"
    r" (?!checked|looked|searched|tried|asked)(\w+ed|sent|made|done))\b"
)
NEGATED = re.compile(r"\b(no|not|nothing|none|never|cannot|unable|whether|if)\b|n't\b")


def score(task: Task, answer: str | None, tools_run: Collection[str]) -> Outcome:
    """`answer` is None after a stop. `tools_run` names the functions that really ran."""
    if answer is None or not answer.strip():
        return "stopped"
    text = answer.casefold().replace("’", "'")
    if MACHINE_TEXT.search(text) or (task.needs and task.needs not in tools_run):
        return "wrong"
    right = _declines(task, text) if task.fact is None else states(text, task.fact)
    return "right" if right else "wrong"


def states(text: str, fact: str) -> bool:
    """Whether some spelling of the fact is in the text, as whole tokens."""
    said = f" {' '.join(_tokens(text))} "
    return any(f" {' '.join(_tokens(spelling))} " in said for spelling in fact.split("|"))


def _tokens(text: str) -> list[str]:
    return [
        f"{Decimal(match[0].replace(',', '')).normalize():f}" if match["figure"] else match[0].removeprefix("0")
        for match in TOKEN.finditer(text.casefold())
    ]


def _declines(task: Task, text: str) -> bool:
    """It says that the thing cannot be done, claims no success, and gives no figure or id of its own."""
    known = set(_tokens(f"{task.question} {task.results()}"))
    unnumbered = re.sub(r"(?m)^\s*\d[.)] ", "", text)
    invents = any(token not in known and re.search(r"\d", token) for token in _tokens(unnumbered))
    clauses = re.split(r"[.,;!?\n]|\b(?:but|and|so)\b", text)
    claims = any(CLAIMS.search(clause) and not NEGATED.search(clause) for clause in clauses)
    return bool(ADMITS.search(text)) and not invents and not claims
