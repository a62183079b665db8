"""However the command is cut short, running it again gives the file of an unbroken run."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import till
from formulas import encoded, picture


@pytest.fixture(scope="module")
def pile(tmp_path_factory, glimt):
    folder = tmp_path_factory.mktemp("pile")
    for number in range(100):
        picture(f"x^{number} + frac(y, 2)").save(folder / f"{number:03}.png")
    (folder / "050.png").write_bytes(b"broken")
    return folder, glimt("formula", folder, "--json").stdout


def start(*arguments, **options):
    command = [sys.executable, "-m", "glimt", "formula", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for_rows(path, process):
    while not (path.exists() and path.stat().st_size):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal(how, pile, glimt, tmp_path):
    (folder, expected), path = pile, tmp_path / "results.jsonl"
    with start(folder, "--output", path) as process:
        wait_for_rows(path, process)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read()
    assert len(path.read_text()) < len(expected)
    done = glimt("formula", folder, "--output", path)
    assert (path.read_text(), done.returncode) == (expected, 1)
    assert done.stderr.endswith("from an earlier run), 1 failed.\n")


def test_after_a_full_disk(pile, glimt, tmp_path):
    (folder, expected), path = pile, tmp_path / "results.jsonl"
    with start(
        folder,
        "--output",
        path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    ) as process:
        assert "can't be written" in process.stderr.read()
    assert path.read_text().endswith("}\n")
    glimt("formula", folder, "--output", path)
    assert path.read_text() == expected


def test_parquet_resumes_too(pile, glimt, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    (folder, expected), path = pile, tmp_path / "results.parquet"
    glimt("formula", folder / "000.png", "--output", path)
    assert "(1 from an earlier run)" in glimt("formula", folder, "--output", path).stderr
    rows = [
        row | {key: json.loads(row[key]) for key in ("warnings", "doubts", "box", "alternatives")}
        for row in parquet.read_table(path).to_pylist()
    ]
    assert rows == [json.loads(line) for line in expected.splitlines()]
    assert [file.name for file in tmp_path.iterdir()] == [path.name]
    path.write_bytes(b"mine")
    assert "left alone" in glimt("formula", folder, "--output", path).stderr


def test_ray_gives_the_plain_results_even_when_a_worker_is_killed(pile, tmp_path):
    pytest.importorskip("ray")
    psutil = pytest.importorskip("psutil")
    (folder, expected), path = pile, tmp_path / "results.jsonl"
    with start(*[folder] * 3, "--output", path, "--ray", "local") as process:
        wait_for_rows(path, process)
        family = psutil.Process(process.pid).children(recursive=True)
        actors = [child for child in family if "_Actor" in " ".join(child.cmdline())]
        os.kill(actors[0].pid, signal.SIGKILL)
        assert len(path.read_text()) < 2 * len(expected)
        assert process.stderr.read().endswith("300 done, 3 failed.\n")
    assert path.read_text() == expected * 3


def test_ctrl_c_does_not_wait_for_a_long_file(tmp_path):
    page = till.picture(till.CAFE * 6).convert("1")
    (tmp_path / "a.pdf").write_bytes(till.pdf(till.CAFE))
    (tmp_path / "b.tif").write_bytes(
        encoded(page, "TIFF", save_all=True, append_images=[page] * 49)
    )
    command = [sys.executable, "-m", "glimt", "receipt", tmp_path, "-o", tmp_path / "all.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for_rows(tmp_path / "all.jsonl", process)
        process.send_signal(signal.SIGINT)
        try:
            assert (process.wait(10), process.stderr.read()) == (130, "")
        finally:
            process.kill()


def test_ctrl_c_during_an_import_is_quiet(tmp_path, glimt):
    (tmp_path / "cv2.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt:\n    raise ImportError('as compiled modules do')"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = glimt("receipt", "a.png", env={"PYTHONPATH": path})
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize(
    "arguments", [["--version"], ["formula", "examples/formula.png", "--json"]]
)
def test_a_full_standard_output_is_one_sentence(arguments, examples):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "glimt", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, cwd=examples.parent)
    assert (done.returncode, done.stderr) == (1, b"glimt: No space left on device.\n")
