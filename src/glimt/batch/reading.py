"""The options of every command that reads whole receipts."""

from dataclasses import asdict, dataclass
from typing import Any

from glimt import releases
from glimt.receipt.parsing.hints import Hints


@dataclass(frozen=True)
class Reading:
    """Each is the argument of `ReceiptReader` with the same name."""

    date_order: str | None = None
    currency: str | None = None
    country: str | None = None
    hangul_model: str | None = None
    tagger_model: str | None = None

    def arguments(self) -> dict[str, Any]:
        return asdict(self)

    def checked(self) -> Hints:
        return Hints.of(self.date_order, self.currency, self.country)

    def settings(self) -> dict[str, object]:
        """For a row's fingerprint."""
        hints = self.checked()
        return {
            "date-order": hints.date_order,
            "currency": hints.currency,
            "country": hints.country,
            "hangul-model": releases.identify(self.hangul_model),
            "tagger-model": releases.identify(self.tagger_model),
        }
