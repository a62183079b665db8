"""Jobs, the tasks that turn them into rows of JSON, and the walk from paths to jobs."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glimt import images
from glimt.errors import GlimtError, InputError

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One picture. It gives a row for each question, or one row if it has none."""

    image: str  # as the user gave it
    source: images.Source | GlimtError  # an error stands for an input that could not be listed
    questions: tuple[str, ...] = ()

    def open(self) -> images.Source:
        if isinstance(self.source, GlimtError):
            raise self.source
        return self.source


Work = Callable[[Job], list[Row]]


class Task(ABC):
    """A command's settings. It must pickle, and so holds no model."""

    @property
    @abstractmethod
    def keys(self) -> tuple[str, ...]:
        """The keys that every row has between `image` (and `question`) and `warnings`."""

    @abstractmethod
    def start(self, threads: int | None) -> Work:
        """Load the models. The result may be called from several threads, and never raises."""

    def row(self, job: Job, question: str | None, read: Callable[[], Mapping[str, Any]]) -> Row:
        """What `read` gives, as a row; or the same keys, null, beside the cause of its failure."""
        head = {"image": job.image} | ({} if question is None else {"question": question})
        blank: Row = head | dict.fromkeys(self.keys) | {"warnings": [], "error": None}
        try:
            return blank | dict(read()) | head
        except GlimtError as error:
            return blank | {"error": str(error)}
        except Exception as error:  # a fault of ours on one picture must not end a night's batch
            return blank | {"error": f"glimt failed on this input ({error!r})."}


def find_jobs(names: Iterable[str], questions: tuple[str, ...] = ()) -> Iterator[Job]:
    """Files as given, folders' pictures by name at any depth, and `-` for standard input."""
    for name in names:
        if name == "-":
            yield Job(name, _standard_input(), questions)
        elif name and Path(name).is_dir():
            empty = True
            for path, source in _walk(name):
                empty = False
                yield Job(path, source, questions)
            if empty:
                yield Job(name, InputError("The folder holds no pictures."), questions)
        else:
            yield Job(name, name, questions)


def _standard_input() -> images.Source | GlimtError:
    try:
        return images.load(sys.stdin.buffer)
    except InputError as error:
        return error


def _walk(folder: str) -> Iterator[tuple[str, str | GlimtError]]:
    """Hidden files, and links to folders, are passed over."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield folder, InputError(f"The folder can't be read: {error.strerror}.")
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)
        elif Path(entry.name).suffix.lower() in images.SUFFIXES or _holds_picture(entry):
            yield entry.path, entry.path


def _holds_picture(entry: os.DirEntry[str]) -> bool:
    """For a file whose name does not say so."""
    if not entry.is_file():
        return False
    try:
        with Path(entry.path).open("rb") as file:
            return images.looks_like_picture(file.read(16))
    except OSError:
        return False
