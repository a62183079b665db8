"""Both readers on real receipts, cropped to the shape that TinyReceiptVQA takes.

    python benchmarks/vqa_crops.py TRUTH.jsonl [--model RELEASE]

TRUTH.jsonl is as for `glimt eval receipt`; its second, fourth, ... receipts are used. Each gives a
crop of its head and one of its sums, placed where the ocr reader found those fields, so a field
that it did not find is not asked for.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from glimt import Receipt, ReceiptReader
from glimt.images import open_image
from glimt.receipt.evaluation import read_labels, score_answers
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH

PARTS = (
    {
        "store": "What is the store name?",
        "address": "What is the store address?",
        "phone": "What is the store phone number?",
    },
    {"total": "What is the total?", "tax": "What is the tax?"},
)
MARGIN = 0.08  # of the text's width


def crops(
    picture: Image.Image, record: Receipt, truth: dict
) -> Iterator[tuple[Image.Image, list[dict]]]:
    """Each crop, with the labelled questions that it can answer."""
    boxes = {field: evidence.box for field, evidence in record.evidence.items()}
    for questions in PARTS:
        asked = {field: boxes[field] for field in questions if field in boxes and truth.get(field)}
        if not asked:
            continue
        left, right = min(box[0] for box in boxes.values()), max(box[2] for box in boxes.values())
        margin = (right - left) * MARGIN
        left, right = max(0, left - margin), min(picture.width, right + margin)
        height = (right - left) * HEIGHT / WIDTH
        first, last = min(box[1] for box in asked.values()), max(box[3] for box in asked.values())
        top = max(0, first - max(height / 20, (height - last + first) / 2))
        rows = [
            {"question": questions[field], "answer": truth[field], "kind": field}
            | {"also": truth.get("also", {}).get(field, [])}
            for field, box in asked.items()
            if box[3] < top + height
        ]
        yield picture.crop((left, top, right, min(picture.height, top + height))), rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("truth", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    readers = {"ocr": ReceiptReader(), "vqa": ReceiptReader(options.model, reader="vqa")}
    answers = {name: [] for name in readers}
    for path, truth in list(read_labels(options.truth))[1::2]:
        for crop, rows in crops(open_image(path), readers["ocr"].read(path), truth):
            for name, reader in readers.items():
                found = reader.ask_many(crop, [row["question"] for row in rows])
                answers[name] += zip(rows, (each.answer for each in found), strict=True)
    for name, pairs in answers.items():
        print(name, json.dumps(score_answers(pairs)))


if __name__ == "__main__":
    main()
