"""The three kinds of format. Several formats may share a name, as Zeek's tables and JSON do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from streamer.formats.fields import Fields
from streamer.formats.patterns import begins
from streamer.frames import Read

# The columns that the formats of lines see; `envelopes.syslog` makes them.
TEXT = pl.col("text")  # the whole line
BODY = pl.col("body")  # what follows the envelope's time and host
CONTENT = pl.col("content")  # what follows the tag too
PROGRAM = pl.col("program")
IS_OBJECT = begins(TEXT, "{")


@dataclass(frozen=True)
class LineFormat:
    """Text that can be told by its look."""

    name: str
    source: str
    recognise: pl.Expr
    read: Read
    vendor_field: Callable[[str], pl.Expr] | None = None
    hint: str = ""  # text that all its lines hold; looking for it is cheaper than `recognise`


@dataclass(frozen=True)
class JsonFormat:
    """JSON objects, told by their text. The inputs of `fields` are dotted paths."""

    name: str
    source: str
    recognise: pl.Expr
    fields: Fields
    keys: Literal["nested", "either"] = "either"
    hint: str = ""


@dataclass(frozen=True)
class TableFormat:
    """Rows under a header that names their columns. The inputs of `fields` are those names in lower case."""

    name: str
    source: str
    recognise: Callable[[set[str]], bool]
    fields: Fields
    footer: str | None = None  # a pattern for the lines that its writer adds after the rows
    tidy: bool = False  # its writer leaves missing values empty, and pads no cell but those that `fields` expect


Format = LineFormat | JsonFormat | TableFormat
