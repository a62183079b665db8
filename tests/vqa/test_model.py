import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from glimt.errors import InputError, ModelError
from glimt.images import open_image
from glimt.receipt.operations import ABSENT, FAMILIES
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.release import FORMATS
from glimt.receipt.vqa.replies import WITHHELD
from glimt.receipt.vqa.tokenizer import BOS, EOS

PHONE = "What is the store phone number?"


def assert_answers(model, rows, explicit=False):
    for row in rows:
        [reply] = model.ask(open_image(row.image), [row.question], row.family if explicit else None)
        assert (reply.generated, reply.family) == (row.target, row.family)
        assert reply.answer == (None if row.answer == ABSENT else row.answer)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("explicit", [False, True])
def test_a_trained_model_answers_through_the_public_reader(tiny_release, rows, precision, explicit):
    from glimt import ReceiptReader

    reader = ReceiptReader(model=tiny_release, precision=precision)
    for row in rows:
        answer = reader.ask(row.image, row.question, family=row.family if explicit else None)
        assert (answer.reader, answer.family, answer.generated) == ("vqa", row.family, row.target)
        assert answer.answer == (None if row.answer == ABSENT else row.answer)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("format_name", FORMATS)
def test_every_published_format(published, rows, format_name, precision):
    model = VqaModel(published(format_name), precision)
    assert model.graphs.cached == ("_kv_" in format_name)
    assert_answers(model, rows[::2])
    assert_answers(model, rows[1::2], explicit=True)


def test_full_range_int8_weights_do_not_overflow(published, tiny_release, picture):
    [theirs] = VqaModel(published(FORMATS[2]), "int8").ask(picture, [PHONE])
    [ours] = VqaModel(tiny_release, "int8").ask(picture, [PHONE])
    assert theirs.router_logits == pytest.approx(ours.router_logits, abs=0.1)


def test_a_reply_carries_its_evidence(tiny_release, picture):
    [reply] = VqaModel(tiny_release).ask(picture, ["What is the sum of item totals?"])
    assert (reply.field, reply.value, reply.op) == ("items", "4800,5200", "sum")
    assert (reply.generated_answer, reply.well_formed, reply.warnings) == ("10000", True, ())
    assert (reply.token_ids[0], reply.token_ids[-1]) == (BOS, EOS)
    assert "".join(reply.tokens) == f"<bos>{reply.generated}<eos>"
    assert FAMILIES[np.argmax(reply.router_logits)] == "item_math"
    assert 0.5 < reply.confidence < 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_overrides_the_router(tiny_release, picture, family):
    [reply] = VqaModel(tiny_release).ask(picture, [PHONE], family)
    assert (reply.family, np.argmax(reply.router_logits)) == (family, 0)


def test_many_questions_share_the_picture_and_keep_their_answers(tiny_release, picture, rows):
    model, shapes = VqaModel(tiny_release), []
    run = model.graphs.encoder.run
    model.graphs.encoder.run = lambda inputs: shapes.append(len(inputs["image"])) or run(inputs)
    asked = rows[:8] * 3
    replies = model.ask(picture, [row.question for row in asked])
    assert [(each.question, each.generated) for each in replies] == [
        (row.question, row.target) for row in asked
    ]
    assert shapes == [1, 1]
    assert model.ask(picture, []) == []


def test_a_published_encoder_is_never_asked_to_share(published, picture, rows):
    model, sizes = VqaModel(published(FORMATS[1])), []
    run = model.graphs.encoder.run
    model.graphs.encoder.run = lambda inputs: sizes.append(len(inputs["family_ids"])) or run(inputs)
    replies = model.ask(picture, [row.question for row in rows[:3]])
    assert [reply.answer for reply in replies] == [row.answer for row in rows[:3]]
    assert sizes == [1, 1, 1]


def test_an_output_cut_short_has_no_answer(edited, picture):
    folder = edited()
    (folder / "config.json").write_text(json.dumps({"max_out_len": 10}))
    [reply] = VqaModel(folder).ask(picture, [PHONE])
    assert (reply.answer, reply.generated_answer, reply.well_formed) == (None, "", False)
    assert reply.generated.endswith("<answer>37")
    assert len(reply.token_ids) == 10
    assert reply.warnings


def test_a_wrong_sum_is_recomputed_and_kept_beside(tiny_release, picture):
    model = VqaModel(tiny_release)
    tokenizer = model.release.tokenizer
    text = "<field>items</field><value>7,8</value><op>sum</op><answer>16</answer>"
    script = iter([*tokenizer.encode(text), EOS])
    model.graphs.step = lambda _: lambda _: np.eye(1, len(tokenizer), next(script))[0]
    [reply] = model.ask(picture, [PHONE])
    assert (reply.answer, reply.generated_answer) == ("15", "16")


@pytest.mark.parametrize(
    ("question", "family", "cause"),
    [(" ", None, "empty"), ("9" * 192, None, "too long"), (PHONE, "fax", "item_lookup")],
)
def test_bad_questions_and_families(tiny_release, picture, question, family, cause):
    with pytest.raises(InputError, match=cause):
        VqaModel(tiny_release).ask(picture, [question], family)


def swap_decoder(manifest, folder):
    files = manifest["files"]
    for suffix in ("", "_sha256"):
        files[f"decoder_int8_w8a8{suffix}"] = files[f"encoder{suffix}"]


DAMAGE = {
    "known format": lambda manifest, _: manifest.update(format="other"),
    "newer glimt": lambda manifest, _: manifest["glimt"].update(version=2),
    "another release": lambda manifest, _: manifest["tokenizer"].update(tokenizer_hash="0"),
    "eight families": lambda manifest, _: manifest["adapter_families"]["ordered_names"].reverse(),
    "no pair of graphs": lambda manifest, _: manifest["files"].clear(),
    "no SHA-256": lambda manifest, _: manifest["files"].pop("encoder_int8_w8a8_sha256"),
    "outside it": lambda manifest, _: manifest["files"].update(encoder="../encoder_model.onnx"),
    "SHA-256 does not match": lambda _, folder: (folder / "decoder_model_int8.onnx").write_text(""),
    "lacks decoder_model_int8": lambda _, folder: (folder / "decoder_model_int8.onnx").unlink(),
    "of characters": lambda _, folder: (folder / "vocab.json").write_text('{"itos": ["a"]}'),
    "not a length": lambda _, folder: (folder / "config.json").write_text('{"max_q_len": "x"}'),
    "inputs and outputs": swap_decoder,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_release_is_refused(edited, cause):
    with pytest.raises(ModelError, match=cause):
        VqaModel(edited(DAMAGE[cause]))


def test_listed_sums_cover_the_config(tiny_release, tmp_path):
    folder = shutil.copytree(tiny_release, tmp_path / "copy")
    (folder / "config.json").write_text("{}")
    with pytest.raises(ModelError, match=r"config\.json is damaged"):
        VqaModel(folder)


def test_a_folder_may_hold_one_precision_of_two(edited):
    folder = edited()
    for path in folder.glob("*_int8.onnx"):
        path.unlink()
    assert VqaModel(folder).precision == "fp32"
    with pytest.raises(ModelError, match="only fp32"):
        VqaModel(folder, "int8")


def test_a_release_may_withhold_its_doubtful_answers(edited, picture):
    folder = edited(lambda manifest, _: manifest["glimt"].update(least_confidence=1))
    [reply] = VqaModel(folder).ask(picture, [PHONE])
    assert (reply.answer, reply.generated_answer) == (None, "37154051")
    assert reply.warnings == (WITHHELD,)


def test_a_least_confidence_that_is_no_share_is_refused(edited):
    folder = edited(lambda manifest, _: manifest["glimt"].update(least_confidence="high"))
    with pytest.raises(ModelError, match="not from 0 to 1"):
        VqaModel(folder)


def test_a_hub_id_fetches_only_the_precision_in_use(published, hub, glimt, examples):
    name = "ivere27/tiny-receipt-vqa-structured-qa-21m"
    hub.models[name] = published(FORMATS[2])
    command = ["ask", examples / "receipt_en.jpg", PHONE, "--model", name, "--json"]
    assert glimt(*command, env=hub.env).rows[0]["answer"] == "37154051"
    graphs = {path.rpartition("/")[2] for path in hub.requests if path.endswith(".onnx")}
    assert graphs == {"encoder_model_int8.onnx", "decoder_model_int8.onnx"}
    hub.models.clear()
    offline = glimt(*command, env=hub.env | {"HF_HUB_OFFLINE": "1"})
    assert offline.rows[0]["answer"] == "37154051"


def test_asking_never_imports_torch(tiny_release):
    code = (
        "import sys; from PIL import Image; from glimt.receipt.vqa.model import VqaModel;"
        "VqaModel(sys.argv[1]).ask(Image.new('L', (9, 9)), ['total?']);"
        "sys.exit(bool({'torch', 'onnx'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tiny_release], check=True)
