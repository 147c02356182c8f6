import platform
from importlib.metadata import version
from typing import Annotated

import typer

from companion.views.text import visible


def verify(
    base_url: Annotated[str | None, typer.Option(help="Also check this OpenAI-compatible server.")] = None,
    model: Annotated[str | None, typer.Option(help="That server's name for the model.")] = None,
) -> None:
    """Check the set-up and name each fix. It makes no model call."""
    from companion.cli.preflight import findings

    found = findings(base_url, model)
    for finding in found:
        print(visible(f"{finding.level:<5}{finding.topic}: {finding.text}"))
    failed, notes = (",".join(f.topic for f in found if f.level == level) for level in ("FAIL", "note"))
    print("\nPaste this line back to your instructor:")
    print(
        f"companion {version('companion')} | Python {platform.python_version()} | {platform.system()} "
        f"{platform.machine()} | {f'NOT READY: {failed}' if failed else 'READY'}{f' | notes: {notes}' if notes else ''}"
    )
    raise typer.Exit(bool(failed))
