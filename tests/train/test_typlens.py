import json
import shutil

import onnx
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import VisionEncoderDecoderModel

from glimt import FormulaReader
from glimt.decoding import EOS, greedy
from glimt.errors import ModelError
from glimt.formula import compiler
from glimt.formula.graphs import Graphs
from glimt.formula.preprocessing import content_box, luminance
from glimt.formula.release import find_release
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.loop import Schedule
from glimt.train.models.typlens import network
from glimt.train.models.typlens.native import LabelTokenizer
from glimt.train.models.typlens.recipe import TypLensRecipe
from glimt.train.recipe import Options

FORMULAS = ["x + y", "frac(a, b)", "sqrt(2) <= alpha^2"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three pictures, a tiny run that has learnt them, and its release."""
    folder = tmp_path_factory.mktemp("typlens")
    rows = [{"image": f"{index}.png", "typst": text} for index, text in enumerate(FORMULAS)]
    for row in rows:
        (folder / row["image"]).write_bytes(compiler.render(row["typst"], "png"))
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = Options(data=(folder / "labels.jsonl",), data_share=1, batch=3)
    schedule = Schedule(steps=160, workers=0)
    state = runs.train("formula", folder / "run", schedule, options, size="typlens-tiny")
    metrics = runs.export(folder / "run", folder / "release")
    (folder / "metrics.json").write_text(json.dumps(metrics | state.validation))
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    checkpoint = load_checkpoint(folder / "run" / "model.safetensors")
    return TypLensRecipe.from_checkpoint(checkpoint, Options()).network.eval()


@pytest.fixture
def native(folder, tmp_path):
    """A folder as TypLens publishes it: bytes in GPT-2's order, and a BPE tokenizer."""
    copy = tmp_path / "native"
    shutil.copytree(folder / "release", copy, ignore=shutil.ignore_patterns("onnx"))
    order = [*range(33, 127), *range(161, 173), *range(174, 256), *range(33), *range(127, 161), 173]
    reserved = ["<pad>", "<s>", "</s>", "<unk>", "<mask>"]
    names = [*reserved, *sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġ+", "Ġy"]
    bpe = models.BPE({name: index for index, name in enumerate(names)}, [("Ġ", "+"), ("Ġ", "y")])
    tokenizer = Tokenizer(bpe)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(reserved)
    tokenizer.save(str(copy / "tokenizer.json"))
    pieces = [None] * 5 + [[byte] for byte in order] + [list(b" +"), list(b" y")]
    (copy / "token-bytes.json").write_text(json.dumps(pieces + [[]] * (1199 - len(pieces))))
    return copy


def fine_tune(start, run):
    runs.train("formula", run, Schedule(steps=1, workers=0), Options(batch=1), start=start)
    return load_checkpoint(run / "model.safetensors")


def test_the_full_size_is_typlenss_network():
    with torch.device("meta"):
        full = network.build(network.SIZES["typlens"])
    assert type(full) is VisionEncoderDecoderModel
    assert sum(parameter.numel() for parameter in full.parameters()) == 29_206_656
    shapes = {network.native_name(name): t.shape for name, t in full.state_dict().items()}
    assert shapes["encoder.embeddings.position_embeddings"] == (1, 578, 384)
    assert shapes["encoder.encoder.layer.11.attention.attention.query.weight"] == (384, 384)
    assert shapes["encoder.encoder.layer.11.output.dense.weight"] == (384, 1536)
    assert shapes["decoder.model.decoder.layers.5.encoder_attn.k_proj.weight"] == (256, 384)
    assert shapes["decoder.output_projection.weight"] == (1199, 256)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_the_reader_gives_what_was_learnt(folder, precision):
    reader = FormulaReader(folder / "release", precision)
    assert [reader.read(folder / f"{index}.png").typst for index in range(3)] == FORMULAS


def test_the_graphs_equal_torch_token_for_token(folder, trained):
    metrics = json.loads((folder / "metrics.json").read_text())
    assert (metrics["exact"], metrics["fp32_same_tokens"]) == (1, 1)
    graphs = Graphs(find_release(folder / "release", "fp32"))
    for index in range(3):
        pixels = content_box(luminance(Image.open(folder / f"{index}.png").rotate(40 * index)))
        generation = greedy(graphs.start(pixels), limit=30)
        tokens = [*generation.tokens, *[EOS] * generation.complete]
        assert [tokens] == network.generate(trained, torch.from_numpy(pixels), limit=30)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_the_graphs_have_the_contracts_signatures(folder, precision):
    release = find_release(folder / "release", precision)
    graphs = Graphs(release)
    cross = dict.fromkeys(("cross_keys", "cross_values"), [2, 1, 2, 66, 16])  # noqa: RUF024
    past, longer = [2, 1, 2, "past", 16], [2, 1, 2, "past + 1", 16]
    assert graphs.encoder.inputs == {"pixel_values": [1, 1, 384, 384]}
    assert graphs.encoder.outputs == cross
    own = {"self_keys": past, "self_values": past}
    assert graphs.decoder.inputs == {"token_ids": [1, 1], **own, **cross}
    caches = {"self_keys_out": longer, "self_values_out": longer}
    assert graphs.decoder.outputs == {"logits": [1, 1199], **caches}
    for path in (release.encoder, release.decoder):
        assert b"site-packages" not in path.read_bytes()
        kinds = {node.op_type for node in onnx.load(path).graph.node}
        assert ("MatMulInteger" in kinds) == (precision == "int8")


def test_transformers_loads_the_native_weights(folder, trained):
    loaded = VisionEncoderDecoderModel.from_pretrained(folder / "release").state_dict()
    assert all(tensor.equal(loaded[name]) for name, tensor in trained.state_dict().items())
    assert not any(
        ".q_proj" in name
        for name in load_file(folder / "release/model.safetensors")
        if name.startswith("encoder.")
    )


def test_a_native_release_is_fine_tuned_with_its_own_tokenizer(native, trained, tmp_path):
    checkpoint = fine_tune(native, tmp_path / "run")
    for name, tensor in trained.state_dict().items():
        assert torch.allclose(checkpoint.weights[name], tensor, atol=1e-3)
    tokenizer = LabelTokenizer(checkpoint.vocabulary)
    assert tokenizer.encode("x + y") == [92, 261, 262]
    assert tokenizer.decode(tokenizer.encode("α <s> 2")) == "α <s> 2"


def test_a_native_release_that_cannot_be_used_is_named(native, tmp_path):
    def refused(reason):
        with pytest.raises(ModelError, match=reason):
            fine_tune(native, tmp_path / "run")

    weights = load_file(native / "model.safetensors")
    del weights["decoder.output_projection.weight"]
    save_file({name: tensor.clone() for name, tensor in weights.items()}, native / "other")
    (native / "other").replace(native / "model.safetensors")
    refused("SHA-256 does not match")
    (native / "release-manifest.json").unlink()
    refused("don't fit")
    (native / "tokenizer.json").unlink()
    refused(r"lacks tokenizer\.json")
    config = json.loads((native / "config.json").read_text())
    config["encoder"]["num_channels"] = 3
    (native / "config.json").write_text(json.dumps(config))
    refused("V1, which has three channels")


def test_a_hub_id_is_fine_tuned_without_fetching_its_graphs(folder, hub, glimt, tmp_path):
    hub.models["someone/TypLens"] = folder / "release"
    arguments = ["--from", "someone/TypLens", "--steps", 1, "--batch", 1, "--workers", 0]
    arguments += ["--data", folder, "--data-share", 1]
    done = glimt("train", "formula", "--out", tmp_path / "run", *arguments, env=hub.env)
    assert done.returncode == 0, done.stderr
    checkpoint = load_checkpoint(tmp_path / "run" / "model.safetensors")
    assert (checkpoint.recipe, checkpoint.training["validation"]) == ("typlens", {"exact": 1})
    assert not any(request.endswith(".onnx") for request in hub.requests)
