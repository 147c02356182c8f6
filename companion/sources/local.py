"""Build the course model on this computer, serve it, and find it when it is being served."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from companion.paths import home
from companion.sources import ollama
from companion.sources.course_model import COURSE, MODELFILE, Recipe
from companion.sources.ollama import SetupError


def folder(recipe: Recipe = COURSE) -> Path:
    """Exists only once the build is whole."""
    return home() / f"{recipe.name}-{recipe.identity}"


def shared() -> str:
    """A classroom's server of the course model, if one is named."""
    return os.environ.get("COMPANION_SERVER", "").strip().rstrip("/").removesuffix("/v1")


def address(recipe: Recipe = COURSE) -> str | None:
    """Where the model is being served right now, if it is."""
    own = (f"http://127.0.0.1:{note.name.removeprefix('port-')}" for note in folder(recipe).glob("port-*"))
    for url in filter(None, [shared(), *own]):
        models = ollama.get(f"{url}/api/tags").get("models") or []
        if any(model["name"] == f"{recipe.name}:latest" for model in models):
            return url
    return None


@contextmanager
def serve(recipe: Recipe = COURSE, port: int = 0) -> Iterator[str]:
    """Serve the built model until the block ends, and yield its address."""
    with ollama.serve(folder(recipe), port) as port:
        note = folder(recipe) / f"port-{port}"  # how notebooks find the server
        note.touch()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            note.unlink(missing_ok=True)


@contextmanager
def serve_if_built() -> Iterator[str | None]:
    """Yield the course model's address, starting a server if it takes one. None if it is not built."""
    if (running := address()) or not folder().exists() or not ollama.find():
        yield running
    else:
        with serve() as url:
            yield url


def build(recipe: Recipe = COURSE, say: Callable[[str], object] = print) -> None:
    """Download and convert the model, unless that is done. Safe to interrupt and to repeat."""
    from filelock import FileLock

    ollama.program()
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "build.lock"):
        if folder(recipe).exists():
            return
        work = home() / f"building-{recipe.name}"
        weights, imported, finished = work / "weights", work / "imported", work / "finished"
        for leftover in (imported, finished):
            shutil.rmtree(leftover, ignore_errors=True)
        held = sum(file.stat().st_size for file in weights.rglob("*") if file.is_file())
        if (free := (shutil.disk_usage(home()).free + held) / 1e9) < recipe.build_gb:
            raise SetupError(
                f"The build needs {recipe.build_gb} GB of disk for a few minutes, and {home()} has "
                f"{free:.1f} GB. Free some, or set COMPANION_HOME to a folder on another disk."
            )
        say(f"1/3 Downloading {recipe.repository}")
        _download(recipe, weights)
        say(f"2/3 Quantising to {recipe.quantisation}")
        ollama.create(imported, recipe.name, "FROM ../weights\n", "-q", recipe.quantisation)
        say("3/3 Fixing the tokenizer and adding the tool template")
        _fix_tokenizer(_weights_blob(imported), work / "fixed.gguf")
        shutil.rmtree(imported)
        ollama.create(finished, recipe.name, f"FROM ../fixed.gguf\n{MODELFILE}")
        finished.rename(folder(recipe))
        shutil.rmtree(work)


def _download(recipe: Recipe, target: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    files = ["model.safetensors", "config.json", "generation_config.json", "*token*.json"]
    try:
        snapshot_download(
            recipe.repository,
            revision=recipe.revision,
            local_dir=target,
            allow_patterns=files,
            ignore_patterns="*/*",
            token=False,
        )
    except Exception as error:  # the hub's errors have no common base
        raise SetupError(f"The download failed. Run the command again to retry. ({error})") from error


def _weights_blob(store: Path) -> Path:
    manifest = json.loads(next(store.glob("models/manifests/**/latest")).read_bytes())
    digest = next(layer["digest"] for layer in manifest["layers"] if layer["mediaType"].endswith(".model"))
    return store / "models" / "blobs" / digest.replace(":", "-")


def _fix_tokenizer(source: Path, target: Path) -> None:
    """Ollama's importer picks a pre-tokenizer that splits JSON unlike the one the model learned on."""
    import gguf
    from gguf.scripts.gguf_new_metadata import MetadataDetails, copy_with_new_metadata

    change = {"tokenizer.ggml.pre": MetadataDetails(gguf.GGUFValueType.STRING, "smollm")}
    copy_with_new_metadata(gguf.GGUFReader(source), gguf.GGUFWriter(target, "llama"), change, [])
