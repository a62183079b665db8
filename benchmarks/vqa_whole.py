"""The question model on whole real receipts: the store, phone, total and tax of each.

    python benchmarks/vqa_whole.py TRUTH.jsonl [--model RELEASE] [--half 1|2]

TRUTH.jsonl is as for `glimt eval receipt`. The first half is its first, third, ... receipts. Where
a receipt prints no such field, only null is right; the second line leaves those questions out.
"""

import argparse
import json
from pathlib import Path

from glimt import ReceiptReader
from glimt.receipt.evaluation import read_labels, score_answers

QUESTIONS = {
    "store": "What is the store name?",
    "phone": "What is the store phone number?",
    "total": "What is the total?",
    "tax": "What is the tax?",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("truth", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--half", type=int, choices=(1, 2), default=2)
    options = parser.parse_args()
    reader, pairs = ReceiptReader(options.model, reader="vqa"), []
    for path, truth in list(read_labels(options.truth))[options.half - 1 :: 2]:
        rows = [
            {"question": question, "answer": truth[field], "kind": field}
            | {"also": truth.get("also", {}).get(field, [])}
            for field, question in QUESTIONS.items()
            if field in truth
        ]
        answers = reader.ask_many(path, [row["question"] for row in rows])
        pairs += zip(rows, (each.answer for each in answers), strict=True)
    print("all", json.dumps(score_answers(pairs)))
    print("printed", json.dumps(score_answers([p for p in pairs if p[0]["answer"] is not None])))


if __name__ == "__main__":
    main()
