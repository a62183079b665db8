"""A formula as MathML, which Typst itself writes: the way to every other notation."""

from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder, tostring

from glimt.formula.compiler import to_html

_NAMESPACE = "http://www.w3.org/1998/Math/MathML"
_VOID = frozenset({"br", "hr", "img", "link", "meta"})
# Word and browsers want an accent as a character of its own, not a combining one.
_SPACING = str.maketrans(
    "\u0300\u0301\u0302\u0303\u0304\u0305\u0306\u0307\u0308\u030a\u030c\u0332\u20d6\u20d7\u20e1",
    "`´^~¯‾˘˙¨˚ˇ_←→↔",
)


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID:
            self.builder.start(tag, {name: value or "" for name, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        if tag not in _VOID:
            self.builder.end(tag)

    def handle_data(self, data: str) -> None:
        self.builder.data(data)


def parse_body(html: str) -> Element:
    """The body of a page that Typst wrote."""
    parser = _Parser()
    parser.feed(html[html.index("<body") : html.rindex("</body>") + len("</body>")])
    return parser.builder.close()


def tree(formula: str) -> Element:
    """The formula's `math` element."""
    found = parse_body(to_html(formula)[0]).find(".//math")
    if found is None:
        return Element("math")
    for text in found.findall(".//mtext[span]"):  # spaces that HTML would otherwise collapse
        text.text, text[:] = "".join(text.itertext()), []
    for wrapper in found.findall(".//mrow[@vline]"):
        table = next(wrapper.iter("mtable"))
        _set_lines(table, "rowlines", wrapper.attrib.pop("hline"), len(table))
        _set_lines(table, "columnlines", wrapper.attrib.pop("vline"), max(map(len, table)))
    return found


def _set_lines(table: Element, name: str, places: str, count: int) -> None:
    """A line follows each of these rows or columns; a negative place counts from the end."""
    ruled = {int(place.replace("−", "-")) % count for place in places.split()}
    if lines := ruled - {0}:
        table.set(name, " ".join("solid" if at in lines else "none" for at in range(1, count)))


def to_mathml(formula: str) -> str:
    """One `math` element that needs no style sheet. Raises InputError if it does not compile."""
    math = tree(formula)
    math.attrib = {"xmlns": _NAMESPACE, **math.attrib}
    for element in math.iter():
        kinds = element.attrib.pop("class", "").split()
        if element.tag == "mtable" and "aligned" in kinds:
            element.set("columnalign", " ".join(["right left"] * len(element[0])))
        elif element.tag == "mtable" and "cases" in kinds:
            element.set("columnalign", "left")
        elif element.tag == "mover" and element[1].text == "\u0338":
            element.tag, element.attrib = "menclose", {"notation": "updiagonalstrike"}
            del element[1]
        elif element.tag in ("mover", "munder") and element[1].text:
            element[1].text = element[1].text.translate(_SPACING)
    return tostring(math, "unicode")
