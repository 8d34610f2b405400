"""Any other line that has a syslog header."""

import polars as pl

from streamer.formats.kinds import CONTENT, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.patterns import grab, has
from streamer.frames import values_of

_STATED = pl.any_horizontal(pl.col("^(stamp|severity|pid|shipped_stamp|shipped_host)$").is_not_null())
# A table's row may begin with a time too.
_IS_ROW = pl.col("host").is_null() & has(CONTENT, r"^[,;\t|](?:[^ ,;\t|]*[,;\t|]|$)")
_REPEATS = grab(CONTENT, r"^(?:--- )?last message repeated (\d{1,9}) time").cast(pl.Int32)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    fields = read_messages(values_of(lines, CONTENT.str.strip_chars()))
    return fields.hstack([lines["program"].alias("process.name"), values_of(lines, _REPEATS.alias("streamer.repeats"))])


LINES = LineFormat("syslog", "other", _STATED & ~_IS_ROW, _read)
