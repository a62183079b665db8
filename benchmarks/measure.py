"""What the benchmarks share."""

import subprocess
import sys


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a new process, measured from a small one."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start,"
        "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)"
    )
    line = [sys.executable, "-c", script, sys.executable, "-m", "glimt", *map(str, arguments)]
    seconds, megabytes = map(float, subprocess.check_output(line).split())
    return seconds, megabytes
