"""Run the real `companion` command."""

import shutil
import subprocess
import sysconfig
from contextlib import contextmanager

import psutil

PROGRAM = shutil.which("companion", path=sysconfig.get_path("scripts"))


def companion(*arguments, program=PROGRAM, **options):
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8", timeout=120, **options)


@contextmanager
def started(*arguments, until, program=PROGRAM, **options):
    """Yield the process and the match of `until` in its output, then stop it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "errors": "replace"}
    with psutil.Popen([program, *arguments], **pipes, **options) as process:
        try:
            seen = []
            for line in process.stdout:
                seen.append(line)
                if match := until.search(line):
                    yield process, match
                    return
            raise AssertionError("".join(seen))
        finally:
            children = process.children(recursive=True) if process.poll() is None else []
            for each in [process] * (process.poll() is None) + children * psutil.WINDOWS:
                each.terminate()
            process.communicate(timeout=60)
            assert not psutil.wait_procs(children, timeout=10)[1], "it left processes behind"
