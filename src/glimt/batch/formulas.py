"""The task of `glimt formula`."""

from dataclasses import dataclass
from functools import partial

from glimt.batch.jobs import Job, Row, Task, Work
from glimt.formula.reader import FormulaReader
from glimt.pdf import Box


@dataclass(frozen=True)
class FormulaTask(Task):
    """A row for each picture. `to` adds the key `latex` or `mathml`, null unless it compiles."""

    model: str | None = None
    precision: str | None = None
    to: str = "typst"
    page: int | None = None
    box: Box | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        converted = () if self.to == "typst" else (self.to,)
        return ("typst", *converted, "complete", "compiles", "confidence", "doubts")

    def start(self, threads: int | None) -> Work:
        reader = FormulaReader(self.model, self.precision, threads)
        return lambda job: [self.row(job, None, partial(self._read, reader, job))]

    def _read(self, reader: FormulaReader, job: Job) -> Row:
        formula = reader.read(job.open(), page=self.page, box=self.box)
        row = formula.to_dict()
        if self.to != "typst" and formula.compiles:
            row[self.to] = formula.to_latex() if self.to == "latex" else formula.to_mathml()
        elif self.to != "typst":
            row["warnings"].append(f"It could not be converted to {self.to}, so this is Typst.")
        return row
