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
from pathlib import Path

from PIL import Image

from glimt.synth.receipt import Generator, Receipt, augmented
from glimt.synth.rng import Rng

SEED = 2**40
FAMILIES, COUNT, OTHER_RECEIPTS = ("phone", "address"), 2000, 1000


def receipts(seed: int, as_in_the_card: bool) -> Iterator[Receipt]:
    generator, rng = Generator(seed), Rng(seed + 1)
    while True:
        yield augmented(rng, generator.sample(compact=as_in_the_card or None), as_in_the_card)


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
    files = {}
    files["phone-address"], files["others"] = write(folder, "mixed", receipts(SEED, False))
    files["compact"], _ = write(folder, "compact", receipts(SEED + 2, True))
    for name, lines in files.items():
        (folder / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
