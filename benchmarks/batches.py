"""Time and memory of `glimt formula FOLDER --output FILE` on 500 and on 5,000 pictures.

    python benchmarks/batches.py

Every picture is another formula, so that no cache can hide growth.
"""

import tempfile
from pathlib import Path

from measure import command

from glimt.formula.compiler import render

COUNTS = 500, 5000


def main() -> None:
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in COUNTS:
            folder = Path(scratch, str(count))
            folder.mkdir()
            for index in range(count):
                (folder / f"{index}.png").write_bytes(
                    render(f"x_{index % 7} = frac({1000 + index}, n)", "png")
                )
            seconds, megabytes = command("formula", folder, "--output", f"{folder}.jsonl")
            print(f"{count} pictures: {seconds:.1f} s, {megabytes:.0f} MB")
            figures.append((seconds / count, megabytes))
    (few_time, few_memory), (many_time, many_memory) = figures
    print(f"time a picture {many_time / few_time:.2f}x, memory {many_memory / few_memory:.2f}x")


if __name__ == "__main__":
    main()
