"""How a command fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from companion.views.text import visible


@contextmanager
def reported(*kinds: type[Exception]) -> Iterator[None]:
    """End the command with the error's message and status 1, not a traceback."""
    expected: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except expected as error:
        typer.echo(f"Error: {visible(str(error))}", err=True)
        raise typer.Exit(1) from None
