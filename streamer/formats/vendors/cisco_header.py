"""What Cisco devices put before their message: sequence numbers, a name, a node, a time, a process, and the code."""

import polars as pl

from streamer.formats.dates import STAMP, ZONES
from streamer.formats.fields import Fields
from streamer.formats.kinds import BODY
from streamer.formats.patterns import choose, grab, has, holds, match, without
from streamer.formats.times import better_stamp
from streamer.frames import on_distinct, overlay

_NODE = r"(?:\S+ )?(?:RP|LC|SP|DRP|\d+)/[\w/]+:"
_TIME = rf"[*.]?{STAMP}(?: [A-Za-z]{{2,6}}(?:[+-]\d\d?)?)? ?:? +"
_MARKS = r"\[syslog@[^\]]*\]: |%\$ \S+ %\$ |BOM"
PREFIX = rf"^(?::|[\w.-]+ )?(?:{_TIME}|{_NODE}|{_MARKS}|[\w./<>\[\]:-]* ?: +)*"
"""All that may come before the `%`. Free text may not, so no quoted stranger can pose as a device."""

_PREFIX, _NAMED, _HOST = pl.col("prefix"), pl.col("named"), pl.col("host")
_IS_NAME = ~_NAMED.is_in(list(ZONES)) & ~has(_NAMED, r"^\d+[ywdh]\d+[wdhm]$")  # not a zone, nor the time since boot
_NEVER_SET = holds(_PREFIX, "*") & pl.col("stamp").is_not_null()  # a star says so of the device's clock

_OF_PREFIX = Fields(
    {
        "own_stamp": choose((~_NEVER_SET, match(_PREFIX, STAMP))),
        "named": match(_PREFIX, r"^(?:\d*: )*[\w.-]*[A-Za-z.][\w.-]*(?: ?: | (?:RP|LC)/)"),
    },
    {"named": _NAMED.str.replace(r"^(?:[0-9]*: )+", "").str.extract("^[^ :]+", 0)},
    {
        "stamp": better_stamp(pl.col("own_stamp")),
        # A relay that knows only the device's address yields to the name that the device gives.
        "observer.name": choose((_IS_NAME & ~has(_HOST, "[A-Za-z]").fill_null(False), _NAMED)),
        "process.name": match(_PREFIX, r"[\w./-]+\[\d+\]: $").str.split_exact("[", 0).struct[0],
    },
)
_OF_CODE = Fields(
    {"event.reason": pl.col("mnemonic").str.strip_chars_end(": ")},
    {
        "event.code": grab(pl.col("event.reason"), r"-\d-([\w-]+)$"),
        "log.syslog.severity.code": grab(pl.col("event.reason"), r"-([0-7])-"),
    },
)
_MNEMONIC = match(pl.col("coded"), r"^[\w-]+ ?:? *")


def read_header(lines: pl.DataFrame) -> pl.DataFrame:
    """The fields before the `message`. `event.reason` is the whole code, such as LINK-3-UPDOWN."""
    parts = lines.select_seq("stamp", "host", BODY, sign=BODY.str.find("%[^$]"))
    parts = parts.select_seq(
        "stamp", "host", prefix=BODY.str.head(pl.col("sign")), coded=BODY.str.slice(pl.col("sign") + 1)
    )
    parts = parts.with_columns_seq(mnemonic=_MNEMONIC)
    events = on_distinct(parts["mnemonic"], _OF_CODE)
    events = events.hstack(parts.select_seq(message=without(pl.col("coded"), pl.col("mnemonic"))))
    return overlay(events, _OF_PREFIX(parts)) if (parts["prefix"] != "").any() else events
