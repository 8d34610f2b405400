"""Takes a line out of the JSON in which Filebeat, Logstash, Vector or Fluent Bit sent it."""

import polars as pl

from streamer.formats.kinds import IS_OBJECT, TEXT
from streamer.formats.objects import decode
from streamer.formats.patterns import choose, grab, has, holds
from streamer.formats.vendors.ecs import ALREADY_PARSED
from streamer.frames import divide, dropped, in_order, take, values_of

_HAS_MESSAGE = holds(TEXT, '"message"') | holds(TEXT, '"MESSAGE"') | has(TEXT, '"log" ?: ?"')
_IS_EVENT = holds(TEXT, '"event_type"') | ALREADY_PARSED
_KEYS = (
    *("message", "log", "MESSAGE", "@timestamp", "timestamp", "date", "time"),
    *("hostname", "host", "appname", "ident", "process.program", "process.name"),
)
_HOST = pl.col("host")
_UNWRAPPED = {
    "line": pl.coalesce("message", "MESSAGE", "log").str.strip_chars(),
    "shipped_stamp": pl.coalesce("@timestamp", "timestamp", "date", "time"),
    "shipped_host": pl.coalesce(
        "hostname", choose((_HOST.str.starts_with("{"), grab(_HOST, r'"name": ?"([^"]+)')), otherwise=_HOST)
    ),
    "shipped_program": pl.coalesce("appname", "ident", "process.program", "process.name"),
}


def unwrap(lines: pl.DataFrame, taken: pl.Expr) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """The lines with the inner `text` and the `shipped_` columns, and the rejects. `taken` lines stay whole."""
    objects = values_of(lines, IS_OBJECT)
    if not objects.any():
        return lines, []
    rows = objects.arg_true()
    for wanted in (_HAS_MESSAGE, ~(_IS_EVENT | taken)):
        rows = rows.filter(values_of(take(lines, rows).with_columns_seq(content=TEXT), wanted))
        if rows.is_empty():
            return lines, []
    wrapped, others = divide(lines.with_columns_seq(content=TEXT), (objects & False).scatter(rows, True))
    wrapped, values, rejects = decode(wrapped, [tuple(key.split(".")) for key in _KEYS])
    wrapped = wrapped.hstack(values.select_seq(**_UNWRAPPED)).with_columns_seq(text=pl.coalesce("line", TEXT))
    return dropped(in_order([dropped(wrapped, "line"), others]), "content"), rejects
