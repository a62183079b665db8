"""TinyReceiptVQA from end to end: prepare, encode once, decode, recompute."""

import math
from collections.abc import Sequence
from itertools import chain

from PIL import Image

from glimt.decoding import greedy
from glimt.errors import InputError
from glimt.receipt.operations import ABSENT, FAMILIES
from glimt.receipt.vqa.graphs import AUTO, Graphs
from glimt.receipt.vqa.preprocessing import prepare
from glimt.receipt.vqa.rationale import is_of_its_kind, is_recomputed, parse, recomputed_answer
from glimt.receipt.vqa.release import open_release
from glimt.receipt.vqa.replies import INCOMPLETE, MISSHAPEN, WITHHELD, Reply, agreed, is_settled
from glimt.receipt.vqa.tokenizer import BOS, EOS
from glimt.receipt.vqa.windows import cut_windows
from glimt.releases import Model
from glimt.runtime import Graph, Tensors

#: Questions in one run of our own encoders. More would save little, and memory grows with them.
QUESTIONS_A_RUN = 16

SKIM = 3  # one window in so many is asked first

#: A way up is the right one if some window answers one of these with such confidence.
PROBES, UPRIGHT = ("What is the phone number?", "What is the date?", "What is the total?"), 0.9


class VqaModel:
    """A loaded release. `ask` may be called from several threads."""

    def __init__(
        self, model: Model = None, precision: str | None = None, threads: int | None = None
    ) -> None:
        """`model` is a folder, a hub id, or None for the bundled weights; INT8 is preferred."""
        self.release = open_release(model)
        self.precision = precision or self.release.precisions()[0]
        self._question_limit = self.release.limit("max_q_len")
        self._output_limit = self.release.limit("max_out_len") - 1  # <bos> counts
        self._least_confidence = self.release.least_confidence
        # Our own INT8 weights leave the headroom that AVX2 needs; the published ones don't.
        saturates = self.release.published and self.precision == "int8"
        files = self.release.graph_files(self.precision)
        self.graphs = Graphs(*(Graph(file, threads, saturates=saturates) for file in files))

    def check(self, question: str) -> None:
        """Raise `InputError` for a question that `ask` would refuse: an empty or over-long one."""
        self._ids(question)

    def ask(
        self, image: Image.Image, questions: Sequence[str], family: str | None = None
    ) -> list[Reply]:
        """Answer questions about one picture. A `family` other than `auto` overrides the router."""
        if family not in (None, "auto", *FAMILIES):
            raise InputError(f"The family must be auto, {', '.join(FAMILIES)}; not {family!r}.")
        slot = FAMILIES.index(family) if family in FAMILIES else AUTO
        windows = self._windows(image)
        replies: list[dict[int, Reply]] = [{} for _ in questions]  # by window
        unsettled = list(range(len(questions)))
        for places in _rounds(len(windows)):
            for at in places:
                found = self._ask(windows[at], [questions[each] for each in unsettled], slot)
                for each, reply in zip(unsettled, found, strict=True):
                    replies[each][at] = reply
            if not (unsettled := [e for e in unsettled if not is_settled([*replies[e].values()])]):
                break
        return [agreed([own[at] for at in sorted(own)]) for own in replies]

    def _windows(self, image: Image.Image) -> list[Image.Image]:
        """A published release gets the whole picture, as its contract says."""
        ways = cut_windows(image) if not self.release.published else iter(())
        if not (likeliest := next(ways, [])):
            return [image]
        return next(filter(self._is_upright, chain([likeliest], ways)), likeliest)

    def _is_upright(self, windows: list[Image.Image]) -> bool:
        places = chain(*_rounds(len(windows)))
        replies = (reply for at in places for reply in self._ask(windows[at], PROBES, AUTO))
        return any(len(each.answer or "") > 3 and each.confidence > UPRIGHT for each in replies)

    def _ask(self, window: Image.Image, questions: Sequence[str], slot: int) -> list[Reply]:
        ids = [self._ids(question) for question in questions]
        pixels = prepare(window)
        # A published encoder wants the picture once for each question, so a batch saves nothing.
        size = 1 if self.release.published else QUESTIONS_A_RUN
        replies: list[Reply] = []
        for start in range(0, len(ids), size):
            group = ids[start : start + size]
            encoded = self.graphs.encode(pixels, group, [slot] * len(group))
            replies += map(self._reply, questions[start : start + size], encoded)
        return replies

    def _ids(self, question: str) -> list[int]:
        return self.release.tokenizer.encode_question(question, self._question_limit)

    def _reply(self, question: str, encoded: Tensors) -> Reply:
        tokenizer, published = self.release.tokenizer, self.release.published
        generation = greedy(self.graphs.step(encoded), self._output_limit)
        ids = (BOS, *generation.tokens, *([EOS] if generation.complete else []))
        generated = tokenizer.decode(ids)
        rationale = parse(generated)
        answer = recomputed_answer(rationale, published=published)
        well_formed = rationale.answer is not None
        deciding = generation.probabilities
        opening = tokenizer.stoi["<answer>"]
        if opening in generation.tokens and is_recomputed(rationale, published=published):
            deciding = deciding[: generation.tokens.index(opening)]
        confidence = math.prod(deciding)
        warnings: tuple[str, ...] = () if well_formed else (INCOMPLETE,)
        if not answer or answer == ABSENT:
            answer = None
        elif not (published or is_of_its_kind(rationale)):
            answer, warnings = None, (MISSHAPEN,)
        elif confidence < self._least_confidence:
            answer, warnings = None, (WITHHELD,)
        return Reply(
            question=question,
            answer=answer,
            family=FAMILIES[encoded["selected_family_ids"][0]],
            field=rationale.field,
            op=rationale.op,
            value=rationale.value,
            confidence=confidence,
            warnings=warnings,
            generated=generated,
            generated_answer=rationale.answer or "",
            well_formed=well_formed,
            token_ids=ids,
            tokens=tuple(tokenizer.itos[index] for index in ids),
            router_logits=tuple(encoded["router_logits"][0].tolist()),
        )


def _rounds(count: int) -> tuple[range, list[int]]:
    return range(0, count, SKIM), [at for at in range(count) if at % SKIM]
