"""`glimt train`: formula, layout, receipt, hangul, tagger and sample."""

import os
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from glimt.errors import GlimtError

app = typer.Typer(help="Train or fine-tune a model.", no_args_is_help=True)

_EXTRA = ("torch", "safetensors", "onnx", "matplotlib", "transformers", "faker", "freetype")


class Model(StrEnum):
    """The models that learn from pictures."""

    formula = "formula"
    layout = "layout"
    receipt = "receipt"
    hangul = "hangul"


Size = Annotated[
    str | None,
    typer.Option(
        help="tiny, small or full; for formula also large and typlens, and for receipt glyphs.",
        show_default="on a GPU large for formula, small for layout and tagger, else full; "
        "on a CPU small, or glyphs for receipt",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the network and the data.")]
Data = Annotated[
    list[Path] | None, typer.Option(exists=True, help="Your own labelled pictures; repeatable.")
]
DataShare = Annotated[
    float, typer.Option(min=0, max=1, help="The share of pictures drawn from --data.")
]
Fonts = Annotated[
    list[Path] | None, typer.Option(exists=True, help="A font to draw with; repeatable.")
]
Corpus = Annotated[
    list[Path] | None,
    typer.Option(
        exists=True,
        dir_okay=False,
        help="LaTeX or Typst lines (formula), prose (layout) or text lines (hangul); repeatable.",
    ),
]


def require_train_extra() -> None:
    """Say what to install, before an import fails with a traceback."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise GlimtError(
            f"Training and export need {', '.join(missing)}: install glimt with its train extra, "
            'as in pip install ".[train]" in its source folder.'
        )


@app.command("tagger", help="Train the network that gives a receipt's words their roles.")
@app.command("hangul", help="Train the Korean and English line recogniser.")
@app.command("receipt", help="Train TinyReceiptVQA.")
@app.command("layout", help="Train the network that locates formulas.")
@app.command("formula", help="Train the formula network.")
def train(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The run's folder. The same command resumes it.")],
    minutes: Annotated[float | None, typer.Option(help="How long to train, in all.")] = None,
    steps: Annotated[int | None, typer.Option(help="How many steps to train, in all.")] = None,
    size: Size = None,
    start: Annotated[
        str | None,
        typer.Option("--from", help="Fine-tune: bundled, a release, a run or a safetensors file."),
    ] = None,
    data: Data = None,
    data_share: DataShare = 0.5,
    font: Fonts = None,
    corpus: Corpus = None,
    lora: Annotated[bool, typer.Option("--lora", help="Train with LoRA (receipt).")] = False,
    new_vocabulary: Annotated[
        bool, typer.Option("--new-vocabulary", help="Learn the vocabulary anew (receipt).")
    ] = False,
    batch: Annotated[int | None, typer.Option(min=1, help="Pictures in a step.")] = None,
    reuse: Annotated[float | None, typer.Option(min=1, help="Uses of each rendering.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="The peak rate.")] = None,
    workers: Annotated[int | None, typer.Option(min=0, help="Processes that make data.")] = None,
    save_every: Annotated[float, typer.Option(min=0, help="Seconds between checkpoints.")] = 45,
    eager: Annotated[bool, typer.Option("--eager", help="Don't compile on a GPU.")] = False,
    seed: Seed = 0,
) -> None:
    """Train the model that the command is named for."""
    require_train_extra()
    # Read when torch loads. Idle threads that spin would take the data workers' cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from glimt.train import runs
    from glimt.train.loop import Schedule
    from glimt.train.metrics import console
    from glimt.train.recipe import Options

    schedule = Schedule(minutes, steps, learning_rate, workers, save_every)
    options = Options(
        seed=seed,
        batch=batch,
        reuse=reuse,
        data=tuple(data or ()),
        data_share=data_share,
        fonts=tuple(font or ()),
        corpus=tuple(corpus or ()),
        lora=lora,
        new_vocabulary=new_vocabulary,
        compile=not eager,
    )
    try:
        runs.train(str(context.info_name), out, schedule, options, size, start)
    except KeyboardInterrupt:
        console.print("Stopped. The same command resumes the run.")
        raise typer.Exit(130) from None


@app.command()
def sample(
    model: Annotated[Model, typer.Argument(help="Whose training pictures to draw.")],
    out: Annotated[Path, typer.Option(help="A new folder for the pictures and labels.jsonl.")],
    count: Annotated[int, typer.Option(min=1, help="How many to write.")] = 24,
    size: Size = None,
    data: Data = None,
    data_share: DataShare = 0.5,
    font: Fonts = None,
    corpus: Corpus = None,
    seed: Seed = 0,
) -> None:
    """Write training pictures with their labels, to look at."""
    require_train_extra()
    from glimt.train import runs
    from glimt.train.recipe import Options

    options = Options(
        seed=seed,
        data=tuple(data or ()),
        data_share=data_share,
        fonts=tuple(font or ()),
        corpus=tuple(corpus or ()),
    )
    runs.sample(model, out, count, options, size)
