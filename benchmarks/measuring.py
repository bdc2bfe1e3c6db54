"""What the benchmarks share: timing a call or a whole command, and writing a table."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def timed(function, *arguments, **keywords):
    """The function's answer, and the seconds that it took."""
    start = time.perf_counter()
    answer = function(*arguments, **keywords)
    return answer, time.perf_counter() - start


def run_command(*arguments, env=None):
    """Run `stratune` in a new process, whose peak resident size and CPU time are sampled every 20 ms."""
    start, peak, cpu = time.perf_counter(), 0, 0
    command = [sys.executable, "-m", "stratune", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=env)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, peak / 1e6, cpu)


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
