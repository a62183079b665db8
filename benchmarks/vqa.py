"""TinyReceiptVQA's speed beside the model card's own way, in one run.

The card's way is FP32, the encoder once for each question, and the whole prefix again for each
token. Both sides are the full-size network, untrained, writing 24 tokens: the mean of the card's
eight English examples. The bundled model writes its real answers. Needs the `train` extra.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from glimt.images import open_image
from glimt.receipt.vqa.labelled import read_labelled
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.tokenizer import EOS

TOKENS = 24
QUESTIONS = Path(__file__).parents[1] / "examples" / "receipt_questions.jsonl"


def export_untrained(folder: Path, kv_cache: bool) -> None:
    """A release that never ends its output before the limit of `TOKENS`."""
    import torch

    from glimt.train.folders import new_folder
    from glimt.train.models.receipt.data import vocabulary
    from glimt.train.models.receipt.export import export_release
    from glimt.train.models.receipt.network import SIZES, ReceiptNet
    from glimt.train.recipe import ExportOptions

    torch.manual_seed(0)
    net = ReceiptNet(SIZES["full"])
    net.output_bias.data[EOS] = -20
    options = ExportOptions(("fp32", "int8") if kv_cache else ("fp32",), kv_cache)
    with new_folder(folder) as release:
        export_release(net, vocabulary.default(), release, options, calibration_pictures=2)
        config = json.loads((release / "config.json").read_text())
        (release / "config.json").write_text(json.dumps(config | {"max_out_len": TOKENS + 1}))
        (release / "SHA256SUMS").unlink()


def measure(folder: Path, threads: int | None, rounds: int, cpu_time: bool) -> None:
    for name in ("prefix", "cached"):
        if not (folder / name).exists():
            export_untrained(folder / name, kv_cache=name == "cached")
    rows = read_labelled(QUESTIONS)[:8]
    image, questions = open_image(rows[0].image), [row.question for row in rows]
    card = VqaModel(folder / "prefix", "fp32", threads)
    fp32, int8 = (VqaModel(folder / "cached", precision, threads) for precision in ("fp32", "int8"))
    bundled = VqaModel(threads=threads)
    ways = {
        "the card's way": lambda asked: [card.ask(image, [each])[0] for each in asked],
        "KV cache, FP32": lambda asked: fp32.ask(image, asked),
        "KV cache, INT8": lambda asked: int8.ask(image, asked),
        "bundled": lambda asked: bundled.ask(image, asked),
    }

    clock = time.process_time if cpu_time else time.perf_counter
    seconds: dict[tuple[str, int], list[float]] = {}
    for way in ways.values():
        way(questions[:1])  # the first run allocates
    for _ in range(rounds):
        for count in (1, 8):
            for name, way in ways.items():
                start = clock()
                replies = way(questions[:count])
                seconds.setdefault((name, count), []).append(clock() - start)
                if name == "bundled":
                    assert [each.answer for each in replies] == [row.answer for row in rows[:count]]
                else:
                    assert [len(reply.token_ids) for reply in replies] == [TOKENS + 1] * count

    print("| | One question | Eight questions |\n| --- | --- | --- |")
    for name in ways:
        cells = []
        for count in (1, 8):
            own, base = (statistics.median(seconds[way, count]) for way in (name, "the card's way"))
            cells.append(f"{own * 1000:.0f} ms ({base / own:.1f}x)")
        print(f"| {name} | {' | '.join(cells)} |")
    size = sum(path.stat().st_size for path in int8.release.graph_files("int8"))
    print(f"\nThe INT8 graphs take {size / 1e6:.1f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the exports for next time")
    parser.add_argument("--threads", type=int, help="default: the reader's")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        measure(folder, arguments.threads, arguments.rounds, arguments.cpu_time)


if __name__ == "__main__":
    main()
