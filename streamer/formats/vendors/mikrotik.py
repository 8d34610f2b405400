"""MikroTik's RouterOS: its firewall's packets, and its own messages if they begin with their topics."""

import polars as pl

from streamer.formats.connections import denies, endpoint, icmp_reply, packet, transport
from streamer.formats.fields import Fields, by_case
from streamer.formats.kinds import BODY, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.patterns import before, choose, cut, grab, has, holds, lookup, match, without
from streamer.frames import Read, on_distinct, overlay, values_of

_LEVELS = {"critical": "2", "error": "3", "warning": "4", "info": "6", "debug": "7"}
_TOPICS = rf"^(?:[a-z\d-]+,)+(?:{'|'.join(_LEVELS)})(?:,[a-z\d-]+)* "
_PACKET = r"^[^:]{1,120}(?:: [^:]{1,60})?: in:[^,]* out:"
_MESSAGE, _DETAILS = pl.col("message"), pl.col("details")

_OF_TOPICS = Fields(
    {
        "process.name": match(pl.col("topics"), "^[^,]+"),
        "log.syslog.severity.code": lookup(grab(pl.col("topics"), f".*,({'|'.join(_LEVELS)})"), _LEVELS),
    }
)

# Only the rule's log prefix can tell its verdict.
_OF_PREFIX = Fields({"rule.name": "prefix", "streamer.denied": denies(pl.col("prefix"))})
_FLOW = match(_MESSAGE, r", [^ ,]+->[^ ,]+").str.slice(2)
_OF_PACKET = Fields(
    cut(_FLOW, "->", "from", "to"),
    cut(match(_MESSAGE, r"proto [^ ,]+(?: \([^)]*\))?").str.slice(6), " ", "protocol", "details"),
    *endpoint("source", pl.col("from"), holds(pl.col("from"), "]")),
    *endpoint("destination", pl.col("to"), holds(pl.col("to"), "]")),
    {
        "source.bytes": match(_MESSAGE, r", len \d+").str.slice(6),
        "network.transport": transport(pl.col("protocol")),
        "malformed": choose((pl.col("to").is_null(), "the packet's line ends before its addresses")),
    },
    {
        "network.transport": choose(
            (holds(pl.col("source.ip"), ":") & (pl.col("protocol") == "ICMP"), "ipv6-icmp"),
            otherwise=pl.col("network.transport"),
        )
    },
    *packet(
        holds(_DETAILS, "SYN"),
        holds(_DETAILS, "ACK"),
        holds(_DETAILS, "RST"),
        icmp_reply(grab(_DETAILS, r"type (\d+)")),
    ),
)


def _packet(lines: pl.DataFrame) -> pl.DataFrame:
    prefixes = values_of(lines, before(_MESSAGE, ": in:").alias("prefix"))
    return _OF_PACKET(lines).hstack(on_distinct(prefixes, _OF_PREFIX))


def _own_message(lines: pl.DataFrame) -> pl.DataFrame:
    return read_messages(lines["message"], lines["topics"].str.strip_chars())


_READERS: dict[str | None, Read] = {"packet": _packet, None: _own_message}


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.select_seq(BODY, topics=match(BODY, _TOPICS))
    lines = lines.with_columns_seq(message=without(BODY, pl.col("topics")))
    fields = by_case(lines, values_of(lines, choose((has(_MESSAGE, _PACKET), "packet"))), _READERS)
    return overlay(on_distinct(lines["topics"], _OF_TOPICS), fields)


LINES = LineFormat("mikrotik", "router", has(BODY, _TOPICS) | (has(BODY, _PACKET) & pl.col("pid").is_null()), _read)
