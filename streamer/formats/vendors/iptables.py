"""Netfilter's packet log, as iptables, nftables, UFW, firewalld, Proxmox and Ubiquiti write it."""

import polars as pl

from streamer.formats.connections import denies, icmp_reply, packet, transport
from streamer.formats.fields import Fields, Repetitive
from streamer.formats.kinds import BODY, CONTENT, PROGRAM, LineFormat
from streamer.formats.pairs import phrase
from streamer.formats.patterns import (
    after,
    before,
    begins,
    choose,
    grab,
    has,
    holds,
    lookup,
    match,
    only,
    past,
    pieces,
    unless,
)
from streamer.frames import on_distinct

_PREFIX, _FLAGS = pl.col("prefix"), pl.col("flags")

# The rule's log prefix is all that tells its verdict. Ubiquiti ends the rule's name with a letter for it.
_LABEL = pl.col("rule.name")
_LETTER = grab(_LABEL, r"^\[?\S+-(A|D|R|RET)(?:-\d+)?(?:\]|$)")
_OF_PREFIX = Fields(
    {"rule.name": unless(_PREFIX.str.replace(r" ?DESCR=.*", "").str.strip_chars(" :"), "")},
    {"streamer.denied": pl.coalesce(lookup(_LETTER, {"A": False, "RET": False, "D": True, "R": True}), denies(_LABEL))},
    {"event.action": choose((pl.col("streamer.denied"), "deny"), (~pl.col("streamer.denied"), "allow"))},
)
_PROXMOX_STAMP = r"\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}"
_BEFORE_PREFIX = rf"^(?:(?:kernel|ulogd)(?:\[\d+\])?:)? *(?:\[ *\d+\.\d+\] *|\d+ \d \S+ {_PROXMOX_STAMP} )?"

_IS_KERNEL = PROGRAM.eq_missing("kernel")
_START = before(choose((_IS_KERNEL, CONTENT), otherwise=BODY), "IN=")  # a prefix may look like a daemon's tag
_UNUSUAL_START = only(pl.col("start"), ~begins(pl.col("start"), "A", "Z"))

_OF_PACKET = Fields(
    {"packet": after(BODY, " SRC=")},
    pieces(pl.col("packet"), " ", "from", "to", "length"),
    {"flags": after(pl.col("packet"), " PROTO=")},
    pieces(_FLAGS, " ", "protocol", "first", "second"),
    Repetitive({"network.transport": transport(pl.col("protocol"))}),
    {
        "source.ip": "from",
        "destination.ip": pl.col("to").str.strip_prefix("DST="),
        "source.bytes": pl.col("length").str.strip_prefix("LEN="),
        "source.port": pl.col("first").str.strip_prefix("SPT="),
        "destination.port": pl.col("second").str.strip_prefix("DPT="),
        "malformed": choose((pl.col("protocol").is_null(), "the packet's line ends before PROTO=")),
    },
    *packet(
        holds(_FLAGS, " SYN"),
        holds(_FLAGS, " ACK ") | _FLAGS.str.ends_with(" ACK"),
        holds(_FLAGS, " RST"),
        icmp_reply(pl.col("first").str.strip_prefix("TYPE=")),
    ),
)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    parts = lines.select_seq(start=_START).with_columns_seq(before=match(_UNUSUAL_START, _BEFORE_PREFIX))
    prefixes = past(parts["start"], parts["before"]).alias("prefix")
    fields = _OF_PACKET(lines).hstack(on_distinct(prefixes, _OF_PREFIX))
    if parts["before"].str.contains("/", literal=True).any():
        stamp = match(pl.col("before"), _PROXMOX_STAMP).str.replace(":", " ", literal=True)
        fields = fields.hstack(parts.select_seq(stamp=stamp))
    return fields


# Another daemon's message may quote a stranger, who could spell out a packet.
_FROM_KERNEL = pl.col("pid").is_null() | PROGRAM.is_in(["kernel", "ulogd", "ulogd2"])
_STARTS_RIGHT = pl.coalesce(
    holds(only(BODY, _IS_KERNEL), "IN="), has(only(BODY, ~_IS_KERNEL), r'^[^=%{"]*(?:DESCR="[^"]*" )?IN=\S* ')
)

LINES = LineFormat(
    "iptables", "firewall", _FROM_KERNEL & _STARTS_RIGHT, _read, lambda key: phrase(key, text=" " + BODY), hint=" SRC="
)
