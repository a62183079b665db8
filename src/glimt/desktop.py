"""The desktop's own picker of a part of the screen, and its notifications."""

import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from glimt import clipboard, images
from glimt.errors import InputError

#: Each takes the file to write as its last argument. The first that is installed is used.
_DESKTOPS = {"KDE": ["spectacle", "-rbn", "-o"], "GNOME": ["gnome-screenshot", "-a", "-f"]}
_X11 = (["maim", "-s", "-u"], ["scrot", "-s"], *_DESKTOPS.values(), ["import"])
_NO_PICKER = (
    "Picking needs a desktop, with maim or scrot (X11), "
    "or slurp and grim, spectacle or gnome-screenshot (Wayland)."
)
_POLL, _LONGEST_WAIT = 0.4, 60  # seconds
_MAC_NOTICE = (
    "on run words",
    "display notification (item 2 of words) with title (item 1 of words)",
    "end run",
)
_WINDOWS_NOTICE = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(4000, $env:GLIMT_TITLE, $env:GLIMT_TEXT, 'None');"
    "Start-Sleep 5; $icon.Dispose()"
)


def pick() -> bytes | Image.Image | None:
    """What the user drags a box round; None if they give up."""
    if sys.platform == "win32":  # its picker hands the picture over on the clipboard
        pictures = copied(_LONGEST_WAIT)
        os.startfile("ms-screenclip:")
        return next(pictures, None)
    with tempfile.TemporaryDirectory(prefix="glimt-") as folder:
        file = Path(folder, "snip.png")
        if command := _picker():
            done = subprocess.run([*command, str(file)], capture_output=True)
            said = " ".join(done.stderr.decode(errors="replace").split())
            if done.returncode and said and not re.search("(?i)cancel|abort", said):
                raise InputError(f"{command[0]} failed: {said}")
        return (file.read_bytes() or None) if file.exists() else None


def _picker() -> Sequence[str]:
    """Empty if a box was asked for already, and refused."""
    if sys.platform == "darwin":
        return ["screencapture", "-i", "-x"]
    choices: Sequence[list[str]] = _X11 if os.environ.get("DISPLAY") else ()
    if os.environ.get("WAYLAND_DISPLAY"):
        own = [
            each
            for name, each in _DESKTOPS.items()
            if name in os.environ.get("XDG_CURRENT_DESKTOP", "")
        ]
        if not own and shutil.which("slurp") and shutil.which("grim"):
            box = subprocess.run(
                ["slurp"], capture_output=True, text=True, stdin=subprocess.DEVNULL
            ).stdout.strip()
            return ["grim", "-g", box] if box else []
        choices = own
    for command in choices:
        if shutil.which(command[0]):
            return command
    raise InputError(_NO_PICKER)


def copied(seconds: float = float("inf")) -> Iterator[Image.Image]:
    """Each picture that reaches the clipboard from now on, for so long."""

    def watch(last: str | None) -> Iterator[Image.Image]:
        while time.monotonic() < end:
            time.sleep(_POLL)
            picture, digest = _on_clipboard()
            if picture and digest != last:
                yield picture
            last = digest

    end = time.monotonic() + seconds
    return watch(_on_clipboard()[1])


def _on_clipboard() -> tuple[Image.Image | None, str | None]:
    """Copied files are not pictures that someone has just taken."""
    try:
        first = clipboard.paste()[0]
        return (None, None) if isinstance(first, str) else (first, images.digest(first))
    except clipboard.NoClipboard:
        raise
    except InputError:
        return None, None


def notify(title: str, text: str) -> None:
    """Where the desktop can. The text is passed as an argument, and is never part of a script."""
    command = [
        "notify-send",
        "--app-name=glimt",
        "--",
        title,
        html.escape(text).replace("\\", "\\\\"),
    ]
    if sys.platform == "darwin":
        command = [
            "osascript",
            *(part for line in _MAC_NOTICE for part in ("-e", line)),
            title,
            text,
        ]
    elif sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-Command", _WINDOWS_NOTICE]
    quiet, words = subprocess.DEVNULL, {"GLIMT_TITLE": title, "GLIMT_TEXT": text}
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdout=quiet, stderr=quiet, env=os.environ | words, timeout=8)
