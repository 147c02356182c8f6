"""Run a lesson in a real kernel, with no network. The tests and the recorder both use this."""

import copy
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from companion.exercises.checking import sections
from companion.paths import NOTEBOOKS, ROOT

LESSONS = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
SETTINGS = ("COMPANION_", "OPENAI_", "WANDB_", "WEAVE_", "WF_")  # none of yours reaches a lesson

_NO_NETWORK = """
def _loopback_only(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1", b"127.0.0.1", "localhost", "/"):
        raise PermissionError(f"A lesson tried to reach {host}")
__import__("sys").addaudithook(_loopback_only)
"""
# A claims file calls says(f"... {value} ..."), which fails unless the lesson's prose has those words.
_SAYS = """
def says(words, _prose={prose!r}):
    assert words in _prose, f"The prose does not say: {{words}}"
    print(words)
"""


@dataclass
class Outcome:
    notebook: Any  # with fresh outputs
    claims: str  # what the claims file confirmed
    solutions: dict[str, str]  # each check's verdict
    wrong_answers: dict[str, str]


def read(lesson: Path) -> Any:
    return nbformat.read(lesson, as_version=4)


def prose(notebook: Any) -> str:
    return " ".join(" ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown").split())


def text_of(cell: Any) -> str:
    return "\n".join(out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.get("outputs", ()))


def comparable(cell: Any) -> list[str]:
    """A cell's outputs, less what differs between two replays: tool times, ids, and a picture's pixels."""
    texts = []
    for output in cell.get("outputs", ()):
        shown = output.get("text") or [text for kind, text in sorted(output.data.items()) if kind.startswith("text/")]
        texts.append(re.sub(r"[\d.,]+ ms\b|\b[0-9a-f]{32}\b", "…", json.dumps(shown, ensure_ascii=False)))
    return texts


def run(lesson: Path, extras: bool = True, **environment: str) -> Outcome:
    """Run every cell and then, in the same kernel, the lesson's claims, wrong answers and solutions."""
    notebook = read(lesson)
    own, script = notebook.cells, lesson.with_suffix(".py").name

    def cells(file: Path) -> dict[str, Any]:
        return {name: nbformat.v4.new_code_cell(code) for name, code in sections(file).items()} if extras else {}

    wrong, solutions = cells(ROOT / "tests/wrong_answers" / script), cells(NOTEBOOKS / "solutions" / script)
    claims = nbformat.v4.new_code_cell("")
    if extras:
        claims.source = _SAYS.format(prose=prose(notebook)) + (ROOT / "tests/claims" / script).read_text("utf-8")
    notebook.cells = [nbformat.v4.new_code_cell(_NO_NETWORK), *own, claims, *wrong.values(), *solutions.values()]
    metadata = copy.deepcopy(notebook.metadata)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        env |= {"COMPANION_HOME": str(Path(folder, "home")), "IPYTHONDIR": str(Path(folder, "ipython")), **environment}
        env["PATH"] = str(Path(sys.executable).parent) + os.pathsep + env.get("PATH", "")
        client = NotebookClient(
            notebook, timeout=None, record_timing=False, coalesce_streams=True, store_widget_state=False
        )
        client.execute(cwd=folder, env=env, stderr=subprocess.DEVNULL)
    notebook.cells, notebook.metadata = own, metadata
    for number, cell in enumerate((cell for cell in own if cell.cell_type == "code"), 1):
        for counted in (cell, *cell.outputs):
            if "execution_count" in counted:
                counted.execution_count = number
    return Outcome(
        notebook,
        text_of(claims),
        {name: text_of(cell) for name, cell in solutions.items()},
        {name: text_of(cell) for name, cell in wrong.items()},
    )
