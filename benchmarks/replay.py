"""Time each lesson's replay, kernel start included, and the commands that people wait for."""

import shutil
import subprocess
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.summary import table
from scripts import lessons


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return median(taken)


def main() -> None:
    times = {lesson.stem: seconds(partial(lessons.run, lesson, extras=False)) for lesson in lessons.LESSONS}
    times["all lessons"] = sum(times.values())
    program = shutil.which("companion", path=sysconfig.get_path("scripts")) or "companion"
    for command in ("--help", "run", "verify"):
        start = partial(subprocess.run, [program, command], check=True, capture_output=True)
        times[f"`companion {command}`"] = seconds(start, repeats=3)
    print(table(["", "Seconds"], ([name, f"{taken:.2f}"] for name, taken in times.items())))


if __name__ == "__main__":
    main()
