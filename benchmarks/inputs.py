"""The small and the large inputs of suite.py."""

import csv
import datetime
import math
import random
import string
from collections.abc import Iterator
from pathlib import Path

import pypdfium2
from PIL import Image

from glimt import images

COLUMNS = "image", "store", "date", "time", "currency", "total", "tax", "items", "number", "card"
PHOTO = 12_000_000  # pixels


def halves(folder: Path, count: int) -> dict[str, list[Path]]:
    """So many of the smaller half of its pictures, by pixels, and of the larger."""
    paths = [path for path in folder.rglob("*") if path.suffix in (".png", ".jpg")]
    paths.sort(key=lambda path: (math.prod(Image.open(path).size), path))
    middle = len(paths) // 2
    return {"small": _spread(paths[:middle], count), "large": _spread(paths[middle:], count)}


def pdf_pages(folder: Path, count: int, scratch: Path) -> list[Path]:
    """So many pages of its PDFs, each as a file."""
    files = sorted(folder.rglob("*.pdf"))
    pages = [(file, index) for file in files for index in range(images.count_pages(file))]
    paths = []
    for file, index in _spread(pages, count):
        with pypdfium2.PdfDocument(file) as whole, pypdfium2.PdfDocument.new() as page:
            page.import_pages(whole, [index])
            page.save(path := scratch / f"page-{len(paths)}.pdf")
        paths.append(path)
    return paths


def copied(path: Path, number: int, scratch: Path) -> Path:
    """With other bytes after its end, so that no cache knows it."""
    copy = scratch / f"{path.stem}-copy-{number}{path.suffix}"
    copy.write_bytes(path.read_bytes() + f"\n{number}".encode())
    return copy


def as_photo(path: Path, pixels: int, scratch: Path) -> Path:
    """The picture enlarged to a JPEG of at most so many pixels, in a lamp's light."""
    picture = images.on_paper(images.open_image(path)).convert("RGB")
    picture = picture.point([level * tint // 100 for tint in (95, 92, 85) for level in range(256)])
    zoom = math.sqrt(pixels / math.prod(picture.size))
    photo = scratch / f"{path.stem}-{pixels}.jpg"
    picture.resize([int(side * zoom) for side in picture.size]).save(photo, quality=88)
    return photo


def table(count: int, alike: bool, scratch: Path) -> Path:
    """Of made-up receipts. A tenth are second photos, and a tenth are card slips.

    Those that are `alike` have one day and one total: the hardest case for finding duplicates.
    """
    path = scratch / f"{count}{'-alike' * alike}.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *_rows(count, alike)])
    return path


def _rows(count: int, alike: bool) -> Iterator[list[object]]:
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


def _spread(items: list, count: int) -> list:
    count = min(count, len(items))
    return [items[(2 * at + 1) * len(items) // (2 * count)] for at in range(count)]
