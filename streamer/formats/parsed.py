"""What becomes of lines: events, rejects, and a count of headers and blanks."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from streamer.events import REQUIRED
from streamer.frames import stack

MAX_LINE_BYTES = 1 << 20

REJECT: dict[str, pl.DataType] = {
    "log.file.path": pl.String(),
    "streamer.line": pl.Int64(),
    "event.original": pl.String(),
    "reason": pl.String(),
    "detail": pl.String(),
}
NO_EVENTS = pl.DataFrame(schema=REQUIRED)
NO_REJECTS = pl.DataFrame(schema=REJECT)


class Reason(StrEnum):
    UNKNOWN_FORMAT = "unknown format"
    MALFORMED = "malformed"
    BAD_JSON = "bad JSON"
    BAD_TIME = "bad time"
    TOO_LONG = "too long"
    TOO_DEEP = "nested too deeply"
    DAMAGED_FILE = "damaged file"


@dataclass(frozen=True)
class Parsed:
    events: pl.DataFrame
    rejects: pl.DataFrame
    skipped: int

    @classmethod
    def concat(cls, parts: Sequence["Parsed"]) -> "Parsed":
        return cls(
            stack([part.events for part in parts]) if parts else NO_EVENTS,
            stack([part.rejects for part in parts]) if parts else NO_REJECTS,
            sum(part.skipped for part in parts),
        )


def refuse(lines: pl.DataFrame, reason: Reason, detail: str | pl.Expr) -> pl.DataFrame:
    """The lines' rows, marked as rejects."""
    why = pl.lit(detail) if isinstance(detail, str) else detail
    return lines.select_seq("row", reason=pl.lit(reason.value), detail=why)
