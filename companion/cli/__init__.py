"""The `companion` command. Each command imports what it needs when it runs, so that --help is quick."""

import signal
import sys

import typer

from companion.cli.evaluate import evaluate
from companion.cli.lab import lab
from companion.cli.model import model
from companion.cli.run import run
from companion.cli.verify import verify

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(lab)
app.command()(run)
app.command()(verify)
app.command()(model)
app.command("eval")(evaluate)


@app.callback()
def course() -> None:
    """A course on building, guarding and debugging a tool-calling agent. Start with `companion lab`."""


def main() -> None:
    # Unwind on these signals too, so that a model server that we started is stopped.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    app()
