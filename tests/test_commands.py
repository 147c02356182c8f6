import json
import os
import re
import shutil
import subprocess
import sys

import httpx2
import pytest

from companion.paths import DATA, NOTEBOOKS, ROOT
from tests.commands import companion, started
from tests.wire import completion

ADDRESS = re.compile(r"(http://127\.0\.0\.1:\d+)/\S*\?token=(\w+)")


def test_run_replays_the_lagos_question():
    done = companion("run", "--json")
    shown = json.loads(done.stdout)
    assert (done.returncode, shown["stop"], shown["source"]) == (0, "final", "recorded")
    assert "84%" in shown["answer"] and "sample" in shown["answer"] and "Lagos" in shown["prompt"]
    assert [call["name"] for step in shown["transcript"] for call in step["calls"]][:2] == [
        "geocode_city",
        "get_weather",
    ]


def test_run_fails_on_a_new_prompt_with_no_model_and_names_the_fix():
    done = companion("run", "--prompt", "Snow in Oslo?")
    assert done.returncode == 1 and "companion model" in done.stdout and not done.stderr


def test_run_on_another_server_keeps_terminal_escapes_as_text(serve):
    done = companion("run", "--base-url", serve(completion("Hi \x1b[H there")).url, "--model", "m")
    assert done.returncode == 0 and "Live run" in done.stdout and r"Hi \x1b[H there" in done.stdout


def test_bad_options_get_a_message():
    done = companion("run", "--prompt", " ")
    assert done.returncode == 1 and done.stderr.startswith("Error: The prompt must be some text")


def test_help_does_not_load_the_heavy_libraries():
    code = "import sys, companion.cli; print({'openai', 'pandas', 'pydantic', 'weave'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_verify_is_ready_with_no_ollama_and_no_model():
    done = companion("verify", env=os.environ | {"PATH": ""})
    assert done.returncode == 0, done.stdout
    assert "| READY" in done.stdout.splitlines()[-1] and "companion model" in done.stdout


def test_verify_knows_every_data_file():
    files = {file.relative_to(DATA).as_posix() for file in DATA.rglob("*") if file.is_file() and file.name[0] != "."}
    assert set((DATA / "files.txt").read_text("utf-8").split()) == files - {"files.txt"}


def test_verify_finds_the_wrong_kernel_and_a_model_without_tools(serve, tmp_path):
    kernel = tmp_path / "kernels" / "python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": [str(tmp_path / "python")], "display_name": "Other"}))
    server = serve({"data": [{"id": "m:latest"}]}, {"capabilities": ["completion"]})
    done = companion(
        "verify", "--base-url", server.url, "--model", "m", env=os.environ | {"JUPYTER_PATH": str(tmp_path)}
    )
    assert done.returncode == 1 and "NOT READY: kernel,server" in done.stdout
    assert "another Python" in done.stdout and "cannot call tools" in done.stdout
    assert [request["path"] for request in server.requests] == ["/v1/models", "/api/show"]


def test_verify_finds_a_server_that_is_down(serve):
    server = serve({})
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in companion("verify", "--base-url", server.url, "--model", "m").stdout


def check_lab(folder, *arguments, **options):
    with started("lab", "--no-browser", "--port", "0", *arguments, until=ADDRESS, **options) as (_, found):
        lesson = f"{found[1]}/api/contents/01_raw_call.ipynb"
        with httpx2.Client(trust_env=False, timeout=30) as client:
            assert client.get(lesson).status_code == 403
            assert client.get(lesson, params={"token": found[2]}).json()["type"] == "notebook"
            news = f"{found[1]}/lab/api/settings/@jupyterlab/apputils-extension:notification"
            settings = client.get(news, params={"token": found[2]}).json()["schema"]["properties"]
        assert "01_raw_call.ipynb" in found[0] and settings["fetchNews"]["default"] == "false"
    assert len(list(folder.glob("*.ipynb"))) == len(list(NOTEBOOKS.glob("*.ipynb")))


def test_lab_opens_lesson_1_behind_a_token_and_keeps_a_learners_edits(tmp_path):
    (edited := tmp_path / "02_the_loop.ipynb").write_text("mine")
    check_lab(tmp_path, "--folder", str(tmp_path))
    assert edited.read_text() == "mine"


@pytest.mark.install
def test_the_wheel_works_outside_the_checkout(tmp_path):
    def uv(*arguments):
        subprocess.run([shutil.which("uv"), *map(str, arguments)], check=True, cwd=ROOT)

    uv("build", "--quiet", "--out-dir", tmp_path)
    uv("venv", "--quiet", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--quiet", "--python", tmp_path / "env", *tmp_path.glob("*.whl"))
    options = {"program": next((tmp_path / "env").glob("[bS]*/companion*")), "cwd": tmp_path}
    assert "84%" in companion("run", **options).stdout
    check_lab(tmp_path / "companion-lessons", **options)
    next((tmp_path / "env").rglob("companion/data/cities.csv")).unlink()
    assert "Missing: data/cities.csv" in companion("verify", **options).stdout
