"""The docs are run: `sh` and `python` blocks for real, `console` blocks for their options."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from glimt.cli.commands import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/glimt/weights/*/*.md")]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@each([page for page in PAGES if blocks(page, "sh") or blocks(page, "python")])
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "RAY_USAGE_STATS_ENABLED": "0"}
    commands = [["bash", "-euo", "pipefail", "-c", block] for block in blocks(page, "sh")]
    for index, block in enumerate(blocks(page, "python")):
        (tmp_path / f"example{index}.py").write_text(block, "utf-8")
        commands.append([sys.executable, f"example{index}.py"])
    for command in commands:
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr)


@each([page for page in PAGES if "$ glimt " in page.read_text("utf-8")])
def test_commands_that_cannot_run_here_use_real_options(page):
    text = "".join(blocks(page, "console")).replace("\\\n", " ")
    for line in re.findall(r"^\$ .*?\bglimt (.*)", text, re.MULTILINE):
        command, words = app, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.get_command(None, words.pop(0))
        known = {
            name
            for parameter in command.params
            for name in parameter.opts + parameter.secondary_opts
        }
        assert {word for word in words if word.startswith("--")} <= known, line


@each(PAGES)
def test_links_lead_somewhere(page):
    text = page.read_text("utf-8")

    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        other = page.parent / target if target else page
        assert other.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", other.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
            ], anchor
