"""Snort's alerts: the fast format, which Suricata writes too, syslog, CSV, and Snort 3's JSON."""

import polars as pl

from streamer.formats.connections import ALERT, HAS_PORTS, SURELY_FROM_SERVER, denies, endpoint, transport
from streamer.formats.delimited import positional
from streamer.formats.fields import Fields, Repetitive
from streamer.formats.kinds import CONTENT, JsonFormat, LineFormat
from streamer.formats.patterns import choose, cut, grab, has, holds, lookup, match, unless, without
from streamer.frames import on_distinct

_SIGNATURE = pl.col("signature")
_STAMP = r"^\d\d/\d\d(?:/\d{2,4})?-\d\d:\d\d:\d\d(?:\.\d+)?"


_OF_SIGNATURE = Fields(
    {
        "event.action": grab(_SIGNATURE, r"^ *(?:\[\*\*\] )?\[([A-Za-z_ ]+)\]").str.to_lowercase(),
        "rule.id": grab(_SIGNATURE, r"\[\d+:(\d+):\d+\]"),
        "rule.name": grab(
            _SIGNATURE, r'\[\d+:\d+:\d+\] +(?:<\S+> +)?"?(.*?)"?(?: *\[(?:\*\*\]|Classification:|Priority:).*)? *$'
        ),
        "rule.category": unless(grab(_SIGNATURE, r"\[Classification: ([^\]]*)\]"), "(null)"),
        "event.severity": grab(_SIGNATURE, r"\[Priority: (\d+)\]"),
    },
    {"streamer.denied": denies(pl.col("event.action"))},
)
_FLOW = r" \{[\w:-]+\} \S+ -> \S+$"
_SPLIT = {"stamp": match(CONTENT, _STAMP), "flow": match(CONTENT, _FLOW)}
_PROTOCOL = pl.col("protocol").str.strip_chars("{}").str.strip_prefix("PROTO:").str.strip_chars_start("0")
_OF_FLOW = Fields(
    cut(pl.col("flow"), " ", "nothing", "protocol", "from", "arrow", "to"),
    Repetitive({"network.transport": transport(_PROTOCOL)}),
    *endpoint("source", pl.col("from"), HAS_PORTS),
    *endpoint("destination", pl.col("to"), HAS_PORTS),
    ALERT,
    {"streamer.reversed": SURELY_FROM_SERVER},
)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    parts = lines.select_seq(CONTENT, **_SPLIT)
    signature = without(CONTENT, pl.col("stamp")).str.strip_suffix(pl.col("flow").fill_null(""))
    signatures = parts.select_seq(signature=signature).to_series()
    return _OF_FLOW(parts).hstack(on_distinct(signatures, _OF_SIGNATURE)).hstack([parts["stamp"]])


LINES = LineFormat(
    "snort", "ids", has(CONTENT, rf"(?:{_STAMP}|^) *(?:\[(?:\*\*|[A-Za-z_ ]+)\] +)*\[\d+:\d+:\d+\] "), _read
)

# The default columns of Snort 2 go on with hardware addresses, and those of pfSense with a class and a priority.
_COLUMNS = (
    "time",
    "generator",
    "sid",
    "revision",
    "msg",
    "proto",
    "src",
    "sport",
    "dst",
    "dport",
    "id",
    "class",
    "rank",
)
_CLASSIFIED = ~holds(pl.col("class"), ":")
_OF_ROW = Fields(
    {
        **ALERT,
        "stamp": pl.col("time").str.strip_chars(),
        "rule.id": "sid",
        "rule.name": "msg",
        "rule.category": choose((_CLASSIFIED, pl.col("class"))),
        "event.severity": choose((_CLASSIFIED, pl.col("rank"))),
        "source.ip": "src",
        "source.port": "sport",
        "destination.ip": "dst",
        "destination.port": "dport",
        "network.transport": transport(pl.col("proto")),
    },
    {"streamer.reversed": SURELY_FROM_SERVER},
)
ROWS = LineFormat(
    "snort", "ids", has(CONTENT, rf"{_STAMP} ?,\d+,\d+,\d+,"), positional(CONTENT, ",", _COLUMNS, _OF_ROW)
)

JSON = JsonFormat(
    "snort",
    "ids",
    has(CONTENT, r'"rule" ?: ?"\d+:\d+:\d+"') | (holds(CONTENT, '"sid"') & has(CONTENT, '"src_a(?:p|ddr)"')),
    Fields(
        *endpoint("source", pl.col("src_ap")),
        *endpoint("destination", pl.col("dst_ap")),
        {
            **ALERT,
            "source.ip": pl.coalesce("src_addr", "source.ip"),
            "source.port": pl.coalesce("src_port", "source.port"),
            "destination.ip": pl.coalesce("dst_addr", "destination.ip"),
            "destination.port": pl.coalesce("dst_port", "destination.port"),
            "stamp": pl.coalesce("seconds", "timestamp"),
            "event.action": "action",
            "event.severity": "priority",
            "rule.id": pl.coalesce("sid", grab(pl.col("rule"), r":(\d+):")),
            "rule.name": "msg",
            "rule.category": unless(pl.col("class"), "none"),
            "network.transport": transport(pl.col("proto")),
            "network.protocol": unless(pl.col("service"), "unknown"),
            "streamer.denied": denies(pl.col("action")),
            "streamer.reversed": lookup(pl.col("dir"), {"C2S": False, "S2C": True}),
        },
    ),
    keys="nested",
)
