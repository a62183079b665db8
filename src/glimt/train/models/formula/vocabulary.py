"""Labels to token ids. A vocabulary is five reserved ids, the 256 bytes, then common lexemes."""

import json
from collections.abc import Sequence
from importlib.resources import files

from glimt.decoding import BOS
from glimt.formula.release import RESERVED
from glimt.synth.formula.text import tokenize

PAD = 0
#: With those that end in a bracket, the lexemes that most often draw nothing.
_MARKUP = {b"_", b"^", b",", b";", b'"', b")", b"&", b"\\", b"quad", b"delim:", b"[", b"#none"}


class Vocabulary:
    def __init__(self, pieces: Sequence[Sequence[int]] | None = None) -> None:
        """`pieces` is the content of a `token-bytes.json`; by default, of the package's own."""
        if pieces is None:
            pieces = json.loads(files(__package__).joinpath("token-bytes.json").read_bytes())
        self.pieces = [bytes(piece) for piece in pieces]
        self._ids = {piece: index for index, piece in enumerate(self.pieces) if index >= RESERVED}

    def lexemes(self) -> list[int]:
        """For each token, the id of the same token without its leading space."""
        return [
            self._ids.get(piece[1:], index) if piece[:1] == b" " and piece[1:] else index
            for index, piece in enumerate(self.pieces)
        ]

    def nesting(self) -> list[int]:
        """For each token 1 if it opens a bracket, as BOS does, -1 if it closes one, else 0."""
        steps = [
            0
            if b"\\" in piece
            else piece.endswith((b"(", b"[", b"{")) - piece.endswith((b")", b"]", b"}"))
            for piece in self.pieces
        ]
        steps[BOS] = 1
        return steps

    def markup(self) -> list[int]:
        """PAD, and the tokens that a draft may have between one glyph's token and the next's."""
        lexemes = enumerate(piece.strip() for piece in self.pieces)
        return [PAD, *(at for at, each in lexemes if each in _MARKUP or each.endswith(b"("))]

    def spell(self, lexeme: str) -> list[int]:
        """A lexeme's own token, or else its bytes."""
        if (piece := lexeme.encode()) in self._ids:
            return [self._ids[piece]]
        if lexeme[0] == " ":
            return [self._ids[b" "], *self.spell(lexeme[1:])]
        return [RESERVED + byte for byte in piece]

    def encode(self, label: str) -> list[int]:
        return [token for lexeme in tokenize(label) for token in self.spell(lexeme)]

    def decode(self, tokens: Sequence[int]) -> str:
        return b"".join(self.pieces[token] for token in tokens).decode(errors="replace")
