"""Parquet results. A Parquet file can't grow, so rows gather in a JSON Lines journal beside it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from glimt.batch.formats import JsonLines, to_json
from glimt.batch.output import Output, open_output, unrelated
from glimt.errors import GlimtError

_MARK = {b"glimt": b"1"}
_NUMBERS, _FLAGS = ("confidence",), ("complete", "compiles", "well_formed")
#: Columns that hold JSON text, as their shape varies.
_NESTED = (
    "doubts",
    "items",
    "evidence",
    "annotated",
    "token_ids",
    "tokens",
    "router_logits",
    "warnings",
)
_ROWS_A_GROUP = 4096


@contextmanager
def open_parquet(path: Path, layout: JsonLines) -> Iterator[Output]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise GlimtError("Parquet needs pyarrow, which glimt's ray extra brings.") from None
    journal, partial = (path.with_name(f"{path.name}.glimt-{name}") for name in ("journal", "part"))
    if path.exists():
        try:
            with parquet.ParquetFile(path) as stored:
                schema = stored.schema_arrow
                if schema.metadata != _MARK or not set(layout.keys) <= set(schema.names):
                    raise unrelated(path)
                if not journal.exists():
                    with partial.open("wb") as file:
                        for batch in stored.iter_batches(_ROWS_A_GROUP):
                            file.writelines(
                                layout.encode(_loaded(row)) for row in batch.to_pylist()
                            )
                    partial.replace(journal)
        except (pyarrow.ArrowInvalid, IsADirectoryError):
            raise unrelated(path) from None
    with open_output(journal, layout) as output:
        yield output
        with journal.open("rb") as lines:
            names = dict.fromkeys(name for line in lines for name in json.loads(line))
            kinds = dict.fromkeys(_NUMBERS, pyarrow.float64()) | dict.fromkeys(
                _FLAGS, pyarrow.bool_()
            )
            schema = pyarrow.schema(
                [(name, kinds.get(name, pyarrow.string())) for name in names], _MARK
            )
            lines.seek(0)
            with parquet.ParquetWriter(partial, schema) as writer:
                while rows := [_stored(json.loads(line)) for line in islice(lines, _ROWS_A_GROUP)]:
                    writer.write_table(pyarrow.Table.from_pylist(rows, schema))
        partial.replace(path)
    journal.unlink()


def _stored(row: dict[str, Any]) -> dict[str, Any]:
    nested = {name: to_json(row[name]) for name in _NESTED if name in row}
    return row | nested | {"image": row["image"].encode("utf-8", "backslashreplace").decode()}


def _loaded(row: dict[str, Any]) -> dict[str, Any]:
    return row | {name: json.loads(row[name]) for name in _NESTED if row.get(name)}
