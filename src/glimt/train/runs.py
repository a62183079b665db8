"""Training, sampling and export as the commands do them: folders in, folders out."""

import json
import pkgutil
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch

from glimt.errors import InputError, ModelError
from glimt.receipt.vqa.release import open_release
from glimt.releases import locate
from glimt.train.checkpoints import FILE_NAME, load_checkpoint, load_optimiser, write_atomically
from glimt.train.distributed import init_distributed
from glimt.train.exporting import quiet
from glimt.train.folders import claim_run, new_folder, run_settings
from glimt.train.loop import Loop, Schedule, TrainState, restore
from glimt.train.metrics import console
from glimt.train.recipe import Checkpoint, ExportOptions, Options, Recipe

RECIPES = {
    "formula": "glimt.train.models.formula.recipe:FormulaRecipe",
    "typlens": "glimt.train.models.typlens.recipe:TypLensRecipe",
    "layout": "glimt.train.models.layout.recipe:LayoutRecipe",
    "receipt": "glimt.train.models.receipt.recipe:ReceiptRecipe",
    "glyphs": "glimt.train.models.glyphs.recipe:GlyphRecipe",
    "hangul": "glimt.train.models.hangul.recipe:HangulRecipe",
    "tagger": "glimt.train.models.tagger.recipe:TaggerRecipe",
}

#: A model's second architecture, which has a recipe of its own and is chosen as a size.
_VARIANTS = {"formula": "typlens", "receipt": "glyphs"}
_CORPUS_FILE = ".corpus.jsonl"
_NATIVE_FILES = (FILE_NAME, "*.json")  # what TypLens's hub release has for training
_FINE_TUNING_RATE = 1 / 3


def train(
    model: str,
    folder: Path,
    schedule: Schedule,
    options: Options | None = None,
    size: str | None = None,
    start: str | Path | None = None,
) -> TrainState:
    """Train a model into a run folder, or go on with the run that is there.

    `start` is `bundled`, a release folder, a run folder, a safetensors file or a hub id.
    """
    options = options or Options()
    _check_options(model, options)
    checkpoint_path = folder / FILE_NAME
    asked = {"model": model, "size": size, "from": start and str(start), "lora": options.lora}
    given = {"--data": options.data, "--font": options.fonts, "--corpus": options.corpus}
    inputs = [name for name, paths in given.items() if paths]
    with init_distributed() as group, ExitStack() as stack:
        if group.is_main:
            stack.enter_context(claim_run(folder, asked, inputs))
        options = _with_corpus_converted(model, options, folder, convert=group.is_main)
        group.barrier()
        torch.manual_seed(options.seed)
        if checkpoint_path.exists():
            checkpoint = load_checkpoint(checkpoint_path)
            recipe, state = _from_checkpoint(checkpoint, options), TrainState(**checkpoint.training)
        else:
            recipe, state = _begin(model, size, start, options), TrainState()
        state.fine_tuned = bool(run_settings(folder)["from"])
        if state.fine_tuned:
            recipe.learning_rate *= _FINE_TUNING_RATE
        loop = Loop(recipe, schedule, group, folder, state)
        if state.steps:
            restore(loop.optimiser.state, load_optimiser(checkpoint_path))
        if group.is_main:
            console.print(_first_line(loop))
            if size and start:
                console.print("The size is that of the --from model.")
        if loop.progress < 1:
            loop.run(options.seed)
    return state


def export(run: Path, release: Path, options: ExportOptions | None = None) -> dict[str, float]:
    """Write a run, or a safetensors file, as a release. Returns the metrics of its checks."""
    with new_folder(release) as folder:
        checkpoint = _open(run)
        if checkpoint is None:
            raise ModelError(f"There is no {FILE_NAME} to export at {run}.")
        recipe = _from_checkpoint(checkpoint, Options())
        recipe.network.eval()
        options = replace(options or ExportOptions(), training=checkpoint.training)
        with quiet():
            return recipe.export(folder, options)


def sample(
    model: str, out: Path, count: int, options: Options | None = None, size: str | None = None
) -> None:
    """Write training pictures, and `labels.jsonl`, into a new folder."""
    options = options or Options()
    _check_options(model, options)
    with new_folder(out) as folder:
        # The parent is scratch space, which goes when the samples are complete.
        options = _with_corpus_converted(model, options, folder.parent, convert=True)
        recipe = _begin(model, size, None, options)
        with (folder / "labels.jsonl").open("w", encoding="utf-8") as labels:
            for index, drawn in enumerate(islice(recipe.samples(), count)):
                name = f"{index:05}.png"
                drawn.picture.save(folder / name)
                labels.write(json.dumps({"image": name, **drawn.label}, ensure_ascii=False) + "\n")


def _check_options(model: str, options: Options) -> None:
    if model != "receipt" and (options.lora or options.new_vocabulary):
        raise InputError("--lora and --new-vocabulary are for the receipt model only.")
    if model == "receipt" and options.corpus:
        raise InputError("The receipt model takes no --corpus.")
    if model == "tagger" and (options.corpus or options.fonts):
        raise InputError("The tagger takes no --corpus or --font: it learns from receipts' text.")
    if model == "layout" and options.data:
        raise InputError("The layout model takes no --data: it learns from pages that it typesets.")


def _with_corpus_converted(model: str, options: Options, folder: Path, convert: bool) -> Options:
    """Parse a formula corpus once, and report on it once, rather than in every worker."""
    if model != "formula" or not options.corpus:
        return options
    from glimt.synth.formula.text.corpus import convert_corpus

    if convert:
        write_atomically(folder / _CORPUS_FILE, convert_corpus(options.corpus))
    return replace(options, corpus=(folder / _CORPUS_FILE,))


def _recipe_class(name: str) -> type[Recipe]:
    if name not in RECIPES:
        known = ", ".join(each for each in RECIPES if each not in _VARIANTS.values())
        raise InputError(f"There is no model {name!r}; choose one of {known}.")
    found: type[Recipe] = pkgutil.resolve_name(RECIPES[name])
    return found


def _begin(model: str, size: str | None, start: str | Path | None, options: Options) -> Recipe:
    """The network that a new run starts from."""
    variant = _VARIANTS.get(model)
    if size is None and start is None:
        size = default_size(model, options)
    recipe_class = _recipe_class(variant if variant and (size or "").startswith(variant) else model)
    if size and size not in recipe_class.sizes:
        sizes = [*_recipe_class(model).sizes, *([variant] if variant else [])]
        raise InputError(f"The {model} model has no size {size!r}; it has {', '.join(sizes)}.")
    if start is None:
        return recipe_class.from_size(str(size), options)
    release = None
    if start != "bundled":
        path = Path(start)
        if not path.exists() and model == "formula":
            path = locate(start, model, _NATIVE_FILES)
        if checkpoint := _open(path):
            if checkpoint.recipe not in (model, variant):
                raise ModelError(f"{start} holds a {checkpoint.recipe} network, not a {model} one.")
            return _from_checkpoint(checkpoint, options)
        release = str(path if path.exists() else start)
    if model == "receipt":
        described = open_release(release).manifest.get("glimt", {})
        recipe_class = _recipe_class(described.get("recipe", model))
    return recipe_class.from_release(release, options)


def default_size(model: str, options: Options) -> str:
    """The size of a run that names none."""
    if torch.cuda.is_available() and model not in ("layout", "tagger"):
        return "large" if model == "formula" else "full"
    return "glyphs" if model == "receipt" and not options.lora else "small"


def _open(path: Path) -> Checkpoint | None:
    """The checkpoint in a file or folder, if there is one."""
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        return None
    checkpoint = load_checkpoint(file)
    if checkpoint.recipe == "typlens" and checkpoint.config is None:
        from glimt.train.models.typlens.native import complete

        return complete(checkpoint, file)
    return checkpoint


def _from_checkpoint(checkpoint: Checkpoint, options: Options) -> Recipe:
    return _recipe_class(checkpoint.recipe).from_checkpoint(checkpoint, options)


def _first_line(loop: Loop) -> str:
    if loop.progress == 1:
        return "This run has finished; raise --minutes or --steps to go on with it."
    count = sum(parameter.numel() for parameter in loop.optimiser.parameters)
    verb = f"Resuming at step {loop.state.steps}:" if loop.state.steps else "Training"
    return (
        f"{verb} {count:,} parameters of the {loop.recipe.name} network on {loop.group.hardware}."
    )
