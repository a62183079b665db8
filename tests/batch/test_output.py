"""`--output`: however a run is cut short, running it again gives the file of an unbroken run."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from formulas import picture

from glimt import InputError
from glimt.batch.formats import Csv, JsonLines, inert
from glimt.batch.jobs import Job
from glimt.batch.output import open_output

JSON = JsonLines(("value",))
CSV = Csv(
    ("image", "item", "error"),
    lambda row: [
        [inert(row["image"]), f'"{n}"\n', row["error"] or ""] for n in range(row["value"])
    ],
)
JOBS = [Job(name, name) for name in ("가.png", "=b,.png", "c\udcff.png", "d.png")]


def run(path, layout, jobs=JOBS):
    read = []
    with open_output(path, layout) as output:
        for job in output.remaining(jobs):
            for question in job.questions or [None]:
                read.append(question or job.image)
                asked = {"question": question} if question else {}
                output.write(
                    [
                        {
                            "image": job.image,
                            **asked,
                            "value": 2,
                            "error": "Bad." if job is JOBS[1] else None,
                        }
                    ]
                )
    return read, output


@pytest.mark.parametrize("layout", [JSON, CSV], ids=["json", "csv"])
def test_a_file_cut_at_any_byte_is_made_whole(layout, tmp_path):
    path = tmp_path / "results"
    run(path, layout)
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        run(path, layout)
        assert path.read_bytes() == whole, length


def test_what_is_done_is_skipped_and_still_counted(tmp_path):
    run(tmp_path / "results", JSON, JOBS[:3])
    read, output = run(tmp_path / "results", JSON)
    assert (read, output.skipped, output.skipped_failures) == (["d.png"], 3, 1)


def test_questions_resume_one_by_one_and_standard_input_is_always_new(tmp_path):
    run(tmp_path / "results", JSON, [Job("a", "a", ("one",)), Job("-", b"x")])
    read, _ = run(
        tmp_path / "results", JSON, [Job("a", "a", ("one", "two", "one")), Job("-", b"y")]
    )
    assert read == ["two", "one", "-"]


@pytest.mark.parametrize("layout", [JSON, CSV], ids=["json", "csv"])
@pytest.mark.parametrize(
    "content",
    [
        b"my thesis",
        b"a,b\n1,2\n",
        b"\x89PNG\r\n",
        b"[1]\n",
        b'{"image": "a.png", "typst": "x"}',
        b'{"image": "a.png", "typst": "x"}\n',
        b'{"image": "a",\n"value": 1}',
    ],
)
def test_an_unrelated_file_is_left_alone(layout, content, tmp_path):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(InputError, match="left alone"):
        run(tmp_path / "mine", layout)
    assert (tmp_path / "mine").read_bytes() == content


def test_two_runs_never_share_a_file(tmp_path):
    with open_output(tmp_path / "results", JSON), pytest.raises(InputError, match="Another glimt"):
        run(tmp_path / "results", JSON)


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
        row | {key: json.loads(row[key]) for key in ("warnings", "doubts")}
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
