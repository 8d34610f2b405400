"""Splits time stamps into their hour, of which a batch has few, and the microseconds within it."""

import re
from functools import reduce

import numpy as np
import polars as pl

from streamer.formats.patterns import cut, number
from streamer.frames import run, values_of

SECOND = 1_000_000
_STAMP, _REST, _SUFFIX = pl.col("stamp"), pl.col("rest"), pl.col("suffix")
_MINUTES = pl.col("minutes").cast(pl.UInt8, strict=False).cast(pl.Int64)
_SECONDS = number(_REST.str.head(_REST.str.len_bytes() - _SUFFIX.str.len_bytes()))
_MICROS = pl.when(pl.col("minutes") < 60, pl.col("seconds") < 61).then(
    pl.col("minutes") * (60 * SECOND) + (pl.col("seconds") * SECOND + 0.5).cast(pl.Int64, strict=False)
)
_RESPELLINGS = (
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})[Tt _-]?([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-$3 $4:$5:$6"),
    (r"^([^:]*/[0-9]{4}):", "$1 "),  # web servers
    (r"^([^:]+)$", "${1}_00:00"),
    (r"^([^:]+:[0-9]{2})([^:0-9]|$)", "${1}:00$2"),
    (r"(:[0-9]{2}),", "$1."),
)
_RESPELT = reduce(lambda stamp, change: stamp.str.replace(*change), _RESPELLINGS, _STAMP)
_LAYOUT = re.compile(
    r"(?P<start>[^:]+):(?P<minutes>\d\d):(?P<seconds>\d\d)(?:\.|(?!\d))(?P<fraction>\d{0,6})(?P<suffix>|[^\d:.,].*)",
    re.ASCII,
)


def split_at_hour(stamps: pl.Series) -> pl.DataFrame:
    """The `start` that precedes each stamp's minutes, the `suffix` that follows its seconds, and `micros` between."""
    parts = _laid_out_alike(stamps)
    if parts is None:
        parts = _usual(stamps)
    if parts["micros"].null_count() == stamps.null_count():
        return parts
    rows = parts["micros"].is_null().arg_true()
    return _usual(stamps.clone().scatter(rows, values_of(stamps.gather(rows).to_frame("stamp"), _RESPELT)))


def _usual(stamps: pl.Series) -> pl.DataFrame:
    query = stamps.to_frame("stamp").lazy().select_seq(cut(_STAMP, ":", "start", "minutes", "rest")).unnest("stamp")
    query = query.with_columns_seq(suffix=_REST.str.strip_chars_start("0123456789:.,"))
    query = query.with_columns_seq(minutes=_MINUTES, seconds=_SECONDS)
    return run(query.select_seq("start", _SUFFIX, micros=_MICROS))


def _laid_out_alike(stamps: pl.Series) -> pl.DataFrame | None:
    """Stamps that all have their digits in the same places are a matrix, which is three times as quick to read."""
    layout, widths = _LAYOUT.fullmatch(stamps[0] or ""), stamps.str.len_bytes()
    if not layout or stamps.has_nulls() or widths.min() != widths.max():
        return None
    codes = np.frombuffer(stamps.str.join("").cast(pl.Binary).item(), np.uint8).reshape(len(stamps), -1)
    if codes.max() > 127 or np.count_nonzero(codes == ord(":")) != len(stamps) * layout[0].count(":"):
        return None
    marks = [layout.end("start"), layout.end("minutes"), *range(layout.end("seconds"), layout.start("fraction"))]
    if any((codes[:, place] != codes[0, place]).any() for place in [*marks, *range(*layout.span("suffix"))]):
        return None
    minutes, seconds, fraction = (_number(codes, *layout.span(part)) for part in ("minutes", "seconds", "fraction"))
    if minutes.max() >= 60 or seconds.max() >= 61 or fraction.max() >= SECOND:
        return None
    micros = (minutes * 60 + seconds).astype(np.int64) * SECOND + fraction * 10 ** (6 - len(layout["fraction"]))
    return stamps.to_frame("stamp").select_seq(
        start=_STAMP.str.head(layout.end("start")), suffix=pl.lit(layout["suffix"]), micros=pl.Series(micros)
    )


def _number(codes: np.ndarray, start: int, end: int) -> np.ndarray:
    """The number in these columns of each row; a million or more if any of them holds no digit."""
    numbers = np.zeros(len(codes), np.int32)
    for place in range(start, end):
        digits = codes[:, place] - ord("0")
        if digits.max() > 9:
            return numbers + SECOND
        numbers *= 10
        numbers += digits
    return numbers
