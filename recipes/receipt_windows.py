"""Cuts labelled receipts into windows with questions, for `glimt train receipt --data OUT`.

    python recipes/receipt_windows.py RECORDS.jsonl OUT

RECORDS.jsonl is as for `glimt train tagger --data`. A field is asked only where the ocr reader
agrees with its label, as that places it. A window that holds it is taught the value, and one that
prints nothing like it is taught that it is not there.
"""

import argparse
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from rapidfuzz import fuzz

from glimt import Receipt, images
from glimt.jsonl import read_rows
from glimt.ocr.detection import main_direction
from glimt.ocr.lines import Line
from glimt.receipt.operations import ABSENT
from glimt.receipt.parsing.parts import read_parts
from glimt.receipt.parsing.scanner import Scanner
from glimt.receipt.record import as_text
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.synth.receipt.facts import uncopied
from glimt.synth.receipt.phrasing import phrase
from glimt.synth.receipt.tasks import target
from glimt.synth.rng import Rng
from glimt.train.models.tagger.records import CACHE, cached_pages

#: The record's fields: the model's name for each, its family, and the key of its wordings.
ASKED = {
    "store": ("store", "store", "store.identity"),
    "address": ("addr", "address", "addr.identity"),
    "phone": ("phone", "phone", "phone.identity"),
    "total": ("total", "other", "total"),
    "subtotal": ("subtotal", "other", "subtotal"),
    "tax": ("tax", "other", "tax"),
}
NARROWEST_CHARACTER = 7.5  # pixels of a window
UNANSWERED_KEPT = 0.4  # of the windows that answer nothing


def key(text: object) -> str:
    return re.sub(r"[\W_]", "", str(text).casefold())


def answers(record: Receipt, label: dict) -> dict[str, str | None]:
    """The values that reader and label agree on. None is for one that the receipt doesn't print."""
    agreed = {}
    for field in ASKED.keys() & label.keys():
        value = as_text(getattr(record, field))
        names = [label[field], *label.get("also", {}).get(field, [])]
        is_sum = field == "tax" and len(record.taxes) > 1
        if value is None and label[field] is None:
            agreed[field] = None
        elif value and value.isascii() and field in record.evidence and not is_sum:
            agreed |= {field: value} if key(value) in map(key, filter(None, names)) else {}
    return dict(sorted(agreed.items()))


def windows(rng: Rng, lines: list[Line]) -> Iterator[np.ndarray]:
    """Affine maps from the picture to each window."""
    angle = main_direction([line.strip for line in lines])
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    long = [line for line in lines if len(line.glyphs) > 3]
    ends = np.array([line.strip.point(along, 0.5) for line in long for along in (0, 1)]) @ turn.T
    (left, top), (right, bottom) = np.percentile(ends, [2, 98], axis=0)
    character = np.median([line.strip.length / len(line.glyphs) for line in long])
    start = top - rng.uniform(0.05, 0.2) * (right - left)
    while start < bottom:
        scale = WIDTH * rng.uniform(0.8, 0.92) / (right - left)
        if character * scale < NARROWEST_CHARACTER:
            return
        shift = [WIDTH / 2 - scale * (left + right) / 2, -scale * start]
        yield np.column_stack([scale * turn, shift])
        start += rng.uniform(0.15, 0.4) * HEIGHT / scale


def taught(
    window: np.ndarray, lines: list[Line], record: Receipt, values: dict[str, str | None]
) -> dict[str, str]:
    def down(x: float, y: float) -> float:
        return window[1] @ (x, y, 1)

    shown = [key(each.text) for each in lines if -15 < down(*each.strip.point(0.5, 0.5)) < 335]
    replies = {}
    for field, value in values.items():
        if value is None:
            replies[field] = ABSENT
            continue
        left, top, right, bottom = record.evidence[field].box
        first, last = sorted(down(*place) for place in ((left, top), (right, bottom)))
        if first > 0 and last < HEIGHT:
            replies[field] = value
        elif (last < 0 or first > HEIGHT) and not any(
            fuzz.partial_ratio(key(value), text) > 80 for text in shown if len(text) > 2
        ):
            replies[field] = ABSENT
    return replies


def rows(rng: Rng, name: str, replies: dict[str, str]) -> Iterator[dict]:
    """Two wordings of each question with an answer, and one of each without."""
    for field, answer in replies.items():
        written, family, wording = ASKED[field]
        for _ in range(1 if answer == ABSENT else 2):
            yield {
                "image": name,
                "question": phrase(rng, wording, rng.one("en|en|ko")),
                "answer": answer,
                "family": family,
                "target": target(written, None, "identity", uncopied(answer)).text,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("records", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    rng, scanner, labels = Rng(0), Scanner(), []
    for row, label in read_rows(options.records, ["image"]):
        path = row.resolve(label["image"])
        pages = cached_pages(scanner, path, options.records.parent / CACHE)
        records = read_parts(pages, scanner.parser())
        if len(pages) > 1 or len(records) > 1 or len(pages[0]) < 8:
            continue
        gray = np.asarray(images.on_paper(images.open_image(path)).convert("L"))
        values = answers(records[0], label)
        for window in windows(rng, pages[0]):
            replies = taught(window, pages[0], records[0], values)
            if not replies or (
                set(replies.values()) == {ABSENT} and rng.random() > UNANSWERED_KEPT
            ):
                continue
            large = cv2.warpAffine(gray, 2 * window, (2 * WIDTH, 2 * HEIGHT), borderValue=255)
            name = f"{len(labels)}.jpg"
            Image.fromarray(large).reduce(2).save(options.out / name, quality=92)
            labels += rows(rng, name, replies)
    text = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in labels)
    (options.out / "labels.jsonl").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
