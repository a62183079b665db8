"""Pictures from the desktop's clipboard, and text to it."""

import json
import os
import subprocess
import sys

from PIL import Image, ImageGrab

from glimt.errors import InputError

_MAC_FILES = (
    'ObjC.import("AppKit"); JSON.stringify(ObjC.deepUnwrap('
    '$.NSPasteboard.generalPasteboard.propertyListForType("NSFilenamesPboardType")) || [])'
)


class NoClipboard(InputError):
    """There is no desktop, or it lacks the program that reads its clipboard."""


def paste() -> list[Image.Image | str]:
    """The copied picture, or the paths of the copied files."""
    try:
        content = _mac_files() or ImageGrab.grabclipboard()
    except NotImplementedError:
        raise NoClipboard(
            "Reading the clipboard needs a desktop, with wl-clipboard (Wayland) or xclip (X11)."
        ) from None
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"The clipboard can't be read: {error}.") from None
    if not content:
        raise InputError("The clipboard holds no picture.")
    return list(content) if isinstance(content, list) else [content]


def copy(text: str) -> None:
    """In a process of its own: xclip stays behind, and would hold our pipes open for ever."""
    command = [sys.executable, "-P", "-m", "pyperclip", "--copy"]
    quiet = subprocess.DEVNULL
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    if subprocess.run(
        command, input=text.encode(), stdout=quiet, stderr=quiet, env=environment
    ).returncode:
        raise InputError("Copying needs a desktop, with wl-clipboard (Wayland) or xclip (X11).")


def _mac_files() -> list[str]:
    """Finder copies a file's icon along with its path, and Pillow would give the icon."""
    paths: list[str] = []
    if sys.platform == "darwin":
        command = ["osascript", "-l", "JavaScript", "-e", _MAC_FILES]
        paths = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return paths
