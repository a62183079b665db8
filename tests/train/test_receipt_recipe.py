import json
import pickle
from collections import Counter
from itertools import islice

import pytest
import torch
from PIL import Image

from glimt.errors import InputError
from glimt.receipt.operations import ABSENT
from glimt.receipt.vqa.labelled import read_labelled
from glimt.receipt.vqa.tokenizer import FIXED, PAD, SIZE, Tokenizer
from glimt.synth.receipt import Question
from glimt.synth.receipt.words import HANGUL, LATIN
from glimt.synth.rng import Rng
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.data import UserData, echoed, hold_out
from glimt.train.loop import Schedule
from glimt.train.models.receipt.data import Source, Tensors, vocabulary
from glimt.train.models.receipt.data.annotations import read_annotations
from glimt.train.models.receipt.recipe import ReceiptRecipe
from glimt.train.recipe import Options, Stream

ROW = {"image": "a.png", "question": "What is the store phone number?", "answer": "5551234"}


@pytest.fixture(autouse=True)
def only_the_bundled_fonts(monkeypatch):
    monkeypatch.setenv("GLIMT_FONTS", "")


def labelled(folder, *rows):
    Image.new("RGB", (300, 500), "white").save(folder / "a.png")
    path = folder / "labels.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def first_batch(recipe):
    make = pickle.loads(pickle.dumps(recipe.batches()))
    return Tensors(*next(make(Stream(seed=0))))


def test_the_default_vocabulary_has_a_token_for_every_printed_character():
    tokenizer = vocabulary.default()
    assert len(tokenizer) == SIZE
    assert all(len(tokenizer.encode(character)) == 1 for character in LATIN + HANGUL)


def test_a_rebuilt_vocabulary_has_the_published_layout_and_the_users_characters():
    own = Question("Straße?", "address", "<field>addr</field><answer>뷁</answer>", "뷁", [])
    tokenizer = Tokenizer.from_vocab(vocabulary.rebuild(0, [own], receipts=60).vocab())
    assert (len(tokenizer), tokenizer.unused) == (SIZE, [])
    assert [len(tokenizer.encode(text)) for text in ("identity", "phone", "ß", "뷁")] == [1] * 4
    text = "What is the 2nd digit? 전화번호 ☃"
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_the_commonest_pair_merges_first_and_spare_tokens_are_unused():
    words = Counter({"abc": 2, "bc": 3, "<eos>x": 9, "7": 50, "zz": 9})
    tokenizer = vocabulary.learn(words, set("abc<eos>"), size=len(FIXED) + 20)
    assert tokenizer.merges[-2:] == [("b", "c"), ("a", "bc")]
    assert len(tokenizer) == len(FIXED) + 20
    assert tokenizer.unused
    assert tokenizer.decode(tokenizer.encode("<eos>x abc zz")) == "<eos>x abc zz"


def test_each_pointed_token_is_printed_in_the_cell_that_it_points_at():
    tokenizer = vocabulary.default()
    source = Source(tokenizer, Options(), UserData.split([], 0))
    receipts = next(source.receipts(0, 12))
    batch, checked = source.collate(receipts), 0
    for index, (targets, pointers) in enumerate(zip(batch.targets, batch.pointers, strict=True)):
        glyphs = receipts[index // 4].glyphs[:, :3].astype(int).tolist()
        shown = {(y // 32 * 21 + x // 32, chr(code).replace(",", ".")) for x, y, code in glyphs}
        for token, cell in zip(targets[1:].tolist(), pointers.tolist(), strict=True):
            if cell >= 0:
                assert (cell, tokenizer.itos[token][0].replace(",", ".")) in shown
                checked += 1
    assert checked > 200


def test_batches_can_have_one_shape_for_a_compiled_network():
    batches = Source(vocabulary.default(), Options(), UserData.split([], 0)).batches(
        2, (50, 129), Stream(0)
    )
    shapes = {tuple(tensor.shape for tensor in batch) for batch in islice(batches, 10)}
    assert len(shapes) == 1


def test_the_loss_is_the_tokens_plus_a_tenth_of_the_routers(tmp_path):
    options = Options(data=(labelled(tmp_path, ROW),), data_share=1, batch=2)
    recipe = ReceiptRecipe.from_size("tiny", options)
    loss, metrics = recipe.loss(first_batch(recipe), 0.0)
    expected = metrics["loss"] + 0.1 * metrics["router"] + 1e-3 * metrics["memory"]
    torch.testing.assert_close(loss, expected)


def test_a_batch_of_only_the_users_pictures_has_a_finite_guided_loss(tmp_path):
    options = Options(data=(labelled(tmp_path, ROW),), data_share=0.999, batch=2)
    recipe = ReceiptRecipe.from_size("tiny", options)
    batch = first_batch(recipe)
    loss, metrics = recipe.loss(batch, 0.0)
    assert (batch.glyphs[..., 2] == PAD).all()
    assert loss.isfinite() and metrics["glyph"] == 0


def test_a_lora_run_on_mixed_data_learns_validates_and_opens_again(tmp_path):
    options = Options(data=(labelled(tmp_path, ROW),), batch=2, lora=True)
    schedule = Schedule(steps=4, workers=0)
    state = runs.train("receipt", tmp_path / "run", schedule, options, size="tiny")
    assert set(state.validation) == {"exact", "target_exact", "routed", "data_exact"}
    checkpoint = load_checkpoint(tmp_path / "run" / "model.safetensors")
    branches = [weight for name, weight in checkpoint.weights.items() if name.endswith("lora_up")]
    assert len(branches) == 6 and all(weight.any() for weight in branches)
    reopened = ReceiptRecipe.from_checkpoint(checkpoint, Options())
    assert reopened.network.state_dict().keys() == checkpoint.weights.keys()


def test_samples_can_be_read_back_as_data_and_for_evaluation(tmp_path):
    runs.sample("receipt", tmp_path / "out", 5, size="tiny")
    rows = read_labelled(tmp_path / "out" / "labels.jsonl")
    pictures = read_annotations([tmp_path / "out"])
    assert [picture.questions[0].target for picture in pictures] == [row.target for row in rows]
    assert {Image.open(row.image).size for row in rows} == {(672, 320)}


@pytest.mark.parametrize(
    ("question", "answer", "family", "start"),
    [
        ("What is the store phone number?", 5551234, "phone", "phone</field><op>identity"),
        ("2번째 품목명은 무엇입니까?", "우유", "item_row", "item</field><op>item_2_name"),
        ("What is the first word of the address?", "Oak", "address", "addr</field><op>first_token"),
        ("What is the tax?", None, "other", "tax</field><op>identity"),
        ("Which pump was used?", "4", "other", "other</field><op>copy"),
        ("What is the tax?", "Included", "other", "other</field><op>identity"),
    ],
)
def test_a_missing_target_follows_from_the_question(tmp_path, question, answer, family, start):
    path = labelled(tmp_path, {"image": "a.png", "question": question, "answer": answer})
    ((made,),) = (picture.questions for picture in read_annotations([path]))
    assert made.family == family
    assert made.target == f"<field>{start}</op><answer>{answer or ABSENT}</answer>"


def test_the_published_layout_is_read(tmp_path):
    for name in ("images", "annotations"):
        (tmp_path / name).mkdir()
    Image.new("L", (672, 320), 255).save(tmp_path / "images" / "7.jpg")
    (tmp_path / "annotations" / "7.json").write_text('{"question": "phone?", "answer": "12"}')
    (picture,) = read_annotations([tmp_path])
    assert (picture.path.name, picture.questions[0].answer) == ("7.jpg", "12")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"image": "gone.png"}, "gone.png|not exist|No such"),
        ({"image": "labels.jsonl"}, "can't be used"),
        ({"question": " "}, "question"),
        ({"question": "why " * 300}, "too long"),
        ({"answer": "9" * 300}, "target of over 190 tokens"),
        ({"answer": "1</answer>2"}, "does not hold its answer"),
        ({"target": "<answer>1</answer>"}, "does not hold its answer"),
        ({"family": "dates"}, "dates"),
    ],
)
def test_a_bad_row_is_named_before_training_starts(tmp_path, change, problem):
    options = Options(data=(labelled(tmp_path, ROW, ROW | change),))
    with pytest.raises(InputError, match=rf"Line 2 of .*labels\.jsonl .*({problem})"):
        ReceiptRecipe.from_size("tiny", options).batches()


@pytest.mark.parametrize(("count", "held"), [(50, 5), (320, 32), (5000, 32)])
def test_validation_pictures_are_not_trained_on(count, held):
    training, validation = hold_out(range(count))
    assert len(validation) == held
    assert sorted(training + validation) == list(range(count))


@pytest.mark.parametrize(("reuse", "uses"), [(None, 100), (1, 100), (2.5, 250)])
def test_reuse_repeats_batches(reuse, uses):
    used = list(echoed(Rng(0), iter(range(100)), reuse))
    assert (len(used), set(used)) == (uses, set(range(100)))
