import json

import httpx2
import pytest

from benchmarks.__main__ import main
from benchmarks.contenders import CONTENDERS, SAMPLING, Setup
from benchmarks.loopback import Meter, completion, listen, refusal
from benchmarks.parts import PARTS
from benchmarks.results_file import read
from benchmarks.summary import summarise
from companion.studies.tasks import SYSTEM

LIBRARY = PARTS["development"][0]
MODULES = {"pydantic-ai": "pydantic_ai", "langchain": "langchain.agents", "openai-agents": "agents"}


def stub(reply, seen):
    def respond(method, path, body):
        if method == "GET":
            return refusal(404, "Not found.")
        seen.append(json.loads(body))
        return completion(seen[-1], reply(seen[-1]))

    return listen(respond)


@pytest.mark.parametrize("name", ["companion", "pydantic-ai", "langchain", "openai-agents", "smolagents"])
def test_every_contender_gets_the_same_terms(name):
    pytest.importorskip(MODULES.get(name, name))
    seen, ran = [], []
    script = iter([("find_member", {"name": "Gareth Pryce"}), "I could not find that member."])
    with stub(lambda request: next(script), seen) as url:
        ask = CONTENDERS[name](Setup(f"{url}/v1", "stub", LIBRARY.tools(ran), 8))
        assert ask(LIBRARY.tasks[7].question) == "I could not find that member."
    first, second = seen
    assert ran == ["find_member"]
    assert "No member was found for" in str(second["messages"])
    assert SAMPLING.items() <= first.items() and "max_completion_tokens" not in first
    assert SYSTEM in str(first["messages"][0])
    described = {entry["function"]["description"] for entry in first["tools"]}
    assert described >= {function.__doc__ for function in LIBRARY.functions}


@pytest.mark.parametrize("name", ["pydantic-ai", "langchain", "openai-agents", "smolagents"])
def test_a_peer_that_never_answers_uses_the_whole_cap_and_stops(name):
    pytest.importorskip(MODULES.get(name, name))
    seen = []
    with stub(lambda request: ("get_branch", {"branch": "Eastgate"}), seen) as url:
        ask = CONTENDERS[name](Setup(f"{url}/v1", "stub", LIBRARY.tools([]), 8))
        with pytest.raises(Exception, match="limit|Max turns|max_steps"):
            ask(LIBRARY.tasks[0].question)
    assert len(seen) == 8


def test_the_meter_counts_and_refuses_requests_past_the_cap():
    seen, request = [], {"model": "stub", "messages": []}
    with stub(lambda request: "Hello.", seen) as url, httpx2.Client(base_url=url) as server:
        meter = Meter(server, cap=2)
        with listen(meter) as proxy, httpx2.Client(base_url=proxy) as client:
            statuses = [client.post("/v1/chat/completions", json=request).status_code for _ in range(3)]
    assert (statuses, meter.requests, meter.capped, seen) == ([200, 200, 400], 2, True, [request] * 2)


def test_a_run_is_written_summarised_and_resumed(tmp_path, capsys):
    out, seen = tmp_path / "run.jsonl", []
    with stub(lambda request: "Tokyo.", seen) as url:
        command = [
            "--part",
            "development",
            "--contender",
            "companion",
            "--out",
            str(out),
            "--base-url",
            f"{url}/v1",
        ]
        main([*command, "--model", "stub"])
        header, rows = read(out)
        assert (header["model"], len(rows)) == ("stub", 32)
        assert [row["question"] for row in rows if row["outcome"] == "right"] == [
            "Quick question before I travel: what is the capital of Japan?"
        ]
        assert sum(row["requests"] for row in rows) == sum(request["max_tokens"] > 1 for request in seen)
        shown = capsys.readouterr()
        assert "| companion | 1/32" in shown.out
        assert not any(row[key] in shown.out + shown.err for row in rows for key in ("set", "question"))

        lines = out.read_text(encoding="utf-8").splitlines(keepends=True)
        out.write_text("".join(lines[:-3]), encoding="utf-8")
        with pytest.raises(SystemExit, match="--resume"):
            main([*command, "--model", "stub"])
        with pytest.raises(SystemExit, match="another model"):
            main([*command, "--model", "other", "--resume"])
        main([*command, "--model", "stub", "--resume"])
    assert [row["question"] for row in read(out)[1]] == [row["question"] for row in rows]


def test_a_server_that_does_not_answer_leaves_no_file(tmp_path):
    out = tmp_path / "run.jsonl"
    with (
        listen(lambda *request: refusal(404, "No such model.")) as url,
        pytest.raises(SystemExit, match="'typo'"),
    ):
        main(["--base-url", url, "--model", "typo", "--out", str(out)])
    assert not out.exists()


def test_each_target_is_held_against_the_peer_that_does_best_on_it():
    runs = [("companion", 8, 1, 1, 2), ("langchain", 4, 6, 0, 4), ("smolagents", 2, 4, 4, 9)]
    rows = [
        {"contender": name, "kind": "one call", "outcome": outcome, "requests": 2, "seconds": seconds}
        for name, right, wrong, stopped, seconds in runs
        for outcome in ["right"] * right + ["wrong"] * wrong + ["stopped"] * stopped
    ]
    header = dict.fromkeys(["part", "model", "date", "cpu"], "sample")
    text = summarise(header, rows)
    assert "| companion | 8/10, 80% (49% to 94%) | 1 | 1 | 20 | 20 | 2.5 |" in text
    assert "| Right answers | langchain | at least 2 | 2.00 |" in text
    assert "| Wrong answers | smolagents | at most 0.33 | 0.25 |" in text
    assert "| Seconds per right answer | langchain | at most 0.5 | 0.25 |" in text
    assert "Ratio" not in summarise(header, rows[:-1])
