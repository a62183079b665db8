import hashlib
import json
import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from glimt.errors import InputError, ModelError
from glimt.receipt.vqa.preprocessing import prepare, squeeze
from glimt.receipt.vqa.tokenizer import BOS, EOS, FIXED, PAD, TAGS, UNK, Tokenizer, fingerprint
from glimt.train.models.receipt.data import vocabulary

OURS = vocabulary.default()
SMALL = Tokenizer(
    [*FIXED, *"abc.가é", "bc", "ab", "aa", "c.", "z"],
    [("b", "c"), ("a", "b"), ("a", "a"), ("c", ".")],
    unused=["z"],
)
PIECES = [*TAGS, "<eos>", "<0x41>", "<", "item", "e\u0301", "\u1100\u1161", " ", "\x1c", "\n", "7"]


def spelled(text):
    return [SMALL.itos[index] for index in SMALL.encode(text)]


@given(st.lists(st.text() | st.sampled_from(PIECES)).map("".join))
def test_any_text_comes_back_as_nfc(text):
    for tokenizer in (OURS, SMALL):
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == unicodedata.normalize("NFC", text)
        assert not {PAD, BOS, EOS, UNK} & set(ids)


@given(st.lists(st.integers(-5, 2000)))
def test_any_ids_decode_and_stop_at_eos(ids):
    assert OURS.decode([*ids, EOS, 300]) == OURS.decode(ids)


def test_the_fixed_ids_are_the_cards():
    ids = OURS.encode("<field></field><value>65</value><op>2</op><answer> </answer>")
    assert ids == [4, 5, 6, 18, 17, 7, 8, 14, 9, 10, 54, 11]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("abc", ["a", "bc"]),
        ("aaa", ["aa", "a"]),
        ("c.", ["c."]),
        ("a b", ["a", "<0x20>", "b"]),
        ("a1b", ["a", "1", "b"]),
        ("a<op>b", ["a", "<op>", "b"]),
        ("e\u0301\u1100\u1161", ["é", "가"]),
        ("나", ["<0xEB>", "<0x82>", "<0x98>"]),
        ("z", ["<0x7A>"]),
    ],
)
def test_merge_order_boundaries_and_fallback(text, tokens):
    assert spelled(text) == tokens


def test_decoding_skips_what_the_format_skips():
    a, unused, lone_byte = SMALL.stoi["a"], SMALL.itos.index("z"), SMALL.stoi["<0xEB>"]
    assert SMALL.decode([BOS, a, PAD, unused, 9999, -1, UNK, lone_byte, EOS, a]) == "a<unk>\ufffd"


def test_a_question_is_tidied_and_ends_in_eos():
    assert SMALL.encode_question(" a\x1c\n\u3000b ") == [*SMALL.encode("a b"), EOS]
    assert len(SMALL.encode_question("1" * 191)) == 192


@pytest.mark.parametrize(
    ("question", "cause"),
    [("", "empty"), (" \n", "empty"), ("1" * 192, "too long"), ("a\ud800", "Unicode")],
)
def test_bad_questions(question, cause):
    with pytest.raises(InputError, match=cause):
        SMALL.encode_question(question)


def test_the_file_has_the_published_layout(tmp_path):
    SMALL.save(tmp_path / "vocab.json")
    vocab = json.loads((tmp_path / "vocab.json").read_bytes())
    assert len(vocab) == 11
    assert vocab["special_tokens"] == {name: f"<{name}>" for name in ("pad", "bos", "eos", "unk")}
    for copy in (Tokenizer.load(tmp_path / "vocab.json"), pickle.loads(pickle.dumps(SMALL))):
        assert copy.encode("abc z가") == SMALL.encode("abc z가")


def test_the_fingerprint_is_of_sorted_compact_unescaped_json():
    vocab = {"b": ["가", 1], "tokenizer_hash": "x", "a": {"d": 1, "c": 2}}
    assert (
        fingerprint(vocab)
        == hashlib.sha256('{"a":{"c":2,"d":1},"b":["가",1]}'.encode()).hexdigest()
    )


def signed(**changes):
    vocab = SMALL.vocab() | changes
    return vocab | {"tokenizer_hash": fingerprint(vocab)}


@pytest.mark.parametrize(
    ("vocab", "cause"),
    [
        ({"itos": list("abc")}, "characters"),
        ([], "byte-fallback"),
        (SMALL.vocab() | {"merges": []}, "fingerprint"),
        (signed(merges=[["a", "c"]]), "merge"),
        (signed(merges=[["a"]]), "malformed"),
        (signed(itos=list("abc")), "lacks"),
        (signed(normalization="NFKC"), "normalization"),
    ],
)
def test_other_vocabularies_are_refused(vocab, cause):
    with pytest.raises(ModelError, match=cause):
        Tokenizer.from_vocab(vocab)


def test_preprocessing_gives_the_published_vector():
    y, x = np.mgrid[:320, :672]
    pattern = Image.fromarray(((17 * x + 29 * y + 7 * (x ^ y)) % 256).astype(np.uint8))
    pixels = prepare(pattern)
    assert pixels.shape == (1, 1, 320, 672)
    digest = hashlib.sha256(pixels.astype("<f4").tobytes()).hexdigest()
    assert digest == "7a6f7eb153434868b1685c4fd96fc63f1004cae356d15bd58404dccdc2c15963"


def test_preprocessing_grays_and_then_resizes_bilinearly():
    stripes = np.tile(np.array([[255, 0, 0], [0, 0, 255]], np.uint8), (320, 672, 1))
    assert squeeze(Image.fromarray(stripes))[100, 100] == 53
    assert squeeze(Image.new("RGBA", (9, 9))).min() == 255
