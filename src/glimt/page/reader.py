"""The page reader: lay out, read the prose, read the math, and put them together."""

from collections.abc import Iterable, Iterator

from glimt import images
from glimt.errors import InputError, ModelError
from glimt.formula.graphs import Graphs
from glimt.formula.recognising import Recogniser
from glimt.formula.release import find_release
from glimt.layout.reader import LayoutReader
from glimt.page.blocks import Block
from glimt.page.composing import Composer
from glimt.page.letters import Ocr
from glimt.page.paper import Scan
from glimt.page.result import Page
from glimt.releases import Model

MOST_PIECES = 40_000  # of ink; a dense page has a fifth as many

_CLEAR, _FAIR = 0.7, 0.5  # a view that is so clear ends the search, or may replace the first


class PageReader:
    """Reads paragraphs and pages of prose and math. One reader may serve several threads."""

    def __init__(
        self,
        model: Model = None,
        precision: str | None = None,
        threads: int | None = None,
        *,
        layout_model: Model = None,
    ) -> None:
        """The arguments are those of `FormulaReader`."""
        release = find_release(model, precision)
        if release.is_typlens:
            raise ModelError("Pages need one of glimt's own formula models, not a TypLens release.")
        self._recogniser = Recogniser(release, Graphs(release, threads), threads)
        self._layout, self._ocr = LayoutReader(layout_model, threads), Ocr(threads)

    def read(self, image: images.Source, *, page: int | None = None) -> Page:
        """`page` counts from 1, and is needed where there are several."""
        content = images.load(image)
        with images.in_turn(content):
            scan = Scan(content, page)
        best = None
        for paper in scan.views(self._layout):
            if len(paper.sheet.pieces) > MOST_PIECES:
                raise InputError("The picture has too much detail for one page: crop it to a part.")
            composer = Composer(paper, self._ocr, scan.print)
            if best is None or (
                composer.has_text and composer.clarity > max(best.clarity + 0.1, _FAIR)
            ):
                best = composer
            if best.clarity > _CLEAR:
                break
        blocks, warnings = best.blocks(self._recogniser) if best else ([], [])
        width, height = scan.print.size
        if not blocks and (photo := scan.as_photo()):
            blocks = [Block("figure", (0, 0, width, height), (photo,))]
        return Page(
            page or 1,
            (width, height),
            tuple(blocks),
            tuple(warnings if blocks else ["The page is blank."]),
        )

    def read_all(self, image: images.Source, pages: Iterable[int] | None = None) -> Iterator[Page]:
        """Each page of a PDF or TIFF, or those named, read as it is asked for."""
        content = images.load(image)
        numbers = range(1, images.count_pages(content) + 1) if pages is None else pages
        return (self.read(content, page=number) for number in numbers)
