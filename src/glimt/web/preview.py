"""Typesets what a user types, in a child process that is ended when it takes too long."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from typing import Any

from glimt.errors import GlimtError, InputError

DEADLINE = 5.0  # seconds for one formula or page
_START_DEADLINE = 60.0
_LONGEST_REPLY = 2**24


class Previewer:
    """One child serves all requests in turn, and the next is started when it is needed."""

    def __init__(self, deadline: float = DEADLINE) -> None:
        self.deadline = deadline
        self._child: Process | None = None
        self._turn = asyncio.Lock()

    async def typeset(self, typst: str, is_markup: bool = False) -> dict[str, Any]:
        """The formula as SVG, LaTeX and MathML, or markup as SVG. Raises InputError."""
        async with self._turn:
            if self._child is None or self._child.returncode is not None:
                self._child = await _start()
            child, self._child = self._child, None
            assert child.stdin and child.stdout
            try:
                async with asyncio.timeout(self.deadline):
                    child.stdin.write(json.dumps([typst, is_markup]).encode() + b"\n")
                    reply: dict[str, Any] = json.loads(await child.stdout.readline())
                self._child = child
            except TimeoutError:
                cause = f"It takes more than {self.deadline:g} seconds to typeset."
                raise InputError(cause) from None
            except ValueError:  # no whole line came: the child ran out of memory, or wrote too much
                raise InputError("It is too large to typeset.") from None
            finally:
                if self._child is None:
                    await _end(child)
        if "error" in reply:
            raise InputError(reply["error"])
        return reply

    async def close(self) -> None:
        if self._child is not None:
            await self._child.communicate(b"")  # it ends with its input, and tidies up


async def _start() -> Process:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "glimt.web.typesetter"),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,  # a traceback could quote the formula
        limit=_LONGEST_REPLY,
        env=os.environ | {"RAYON_NUM_THREADS": "1"},
    )
    assert child.stdout
    with suppress(TimeoutError):
        if await asyncio.wait_for(child.stdout.readline(), _START_DEADLINE):
            return child
    await _end(child)
    raise GlimtError("The process that typesets formulas did not start.")


async def _end(child: Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
    await child.communicate(b"")
