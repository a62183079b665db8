"""`glimt snip`, on a real X server with a real picker and clipboard."""

import io
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from PIL import Image, ImageGrab

from glimt import FormulaReader, InputError, desktop
from glimt.page.snippet import SnippetReader

SENTENCE = "The sum converges whenever $x < 1$."


def needs(*programs):
    missing = not all(map(shutil.which, programs))
    return pytest.mark.skipif(missing, reason=f"needs {', '.join(programs)}")


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It never happened.")


def pasted():
    done = subprocess.run(["xclip", "-selection", "clipboard", "-o"], capture_output=True)
    return done.stdout.decode(errors="replace")


@pytest.fixture
def notices(tmp_path, monkeypatch):
    """A screen of its own. Gives the arguments of the notifications so far, one to a line."""
    log, sender = tmp_path / "notices", tmp_path / "notify-send"
    log.touch()
    sender.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{log}'")
    sender.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    server = "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 900x400x24"
    with running(*server.split(), stdout=subprocess.PIPE) as screen:
        monkeypatch.setenv("DISPLAY", ":" + screen.stdout.readline().decode().strip())
        yield lambda: log.read_text("utf-8")


def snip(*options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return running(sys.executable, "-m", "glimt", "snip", *options, **pipes)


@needs("Xvfb", "xclip", "maim", "xdotool", "feh")
def test_a_dragged_box_is_copied(notices, typeset, tmp_path):
    screen = Image.new("RGB", (900, 400), "white")
    screen.paste(Image.open(io.BytesIO(typeset(SENTENCE, "png"))), (20, 20))
    screen.paste(Image.open(io.BytesIO(typeset("This is outside the box.", "png"))), (20, 200))
    screen.save(tmp_path / "screen.png")
    with running("feh", "--borderless", "--geometry", "900x400+0+0", tmp_path / "screen.png"):
        wait_for(lambda: ImageGrab.grab().getpixel((5, 5)) == (255, 255, 255))
        with snip() as process:
            steps = ["mousemove 30 40", "mousedown 1", "mousemove 700 130", "mouseup 1"]
            drag = " sleep 0.2 ".join(steps).split()
            # Until the picker has the mouse, a drag does nothing.
            wait_for(lambda: subprocess.call(["xdotool", *drag]) or process.poll() is not None)
            assert process.communicate() == (f"{SENTENCE}\n", "Text copied.\n")
    assert pasted() == SENTENCE
    assert "Text copied\nThe sum converges whenever $x &lt; 1$.\n" in notices()


@needs("Xvfb", "xclip")
def test_watching_reads_each_new_picture(notices, typeset):
    def copy(picture):
        command = ["xclip", "-selection", "clipboard", "-t", "image/png"]
        subprocess.run(command, input=picture, check=True)

    Image.new("L", (80, 40), 255).save(blank := io.BytesIO(), "PNG")
    with snip("--watch") as process:
        assert "Watching" in process.stderr.readline()
        copy(blank.getvalue())
        wait_for(lambda: "Nothing was copied" in notices())
        for count, formula in enumerate(("a^2 + b^2 = c^2", "x^2 - y^2 = 1"), 1):
            copy(typeset(f"${formula}$", "png"))
            wait_for(lambda count=count: notices().count("Formula copied") == count)
            assert pasted() == formula
        assert process.poll() is None


def test_without_a_desktop_it_says_what_it_needs(monkeypatch):
    monkeypatch.setattr(desktop.sys, "platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(InputError, match="Picking needs a desktop"):
        desktop.pick()


@pytest.mark.parametrize(
    ("slurp", "picked"), [("echo '1,2 30x40'", b"-g 1,2 30x40"), ("exit 1", None)]
)
def test_wayland_with_stand_ins(slurp, picked, tmp_path, monkeypatch):
    for name, script in {"slurp": slurp, "grim": 'printf "%s %s" "$1" "$2" > "$3"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setattr(desktop.sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "absent")
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "sway")
    assert desktop.pick() == picked


def test_a_picker_that_fails_is_quoted(tmp_path, monkeypatch):
    (tmp_path / "maim").write_text('#!/bin/sh\necho "$SAID" >&2; exit 1')
    (tmp_path / "maim").chmod(0o755)
    monkeypatch.setattr(desktop.sys, "platform", "linux")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    for name, value in {"PATH": tmp_path, "DISPLAY": "absent", "SAID": "It was cancelled."}.items():
        monkeypatch.setenv(name, str(value))
    assert desktop.pick() is None
    monkeypatch.setenv("SAID", "No display.")
    with pytest.raises(InputError, match="maim failed: No display"):
        desktop.pick()


def test_a_formula_or_text_whichever_it_is(reader, typeset):
    snippets = SnippetReader(reader, FormulaReader(threads=1))
    formula = snippets.read(typeset("$ a^2 + b^2 = c^2 $", "png"), "markdown")
    assert (formula.markup, formula.is_formula) == ("$$a^2 + b^2 = c^2$$", True)
    text = snippets.read(typeset(SENTENCE, "png"), "latex")
    assert (text.markup, text.is_formula) == (r"The sum converges whenever \(x < 1\).", False)
    with pytest.raises(InputError, match="no text or formula"):
        snippets.read(typeset("Непрерывная функция достигает максимума.", "png"), "typst")
