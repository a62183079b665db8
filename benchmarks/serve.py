"""`glimt serve` under load on loopback, beside the commands on the same inputs.

    python benchmarks/serve.py [--requests 1000] [--clients 16] [--queue 32] [--formulas FOLDER]

The commands' rows are the right answers, and their time, less their start-up, is the baseline.
Each request has a file name of its own, so an answer that reached the wrong client would show.
Memory and CPU time are read from /proc, so this needs Linux.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx

EXAMPLES = Path(__file__).parents[1] / "examples"
GLIMT = [sys.executable, "-m", "glimt"]
QUESTIONS = ("What is the total?", "What is the store name?", "가게 전화번호는 무엇입니까?")
SHARES = {"formula": 0.8, "receipt": 0.1, "ask": 0.1}
BAD_SHARE = 0.1


@dataclass(frozen=True)
class Call:
    command: str
    path: Path
    question: str | None


def make_calls(count: int, formulas: list[Path], folder: Path) -> list[Call]:
    """A tenth of the files are empty, cut short or no picture at all."""
    rng = random.Random(0)
    receipts = sorted(EXAMPLES.glob("*.jpg"))
    calls = []
    for number in range(count):
        [command] = rng.choices(list(SHARES), list(SHARES.values()))
        content = rng.choice(formulas if command == "formula" else receipts).read_bytes()
        if rng.random() < BAD_SHARE:
            content = rng.choice([b"", content[:100], rng.randbytes(50_000)])
        (path := folder / f"picture-{number}").write_bytes(content)
        # Bytes after a JPEG's end make it a new picture to `glimt ask`, which remembers records.
        if command == "ask" and content.startswith(b"\xff\xd8"):
            path.write_bytes(content + path.name.encode())
        calls.append(Call(command, path, rng.choice(QUESTIONS) if command == "ask" else None))
    return calls


def run_command(command: str, calls: list[Call]) -> tuple[list[dict], float, float]:
    """Its rows, its seconds and its CPU seconds."""
    folder = calls[0].path.parent
    arguments = [call.path.name for call in calls]
    if command == "ask":
        rows = ({"image": call.path.name, "question": call.question} for call in calls)
        (folder / "batch.jsonl").write_text("\n".join(map(json.dumps, rows)))
        arguments = ["--batch", "batch.jsonl"]
    before = os.times()
    done = subprocess.run([*GLIMT, command, "--json", *arguments], cwd=folder, capture_output=True)
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    return list(map(json.loads, done.stdout.splitlines())), after.elapsed - before.elapsed, cpu


def baseline(calls: list[Call]) -> tuple[dict[str, dict], float, float]:
    """Start-up is what a command takes for two files that it can't read."""
    expected, seconds, cpu_seconds = {}, 0.0, 0.0
    for command in SHARES:
        own = [call for call in calls if call.command == command]
        missing = [Call(command, own[0].path.with_name(name), "Total?") for name in "ab"]
        _, idle, idle_cpu = run_command(command, missing)
        rows, taken, cpu = run_command(command, own)
        expected |= {row["image"]: row for row in rows}
        seconds, cpu_seconds = seconds + taken - idle, cpu_seconds + cpu - idle_cpu
    return expected, seconds, cpu_seconds


def send(client: httpx.Client, call: Call, expected: dict) -> list[str]:
    """What came of each try."""
    outcomes = []
    while True:
        response = client.post(
            f"/v1/{call.command}",
            files={"image": (call.path.name, call.path.read_bytes())},
            data={"question": call.question} if call.question else {},
        )
        if response.status_code != 503:
            break
        outcomes.append("told to retry")
        time.sleep(int(response.headers["Retry-After"]))
    if expected["error"]:
        is_right = (response.status_code, response.json()) == (422, {"error": expected["error"]})
        return [*outcomes, "refused with the command's cause" if is_right else "WRONG"]
    is_right = response.json() == ([expected] if call.question else expected)
    return [*outcomes, "the command's row" if is_right else "WRONG"]


def usage(pid: int) -> tuple[float, float]:
    """A process's CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--queue", default="32", help="below --clients, the server is overloaded")
    parser.add_argument("--formulas", type=Path, help="a folder of PNG files; else the example")
    options = parser.parse_args()

    formulas = sorted(options.formulas.rglob("*.png")) if options.formulas else []
    with tempfile.TemporaryDirectory() as folder:
        calls = make_calls(options.requests, formulas or [EXAMPLES / "formula.png"], Path(folder))
        expected, command_seconds, command_cpu = baseline(calls)
        serve = [*GLIMT, "serve", "--port", "0", "--queue", options.queue]
        server = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        try:
            address = server.stdout.readline().decode().strip()
            client = httpx.Client(base_url=address, timeout=600, trust_env=False)
            client.get("/healthz").raise_for_status()
            outcomes, megabytes = Counter(), []
            start, start_cpu = time.perf_counter(), usage(server.pid)[0]
            with ThreadPoolExecutor(options.clients) as pool:
                for tries in pool.map(lambda c: send(client, c, expected[c.path.name]), calls):
                    outcomes.update(tries)
                    megabytes.append(usage(server.pid)[1])
            seconds, cpu = time.perf_counter() - start, usage(server.pid)[0] - start_cpu
        finally:
            server.terminate()
            server.wait()

    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    quarters = [megabytes[len(calls) * part // 4 - 1] for part in range(1, 5)]
    print("MB after each quarter:", ", ".join(f"{each:.0f}" for each in quarters))
    served, commanded = len(calls) / seconds, len(calls) / command_seconds
    print(f"a second: {served:.1f} served, {commanded:.1f} by the commands")
    print(f"throughput: {command_seconds / seconds:.0%} of the commands'")
    print(f"by the server's own CPU time: {command_cpu / cpu:.0%}")
    sys.exit(bool(outcomes["WRONG"]))


if __name__ == "__main__":
    main()
