import asyncio
import base64
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from glimt.errors import InputError
from glimt.web.preview import Previewer
from glimt.web.typesetter import MEMORY_BYTES


def typeset(api, typst, **fields):
    return api.post("/v1/typeset", json={"typst": typst, **fields})


def test_a_formula_comes_in_every_notation(api):
    forms = typeset(api, "sqrt(x) / 2").json()
    assert forms["svg"].startswith("<svg")
    assert forms["latex"].replace(" ", "") == r"\frac{\sqrt{x}}{2}"
    assert "<msqrt>" in forms["mathml"]


def test_a_mistake_is_named(api):
    response = typeset(api, "alhpa + 1")
    assert response.status_code == 422 and "alhpa" in response.json()["error"]


def test_typst_can_neither_read_a_file_nor_loop(api, tmp_path):
    (tmp_path / "diary.txt").write_text("dear diary")
    path = (tmp_path / "diary.txt").as_posix()
    for code in (
        f'#read("{path}")',
        f'std.read("{path}")',
        f'x $ #include "{path}" $ y',
        "#while true {}",
        "#for i in range(1000000000) {}",
    ):
        response = typeset(api, code)
        assert response.status_code == 422
        assert "was not compiled" in response.json()["error"] and "dear" not in response.text


def test_callers_at_one_time_get_their_own_formulas(api):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda number: typeset(api, str(number)).json()["latex"], range(24))
        assert list(answers) == [str(number) for number in range(24)]


@pytest.mark.skipif(sys.platform != "linux", reason="looks at the child through /proc")
def test_the_child_is_bounded_and_replaced_when_it_hangs_or_dies():
    async def check():
        previewer = Previewer()
        await previewer.typeset("a")
        hung = previewer._child
        limits = Path(f"/proc/{hung.pid}/limits").read_text().splitlines()
        assert any("data size" in line and str(MEMORY_BYTES) in line for line in limits)

        hung.send_signal(signal.SIGSTOP)
        deadline, previewer.deadline = previewer.deadline, 0.2
        with pytest.raises(InputError, match=r"more than 0\.2 seconds"):
            await previewer.typeset("b")
        assert hung.returncode == -signal.SIGKILL

        previewer.deadline = deadline
        assert (await previewer.typeset("c"))["latex"] == "c"
        previewer._child.send_signal(signal.SIGSTOP)
        asyncio.get_running_loop().call_later(0.05, previewer._child.kill)
        with pytest.raises(InputError, match="too large"):
            await previewer.typeset("d")
        assert (await previewer.typeset("e"))["latex"] == "e"
        await previewer.close()

    asyncio.run(check())


def test_a_mistake_has_its_place_and_typsts_hint(api):
    assert "See character 9." in typeset(api, "x + frac(a, b").json()["error"]
    assert "See line 2, column 3. Hint: " in typeset(api, "a \\\n+ xy").json()["error"]


@pytest.mark.parametrize(
    "source", [{"typst": "함수와 函数. " * 600, "markup": True}, {"typst": 'x "함수와 函数"'}]
)
def test_east_asian_text_is_left_to_the_browsers_fonts(api, source):
    svg = api.post("/v1/typeset", json=source).json()["svg"]
    pictures = b"".join(map(base64.b64decode, re.findall(r'base64,([^"]+)', svg))).decode()
    assert set(re.findall("(.)</text>", pictures)) == set("함수와函数")


def test_markup_is_typeset_and_a_mistake_has_its_line(api):
    markup = "= Title\n\n*Bold* and $x^2$#footnote[A note]\n$ a = b $ <eq:1>\n- item"
    assert typeset(api, markup, markup=True).json()["svg"].startswith("<svg")
    assert "See line 6." in typeset(api, f"{markup}\n$alhpa$", markup=True).json()["error"]


@pytest.mark.parametrize(
    "code",
    [
        '#read("diary.txt")',
        '#image("diary.png")',
        '#import "@preview/example:0.1.0"',
        "#while true {}",
        '$#read("diary.txt")$',
        '$std.read("diary.txt")$',
        '#strong[#include "diary.txt"]',
        '#table(columns: 1, [a], read("diary.txt"))',
    ],
)
def test_markup_is_as_confined_as_math(api, code):
    response = typeset(api, f"Text\n{code}", markup=True)
    assert response.status_code == 422
    assert response.json()["error"].startswith("Line 2 is not previewed")
