"""The fonts that Typst sets formulas in: math fonts, and text fonts mixed with them."""

import random
import re
import tempfile
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import typst
from fontTools.ttLib import TTFont, TTLibError
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from glimt.errors import InputError
from glimt.formula.words import FOREIGN
from glimt.synth import fonts

DEFAULT = "New Computer Modern Math"  # Typst brings it
#: How often each math font is chosen, of those that are installed.
FONTS = {
    DEFAULT: 30.0,
    "Latin Modern Math": 22.0,
    "TeX Gyre Termes Math": 8.0,
    "XITS Math": 6.0,
    "STIX Two Math": 6.0,
    "TeX Gyre Pagella Math": 7.0,
    "Libertinus Math": 3.0,
    "XCharter Math": 2.0,
    "Erewhon Math": 1.0,
    "TeX Gyre Schola Math": 2.5,
    "TeX Gyre DejaVu Math": 1.0,
    "Fira Math": 3.0,
    "KpMath": 1.0,
    "TeX Gyre Bonum Math": 0.7,
    "Concrete Math": 0.8,
}
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Serif CJK SC", "AR PL SungtiL GB")
_TEX_FONTS = (
    Path("/usr/share/texmf/fonts/opentype"),
    Path("/usr/share/texlive/texmf-dist/fonts/opentype"),
)
#: The code points that each of a face's four files stands in for.
_ROLES = (
    [*map(ord, "!%+,.:;<=>−×’"), *range(0x30, 0x3A), *range(0x41, 0x5B), *range(0x61, 0x7B),
     *range(0xC0, 0x180), *range(0x391, 0x3AA)],
    [0x210E, *range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D6FB), *range(0x1D6FC, 0x1D715)],
    [*range(0x1D400, 0x1D434), *range(0x1D6A8, 0x1D6C1), *range(0x1D7CE, 0x1D7D8)],
    [*range(0x1D468, 0x1D49C), *range(0x1D736, 0x1D74F)],
)  # fmt: skip
#: In text fonts these can't be told from other letters, so they stay the math font's.
_AMBIGUOUS = "φΘν"


@dataclass(frozen=True)
class Face:
    """A math font, or an entry of `faces.toml`."""

    name: str
    weight: float
    math: str
    files: Sequence[str] = ()
    lacks: str = ""


@dataclass(frozen=True)
class Style:
    """A face as one document uses it."""

    name: str
    font: str  # the arguments of Typst's `text`
    cjk: str | None
    lacks: str

    def shows(self, label: str) -> bool:
        is_lacking = bool(self.lacks and re.search(self.lacks, label))
        return not is_lacking and bool(self.cjk or not re.search(FOREIGN, label))


def installed_faces(paths: Sequence[Path]) -> list[Face]:
    """A folder is one more place to look for math fonts. Font files share half of all pictures."""
    families, by_name = set(_fonts(paths).families()), fonts.installed()
    table = tomllib.loads(files(__package__).joinpath("faces.toml").read_text("utf-8"))
    faces = [Face(name, weight, name) for name, weight in FONTS.items()]
    faces += [Face(name, **entry) for name, entry in table.items()]
    faces = [face for face in faces if face.math in families and by_name.keys() >= {*face.files}]
    own = [path for path in paths if path.is_file()]
    share = sum(face.weight for face in faces) / max(len(own), 1)
    for path in own:
        try:
            font = TTFont(path, fontNumber=0, lazy=True)
            family = font["name"].getBestFamilyName() if "MATH" in font else None
        except TTLibError:
            family = None
        if family not in families:
            raise InputError(f"{path} is not an OpenType math font.")
        faces = [*(face for face in faces if face.name != family), Face(family, share, family)]
    return faces


class Foundry:
    """A Typst compiler that can use these faces, and reads no other file."""

    def __init__(self, paths: Sequence[Path], faces: Sequence[Face]) -> None:
        self._faces = faces
        self._root = tempfile.TemporaryDirectory()
        folder = Path(self._root.name)
        for role, name in {each for face in faces for each in enumerate(face.files)}:
            _write_stand_in(name, role, folder)
        found = _fonts([*paths, folder])
        self.families = set(found.families())
        self._compiler = typst.Compiler(root=folder, font_paths=found)

    def style(self, rng: random.Random, face: Face | None = None) -> Style:
        """Of a face, or of a random one."""
        face = face or rng.choices(self._faces, [face.weight for face in self._faces])[0]
        cjk = rng.choice([name for name in _CJK_FONTS if name in self.families] or [""]) or None
        # Typst takes its spacing and large symbols from the first font without `covers`.
        families = [
            f'(name: "{_stand_in(name, role)}", covers: regex("."))'
            for role, name in enumerate(face.files)
        ]
        families += [f'"{name}"' for name in (face.math, DEFAULT, cjk) if name]
        weight = rng.choice((400, 400, 450)) if face.math == DEFAULT else 400
        return Style(face.name, f"font: ({', '.join(families)}), weight: {weight}", cjk, face.lacks)

    def compile(self, document: str) -> bytes | None:
        """A PDF, or None if the document has an error."""
        try:
            pdf = self._compiler.compile(document.encode(), format="pdf", pdf_tags=False)
        except typst.TypstError:
            return None
        assert isinstance(pdf, bytes)
        return pdf


def _fonts(paths: Sequence[Path]) -> typst.Fonts:
    folders = [path if path.is_dir() else path.parent for path in paths]  # Typst takes no files
    return typst.Fonts(font_paths=[*folders, *filter(Path.is_dir, _TEX_FONTS)])


def _stand_in(name: str, role: int) -> str:
    return f"glimt{role}{re.sub('[^A-Za-z]', '', name)}"


def _write_stand_in(name: str, role: int, folder: Path) -> None:
    """A copy of a text font whose letters answer to the code points of one math alphabet."""
    font = TTFont(fonts.installed()[name], recalcBBoxes=False, recalcTimestamp=False, lazy=True)
    glyphs, table = font.getBestCmap(), CmapSubtable.newSubtable(12)
    plain = {code: unicodedata.normalize("NFKC", chr(code)) for code in _ROLES[role]}
    table.platformID, table.platEncID, table.language = 3, 10, 0
    table.cmap = {
        code: glyphs[ord(char)]
        for code, char in plain.items()
        if len(char) == 1 and ord(char) in glyphs and char not in _AMBIGUOUS
    }
    font["cmap"].tables = [table]
    for record in font["name"].names:
        if record.nameID in (1, 4, 6, 16):
            record.string = _stand_in(name, role)
    for tag in {"GSUB", "GPOS"} & {*font.keys()}:  # a product of f and i is no ligature
        del font[tag]
    font.save(folder / f"{_stand_in(name, role)}.ttf")
