"""Jobs, the tasks that turn them into rows of JSON, and the walk from paths to jobs."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from PIL import Image

from glimt import images
from glimt.batch.fingerprint import DIGITS, Fingerprint, spell_options
from glimt.errors import GlimtError, InputError

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One file or picture. It gives a row for each of its questions, or of its receipts."""

    image: str  # as the user gave it
    source: images.Source | GlimtError  # an error stands for an input that could not be listed
    questions: tuple[str, ...] = ()
    part: int | None = None  # the one page that it is for, where each is a job

    def open(self) -> images.Source:
        if isinstance(self.source, GlimtError):
            raise self.source
        return self.source

    def loaded(self) -> Self:
        """The job with its file's bytes, so that what is hashed is what is read."""
        try:
            return replace(self, source=images.load(self.open()))
        except GlimtError as error:
            return replace(self, source=error)

    @cached_property
    def digest(self) -> str | None:
        """Of the content, if the job is loaded."""
        is_loaded = isinstance(self.source, bytes | Image.Image)
        return images.digest(images.load(self.open()))[:DIGITS] if is_loaded else None

    def peek_digest(self) -> str | None:
        """Of the content, unless it is in a pipe, which can be read only once."""
        is_pipe = isinstance(self.source, str | Path) and not os.path.isfile(self.source)  # noqa: PTH113
        try:
            return None if is_pipe else self.loaded().digest
        except InputError:  # a copied picture that is damaged
            return None


Work = Callable[[Job], list[Row]]


class Task(ABC):
    """A command's settings. It must pickle, and so holds no model."""

    #: A key that only this command's rows have.
    key: ClassVar[str]
    #: The keys by which `is_same` knows a row that has no fingerprint.
    compared: ClassVar[Sequence[str]]
    #: Whether one file may hold readings of an input under several sets of options.
    rereads: ClassVar[bool] = True

    @property
    @abstractmethod
    def keys(self) -> tuple[str, ...]:
        """The keys that every row has between `image` (and `question`) and `warnings`."""

    @abstractmethod
    def settings(self) -> Mapping[str, object]:
        """The options that shape a result, by their names in the command; None where default."""

    @abstractmethod
    def load(self, threads: int | None) -> Any:
        """The reader, with its models loaded."""

    @abstractmethod
    def rows(self, reader: Any, job: Job) -> list[Row]:
        """The rows of a loaded job. It may be called from several threads, and never raises."""

    @cached_property
    def options(self) -> str:
        return spell_options(self.settings())

    def start(self, threads: int | None) -> Work:
        reader = self.load(threads)
        return lambda job: self.rows(reader, job.loaded())

    def wanted_parts(self, count: int) -> Sequence[int]:
        """Which of a file's `count` parts get a row."""
        return range(1, count + 1)

    def is_same(self, stored: Mapping[str, Any], fresh: Mapping[str, Any]) -> bool:
        """Whether a stored row without a fingerprint is a reading of the input that `fresh` is."""
        return all(stored.get(key) == fresh[key] for key in self.compared if key in fresh)

    def row(self, job: Job, question: str | None, read: Callable[[], Mapping[str, Any]]) -> Row:
        """What `read` gives, as a row; or the same keys, null, beside the cause of its failure."""
        head = {"image": job.image} | ({} if question is None else {"question": question})
        blank: Row = head | dict.fromkeys(self.keys)
        blank |= {"warnings": [], "error": None, "fingerprint": None}
        try:
            values = dict(read())
            mark = job.digest and str(Fingerprint(job.digest, self.options))
            return blank | {"fingerprint": mark} | values | head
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
