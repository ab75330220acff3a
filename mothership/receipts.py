"""The format of a receipt: an upstream's own description of a result that it returns.

The gateway asks for one with `REQUEST_HEADER`, and the upstream answers in `RESPONSE_HEADER`. An
answer cites one of its figures with a Markdown link, such as `[84](receipt:r3#count)`.
"""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    model_validator,
)

REQUEST_HEADER = "Mothership-Receipts"
RESPONSE_HEADER = "Mothership-Receipt"
CITATION_SCHEME = "receipt:"

MAX_HEADER_BYTES = 16 * 1024
MAX_FIGURES = 40
MAX_COLUMNS = 12
MAX_ROWS = 25
MAX_TEXTS = 20
"""In each of `boundaries`, `filters`, `sources` and `warnings`."""
MAX_LABEL_CHARS = 200
MAX_SENTENCE_CHARS = 1000
MAX_LINK_CHARS = 4000
MAX_TRANSLATIONS = 200
MAX_PICTURE_BYTES = 512 * 1024

# Control characters could drive a terminal, and those that set a direction can reorder digits.
_PRINTABLE = r"^[^\p{Cc}\u{202A}-\u{202E}\u{2066}-\u{2069}]*$"
# A web address, or one of the page's panels: `/NAME#...`.
_ADDRESS = r"^(https?://|/[a-z0-9][a-z0-9-]*#)[^\s\p{C}]+$"
# A path with an optional query, percent-encoded: printable ASCII with no space and no `#`.
_PATH = r"^/[!-\x22$-~]*$"

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARS, pattern=_PRINTABLE)]
Unit = Annotated[str, Field(min_length=1, max_length=40, pattern=_PRINTABLE)]
Sentence = Annotated[str, Field(min_length=1, max_length=MAX_SENTENCE_CHARS, pattern=_PRINTABLE)]
Sentences = Annotated[list[Sentence], Field(max_length=MAX_TEXTS)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
Link = Annotated[str, Field(max_length=MAX_LINK_CHARS, pattern=_ADDRESS)]
Translations = Annotated[dict[Sentence, Sentence], Field(max_length=MAX_TRANSLATIONS)]

Value = (
    # A browser cannot hold a larger integer exactly.
    Annotated[int, Field(strict=True, gt=-(2**53), lt=2**53)]
    | Annotated[float, Field(strict=True, gt=-(2**53), lt=2**53, allow_inf_nan=False)]
    | Annotated[str, Field(strict=True, max_length=MAX_LABEL_CHARS, pattern=_PRINTABLE)]
)
"""An integer is a count, a float is a measure, and a string is an identifier or a name."""


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Figure(_Closed):
    """One value that an answer may cite."""

    label: Label
    """What the value is, such as "Orders delivered". It is shown beside each citation."""
    value: Value
    unit: Unit | None = None


class Column(_Closed):
    name: Name
    label: Label
    unit: Unit | None = None


class Table(_Closed):
    """A few rows of the result. A cell is cited as `COLUMN.ROW`, with rows counted from 1."""

    columns: Annotated[list[Column], Field(min_length=1, max_length=MAX_COLUMNS)]
    """The first one says what each row is about."""
    rows: Annotated[list[list[Value | None]], Field(max_length=MAX_ROWS)]
    complete: StrictBool = True
    """Whether these are all the rows of the result."""
    caption: Label | None = None
    """Which rows they are, such as "The 10 largest of 214 groups"."""

    @model_validator(mode="after")
    def _rows_fit_columns(self) -> Self:
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("each column needs a name of its own")
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"each row needs {len(self.columns)} cells, one for each column")
        return self


class Period(_Closed):
    """The time that the result covers. Write each end with the offset of the user's time zone."""

    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    timezone: Label | None = None
    """The zone's name, such as `America/Panama`."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.end < self.start:
            raise ValueError("the period ends before it starts")
        return self


class Picture(_Closed):
    """Where the upstream draws the result. The broker fetches it if an answer cites the receipt."""

    path: Annotated[str, Field(max_length=MAX_LINK_CHARS, pattern=_PATH)]
    """A GET path below the upstream's URL, with any query. It returns a PNG or an SVG."""
    description: Sentence
    """What the picture shows, for its caption and for a reader who cannot see it."""


class Receipt(_Closed):
    """What an upstream says about one result."""

    title: Label
    figures: Annotated[dict[Name, Figure], Field(max_length=MAX_FIGURES)] = {}
    table: Table | None = None
    period: Period | None = None
    boundaries: Sentences = []
    filters: Sentences = []
    sources: Sentences = []
    warnings: Sentences = []
    cutoff: AwareDatetime | None = None
    """The time of the newest data."""
    link: Link | None = None
    picture: Picture | None = None
    translations: Annotated[dict[Language, Translations], Field(max_length=8)] = {}
    """For each language, such as `es`, the translation of each text above."""

    def citable(self) -> Iterator[tuple[str, Figure]]:
        """Yield all that can be cited, by name: the figures, and then the table's cells.

        A cell's label is that of its column, followed by the first cell of its row.
        """
        yield from self.figures.items()
        if not self.table:
            return
        for number, row in enumerate(self.table.rows, start=1):
            for position, (column, value) in enumerate(zip(self.table.columns, row, strict=True)):
                if value is not None:
                    about_row = position > 0 and row[0] is not None
                    label = f"{column.label}: {row[0]}" if about_row else column.label
                    # Not validated, since the joined label may be longer than an upstream's.
                    cell = Figure.model_construct(label=label, value=value, unit=column.unit)
                    yield f"{column.name}.{number}", cell

    def to_value(self) -> dict[str, Any]:
        """Return it as JSON data, without the fields that are `None`."""
        return self.model_dump(mode="json", exclude_none=True)

    def to_header(self) -> str:
        """Return it as ASCII JSON on one line. The caller must respect `MAX_HEADER_BYTES`."""
        return json.dumps(self.to_value(), separators=(",", ":"))


class StoredReceipt(Receipt):
    """The value of a `receipt` event. Only the gateway sets these two fields."""

    id: str
    """`r1`, `r2` and so on, in each conversation."""
    upstream: str
