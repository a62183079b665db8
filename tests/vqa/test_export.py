import hashlib
import json

import numpy as np
import onnx
import pytest
import torch

from glimt.errors import ModelError
from glimt.images import open_image
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.preprocessing import prepare
from glimt.receipt.vqa.release import FORMATS
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.runtime import Graph
from glimt.train.checkpoints import FILE_NAME, load_checkpoint
from glimt.train.models.receipt.export import checks, export_release, recover
from glimt.train.models.receipt.export.calibration import synthetic_records
from glimt.train.recipe import ExportOptions

B, M, P = "batch", "memory_length", "past_length"
MASK = {"memory_padding_mask": ("bool", [B, M])}
MEMORY = {"memory": ("float32", [B, M, 64])}
FAMILY = {"family_ids": ("int64", [B])}
ASKED = {
    "image": ("float32", ["images", 1, 320, 672]),
    "question_ids": ("int64", [B, "question_length"]),
    **FAMILY,
}
ENCODED = {
    **MEMORY,
    **MASK,
    "router_logits": ("float32", [B, 8]),
    "selected_family_ids": ("int64", [B]),
}


def caches(kind, length):
    names = ("k_0", "v_0", "k_1", "v_1")
    return {f"{kind}_{name}": ("float32", [B, 2, length, 32]) for name in names}


def assert_signature(path, inputs, outputs):
    model = onnx.load(path)
    assert [(each.domain, each.version) for each in model.opset_import] == [("", 18)]
    for values, expected in ((model.graph.input, inputs), (model.graph.output, outputs)):
        found = []
        for value in values:
            tensor = value.type.tensor_type
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
            found.append(
                (value.name, (dtype, [d.dim_param or d.dim_value for d in tensor.shape.dim]))
            )
        assert found == list(expected.items())


@pytest.mark.parametrize("suffix", ["", "_int8"])
def test_the_cards_signatures(prefix_release, suffix):
    assert_signature(prefix_release / f"encoder_model{suffix}.onnx", ASKED, ENCODED)
    assert_signature(
        prefix_release / f"decoder_model{suffix}.onnx",
        {"decoder_input_ids": ("int64", [B, "target_length"]), **MEMORY, **MASK, **FAMILY},
        {"logits": ("float32", [B, "target_length", 1536])},
    )


@pytest.mark.parametrize("suffix", ["", "_int8"])
def test_the_kv_signatures(tiny_release, suffix):
    cross = caches("cross", M)
    assert_signature(tiny_release / f"encoder_model{suffix}.onnx", ASKED, ENCODED | cross)
    step = {"decoder_input_ids": ("int64", [B, 1]), "position_ids": ("int64", [B])}
    past = {"past_padding_mask": ("bool", [B, P]), **cross, **caches("past", P)}
    assert_signature(
        tiny_release / f"decoder_model{suffix}.onnx",
        step | FAMILY | MASK | past,
        {
            "logits": ("float32", [B, 1, 1536]),
            "present_padding_mask": ("bool", [B, "present_length"]),
            **caches("present", "present_length"),
        },
    )


@pytest.mark.parametrize("suffix", ["", "_int8"])
@pytest.mark.parametrize("cached", [False, True])
def test_another_consumer_can_run_a_padded_batch(
    tiny_release, prefix_release, rows, cached, suffix
):
    """With none of our adapters, and a cache that starts from one row of padding."""
    folder, asked = tiny_release if cached else prefix_release, [rows[5], rows[10], rows[16]]
    encoder, decoder = (Graph(folder / f"{x}_model{suffix}.onnx") for x in ("encoder", "decoder"))
    tokenizer = Tokenizer.load(folder / "vocab.json")
    questions = [[*tokenizer.encode(row.question), 2] for row in asked]
    state = encoder.run(
        {
            "image": np.concatenate([prepare(open_image(row.image)) for row in asked]),
            "question_ids": np.array([ids + [0] * (40 - len(ids)) for ids in questions]),
            "family_ids": np.full(3, -1),
        }
    )
    state |= {
        "family_ids": state["selected_family_ids"],
        "past_padding_mask": np.ones((3, 1), bool),
    }
    state |= {name: np.zeros((3, 2, 1, 32), np.float32) for name in caches("past", P)}
    tokens = np.ones((3, 1), np.int64)
    for position in range(30):
        state["decoder_input_ids"] = tokens[:, -1:] if cached else tokens
        state["position_ids"] = np.full(3, position)
        outputs = decoder.run({name: state[name] for name in decoder.inputs})
        state |= {name.replace("present", "past"): value for name, value in outputs.items()}
        tokens = np.column_stack([tokens, outputs["logits"][:, -1].argmax(-1)])
    assert [tokenizer.decode(ids) for ids in tokens] == [row.target for row in asked]


def test_the_manifest_describes_the_files(tiny_release, prefix_release):
    for folder, format_name in ((tiny_release, FORMATS[2]), (prefix_release, FORMATS[0])):
        manifest = json.loads((folder / "manifest.json").read_text())
        assert (manifest["format"], manifest["opset"]) == (format_name, 18)
        assert ("kv_cache" in manifest) == (folder == tiny_release)
        assert len(manifest["files"]) == 2 + 4 * 3
        for variant in manifest["variants"].values():
            for role in ("encoder", "decoder"):
                data = (folder / variant[role]).read_bytes()
                assert variant[f"{role}_sha256"] == hashlib.sha256(data).hexdigest()
                assert variant[f"{role}_bytes"] == len(data)
                assert b"graphs.py" not in data  # no stack traces, with their paths


@pytest.mark.parametrize("role", ["encoder", "decoder"])
def test_every_weight_product_is_static_u8s8(tiny_release, role):
    graph = onnx.load(tiny_release / f"{role}_model_int8.onnx").graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    quantised = 0
    for node in graph.node:
        if node.op_type in ("Conv", "MatMul", "Gemm"):
            activation, weight = makers[node.input[0]], makers.get(node.input[1])
            if weight and weight.op_type == "DequantizeLinear":
                levels, scales, zeros = (stored[name] for name in weight.input)
                assert levels.dtype == np.int8 and abs(levels).max() <= 64 and not zeros.any()
                assert len(scales) == levels.shape[0 if node.op_type == "Conv" else 1]
                zero = stored[activation.input[2]]
                assert (zero.dtype, zero.size) == (np.uint8, 1)
                quantised += 1
    assert quantised == {"encoder": 13 + 2 + 5 + 2 + 2, "decoder": 2 * 7 + 2 + 1}[role]


def test_the_export_reports_its_checks(prefix_release):
    figures = json.loads((prefix_release / "eval/onnx_parity_summary.json").read_text())
    assert 0 < figures["lora_fold_difference"] < 1e-3
    assert figures["logits_difference"] < 1e-3
    assert figures["int8_token_agreement"] > 0.9


@pytest.mark.parametrize(
    ("check", "precision", "spoilt", "cause"),
    [
        (checks.check_fp32, "fp32", "memory_adapters.up_bias", "encoder"),
        (checks.check_fp32, "fp32", "decoder_adapters.up_bias", "decoder"),
        (checks.check_int8, "int8", "token_embedding", "INT8"),
    ],
)
def test_the_checks_notice_other_weights(tiny_release, check, precision, spoilt, cause):
    net, tokenizer = recover(tiny_release)
    weights = net.get_parameter(spoilt).data
    (weights if precision == "int8" else weights[7]).normal_()  # only the last adapter
    [record] = synthetic_records(tokenizer, 0, 1, len(checks.ROUTINGS))
    with pytest.raises(ModelError, match=cause):
        check(VqaModel(tiny_release, precision).graphs, record, checks.run_network(net, record))


def test_a_diverged_network_is_not_exported(tiny_release, tmp_path):
    net, tokenizer = recover(tiny_release)
    net.output_bias.data[0] = torch.nan
    with pytest.raises(ModelError, match="diverged"):
        export_release(net, tokenizer, tmp_path, ExportOptions())


def test_fp32_graphs_give_back_the_very_weights(tiny_release, tiny_run):
    trained = load_checkpoint(tiny_run / FILE_NAME).weights
    for name, tensor in recover(tiny_release)[0].state_dict().items():
        assert torch.equal(tensor, trained[f"net.{name}"].float()), name


def test_int8_graphs_give_back_a_network_that_still_answers(int8_only, picture, rows):
    net, tokenizer = recover(int8_only)
    cells, _ = net.eval().vision(torch.from_numpy(prepare(picture)))
    for row in rows[:8]:
        question = torch.tensor([tokenizer.encode_question(row.question)])
        memory, padding, _, family = net.encode(cells, question, torch.tensor([-1]))
        assert tokenizer.decode(net.generate(memory, padding, family)[0].tolist()) == row.target


def test_a_published_release_is_not_trainable(published):
    with pytest.raises(ModelError, match="glimt exported"):
        recover(published(FORMATS[2]))
