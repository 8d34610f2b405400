"""What a record says of its connection, worked out alike for every vendor."""

import polars as pl

from streamer.formats.patterns import choose, has, holds, without

TRANSPORTS = {
    "0": "hopopt",
    "1": "icmp",
    "2": "igmp",
    "4": "ipv4",
    "6": "tcp",
    "8": "egp",
    "9": "igp",
    "17": "udp",
    "27": "rdp",
    "33": "dccp",
    "41": "ipv6",
    "43": "ipv6-route",
    "44": "ipv6-frag",
    "46": "rsvp",
    "47": "gre",
    "50": "esp",
    "51": "ah",
    "58": "ipv6-icmp",
    "59": "ipv6-nonxt",
    "60": "ipv6-opts",
    "88": "eigrp",
    "89": "ospfigp",
    "94": "ipip",
    "97": "etherip",
    "103": "pim",
    "108": "ipcomp",
    "112": "vrrp",
    "115": "l2tp",
    "132": "sctp",
    "136": "udplite",
    "137": "mpls-in-ip",
    "icmpv6": "ipv6-icmp",
    "icmp6": "ipv6-icmp",
    "ospf": "ospfigp",
    "carp": "vrrp",
    "ipencap": "ipv4",
    "ip": None,
    "unknown_transport": None,
    "": None,
}
_WITH_PORTS = ["tcp", "udp", "sctp", "dccp", "udplite"]
_SERVICE_PORTS = {"ftp": 21, "ssh": 22, "telnet": 23, "smtp": 25, "domain": 53, "http": 80, "https": 443}

TRANSPORT = pl.col("network.transport")
HAS_PORTS = pl.any_horizontal(name == TRANSPORT for name in _WITH_PORTS)  # quicker than `is_in`
DENIED = pl.col("streamer.denied")
NETWORK = {"event.category": pl.lit("network")}
ALERT = {"event.kind": pl.lit("alert"), "event.category": pl.lit("intrusion_detection")}

_HEADERS_ONLY = 60  # bytes: the shortest Ethernet frame, which a bare reset does not fill
_RESET = 40  # bytes: a bare reset over IPv4


def transport(name_or_number: pl.Expr) -> pl.Expr:
    return name_or_number.str.to_lowercase().replace(TRANSPORTS)


def _port_range(name: str) -> pl.Expr:
    return (pl.col(name) >= 1024).cast(pl.Int8) + (pl.col(name) >= 32768).cast(pl.Int8)


FROM_SERVER = HAS_PORTS & (_port_range("source.port") < _port_range("destination.port"))
"""For records that do not say who opened the connection: servers use a lower range of ports than clients."""

SURELY_FROM_SERVER = FROM_SERVER & (pl.col("source.port") < 1024)
"""For alerts, which are as often about a probe from a middle port to a high one as about a reply."""


def denies(action: pl.Expr) -> pl.Expr:
    """Whether a vendor's word for what it did means that the traffic was refused; null if it means neither."""
    return choose(
        (has(action, r"(?i)\b(?:not|would|without)[ _-]|^w_?(?:drop|block)"), False),
        (has(action, r"(?i)den(?:y|ied)|drop|block|reject|discard|refuse|reset|prevent|sinkhole|clear_session"), True),
        (has(action, r"(?i)accept|allow|permit|pass|trust|alert|detect|monitor|fastpath"), False),
    )


def icmp_reply(icmp_type: pl.Expr) -> pl.Expr:
    """Whether this is an echo reply or an error, which only answers something that the other side sent."""
    return choose(
        (TRANSPORT == "icmp", icmp_type.is_in(["0", "3", "4", "5", "11", "12", "14", "18"])),
        (TRANSPORT == "ipv6-icmp", icmp_type.is_in(["1", "2", "3", "4", "129"])),
        otherwise=False,
    ).fill_null(False)


def packet(syn: pl.Expr, ack: pl.Expr, reset: pl.Expr, reply: pl.Expr) -> list[dict[str, pl.Expr]]:
    """The stages for a log of single packets. One with neither ACK nor RST is a try to connect, or a probe."""
    later, accepted = pl.col("later_packet"), pl.col("accepted")
    return [
        {"has_ack": ack},
        {
            "later_packet": ((TRANSPORT == "tcp") & (pl.col("has_ack") | reset)).fill_null(False),
            "accepted": (TRANSPORT == "tcp") & syn & pl.col("has_ack"),
            "reply": reply,
        },
        {
            **NETWORK,
            "streamer.phase": choose((later | pl.col("reply"), "interim"), otherwise="start"),
            "streamer.reversed": (accepted | pl.col("reply") | (later & FROM_SERVER)).fill_null(False),
            "streamer.answered": choose((accepted, True)),
            "source.packets": pl.lit(1),
        },
    ]


def lettered_packet(flags: pl.Expr, reply: pl.Expr) -> list[dict[str, pl.Expr]]:
    """`packet` for TCP flags spelt like `SA`."""
    return packet(holds(flags, "S"), holds(flags, "A"), holds(flags, "R"), reply)


STATELESS = {
    **NETWORK,
    "streamer.phase": choose((FROM_SERVER & ~DENIED, "interim"), otherwise="start"),
    "streamer.reversed": (FROM_SERVER & ~DENIED).fill_null(False),
}
"""The stage for a router's filter, which logs both directions and no flags."""


def replied(reset_by_server: pl.Expr | None = None) -> pl.Expr:
    """Whether the totals of a connection show an answer. A closed port's resets are none."""
    packets, size = pl.col("destination.packets"), pl.col("destination.bytes")
    anything = pl.coalesce(packets, size) > 0
    if reset_by_server is None:
        return anything
    only_resets = (packets >= pl.col("source.packets")) & (size <= _HEADERS_ONLY * packets)
    return anything & ~(reset_by_server & only_resets).fill_null(False)


def one_way(syn: pl.Expr, ack: pl.Expr) -> list[dict[str, pl.Expr]]:
    """The stages for flow records of one direction each. The flags are those of all its packets, or null."""
    reply, is_tcp = pl.col("reply"), TRANSPORT == "tcp"
    only_resets = is_tcp & ~syn.fill_null(False) & (pl.col("source.bytes") <= _RESET * pl.col("source.packets"))
    return [
        {"reply": (FROM_SERVER & ~(is_tcp & syn & ~ack).fill_null(False)).fill_null(False)},
        {
            **NETWORK,
            "streamer.phase": choose((DENIED & ~reply, "start"), (reply | (is_tcp & ~syn), "interim"), otherwise="end"),
            "streamer.reversed": reply,
            "streamer.answered": choose((reply, ~only_resets.fill_null(False)), (is_tcp & syn, ack)),
        },
    ]


def endpoint(side: str, text: pl.Expr, with_port: pl.Expr | bool = True) -> list[dict[str, pl.Expr]]:
    """The stages for `address:port`. Without brackets, only `with_port` tells whether IPv6 ends in a port."""
    start, has_port = pl.col("before_port"), pl.col("has_port")
    return [
        {"before_port": text.str.strip_chars_end("0123456789")},
        {"has_port": (holds(start, ".") | with_port) & start.str.ends_with(":")},
        {
            f"{side}.ip": choose((has_port, start.str.head(-1)), otherwise=text),
            f"{side}.port": choose((has_port, without(text, start))),
        },
    ]


def port(number_or_name: pl.Expr) -> pl.Expr:
    """For the few tools that print a port's name in place of its number."""
    return number_or_name.map_batches(_port_numbers, pl.Float64, is_elementwise=True)


def _port_numbers(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False)
    named = (texts >= "a").arg_true()
    if named.is_empty():
        return numbers
    return numbers.scatter(named, texts.gather(named).replace_strict(_SERVICE_PORTS, default=None))


GRAVITY = {"critical": "1", "high": "1", "medium": "2", "low": "3", "info": "4", "informational": "4"}
"""Vendors' words for the severity of an alert, on Snort's scale."""
