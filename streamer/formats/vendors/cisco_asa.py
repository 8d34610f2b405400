"""Cisco ASA and FTD. A table sends the common messages to their readers; the rest are read by their wording."""

import polars as pl

from streamer.formats.connections import ALERT, FROM_SERVER, NETWORK, TRANSPORT, port, transport
from streamer.formats.fields import Fields, Stage, by_case
from streamer.formats.kinds import BODY, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.patterns import (
    ADDRESS,
    after,
    choose,
    cut,
    grab,
    has,
    holds,
    match,
    nanoseconds,
    number,
    piece,
    unless,
)
from streamer.formats.vendors import cisco_firepower
from streamer.formats.vendors.cisco_header import PREFIX, read_header
from streamer.frames import Read, dropped, overlay

_MESSAGE, _CATEGORY = pl.col("message"), pl.col("event.category")
_TEXT = pl.col("plain")
_PLAIN: Stage = {"plain": _MESSAGE.str.replace_all("NP Identity Ifc:", "identity:", literal=True)}


def _place(side: str, text: pl.Expr) -> list[Stage]:
    """The address and port in `interface:address/port`. The address may be IPv6 or a name."""
    before, after = pl.col("before"), pl.col("after")
    on_interface = ~holds(after, ":") | ~has(before, r"^[\da-fA-F]{0,4}$")
    return [
        cut(text, "/", "place", "port"),
        cut(pl.col("place"), ":", "before", "after"),
        {
            f"{side}.ip": choose((after.is_not_null() & on_interface, after), otherwise=pl.col("place")),
            f"{side}.port": "port",
        },
    ]


def _after(keyword: str) -> pl.Expr:
    return piece(piece(after(_TEXT, f" {keyword} "), " "), "(")


def _ends(first: pl.Expr, second: pl.Expr, swapped: pl.Expr) -> dict[str, pl.Expr]:
    return {"from": choose((swapped, second), otherwise=first), "to": choose((swapped, first), otherwise=second)}


_FROM_TO = [*_place("source", pl.col("from")), *_place("destination", pl.col("to"))]
_PROTOCOL = transport(
    pl.coalesce(
        grab(_TEXT, r"(?i)\b(tcp|udp|ipv6-icmp|icmp(?:v?6)?|gre|sctp|esp|igmp|vrrp|ospf|eigrp|pim)\b"),
        grab(_TEXT, r"(?:[Pp]rotocol|proto|prot)[ =:]+(\d+)"),
        choose((holds(_TEXT, " echo re"), "icmp"), (_TEXT.str.starts_with("FTP "), "tcp")),
    )
)
_IDENTITY = grab(_TEXT, r"\(([^ ()/\\]+\\[^(),]+)[,)]")  # such as (LOCAL\ann)
_OWNER = pl.coalesce(_IDENTITY, grab(_TEXT, r" \(([^()/]+)\)$"))
_STATED_PROTOCOL = match(_TEXT, "TCP|UDP|GRE|SCTP").str.to_lowercase()
_FIRST_END = pl.coalesce(_after("for"), _after("from"))

# A connection's messages name the less trusted side first, whoever opened it.
_OUTBOUND = holds(_TEXT, " outbound ")
_BUILT = Fields(
    _PLAIN,
    {
        "first": _FIRST_END,
        "second": _after("to"),
        "first_nat": grab(_TEXT, r" f(?:or|rom) [^ (]+ ?\(([^)\\]+)\)"),
        "second_nat": grab(_TEXT, r" to [^ (]+ ?\(([^)\\]+)\)"),
        "outbound": _OUTBOUND & holds(_TEXT, " for "),
    },
    _ends(pl.col("first"), pl.col("second"), pl.col("outbound")),
    *_FROM_TO,
    _ends(pl.col("first_nat"), pl.col("second_nat"), pl.col("outbound")),
    cut(pl.col("from"), "/", "source.nat.ip", "source_port"),
    cut(pl.col("to"), "/", "destination.nat.ip", "destination_port"),
    {
        **NETWORK,
        "source.nat.port": "source_port",
        "destination.nat.port": "destination_port",
        "network.transport": _STATED_PROTOCOL,
        "user.name": _OWNER,
        "streamer.denied": pl.lit(False),
        "streamer.phase": pl.lit("start"),
    },
)


def _port_of(name: str) -> pl.Expr:
    return number(piece(pl.col(name), "/", 1))


# A teardown does not say which side that was, so the one with the higher port is taken for the client.
_CLOCK = [number(pl.col(unit)) * seconds for unit, seconds in (("hours", 3600), ("minutes", 60), ("seconds", 1))]
_TEARDOWN = Fields(
    _PLAIN,
    {"first": _FIRST_END, "second": _after("to")},
    _ends(pl.col("first"), pl.col("second"), _port_of("first") < _port_of("second")),
    *_FROM_TO,
    cut(_after("duration"), ":", "hours", "minutes", "seconds"),
    {
        **NETWORK,
        "event.duration": nanoseconds(_CLOCK[0] + _CLOCK[1] + _CLOCK[2]),
        "network.bytes": _after("bytes"),
        "network.transport": _STATED_PROTOCOL,
        "user.name": _OWNER,
        "streamer.denied": pl.lit(False),
        "streamer.phase": pl.lit("end"),
    },
    {"streamer.answered": choose((TRANSPORT == "tcp", (pl.col("network.bytes") > 0) & ~holds(_TEXT, "SYN Timeout")))},
)

# For ICMP the port of the side that asked is the message's id, and the other's is 0.
_IS_TEARDOWN = _TEXT.str.starts_with("Teardown")
_ASKED_FROM_INSIDE = choose((_IS_TEARDOWN, (_port_of("first") == 0) & (_port_of("second") > 0)), otherwise=_OUTBOUND)
_ICMP = Fields(
    _PLAIN,
    {"first": _after("faddr"), "second": _after("laddr")},
    _ends(pl.col("first"), pl.col("second"), _ASKED_FROM_INSIDE),
    *_FROM_TO,
    {
        **NETWORK,
        "network.transport": pl.lit("icmp"),
        "user.name": _IDENTITY,
        "streamer.denied": pl.lit(False),
        "streamer.phase": choose((_IS_TEARDOWN, "end"), otherwise="start"),
    },
)

_TRANSLATION = Fields(
    _PLAIN,
    *_place("source", _after("from")),
    *_place("source.nat", _after("to")),
    {
        **NETWORK,
        "network.transport": transport(unless(piece(_TEXT, " ", 2), "translation")),
        "user.name": _IDENTITY,
    },
)

_DENIED_BY_LIST = Fields(
    _PLAIN,
    *_place("source", _after("src")),
    *_place("destination", _after("dst")),
    {
        **NETWORK,
        "rule.name": grab(_TEXT, r'access-group "?([^" ]+)'),
        "network.transport": transport(grab(_TEXT, r"^Deny (?:protocol )?(\S+)")),
        "user.name": _IDENTITY,
        "streamer.denied": pl.lit(True),
        "streamer.phase": pl.lit("start"),
    },
)

_LIST_HIT = Fields(
    _PLAIN,
    cut(_TEXT, " ", "keyword", "list", "verdict", "protocol", "rest"),
    cut(grab(_TEXT, r"/([^ /()]+ ?\(\d+)\)\S* ?->"), "(", "from", "from_port"),
    cut(grab(_TEXT, r"-> ?[^ /]+/([^ ()]+ ?\(\d+)"), "(", "to", "to_port"),
    {
        **NETWORK,
        "rule.name": "list",
        "event.action": "verdict",
        "source.ip": "from",
        "source.port": "from_port",
        "destination.ip": "to",
        "destination.port": "to_port",
        "network.transport": transport(pl.col("protocol")),
        "user.name": pl.coalesce(grab(_TEXT, r"for user '?([^ ']+)"), _IDENTITY),
        "streamer.denied": pl.col("verdict") == "denied",
        "streamer.phase": choose((holds(_TEXT, "-second interval"), "interim"), otherwise="start"),
    },
)

_URL = Fields(
    {
        **NETWORK,
        "source.ip": grab(_MESSAGE, r"^(?:\S+@)?([^ (]+)\S* Accessed", r" SRC (\S+) DEST \S+ on interface \S+$"),
        "destination.ip": grab(
            _MESSAGE, r"^\S+ Accessed (?:JAVA )?URL (?:[^ :]+@)?([^ :]+):", r" DEST (\S+) on \S+ \S+$"
        ),
        "user.name": grab(_MESSAGE, r"^(\S+)@\S+ Accessed", r"^[^ (]+\(([^,)]+)"),
        "url.original": grab(_MESSAGE, r"^\S+ Accessed (?:JAVA )?URL [^ :]+:(\S+)", r"URL (\S+)"),
        "streamer.denied": _MESSAGE.str.starts_with("Access denied"),
    }
)

_ENDPOINT = r"\(?((?:[\w.:-]*(?:\d\.\d+\.\d+\.\d|:[\w.-])|[\w.-]+/\d)[\w.:/-]*)"
_WITH_COLON_PORT = r"^([0-9.]{7,}):([0-9]+)$"


def _mentioned(*patterns: str) -> pl.Expr:
    found = grab(_TEXT, *(f"{pattern} ?{_ENDPOINT}" for pattern in patterns))
    return found.str.strip_chars_end(".:").str.replace(_WITH_COLON_PORT, "$1/$2")


_BOTH_ENDS = pl.col("from").is_not_null() & pl.col("to").is_not_null()
_REFUSED = has(_TEXT, r"(?i)\b(?:deny|denied|discard(?:ed)?|dropped|dropping|drop|shunned|blocked|blocking|to reset)\b")
_LATER_PACKET = (TRANSPORT == "tcp") & has(_TEXT, r"no connection|flags [A-Z ]*(?:ACK|RST)") | holds(_TEXT, "DNS reply")
_ANY_WORDING = Fields(
    _PLAIN,
    {
        "from": _mentioned(
            r"\b(?:from|src|SRC|[Ss]ource|between|[Ss]hunned packet:)(?: laddr| addr(?:ess)?)?(?: ?=|[ :])",
            r"\b(?:for|flow|client|[Hh]ost|Remote:|src_addr=|faddr|(?:with|SSL) server)",
        ),
        "to": _mentioned(
            r"(?:\b(?:to|dst|dest|DEST|[Dd]estination|and)|==>|->)(?: ?=|[ :])",
            r"\b(?:to \w+ address|dest_addr=|to laddr)",
        ),
        "user.name": _IDENTITY,
        "network.transport": _PROTOCOL,
    },
    *_place("source", pl.col("from")),
    *_place("destination", pl.col("to")),
    {"refused": _REFUSED & pl.col("from").is_not_null(), "later": _LATER_PACKET.fill_null(False)},
    {
        "destination.port": port(pl.col("port")),
        "event.category": choose((_BOTH_ENDS | pl.col("refused"), "network")),
        "streamer.denied": choose((pl.col("refused"), True), (holds(_TEXT, " permitted "), False)),
        "streamer.phase": choose((pl.col("refused") & pl.col("later"), "interim"), (pl.col("refused"), "start")),
        "streamer.reversed": choose((pl.col("refused"), pl.col("later") & FROM_SERVER)),
    },
)
_PEER = Fields(
    {"source.ip": grab(_MESSAGE, rf"^(?:.*, )?IP = ({ADDRESS})", rf"^(?:Begin configuration: )?({ADDRESS}) ")}
)
_ABOUT_TRAFFIC = ["streamer.denied", "streamer.phase", "streamer.reversed"]


def _other(events: pl.DataFrame) -> pl.DataFrame:
    traffic, own = _ANY_WORDING(events), read_messages(events["message"])
    plain = own["event.category"] == "host"
    category = traffic["event.category"].zip_with(plain, own["event.category"]).fill_null("host")
    return overlay(overlay(traffic, own), _PEER(events)).with_columns_seq(
        category, *(pl.when(plain).then(name) for name in _ABOUT_TRAFFIC)
    )


_SIGNATURE = Fields(
    {
        **ALERT,
        "rule.id": pl.coalesce(grab(_MESSAGE, r"^I[PD]S: ?(\d+)"), "event.code"),
        "rule.name": pl.coalesce(
            grab(_MESSAGE, r"^I[PD]S: ?\d+ (.*?) from ", r"^(Dynamic [Ff]ilter) "), pl.lit("Scanning threat")
        ),
        "rule.category": grab(_MESSAGE, r"category: (.+)"),
    }
)


def _signature(events: pl.DataFrame) -> pl.DataFrame:
    return overlay(dropped(_ANY_WORDING(events), "streamer.phase"), _SIGNATURE(events))


_IDS: list[tuple[Read, list[int]]] = [
    (_BUILT, [302013, 302015, 302017, 302035, 302303, 302305]),
    (_TEARDOWN, [302014, 302016, 302018, 302036, 302304, 302306]),
    (_ICMP, [302020, 302021]),
    (_TRANSLATION, [305009, 305010, 305011, 305012]),
    (_DENIED_BY_LIST, [106023]),
    (_LIST_HIT, [106100, 106102, 106103]),
    (_URL, [304001, 304002]),
    (_signature, [*range(400000, 400051), *range(338001, 338009), *range(338201, 338205), 733101, 733102]),
    (cisco_firepower.SESSION, [430002, 430003]),
    (cisco_firepower.FINDING, [430001, 430004, 430005]),
]
_READERS: dict[str | None, Read] = {str(code): read for read, codes in _IDS for code in codes} | {None: _other}


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    events = dropped(read_header(lines), "event.reason")
    return overlay(events, by_case(events.select_seq("message", "event.code"), events["event.code"], _READERS))


LINES = LineFormat(
    "cisco_asa",
    "firewall",
    has(BODY, PREFIX + r"%(?:ASA|FTD|PIX|FWSM|NGIPS)-(?:[a-z]*-)?\d-\d{6}"),
    _read,
    lambda key: cisco_firepower.value(key, BODY),
    hint="%",
)
