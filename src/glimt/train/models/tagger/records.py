"""The user's corrected records (`--data`), with their pictures as our own OCR reads them."""

import functools
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from decimal import InvalidOperation
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich.progress import track

from glimt import images, releases
from glimt.errors import GlimtError, InputError
from glimt.jsonl import read_rows
from glimt.ocr.detection import RotatedBox
from glimt.ocr.lines import Line
from glimt.ocr.recognition import Glyph
from glimt.receipt.parsing.layout import arrange
from glimt.receipt.parsing.parts import rows_of_parts
from glimt.receipt.parsing.scanner import Scanner
from glimt.train.checkpoints import write_atomically
from glimt.train.data import unusable
from glimt.train.metrics import console
from glimt.train.models.tagger.targets import Example, from_record

#: Beside a file of records, as it holds the receipts' text. A file is named by picture and reader.
CACHE = ".glimt-ocr"


def read_records(paths: Iterable[Path]) -> list[Example]:
    """Each path is a JSON Lines file, or a folder with a `labels.jsonl`."""
    scanner, examples = Scanner(), []
    for path in paths:
        file = path / "labels.jsonl" if path.is_dir() else path
        for line, record in track(
            read_rows(file, ["image"]), "Reading", console=console, transient=True
        ):
            if record.get("error"):
                continue
            try:
                pages = cached_pages(scanner, line.resolve(record["image"]), file.parent / CACHE)
                example = _example(scanner, pages, record)
            except GlimtError as error:
                raise line.error(unusable(error)) from None
            except (ValueError, TypeError, KeyError, AttributeError, InvalidOperation):
                raise line.error(
                    "has a value that is not written as in a receipt's record"
                ) from None
            examples += [example] * bool(example.features.words)
    return examples


def _example(scanner: Scanner, pages: list[list[Line]], record: Mapping[str, Any]) -> Example:
    """A record with a `part` is of that receipt, as `glimt receipt` divides the file."""
    if not record.get("part"):
        rows = [row for number, lines in enumerate(pages, 1) for row in arrange(lines, number)]
        return from_record(rows, record)
    parts = rows_of_parts(pages, scanner.parser())
    if not 1 <= record["part"] <= len(parts):
        raise InputError(f"There is no part {record['part']}: the file has {len(parts)}.")
    return from_record(parts[record["part"] - 1], record)


def cached_pages(scanner: Scanner, picture: Path, cache: Path) -> list[list[Line]]:
    """The lines of each page, which are read again only by another recogniser."""
    content = images.load(picture)
    file = cache / f"{images.digest(content)}.{_reader()}.json"
    if not file.exists():
        pages = [[astuple(line) for line in lines] for lines in scanner.pages(content)[0]]
        try:
            cache.mkdir(mode=0o700, exist_ok=True)
            (cache / ".gitignore").write_text("*\n", "utf-8")
            for older in cache.glob(f"{images.digest(content)}.*json"):
                older.unlink(missing_ok=True)
            write_atomically(file, json.dumps(pages).encode())
        except OSError as error:
            raise GlimtError(f"Its text can't be kept in {cache}: {error.strerror}.") from None
    return [
        [Line(RotatedBox(*box), tuple(Glyph(*glyph) for glyph in glyphs)) for box, glyphs in lines]
        for lines in json.loads(file.read_bytes())
    ]


@functools.cache
def _reader() -> str:
    """Stands for this version of glimt, with its recognisers."""
    manifests = (releases.BUNDLED / name / "manifest.json" for name in ("ppocr", "hangul"))
    identity = b"".join([version("glimt").encode(), *map(Path.read_bytes, manifests)])
    return f"{zlib.crc32(identity):08x}"
