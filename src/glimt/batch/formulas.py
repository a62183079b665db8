"""The task of `glimt formula`."""

from dataclasses import dataclass
from functools import partial

from glimt import releases
from glimt.batch.jobs import Job, Row, Task
from glimt.formula.reader import FormulaReader
from glimt.pdf import Box


@dataclass(frozen=True)
class FormulaTask(Task):
    """A row for each picture. `to` adds the key `latex` or `mathml`, null unless it compiles."""

    key = "typst"
    compared = ("typst", "latex", "mathml")

    model: str | None = None
    precision: str | None = None
    to: str = "typst"
    page: int | None = None
    box: Box | None = None
    tag: bool = False
    layout_model: str | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        converted = () if self.to == "typst" else (self.to,)
        checks = "complete", "compiles", "confidence", "doubts", "alternatives"
        return ("typst", *converted, "number", "box", *checks)

    def settings(self) -> dict[str, object]:
        return {
            "model": releases.identify(self.model),
            "precision": self.precision,
            "to": None if self.to == "typst" else self.to,
            "page": self.page,
            "box": self.box and ",".join(f"{side:g}" for side in self.box),
            "tag": "on" if self.tag else None,
            "layout-model": releases.identify(self.layout_model),
        }

    def load(self, threads: int | None) -> FormulaReader:
        return FormulaReader(self.model, self.precision, threads, layout_model=self.layout_model)

    def rows(self, reader: FormulaReader, job: Job) -> list[Row]:
        return [self.row(job, None, partial(self._read, reader, job))]

    def _read(self, reader: FormulaReader, job: Job) -> Row:
        formula = reader.read(job.open(), page=self.page, box=self.box)
        row = formula.to_dict()
        if self.to != "typst" and formula.compiles:
            row[self.to] = (
                formula.to_latex(tag=self.tag) if self.to == "latex" else formula.to_mathml()
            )
        elif self.to != "typst":
            row["warnings"].append(f"It could not be converted to {self.to}, so this is Typst.")
        return row
