"""A vessel on a watch list, and how its identifiers may be written."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

IMO_PREFIX = re.compile(r"^(IMO|OMI)[\s:.#-]*(?=\d)", re.IGNORECASE)
TYPED_NUMBER = re.compile(
    r"(?P<kind>MMSI|IMO|OMI|)\W*(?:(?:no|nr|number|n[uú]mero)\W*)?(?P<digits>[0-9][0-9\W]*)",
    re.IGNORECASE,
)
GROUPED = re.compile(r"\d{1,3}([ ,.'\xa0\u202f])\d{3}(\1\d{3})?")


@dataclass(frozen=True)
class ListedVessel:
    """An entry of a watch list. It stands for each vessel that has any of its identifiers."""

    mmsi: int | None = None
    imo: str | None = None
    tracker: str | None = None
    name: str | None = None
    """Only for people to read."""
    start: datetime | None = None
    end: datetime | None = None
    """The listing includes this moment. Both are UTC, with no zone."""

    @property
    def identifiers(self) -> frozenset[tuple[str, object]]:
        known = {"mmsi": self.mmsi, "imo": self.imo, "id": self.tracker and self.tracker.casefold()}
        return frozenset(each for each in known.items() if each[1] is not None)

    @property
    def label(self) -> str:
        """What to call it in a message."""
        if self.mmsi is not None and not self.has_one_number_as_both:
            return self.tracker or f"{self.mmsi:09d}"
        return f"IMO {self.imo}" if self.imo else str(self.tracker)

    @property
    def has_one_number_as_both(self) -> bool:
        return self.imo is not None and self.mmsi == int(self.imo)


def is_imo(digits: str) -> bool:
    """Whether the text is seven digits, of which the last is an IMO number's check digit."""
    if not re.fullmatch(r"[1-9][0-9]{6}", digits):
        return False
    return sum(int(digits[n]) * (7 - n) for n in range(6)) % 10 == int(digits[6])


def by_mmsi(text: str) -> ListedVessel | None:
    """Read an MMSI. Seven digits that are a valid IMO number stand for both.

    People mix the two up, and yet real vessels send short MMSIs. Nine digits are only an MMSI.
    """
    if IMO_PREFIX.match(text):
        return by_imo(text)
    digits = (text[:4].upper() == "MMSI" and plain_number(text)) or _digits(text)
    if not re.fullmatch(r"[0-9]{1,9}", digits):
        return None
    return ListedVessel(mmsi=int(digits), imo=digits if is_imo(digits) else None)


def by_imo(text: str) -> ListedVessel | None:
    """Read an IMO number. A wrong check digit passes, since vessels send such numbers too."""
    digits = _digits(IMO_PREFIX.sub("", text))
    return ListedVessel(imo=digits) if re.fullmatch(r"(?!0{7})[0-9]{7}", digits) else None


def by_any(text: str) -> ListedVessel:
    """Read an MMSI, an IMO number or a text id. A short number may be any of them."""
    found = by_mmsi(text)
    if found is None:
        return ListedVessel(tracker=text)
    if found.imo or len(plain_number(text) or "") == 9:
        return found
    return ListedVessel(mmsi=found.mmsi, tracker=text)


def plain_number(text: str) -> str | None:
    """Read a number as people type it, such as "MMSI: 412 999 013". Other text gives None.

    The result is only digits, but keeps what a prefix said: an MMSI has nine, and an IMO number
    starts with "IMO".
    """
    typed = TYPED_NUMBER.fullmatch(_digits(unicodedata.normalize("NFKC", text)))
    if typed is None:
        return None
    digits, kind = re.sub(r"\D", "", typed["digits"]), typed["kind"].upper()
    return digits.zfill(9) if kind == "MMSI" else f"IMO{digits}" if kind else digits


def _digits(text: str) -> str:
    """Undo what a spreadsheet does to a whole number."""
    text = text.strip().removeprefix("'").removeprefix('="').removesuffix('"')
    return re.sub(r"\D", "", text) if GROUPED.fullmatch(text) else re.sub(r"[.,]00?$", "", text)
