"""Time and memory of `glimt report` on tables of 2,000 and of 20,000 receipts.

    python benchmarks/report.py

A tenth of the rows are second photos, and a tenth are card slips. In the pile of like receipts all
have one day and one total, which is the hardest case for finding duplicates.
"""

import csv
import datetime
import random
import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import command

COUNTS = 2000, 20_000
COLUMNS = "image", "store", "date", "time", "currency", "total", "tax", "items", "number", "card"


def rows(count: int, alike: bool) -> Iterator[list[object]]:
    rng = random.Random(0)
    stores = ["".join(rng.choices(string.ascii_uppercase, k=12)) for _ in range(count // 10)]
    for number in range(count * 8 // 10):
        day = datetime.date(2025, 1, 1) + datetime.timedelta(0 if alike else rng.randrange(365))
        clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}"
        cents = 250 if alike else rng.randrange(100, 20_000)
        sale = rng.choice(stores), day, clock, "EUR", f"{cents / 100:.2f}"
        yield [f"{number}.jpg", *sale, f"{cents / 626:.2f}", 3, number, ""]
        if number % 8 == 0:
            yield [f"{number}-again.jpg", *sale, "", 3, number, ""]
            yield [f"{number}-slip.jpg", *sale, "", 0, f"S{number}", "4242"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table, book = Path(scratch, "receipts.csv"), Path(scratch, "receipts.xlsx")
        for alike in (False, True):
            for count in COUNTS:
                with table.open("w", newline="") as file:
                    csv.writer(file).writerows([COLUMNS, *rows(count, alike)])
                for output in ([], ["--output", book, "--force"])[: 2 - alike]:
                    seconds, megabytes = command("report", table, "--by", "month,store", *output)
                    case = f"{count}{' like' * alike} receipts{', to a workbook' * bool(output)}"
                    print(f"{case}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
