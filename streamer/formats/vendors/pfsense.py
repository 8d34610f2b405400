"""The filter log of pfSense and OPNsense."""

import polars as pl

from streamer.formats.connections import TRANSPORT, icmp_reply, lettered_packet, transport
from streamer.formats.delimited import positional
from streamer.formats.fields import Fields, by_case
from streamer.formats.kinds import CONTENT, LineFormat
from streamer.formats.patterns import choose, has, lookup
from streamer.frames import values_of

_COMMON = {"tracker": 3, "interface": 4, "action": 6}
_IPV4 = {**_COMMON, "protocol": 15, "length": 17, "from": 18, "to": 19, "first": 20, "second": 21, "flags": 23}
_IPV6 = {**_COMMON, "protocol": 13, "length": 14, "from": 15, "to": 16, "first": 17, "second": 18, "flags": 20}
_START = r"^-?\d+,[^,]*,[^,]*,[^,]*,[^,]+,[^,]+,[a-z-]+,(?:in|out|unkn[^,]*),"

_FIRST = pl.col("first")  # the source port, or the kind of an ICMP message
_REPLY = (TRANSPORT == "icmp") & has(_FIRST, "^(?:reply|unreach|timexceed|paramprob|redirect|needfrag|\\w+reply)")

_FIELDS = Fields(
    {
        "rule.name": "tracker",
        "interface.name": "interface",
        "event.action": "action",
        "source.ip": "from",
        "source.port": "first",
        "source.bytes": "length",
        "destination.ip": "to",
        "destination.port": "second",
        "network.transport": transport(pl.col("protocol")),
        "streamer.denied": lookup(pl.col("action"), {"pass": False, "block": True, "reject": True}),
        "malformed": choose((pl.col("to").is_null(), "the filter log's line ends before its addresses")),
    },
    *lettered_packet(pl.col("flags"), _REPLY.fill_null(False) | icmp_reply(_FIRST)),
)
_READERS = {"6": positional(CONTENT, ",", _IPV6, _FIELDS), None: positional(CONTENT, ",", _IPV4, _FIELDS)}
_VERSION = choose((has(CONTENT, _START + "6,"), "6"), otherwise="4")


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    return by_case(lines, values_of(lines, _VERSION), _READERS)


LINES = LineFormat("pfsense", "firewall", has(CONTENT, _START + "[46],"), _read)
