"""What a row was made from: its input's content, and the options that shape the result."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

DIGITS = 16  # of the content's SHA-256
_FORM = re.compile(rf"sha256:([0-9a-f]{{{DIGITS}}})(?: part (\d+) of (\d+))?(?: (--.+))?")


@dataclass(frozen=True)
class Fingerprint:
    """Written as `sha256:3f2a9c0d51b7e844 part 2 of 3 --date-order dmy`, less what is default."""

    digest: str
    options: str = ""
    part: int = 1
    parts: int = 1

    @classmethod
    def parse(cls, text: object) -> Self | None:
        found = _FORM.fullmatch(text.strip()) if isinstance(text, str) else None
        return found and cls(found[1], found[4] or "", int(found[2] or 1), int(found[3] or 1))

    def __str__(self) -> str:
        part = f"part {self.part} of {self.parts}" if self.parts > 1 else ""
        return " ".join(filter(None, (f"sha256:{self.digest}", part, self.options)))


def spell_options(options: Mapping[str, object]) -> str:
    """Those that are set, as on a command line."""
    return " ".join(f"--{name} {value}" for name, value in options.items() if value is not None)
