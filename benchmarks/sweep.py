"""How a sweep scales, against a scripted loopback server: python -m benchmarks.sweep"""

import gc
import io
import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context

import psutil

from benchmarks.loopback import Reply, completion, listen
from benchmarks.results_file import machine
from companion import connect
from companion.examples import calculator
from companion.lab.questions import Question
from companion.lab.sweep import sweep


def measure(trials: int, workers: int, latency: float) -> tuple[float, float]:
    """The seconds that a sweep takes, and the megabytes by which the process grows."""

    def respond(method: str, path: str, body: bytes) -> Reply:
        time.sleep(latency)
        return completion(json.loads(body), ("calculator", {"expression": "1 + 1"}))

    questions = [Question(f"What is {number} + 1?", "calculator") for number in range(trials // 5)]
    with listen(respond) as url, tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        model = connect(f"{url}/v1", "scripted")
        sweep(model, [calculator], questions[:8], workers=workers, folder=folder)  # so that imports are not counted
        gc.collect()
        memory, started = psutil.Process().memory_info().rss, time.perf_counter()
        table = sweep(model, [calculator], questions, temperatures=[1], workers=workers, folder=folder)
        seconds, grown = time.perf_counter() - started, psutil.Process().memory_info().rss - memory
    if table.correct.sum() != trials:
        raise RuntimeError("Some trials failed, so these figures would mean nothing.")
    return seconds, grown / 1e6


def main() -> None:
    plans = [(80, 1, 0.1), (80, 8, 0.1), (1_000, 1, 0), (10_000, 1, 0)]
    # A new process for each, or one sweep would reuse the memory that another had freed.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        one, eight, small, large = (pool.submit(measure, *plan).result() for plan in plans)
    print(machine())
    print(f"80 trials at 100 ms: 1 worker {one[0]:.1f} s, 8 workers {eight[0]:.1f} s, ratio {one[0] / eight[0]:.1f}")
    for name, few, many in zip(("seconds", "MB"), small, large, strict=True):
        print(f"{name}: 1,000 trials {few:.1f}, 10,000 trials {many:.1f}, ratio {many / few:.1f}")


if __name__ == "__main__":
    main()
