import json
import re
import shutil
import subprocess
import sys
import time

import pytest
import typst
from formulas import QUADRATIC, picture, spelt, write_scripted
from PIL import Image


def test_one_picture(glimt, examples, tmp_path):
    done = glimt("formula", examples / "formula.png", "--preview", tmp_path / "seen.png")
    assert (done.returncode, done.stdout, done.stderr) == (0, QUADRATIC + "\n", "")
    assert Image.open(tmp_path / "seen.png").size == picture().size


def test_standard_input_as_latex(glimt, examples):
    done = glimt("formula", "-", "--to", "latex", stdin=(examples / "formula.png").read_bytes())
    assert done.stdout == "x = \\frac{-b \\pm \\sqrt{b^2 - 4ac}}{2a}\n"


def test_bad_inputs_stop_nothing_and_keep_their_place(glimt, examples, tmp_path):
    folder = tmp_path / "내 수식 folder"
    (folder / "deep").mkdir(parents=True)
    for name in ("a.png", "deep/no suffix", ".hidden.png"):
        shutil.copy(examples / "formula.png", folder / name)
    (folder / "b.png").touch()
    (folder / "notes.txt").write_text("not a picture")
    done = glimt(
        "formula",
        "gone.png",
        folder.name,
        "--json",
        cwd=tmp_path,
        env={"PYTHONIOENCODING": "ascii"},
    )
    assert [
        (row["image"].removeprefix(folder.name), row["typst"], row["error"]) for row in done.rows
    ] == [
        ("gone.png", None, "The file does not exist."),
        ("/a.png", QUADRATIC, None),
        ("/b.png", None, "The file is empty."),
        ("/deep/no suffix", QUADRATIC, None),
    ]
    assert len({tuple(row) for row in done.rows}) == 1
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "4 done, 2 failed.")


def test_a_box_on_a_pdf_page(glimt, tmp_path):
    source = "#set page(width: 300pt, height: 200pt, margin: 20pt)\nOne#pagebreak()"
    source += f"Words above.#place(dy: 60pt)[$ {QUADRATIC} $]"
    (tmp_path / "paper.pdf").write_bytes(typst.compile(source.encode()))
    assert (
        glimt("formula", tmp_path / "paper.pdf", "--page", 2, "--box", "10,60,290,130").stdout
        == QUADRATIC + "\n"
    )


def test_text_that_does_not_compile_is_printed_harmlessly_with_a_warning(glimt, examples, tmp_path):
    done = glimt(
        "formula",
        examples / "formula.png",
        "--model",
        write_scripted(tmp_path, spelt("frac(\x1b[2J")),
    )
    assert (done.returncode, done.stdout) == (0, "frac(\\x1b[2J\n")
    assert "warning: The formula does not compile" in done.stderr


def test_a_preview_never_replaces_the_picture(glimt, examples, tmp_path):
    shot = shutil.copy(examples / "formula.png", tmp_path)
    assert "overwrite" in glimt("formula", shot, "--preview", shot).stderr


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xclip")), reason="needs Xvfb and xclip"
)
def test_clipboard_in_and_out(glimt, examples):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE
    ) as screen:
        try:
            env = {"DISPLAY": ":" + screen.stdout.readline().decode().strip()}
            xclip = ["xclip", "-display", env["DISPLAY"], "-selection", "clipboard"]
            assert "holds no picture" in glimt("formula", "--clipboard", env=env).stderr
            subprocess.run([*xclip, "-t", "image/png", examples / "formula.png"], check=True)
            time.sleep(0.3)
            assert glimt("formula", "--clipboard", "--copy", env=env).stdout == QUADRATIC + "\n"
            assert subprocess.check_output([*xclip, "-o"]).decode() == QUADRATIC
        finally:
            screen.terminate()


def test_eval(glimt, examples, tmp_path):
    shutil.copy(examples / "formula.png", tmp_path)
    truths = {"right": "x = (-b ± sqrt(b^2 - 4a c))/(2a)", "wrong": "x = 1"}
    rows = [
        json.dumps({"image": "formula.png", "typst": truth, "subset": name})
        for name, truth in truths.items()
    ]
    (tmp_path / "truth.jsonl").write_text("\ufeff" + "\r\n\r\n".join(rows), "utf-8")
    done = glimt("eval", "formula", tmp_path / "truth.jsonl", "--json")
    assert {row["subset"]: row["content_match"] for row in done.rows} == {
        "right": 1,
        "wrong": 0,
        "overall": 0.5,
    }
    (tmp_path / "truth.jsonl").write_text(rows[0] + '\n{"image": "formula.png", "typst": "frac("}')
    assert "Line 2" in glimt("eval", "formula", tmp_path / "truth.jsonl").stderr


def test_one_formula_loads_no_slow_library(examples, tmp_path):
    def run(path):
        line = [sys.executable, "-X", "importtime", "-m", "glimt", "formula", path, "--to", "typst"]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    done = run(examples / "formula.png")
    assert (done.returncode, done.stdout) == (0, QUADRATIC + "\n")
    assert not re.search(
        r"\| +(rich|pydantic|rapidfuzz|glimt\.receipt)$", done.stderr, re.MULTILINE
    )
    (tmp_path / "empty.png").touch()
    failed = run(tmp_path / "empty.png")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "empty.png: The file is empty." in failed.stderr
