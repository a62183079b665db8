import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from glimt.images import open_image
from glimt.receipt.vqa.labelled import read_labelled


@pytest.fixture(scope="session")
def rows(tiny_labels):
    return read_labelled(tiny_labels)


@pytest.fixture(scope="session")
def picture(examples):
    return open_image(examples / "receipt_en.jpg")


@pytest.fixture(scope="session")
def prefix_release(build_once, tiny_release):
    """The card's format: the tiny release made trainable again, given LoRA, and exported anew."""

    def build(folder):
        import torch

        from glimt.train.folders import new_folder
        from glimt.train.models.receipt.export import export_release, recover
        from glimt.train.recipe import ExportOptions

        torch.manual_seed(0)
        net, tokenizer = recover(tiny_release)
        net.add_lora()
        for name, parameter in net.named_parameters():
            if "lora_up" in name:
                parameter.data.normal_(std=1e-3)
        with new_folder(folder) as release:
            export_release(net, tokenizer, release, ExportOptions(kv_cache=False), 8)

    return build_once("tiny-receipt-prefix", build)


@pytest.fixture
def edited(tiny_release, tmp_path):
    """Makes a copy of a release whose manifest `change(manifest, folder)` has altered."""

    def copy(change=lambda manifest, folder: None, source=tiny_release):
        folder = shutil.copytree(source, tmp_path / "receipt")
        (folder / "SHA256SUMS").unlink()
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest, folder)
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return folder

    return copy


@pytest.fixture
def published(edited, tiny_release, prefix_release):
    """Makes a release as its author would: a picture for each question, and full-range INT8."""

    def make(format_name):
        def change(manifest, folder):
            del manifest["glimt"]
            manifest["format"] = format_name
            for key, name in list(manifest["files"].items()):
                if str(name).endswith(".onnx"):
                    data = _as_published(onnx.load(folder / name)).SerializeToString()
                    (folder / name).write_bytes(data)
                    manifest["files"][f"{key}_sha256"] = hashlib.sha256(data).hexdigest()

        return edited(change, tiny_release if "_kv_" in format_name else prefix_release)

    return make


def _as_published(model):
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in tensors:
            levels, scale = (tensors[name] for name in node.input[:2])
            doubled = (numpy_helper.to_array(levels).astype(int) * 2).clip(-127, 127)
            levels.CopyFrom(numpy_helper.from_array(doubled.astype(np.int8), levels.name))
            scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) / 2, scale.name))
    return model


@pytest.fixture
def int8_only(edited):
    """As weights are bundled."""

    def change(manifest, folder):
        for role in ("encoder", "decoder"):
            (folder / manifest["files"].pop(role)).unlink()

    return edited(change)
