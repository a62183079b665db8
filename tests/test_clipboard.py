"""The clipboard on macOS, with a stand-in for osascript. X11's is in formula/test_command.py."""

import json
import os

import pytest
from PIL import Image

from glimt import clipboard

ICON = Image.new("L", (8, 8))


@pytest.mark.parametrize("files", [["/Users/me/수식 1.png", "/Users/me/2.png"], []])
def test_copied_files_come_before_their_icon(files, tmp_path, monkeypatch):
    osascript = tmp_path / "osascript"
    osascript.write_text(f"#!/bin/sh\necho '{json.dumps(files, ensure_ascii=False)}'", "utf-8")
    osascript.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(clipboard.sys, "platform", "darwin")
    monkeypatch.setattr(clipboard.ImageGrab, "grabclipboard", lambda: ICON)
    assert clipboard.paste() == (files or [ICON])
