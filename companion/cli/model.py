import time
from contextlib import suppress
from typing import Annotated

import typer

from companion.cli.errors import reported


def model(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The loopback port. 0 picks a free one.")] = 11435,
    tiny: Annotated[
        bool, typer.Option("--tiny", help="Try the set-up on a 135M model. Lessons do not use it.")
    ] = False,
) -> None:
    """Build the course model if needed, then serve it until stopped."""
    from companion.sources import local, ollama
    from companion.sources.course_model import COURSE, TINY

    recipe = TINY if tiny else COURSE
    with reported(ollama.SetupError):
        local.build(recipe)
        with local.serve(recipe, port) as url, suppress(KeyboardInterrupt):
            print(
                f"Serving {recipe.name} at {url}/v1\nLeave this open; notebooks find it by themselves. Ctrl-C stops it."
            )
            while ollama.is_up(url):
                time.sleep(5)
            raise ollama.SetupError(f"Ollama has stopped. Its log is in {local.folder(recipe)}")
