"""`glimt train`: formula, layout, receipt, hangul, tagger and sample."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from glimt.errors import GlimtError

_EXTRA = ("torch", "safetensors", "onnx", "matplotlib", "transformers", "faker", "freetype")


_MODELS = {
    "formula": "Train the formula network.",
    "layout": "Train the network that locates formulas.",
    "receipt": "Train TinyReceiptVQA.",
    "hangul": "Train the Korean and English line recogniser.",
    "tagger": "Train the network that gives a receipt's words their roles.",
}

size_option = click.option(
    "--size",
    help="tiny, small or full; for formula also large and typlens, and for receipt glyphs.",
    show_default="on a GPU large for formula, small for layout and tagger, else full; "
    "on a CPU small, or glyphs for receipt",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="Seeds the network and the data."
)
data_option = click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Your own labelled pictures; repeatable.",
)
data_share_option = click.option(
    "--data-share",
    type=click.FloatRange(min=0, max=1),
    default=0.5,
    help="The share of pictures drawn from --data.",
)
fonts_option = click.option(
    "--font",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="A font to draw with; repeatable.",
)
corpus_option = click.option(
    "--corpus",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="LaTeX or Typst lines (formula), prose (layout) or text lines (hangul); repeatable.",
)


def require_train_extra() -> None:
    """Say what to install, before an import fails with a traceback."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise GlimtError(
            f"Training and export need {', '.join(missing)}: install glimt with its train extra, "
            'as in pip install ".[train]" in its source folder.'
        )


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="The run's folder. The same command resumes it.",
)
@click.option("--minutes", type=float, help="How long to train, in all.")
@click.option("--steps", type=int, help="How many steps to train, in all.")
@size_option
@click.option("--from", "start", help="Fine-tune: bundled, a release, a run or a safetensors file.")
@data_option
@data_share_option
@fonts_option
@corpus_option
@click.option("--lora", is_flag=True, help="Train with LoRA (receipt).")
@click.option("--new-vocabulary", is_flag=True, help="Learn the vocabulary anew (receipt).")
@click.option("--batch", type=click.IntRange(min=1), help="Pictures in a step.")
@click.option("--reuse", type=click.FloatRange(min=1), help="Uses of each rendering.")
@click.option("--learning-rate", type=float, help="The peak rate.")
@click.option("--workers", type=click.IntRange(min=0), help="Processes that make data.")
@click.option(
    "--save-every", type=click.FloatRange(min=0), default=45, help="Seconds between checkpoints."
)
@click.option("--eager", is_flag=True, help="Don't compile on a GPU.")
@seed_option
def _train(
    out: Path,
    minutes: float | None,
    steps: int | None,
    size: str | None,
    start: str | None,
    data: Sequence[Path],
    data_share: float,
    font: Sequence[Path],
    corpus: Sequence[Path],
    lora: bool,
    new_vocabulary: bool,
    batch: int | None,
    reuse: float | None,
    learning_rate: float | None,
    workers: int | None,
    save_every: float,
    eager: bool,
    seed: int,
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
        data=tuple(data),
        data_share=data_share,
        fonts=tuple(font),
        corpus=tuple(corpus),
        lora=lora,
        new_vocabulary=new_vocabulary,
        compile=not eager,
    )
    try:
        runs.train(str(click.get_current_context().info_name), out, schedule, options, size, start)
    except KeyboardInterrupt:
        console.print("Stopped. The same command resumes the run.")
        sys.exit(130)


@click.command()
@click.argument("model", type=click.Choice(["formula", "layout", "receipt", "hangul"]))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="A new folder for the pictures and labels.jsonl.",
)
@click.option("--count", type=click.IntRange(min=1), default=24, help="How many to write.")
@size_option
@data_option
@data_share_option
@fonts_option
@corpus_option
@seed_option
def sample(
    model: str,
    out: Path,
    count: int,
    size: str | None,
    data: Sequence[Path],
    data_share: float,
    font: Sequence[Path],
    corpus: Sequence[Path],
    seed: int,
) -> None:
    """Write training pictures with their labels, to look at.

    MODEL: Whose training pictures to draw.
    """
    require_train_extra()
    from glimt.train import runs
    from glimt.train.recipe import Options

    options = Options(
        seed=seed,
        data=tuple(data),
        data_share=data_share,
        fonts=tuple(font),
        corpus=tuple(corpus),
    )
    runs.sample(model, out, count, options, size)


train = click.Group(
    help="Train or fine-tune a model.",
    commands=[
        *(
            click.Command(name, None, _train.callback, _train.params, text)
            for name, text in _MODELS.items()
        ),
        sample,
    ],
)
