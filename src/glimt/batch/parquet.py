"""A Parquet file can't grow, so new rows gather in a JSON Lines journal beside it."""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from glimt.batch.formats import FOREIGN, JsonLines, Unusable, to_json
from glimt.batch.history import History
from glimt.batch.jobs import Row, Task
from glimt.batch.output import Output, locked
from glimt.errors import GlimtError

_MARK = {b"glimt": b"1"}
_TYPES = {"confidence": "float64", "part": "int64", "page": "int64"} | dict.fromkeys(
    ("complete", "compiles", "well_formed"), "bool"
)
#: Columns that hold JSON text, as their shape varies.
_NESTED = (
    "box",
    "doubts",
    "alternatives",
    "size",
    "blocks",
    "taxes",
    "review",
    "items",
    "evidence",
    "annotated",
    "pages",
    "token_ids",
    "tokens",
    "router_logits",
    "warnings",
)
_ROWS_A_GROUP = 4096


@contextmanager
def open_parquet(path: Path, task: Task) -> Iterator[Output]:
    if find_spec("pyarrow") is None:
        raise GlimtError("Parquet needs pyarrow, which glimt's ray extra brings.")
    path = path.resolve() if path.is_symlink() else path
    journal = path.with_name(f"{path.name}.glimt-journal")
    is_spent = False
    try:
        with locked(journal, path) as file:
            try:
                history = History(task)
                for row in _stored_rows(path, task.key):
                    history.add(row)
                output = Output(
                    path, file, task, history, JsonLines(task.key).scan(file, history.add)
                )
                yield output
                output.finish()
                _merge(path, file, task.key)
                is_spent = True
            finally:
                is_spent |= not os.fstat(file.fileno()).st_size
    finally:
        if is_spent:
            journal.unlink(missing_ok=True)


def _stored_rows(path: Path, key: str) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    if not path.exists():
        return
    try:
        with parquet.ParquetFile(path) as stored:
            schema = stored.schema_arrow
            if not {"image", "error", key} <= set(schema.names):
                raise Unusable(FOREIGN)
            if schema.metadata != _MARK:
                raise Unusable("was saved by another program")
            for batch in stored.iter_batches(_ROWS_A_GROUP):
                yield from batch.to_pylist()
    except (ArrowException, IsADirectoryError):
        raise Unusable(FOREIGN) from None


def _merge(path: Path, journal: BinaryIO, key: str) -> None:
    """Write the file anew: its own rows, and then the journal's.

    A run that died after this step leaves a journal whose rows are in the file already.
    """
    import pyarrow
    from pyarrow import parquet

    def journalled() -> Iterator[Row]:
        journal.seek(0)
        return (_stored(json.loads(line)) for line in journal if line.strip())

    names = dict.fromkeys(name for row in journalled() for name in row)
    if not names and path.exists():
        return
    own = parquet.read_schema(path) if path.exists() else pyarrow.schema([])
    added = [(name, _TYPES.get(name, "string")) for name in names if name not in own.names]
    schema = pyarrow.schema([*own, *added], _MARK)
    merged: Counter[bytes] = Counter()

    def rows() -> Iterator[Row]:
        for row in _stored_rows(path, key):
            merged[_digest(row)] += 1
            yield row
        for row in journalled():
            merged[digest := _digest(row)] -= 1
            if merged[digest] < 0:
                yield row

    partial, remaining = path.with_name(f"{path.name}.glimt-part"), rows()
    with partial.open("wb") as file:
        with parquet.ParquetWriter(file, schema) as writer:
            while group := list(islice(remaining, _ROWS_A_GROUP)):
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


def _digest(row: Row) -> bytes:
    return hashlib.sha256(
        ascii(sorted(p for p in row.items() if p[1] is not None)).encode()
    ).digest()


def _stored(row: dict[str, Any]) -> dict[str, Any]:
    nested = {name: to_json(row[name]) for name in _NESTED if name in row}
    return row | nested | {"image": row["image"].encode("utf-8", "backslashreplace").decode()}
