"""The `glyphs` size of TinyReceiptVQA: its stages, its targets, and training it further."""

import json
import re
import shutil

import numpy as np
import onnx
import pytest
import torch
from PIL import Image

from glimt import ReceiptReader
from glimt.errors import InputError
from glimt.receipt.operations import ABSENT
from glimt.receipt.vqa.labelled import read_labelled
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.preprocessing import prepare
from glimt.receipt.vqa.rationale import parse
from glimt.receipt.vqa.release import open_release
from glimt.receipt.vqa.tokenizer import MAX_TOKENS
from glimt.synth.receipt import Generator, Question
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.loop import Schedule
from glimt.train.models.glyphs.data.alignment import aligned
from glimt.train.models.glyphs.data.labels import labels_of
from glimt.train.models.glyphs.data.targets import decoder_targets, simulated_targets, tag_targets
from glimt.train.models.glyphs.export import recover
from glimt.train.models.glyphs.loss.detection import _targets, match
from glimt.train.models.glyphs.network.order import arrange
from glimt.train.models.glyphs.network.tagger import FLAGS, ROLES
from glimt.train.models.glyphs.network.vision import DUMMY_SCORE, Detections, peaks
from glimt.train.models.receipt.data import vocabulary
from glimt.train.recipe import ExportOptions, Options

TOKENIZER = vocabulary.default()
BUNDLED = open_release(None).folder


@pytest.fixture(autouse=True)
def repeatable(monkeypatch):
    monkeypatch.setenv("GLIMT_FONTS", "")
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def receipts():
    generator = Generator(0)
    made = [generator.sample(6) for _ in range(60)]
    return [(each, labels_of(each.glyphs, each.facts, TOKENIZER.stoi)) for each in made]


@pytest.fixture(scope="module")
def bundled():
    return recover(None)[0].eval()


@pytest.mark.parametrize(("slope", "bow"), [(0, 0), (0.06, 0), (-0.06, 8), (0.02, -12)])
def test_a_row_stays_one_line_across_a_gap_on_a_tilted_curled_sheet(slope, bow):
    """At these slopes a row's figures lie beside the next row's name."""
    places = [(x, 0) for x in range(150, 520, 12)]
    for line in range(1, 9):
        places += [(x, line) for x in (*range(30, 150, 12), *range(560, 640, 12))]
    x, line = torch.tensor(places).float().T
    y = 60 + 20 * line + slope * (x - 336) + bow * ((x - 336) / 336) ** 2
    shuffle = torch.randperm(len(x))
    sizes = (torch.full_like(x, size) for size in (20, 12, 12, 0))
    order, lines, _ = arrange(
        Detections(x[shuffle], y[shuffle] + 0.4 * torch.randn(len(x)), *sizes)
    )
    assert shuffle[order].tolist() == list(range(len(x)))
    assert lines.tolist() == line.tolist()


def test_the_detectors_target_gives_back_each_glyph_once(receipts):
    found_count = true_count = 0
    for _, truth in receipts[:20]:
        printed = truth.printed
        left, top = int(printed.x[0]) - 20, int(printed.y[0]) - 20
        wanted = _targets(printed, left, top)
        wanted[..., -1] = wanted[..., -1].logit(1e-4) + 1e-3 * torch.rand(wanted.shape[:2])
        found = peaks(wanted)
        found = found.take(found.score > DUMMY_SCORE)
        matched = match(found._replace(x=found.x + left, y=found.y + top), printed)
        inside = ((printed.x - left - 144).abs() < 140) & ((printed.y - top - 48).abs() < 44)
        assert (matched >= 0).all()
        found_count += int(inside[matched].sum())
        true_count += int(inside.sum())
    assert found_count == true_count > 300


def test_a_fields_tags_spell_its_value(receipts):
    checked = 0
    for receipt, truth in receipts:
        for key, field in receipt.facts.fields.items():
            own = truth.tags.role == ROLES.index(key)
            spaces = truth.tags.flags[own, FLAGS.index("spaced")].int().tolist()
            characters = [TOKENIZER.itos[token] for token in truth.tags.spelling[own]]
            spelled = "".join(" " * n + each for n, each in zip(spaces, characters, strict=True))
            assert spelled == " ".join(field.text.split())
            checked += 1
    assert checked > 150


def written(tags, steps, owner):
    taken = zip(steps.choice.tolist(), steps.pointer.tolist(), steps.owner.tolist(), strict=True)
    return TOKENIZER.decode(
        int(tags.spelling[slot - 1]) if choice == len(TOKENIZER) else choice
        for choice, slot, each in taken
        if each == owner
    )


def test_following_the_decoders_targets_writes_the_target(receipts):
    for receipt, truth in receipts:
        tags, slots = simulated_targets(truth)
        steps = decoder_targets(TOKENIZER, receipt.questions, slots, synthetic=True)
        for owner, question in enumerate(receipt.questions):
            text, wanted = written(tags, steps, owner), question.target
            if question.answer == ABSENT and max(question.pointers) < 0 and parse(wanted).value:
                wanted = wanted.replace(f"<value>{parse(wanted).value}<", "<value><")
            assert text == wanted


def test_a_missed_glyph_is_left_out_of_the_targets_rather_than_guessed(receipts):
    receipt, truth = next(each for each in receipts if "phone" in each[0].facts.fields)
    phone = receipt.facts.fields["phone"]
    source = torch.arange(len(truth.printed.x))
    source = source[source != truth.renumbered[phone.glyphs[0]]]
    tags, slots = tag_targets(truth, source, source, source)
    question = Question("?", "phone", phone.text, phone.text, phone.glyphs)
    assert written(tags, decoder_targets(TOKENIZER, [question], slots, True), 0) == phone.text[1:]


def test_the_tokens_of_a_looked_up_name_are_marked():
    question = Question("Is item 12 of 2 pcs?", "item_lookup", "x", "x", [-1], mention="2")
    steps = decoder_targets(TOKENIZER, [question], [0], synthetic=True)
    ids = steps.questions[0].tolist()
    assert TOKENIZER.decode(ids[: int(steps.mentioned[0].argmax()) + 1]) == "Is item 12 of 2"
    assert steps.mentioned.sum() == 1


@pytest.mark.parametrize(
    ("family", "target", "copied"),
    [
        ("phone", "<answer>5551234</answer>", [3, 4, 5, 7, 8, 9, 10]),
        ("other", "<answer>Ann Lee</answer>", [15, 16, 17, 19, 20]),  # read as "Ann Iee"
        ("other", "<answer>yes</answer>", []),
        ("phone", "<value>5551234</value><answer>4</answer>", [3, 4, 5, 7, 8, 9, 10, 10]),
        ("item_math", "<value>3,45</value><answer>48</answer>", [21, 22, 23]),
        ("other", f"<answer>{ABSENT}</answer>", []),
    ],
)
def test_a_users_answer_is_found_among_the_glyphs(family, target, copied):
    question = Question("?", family, target, "", [-1] * len(target))
    pointers = aligned(question, "Tel555-1234Mgr:AnnIee345", [[21], [22, 23]]).pointers
    assert [glyph for glyph in pointers if glyph >= 0] == copied


@torch.no_grad()
def test_the_cell_that_a_question_names_is_the_most_similar_whatever_its_case(bundled, examples):
    glyphs, _ = bundled.recognise(
        torch.from_numpy(prepare(Image.open(examples / "receipt_en.jpg")))
    )
    question = torch.tensor([TOKENIZER.encode_question("What is the quantity of reg YOGURT?")])
    (memory, _, _, similarity), _ = bundled.encode(glyphs, question, torch.tensor([-1]))
    best = memory.candidates[0].gather(1, memory.spellings[0].argmax(1, keepdim=True))[:, 0]
    assert TOKENIZER.decode(best[similarity[0].amin(0) > 0.5].tolist()) == "RegYogurt"


@torch.no_grad()
def test_the_bundled_release_becomes_a_network_that_answers_alike(bundled, examples):
    for row in read_labelled(examples / "receipt_questions.jsonl"):
        glyphs, _ = bundled.recognise(torch.from_numpy(prepare(Image.open(row.image))))
        question = torch.tensor([TOKENIZER.encode_question(row.question)])
        ids = bundled.generate(bundled.encode(glyphs, question, torch.tensor([-1]))[0])
        found, wanted = parse(TOKENIZER.decode(ids[0].tolist())), parse(row.target)
        assert (found.op, found.value or found.answer) == (wanted.op, wanted.value or wanted.answer)


def test_a_run_from_scratch_trains_every_weight_and_resumes(tmp_path):
    options = Options(batch=2)
    runs.train("receipt", tmp_path, Schedule(steps=2, workers=0), options)
    before = load_checkpoint(tmp_path / "model.safetensors")
    state = runs.train("receipt", tmp_path, Schedule(steps=6, workers=0), options)
    after = load_checkpoint(tmp_path / "model.safetensors").weights
    assert (before.recipe, state.steps, state.divergences) == ("glyphs", 6, 0)
    assert [name for name, old in before.weights.items() if old.equal(after[name])] == []
    with pytest.raises(InputError, match="leave out --no-kv-cache"):
        runs.export(tmp_path, tmp_path / "release", ExportOptions(kv_cache=False))


def test_lora_is_refused(tmp_path):
    with pytest.raises(InputError, match="no LoRA"):
        runs.train("receipt", tmp_path, Schedule(steps=1), Options(lora=True), start="bundled")


def claims(folder):
    """What a release says, but for the facts of its own run and files."""
    release = open_release(folder)
    int8 = release.manifest["variants"]["int8_w8a8"]
    return (
        release.config,
        {key: release.manifest[key] for key in ("format", "generation", "outputs", "exporter")},
        {key: fact for key, fact in int8.items() if not key.endswith(("_sha256", "_bytes"))},
        {key: fact for key, fact in release.manifest["glimt"].items() if key != "training"},
    )


def test_the_bundled_release_claims_only_what_its_graphs_have():
    release = open_release(BUNDLED)
    int8, config = release.manifest["variants"]["int8_w8a8"], dict(release.config)
    encoder, decoder = (onnx.load(path).graph for path in release.graph_files("int8"))
    weights = {each.name: each for each in (*encoder.initializer, *decoder.initializer)}
    (row,) = VqaModel(BUNDLED).graphs.encode(np.zeros((1, 1, 320, 672), np.float32), [[2]], [-1])
    assert config == {
        "vocab_size": len(release.tokenizer),
        "d_model": row["memory"].shape[-1],
        "max_q_len": MAX_TOKENS,
        "max_out_len": MAX_TOKENS,
        "adapter_families": row["router_logits"].shape[-1],
        "use_adapters": any(re.search("(memory|decoder)_adapters", name) for name in weights),
        "use_router": any("router" in name for name in weights),
    }
    assert release.manifest["outputs"] == {
        "encoder": [each.name for each in encoder.output],
        "decoder": [each.name for each in decoder.output],
    }
    for node in (*encoder.node, *decoder.node):
        if node.op_type in int8["operators"] and node.input[1].startswith("net."):
            left_in_float = node.input[1] in weights
            size = np.prod(weights[node.input[1]].dims) if left_in_float else 0
            assert size < int8["smallest_quantized_weight"]
    tables = [each for name, each in weights.items() if "embedding" in name]
    assert {onnx.helper.tensor_dtype_to_np_dtype(each.data_type).name for each in tables} == {
        int8["embedding_dtype"]
    }


def test_a_fine_tune_learns_a_new_question_and_exports(tmp_path, examples):
    picture = shutil.copy(examples / "receipt_en.jpg", tmp_path)
    Image.new("L", (672, 320), 255).save(tmp_path / "blank.png")
    question = "Which heading stands over the prices?"
    rows = [("receipt_en.jpg", "U/Price"), ("blank.png", None)]
    labels = [{"image": image, "question": question, "answer": answer} for image, answer in rows]
    (tmp_path / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in labels))
    assert ReceiptReader(reader="vqa").ask(picture, question).answer != "U/Price"

    options = Options(batch=2, data=(tmp_path,), data_share=1)
    runs.train("receipt", tmp_path / "run", Schedule(steps=80, workers=0), options, start="bundled")
    metrics = runs.export(tmp_path / "run", tmp_path / "release")
    assert metrics["output_agreement"] > 0.9
    assert claims(tmp_path / "release") == claims(BUNDLED)
    for precision in ("fp32", "int8"):
        reader = ReceiptReader(tmp_path / "release", precision)
        assert [reader.ask(tmp_path / image, question).answer for image, _ in rows] == [
            answer for _, answer in rows
        ]
