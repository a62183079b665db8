"""`glimt eval page` scores what a page shows, however it is spelt."""

import json

import pytest

from glimt.page.evaluation import judge, summarise

TRUTH = "= Sums\n\nLet $a/b, c$ be 12 things#footnote[See _this_.], so\n$ x^2 \\ y. $ <eq:1>\nDone."


def scores(found):
    figures = summarise([judge(TRUTH, found)])
    return figures["formula_f1"], figures["prose_error"]


@pytest.mark.parametrize(
    "found",
    [
        TRUTH,
        "*Sums* Let $frac(a, b)$, $c$ be $12$ things, so $ x^(2) $ $ y $. Done. See this",
        TRUTH.replace("Done", "/* doubtful */ #align(center, rect(width: 3em, height: 2em)) Done"),
    ],
)
def test_spelling_and_markup_do_not_count(found):
    assert scores(found) == (1, 0)


def test_each_kind_of_error_counts():
    letters = len("SumsLetbe12thingssoDoneSeethis")
    assert scores(TRUTH.replace("x^2", "x_2")) == (0.5, 0)
    assert scores(TRUTH.replace("x^2", "nosuch")) == (0.5, 0)
    assert scores(TRUTH + " $z$") == (0.8, 0)
    assert scores(TRUTH.replace("things", "thing")) == (1, 1 / letters)
    assert scores("") == (0, 1)


def test_the_command_pools_its_subsets_and_refuses_a_bad_truth(invoke, examples, tmp_path):
    labels, picture = tmp_path / "truth.jsonl", str(examples / "page.png")
    read = invoke("page", picture).stdout
    rows = [(read, "same"), (read.replace("x > 1", "x > 2"), "other")]
    labels.write_text(
        "\n".join(json.dumps({"image": picture, "typst": t, "subset": s}) for t, s in rows)
    )
    lines = map(json.loads, invoke("eval", "page", labels, "--json").stdout.splitlines())
    f1 = {line["subset"]: line["formula_f1"] for line in lines}
    assert f1["other"] < f1["overall"] < f1["same"] == 1
    labels.write_text(json.dumps({"image": picture, "typst": "Let $nosuch$ be."}))
    assert "unknown variable" in str(invoke("eval", "page", labels).exception)
