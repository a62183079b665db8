"""Releases in TypLens's layouts: loading, hashes, and decoding exactly as its contract says."""

import json
import subprocess
import sys

import pytest
from formulas import PIECES, picture, spelt, write_scripted

from glimt import DecodingError, FormulaReader, InputError, ModelError
from glimt.releases import sha256

SHOT = picture("x + y")
PIN = "f98216362a14a3b218f228ed7c007d31825d0ab1"


def read(folder, tokens, **options):
    return FormulaReader(write_scripted(folder, tokens, **options)).read(SHOT)


def sign(folder):
    artifacts = {
        p.relative_to(folder).as_posix(): {"sha256": sha256(p)} for p in folder.rglob("*.onnx")
    }
    manifest = {
        "artifacts": artifacts,
        "token_bytes": {"sha256": sha256(folder / "token-bytes.json")},
    }
    (folder / "release-manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize(
    "layout", ["onnx/int8/{}.onnx", "onnx/fp32/{}.onnx", "{}.onnx", "q8/{}.onnx", "{}.int8.onnx"]
)
def test_every_layout(layout, tmp_path):
    text = " ρ _ ( c ) = mat(delim: #none, align: #center, x; y)"
    result = read(tmp_path, spelt(text), layout=layout)
    assert (result.typst, result.complete, result.compiles, result.warnings) == (
        text,
        True,
        True,
        (),
    )


def test_precision_chooses_the_graphs(tmp_path):
    write_scripted(tmp_path, spelt("a"))
    with pytest.raises(ModelError, match="no fp32 graphs"):
        FormulaReader(tmp_path, "fp32")
    write_scripted(tmp_path, spelt("b"), "onnx/fp32/{}.onnx")
    assert [FormulaReader(tmp_path, p).read(SHOT).typst for p in (None, "int8", "fp32")] == list(
        "aab"
    )


def test_the_first_maximum_wins(tmp_path):
    assert read(tmp_path / "1", spelt("m"), tie=5 + ord("z")).typst == "m"
    assert read(tmp_path / "2", spelt("m"), tie=5 + ord("a")).typst == "a"


def test_the_limit_counts_eos_and_never_forces_it(tmp_path):
    assert read(tmp_path / "1", spelt("1" * 1022)).complete
    result = read(tmp_path / "2", spelt("1" * 1023))
    assert (result.typst, result.complete, result.compiles) == ("1" * 1023, False, False)
    assert "incomplete" in result.warnings[0]


@pytest.mark.parametrize("text", ["frac(a", '#read("x")', "nonesuch"])
def test_text_that_does_not_compile_is_kept(text, tmp_path):
    result = read(tmp_path, spelt(text))
    assert (result.typst, result.complete, result.compiles, len(result.warnings)) == (
        text,
        True,
        False,
        1,
    )


@pytest.mark.parametrize(
    ("tokens", "cause"),
    [
        ([2], "no formula"),
        (spelt(" "), "no formula"),
        (spelt(b"a\xff"), "UTF-8"),
        (spelt(b"a\xcf"), "UTF-8"),
    ]
    + [([110, reserved, 2], "reserved") for reserved in (0, 1, 3, 4)],
)
def test_decoding_errors(tokens, cause, tmp_path):
    with pytest.raises(DecodingError, match=cause):
        read(tmp_path, tokens)


def test_a_blank_picture_gets_no_formula(tmp_path):
    with pytest.raises(InputError, match="blank"):
        FormulaReader(write_scripted(tmp_path, spelt("x"))).read(SHOT.point(lambda _: 255))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"channels": 3}, "TypLens V1;"), ({"positions": 577}, "don't belong together")],
)
def test_other_graphs_are_refused_by_name(options, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        read(tmp_path, spelt("x"), **options)


def test_another_vocabulary_is_refused(tmp_path):
    (write_scripted(tmp_path, spelt("x")) / "token-bytes.json").write_text(json.dumps(PIECES[:-1]))
    with pytest.raises(ModelError, match="260 tokens"):
        FormulaReader(tmp_path)


@pytest.mark.parametrize(
    "name", ["onnx/int8/encoder.onnx", "onnx/int8/decoder.onnx", "token-bytes.json"]
)
@pytest.mark.parametrize("listed", [False, True])
def test_hashes_are_checked(name, listed, tmp_path):
    write_scripted(tmp_path, spelt("x"))
    if listed:
        (tmp_path / "SHA256SUMS").write_text(f"{sha256(tmp_path / name)}  {name}\r\n")
    else:
        sign(tmp_path)
    assert FormulaReader(tmp_path).read(SHOT).typst == "x"
    with (tmp_path / name).open("ab") as file:
        file.write(b" ")
    with pytest.raises(ModelError, match="SHA-256"):
        FormulaReader(tmp_path)


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path, glimt, hub, examples):
    (tmp_path / "models").mkdir()
    for model in ("models/typo", "./absent", "absent"):
        done = glimt(
            "formula", examples / "formula.png", "--model", model, env=hub.env, cwd=tmp_path
        )
        assert (done.returncode, "does not exist" in done.stderr, hub.requests) == (1, True, [])


def test_the_hub_is_asked_for_the_pinned_revision_and_one_precision(tmp_path, glimt, hub, examples):
    folder = write_scripted(tmp_path / "release", spelt("a"))
    hub.models["dbcccc/TypLens"] = sign(write_scripted(folder, spelt("b"), "onnx/fp32/{}.onnx"))
    (folder / "model.safetensors").write_bytes(b"large")
    command = "formula", examples / "formula.png", "--model", "dbcccc/TypLens"
    assert glimt(*command, env=hub.env).stdout == "a\n"
    assert all(PIN in path for path in hub.requests)
    assert not [path for path in hub.requests if "fp32" in path or "safetensors" in path]
    assert glimt(*command, "--precision", "fp32", env=hub.env).stdout == "b\n"
    assert glimt(*command, env=hub.env | {"HF_HUB_OFFLINE": "1"}).stdout == "a\n"
    assert "could not be fetched" in glimt(*command[:-1], "nobody/nothing", env=hub.env).stderr


def test_the_full_size_architecture_in_both_precisions(shared, tmp_path):
    subprocess.run(
        [sys.executable, shared / "bench/typlens_shape.py", tmp_path, "3"],
        check=True,
        capture_output=True,
    )
    for precision in ("int8", "fp32"):
        assert FormulaReader(tmp_path, precision).read(SHOT).typst == "xxx"
    (tmp_path / "onnx/int8/encoder.onnx").rename(tmp_path / "encoder.onnx")
    (tmp_path / "onnx/fp32/decoder.onnx").rename(tmp_path / "decoder.onnx")
    with pytest.raises(ModelError, match="precisions differ"):
        FormulaReader(tmp_path, "int8")
