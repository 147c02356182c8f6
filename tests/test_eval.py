import csv
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

from companion.cli import app
from tests.wire import call, completion

TOOLS = """
from pathlib import Path
from companion import tool

seen = []

@tool
def stock(item: str) -> int:
    "How many are in stock."
    Path("ran").touch()
    seen.append(item)
    return 40 + len(seen)

@tool(side_effect=True)
def order(item: str) -> str:
    Path("ordered").touch()
    return "ok"
"""
QUESTIONS = "question,expected_tool,expected_answer\nTea?,stock,41\nRice?,stock,41\nBuy tea,order,\nHello,,\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("tools.py").write_text(TOOLS, encoding="utf-8")
    Path("questions.csv").write_text(QUESTIONS, encoding="utf-8")


def able(request):
    last = request["body"]["messages"][-1]
    if last["role"] == "tool" or last["content"] == "Hello":
        return completion(f"Well, {last['content']}.")
    return completion(calls=[call("order" if "Buy" in last["content"] else "stock", '{"item": "tea"}')])


def command(server, *options):
    return ["eval", "questions.csv", "--tools", "tools.py", "--base-url", server.url, "--model", "m", *options]


def evaluate(server, *options):
    return CliRunner().invoke(app, command(server, *options), catch_exceptions=False)


def written(out="eval-results"):
    with Path(out, "trials.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row | {"seconds": ""} for row in csv.DictReader(file)]


def test_it_summarises_and_reports_and_runs_no_tool(serve):
    done = evaluate(serve(able), "--temperature", "0", "--temperature", "0.7", "--repeats", "2", "--fail-under", "1")
    assert done.exit_code == 0 and "Sending 12 requests" in done.output and "51% to 100%" in done.output
    assert [row["outcome"] for row in written()] == ["correct"] * 12
    assert Path("eval-results/report.html").read_text("utf-8").count('src="data:image/png') == 4
    assert not Path("ran").exists()


def test_execute_runs_fresh_tools_in_each_trial_but_never_a_write(serve):
    assert evaluate(serve(able), "--execute", "--fail-under", "1", "--workers", "2").exit_code == 0
    assert Path("ran").exists() and not Path("ordered").exists()


def test_repairs_rescue_a_promise_and_their_trials_are_saved_apart(serve):
    def lazy(request):
        return able(request) if "tool_choice" in request["body"] or request["body"]["messages"][1:] else promise

    Path("questions.csv").write_text("question,expected_tool,tools\nHow much tea is in stock?,stock,stock\n", "utf-8")
    promise, server = completion("I will look that up."), serve(lazy)
    for options, outcome in (([], "no call"), (["--repairs"], "correct")):
        evaluate(server, "--execute", *options)
        assert [(row["outcome"], row["source"]) for row in written()] == [(outcome, "live")]


def test_fail_under_and_model_text_stays_text(serve):
    done = evaluate(serve(completion("=SUM(1) <script>alert(1)</script>")), "--fail-under", "0.5")
    assert done.exit_code == 1 and "25.0% is under 50.0%" in done.output
    assert {row["reply"][:5] for row in written()} == {"'=SUM"}
    page = Path("eval-results/report.html").read_text("utf-8")
    assert "<script" not in page and page.count("&lt;script&gt;") == 3


def test_server_errors_fail_the_command_but_not_the_model(serve):
    done = evaluate(serve((401, "wrong key")))
    assert done.exit_code == 1 and "HTTP 401" in done.output and "not scored" in done.output
    assert {(row["outcome"], row["correct"]) for row in written()} == {("server error", "")}


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"questions.csv": QUESTIONS + "More?,stok,\n"}, [], "line 6: there is no tool 'stok'"),
        ({"tools.py": "x = 1"}, [], "has no tools"),
        ({"tools.py": "x = 1\n1 / 0"}, [], "line 2: ZeroDivisionError"),
        ({"tools.py": "def ("}, [], "SyntaxError"),
        ({}, ["--tools", "missing.py"], "missing.py"),
        ({}, ["--fail-under", "90"], "such as 0.9"),
        ({}, ["--max-requests", "3"], "needs 4 requests"),
        ({}, ["--out", "tools.py"], "tools.py"),
        ({}, ["--repairs"], "need --execute"),
    ],
)
def test_bad_input_is_reported_before_any_request(serve, files, options, message):
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    done = evaluate(server := serve(able), *options)
    assert (done.exit_code, server.requests) == (1, []) and message in done.output


def test_a_sweep_killed_half_way_resumes_to_the_same_trials(serve):
    def varied(request):
        return able(request) if request["body"]["seed"] % 2 else completion("No idea.")

    def kill(request):
        child.kill()
        child.wait()
        killed.set()
        return varied(request)

    server, killed, options = serve(*[varied] * 4, kill, varied), threading.Event(), ["--temperature=1", "--repeats=2"]
    program = [sys.executable, "-c", "from companion.cli import main; main()", *command(server, *options)]
    child = subprocess.Popen(program, env=os.environ, stdout=subprocess.DEVNULL)
    assert killed.wait(120)
    assert "4 of 8 trials are saved" in evaluate(server, *options).output
    assert len(server.requests) == 8 + 1
    evaluate(server, *options, "--out", "unbroken")
    assert written() == written("unbroken")
