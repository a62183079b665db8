"""Writes the unseen synthetic receipts that TinyReceiptVQA's model card is measured on.

    python benchmarks/vqa_receipts.py FOLDER
    glimt eval vqa FOLDER/phone-address.jsonl

phone-address.jsonl   the first 2,000 questions of those two families, on receipts as in training
others.jsonl          the other families' questions about the first 1,000 of those receipts
compact.jsonl         2,000 phone and address questions as in the published card: compact receipts,
                      with only its mild changes of contrast, brightness and sharpness

No training run has these seeds. The pictures depend on the installed fonts.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from PIL import Image

from glimt.synth.receipt import Generator, Receipt
from glimt.synth.rng import Rng
from glimt.train.models.receipt.batches import QUESTIONS, as_seen, degraded
from glimt.train.models.receipt.wear import retouch

SEED = 2**40
FAMILIES, COUNT, OTHER_RECEIPTS = ("phone", "address"), 2000, 1000


def mixed() -> Iterator[Receipt]:
    generator, rng, noise = Generator(SEED), Rng(SEED + 1), torch.Generator().manual_seed(SEED)
    while True:
        yield as_seen(degraded(rng, generator.sample(QUESTIONS)), noise)


def compact() -> Iterator[Receipt]:
    generator, rng = Generator(SEED + 2), Rng(SEED + 3)
    while True:
        receipt = generator.sample(QUESTIONS, compact=True)
        yield replace(receipt, image=retouch(rng, receipt.image))


def write(folder: Path, name: str, receipts: Iterator[Receipt]) -> tuple[list[str], list[str]]:
    """Saves the pictures. Gives the rows of the two families, and those of the others."""
    chosen, others = [], []
    for index, receipt in enumerate(receipts):
        image = f"{name}-{index:04}.png"
        Image.fromarray(receipt.image).save(folder / image, compress_level=1)
        for each in receipt.questions:
            row = {"image": image, "question": each.text, "answer": each.answer}
            line = json.dumps(row | {"family": each.family, "target": each.target}) + "\n"
            if each.family in FAMILIES:
                chosen.append(line)
            elif index < OTHER_RECEIPTS:
                others.append(line)
        if len(chosen) >= COUNT:
            break
    return chosen[:COUNT], others


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True)
    files = dict(zip(("phone-address", "others"), write(folder, "mixed", mixed()), strict=True))
    files["compact"], _ = write(folder, "compact", compact())
    for name, lines in files.items():
        (folder / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
