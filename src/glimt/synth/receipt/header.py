"""The top of a receipt: its title, the store's name and contact details, and the date."""

from glimt.synth.receipt import addresses, dates, names
from glimt.synth.receipt.draft import Draft
from glimt.synth.receipt.page import CENTRE, LEFT, Cell, Line, Part, Span, chop, width, wrap
from glimt.synth.receipt.words import english, made_up, syllables

_REGISTRATIONS = {"my": " (999999-^)| (9999999-^)|(99999-^)", "kr": " 999-99-99999"}


def heading(draft: Draft, name: str = "heading") -> None:
    """A line such as RECEIPT."""
    rng = draft.rng
    line = draft.add([draft.word(name)], CENTRE)
    line.bold, line.inverted = rng.chance(0.4), rng.chance(0.04)
    if draft.often(0.35, 0.2):
        line.pitch = line.tall = line.wide = rng.uniform(1.1, 1.4 if draft.compact else 1.8)


def title(draft: Draft) -> None:
    """Any logo and heading, and the store's name unless the logo stands for it."""
    rng = draft.rng
    if draft.often(0.2, 0.02):
        draft.lines.append(Line(kind="logo", pitch=rng.uniform(1.5, 3.2)))
        if rng.chance(0.2):
            return
    if draft.often(0.5 if draft.korean else 0.12, 0.15):
        heading(draft)
    elif draft.often(0.15, 0.03):
        draft.add([draft.word("slogan")], CENTRE)
    name = names.store(rng, draft.locale)
    if draft.capitals or draft.often(0.3, 0.05):
        name = name.upper()
    if draft.often(0.5 if draft.korean else 0.02, 0.2):
        groups: list[list[Part]] = [[draft.label("store"), Span("store", name, name)]]
        if draft.locale == "kr" and rng.chance(0.3):
            groups.append(_person(draft, "owner"))
        draft.flow(groups, 0.8, draft.align)
    else:
        _banner(draft, name)


def _banner(draft: Draft, name: str) -> None:
    """The store's name with no label, often large."""
    rng = draft.rng
    tall = wide = 1.0
    if rng.chance(0.6):
        tall = rng.uniform(1.1, 1.6 if draft.compact else 2.1)
        wide = rng.pick((1.0, tall, tall, tall))
    bold, display, inverted = rng.chance(0.45), tall > 1 and rng.chance(0.35), rng.chance(0.02)
    align = CENTRE if tall > 1 and rng.chance(0.6) else draft.align
    texts = wrap([name], draft.columns if rng.chance(0.7) else int(draft.columns / wide))
    for text in texts:
        parts: list[Part] = [Span("store", text, text)]
        roomy = len(texts) == 1 and width(text) * wide < draft.columns - 8
        if roomy and draft.often(0.4 if draft.locale == "my" else 0.12, 0.02):
            number = rng.fill(rng.one(_REGISTRATIONS.get(draft.locale, " #9999|")))
            parts = [*parts, number] if number else ["** ", *parts, " **"]
        draft.lines.append(
            Line(
                [Cell(parts, 0, draft.columns, align)],
                "text",
                tall,
                tall,
                wide,
                bold,
                display,
                inverted,
            )
        )
    if draft.often(0.12, 0.02):
        draft.add([draft.word("slogan")], align)
    if draft.often(0.25, 0.15):
        draft.lines.append(Line(kind="gap", pitch=rng.uniform(0.2, 0.9)))


def _person(draft: Draft, role: str) -> list[Part]:
    people = [names.person(draft.rng, draft.locale) for _ in range(1 + draft.often(0.1, 0))]
    return [draft.label(role), draft.case(", ".join(people))]


def notice(draft: Draft) -> None:
    """A line of words that no list of labels holds, and that answer no question."""
    rng = draft.rng
    words = [syllables(rng, 1, 4) if draft.korean else english(rng) for _ in range(9)]
    text = " ".join(words).capitalize()
    draft.add([draft.case(wrap(text.split(), draft.columns - 1)[0]) + rng.one(".|.|!|")])


def contact(draft: Draft) -> None:
    """The address and phone number, among numbers that could be taken for it."""
    rng, locale = draft.rng, draft.locale
    before: list[list[Part]] = []
    after: list[list[Part]] = []
    if rng.chance(0.91):
        after.append(_phone(draft))
    elif rng.chance(0.6 if draft.korean else 0.2):
        after.append([draft.label("phone").rstrip()])
    if draft.often(0.4 if locale == "my" else 0.08, 0.03):
        after.append([draft.label("fax") + addresses.phone(rng, locale)])
    if draft.often(0.85 if locale in ("my", "kr") else 0.25, 0.08):
        (before if rng.chance(0.55) else after).append([draft.word("registration")])
    if draft.often(0.6 if draft.korean else 0.08, 0.04):
        (before if draft.korean and rng.chance(0.6) else after).append(_person(draft, "owner"))
    if draft.often(0.15, 0.02):
        after.append(
            [rng.one("www.{}.com|{}.co.uk|info@{}.com|www.{}.net").format(made_up(rng).lower())]
        )
    if rng.chance(0.4 if draft.korean else 0.12):
        before, after = before + after, []
    draft.flow(before, 0.6, draft.align)
    if rng.chance(0.96):
        _address(draft)
    draft.flow(after, 0.5, draft.align)
    if draft.often(0.2 if draft.korean else 0.04, 0.03):
        draft.add([draft.word("hotline")])


def _phone(draft: Draft) -> list[Part]:
    rng = draft.rng
    number, label = addresses.phone(rng, draft.locale), ""
    if rng.chance(0.45 if draft.locale == "us" else 0.8):
        label = (
            draft.word("phone") + rng.one(". |.|.: ") if rng.chance(0.15) else draft.label("phone")
        )
    second = rng.one(", | / ") + addresses.phone(rng, draft.locale)
    fits = width(label + number + second) <= draft.columns and draft.often(0.08, 0)
    return [label, Span("phone", number, "".join(filter(str.isdigit, number))), second * fits]


def _address(draft: Draft) -> None:
    rng = draft.rng
    label = draft.label("addr") if draft.often(0.6 if draft.korean else 0.04, 0.35) else ""
    pieces = [draft.case(part) for part in draft.address.parts]
    room = draft.columns - width(label)
    if draft.locale == "kr" and rng.chance(0.5):
        spans = chop("addr", " ".join(pieces), room)
    else:
        if draft.locale in ("us", "uk", "eu") and draft.often(0.8, 0.3):
            texts = [text for piece in pieces for text in wrap([piece], room)]
        else:
            texts = wrap(pieces if rng.chance(0.7) else " ".join(pieces).split(), room)
        spans = [Span("addr", text, text) for text in texts]
    indent = " " * width(label) if draft.align == LEFT and rng.chance(0.6) else ""
    for index, span in enumerate(spans):
        draft.add([indent if index else label, span])


def details(draft: Draft, with_date: bool) -> None:
    """Serial numbers, the cashier, and perhaps the date."""
    rng = draft.rng
    if not draft.compact:
        draft.rule(0.4)
        if rng.chance(0.12):
            notice(draft)
        if rng.chance(0.6 if draft.locale == "my" else 0.12):
            heading(draft)
    groups: list[list[Part]] = [[draft.word("serial")] for _ in range(2) if draft.often(0.5, 0.05)]
    if draft.often(0.45, 0.03):
        groups.append(_person(draft, "cashier"))
    if with_date and draft.often(0.95, 0.4):
        groups += date_and_time(draft)
    if draft.often(0.15 if draft.korean else 0.03, 0.02):
        groups.append(deadline(draft))
    rng.shuffle(groups)
    draft.flow(groups, 0.75, LEFT)


def date_and_time(draft: Draft) -> list[list[Part]]:
    """The date, and mostly the time, as groups for `Draft.flow`."""
    rng = draft.rng
    day, clock = draft.case(draft.date), dates.time(rng, draft.locale)
    date: list[Part] = [draft.label("date") if rng.chance(0.6) else "", Span("date", day, day)]
    if rng.chance(0.15):
        return [date]
    if rng.chance(0.7):
        weekday = f"({rng.pick('월화수목금토일')}) " if draft.korean and rng.chance(0.15) else ""
        return [[*date, rng.one(" | |  ") + weekday, Span("time", clock, clock)]]
    return [date, [draft.label("time") if date[0] else "", Span("time", clock, clock)]]


def deadline(draft: Draft) -> list[Part]:
    """A date that is not the receipt's."""
    return [draft.word("deadline").format(draft.case(draft.deadline))]
