"""What the benchmarks share."""

import subprocess
import sys
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at its peak


def python(*arguments: object) -> Cost:
    """Of a new process, measured from a small one. It may fail, if it prints its rows."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "done = subprocess.run(sys.argv[1:], capture_output=True);"
        "assert not done.returncode or done.stdout, done.stderr;"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3)"
    )
    line = [sys.executable, "-c", script, sys.executable, *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(line).split()))
