"""Juniper's Junos: a router's own messages, plain or structured, and the hits of its firewall filters."""

import polars as pl

from streamer.formats.connections import STATELESS, transport
from streamer.formats.fields import Fields, by_case
from streamer.formats.kinds import BODY, CONTENT, PROGRAM, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.pairs import PAIRS, phrase, with_pairs, word
from streamer.formats.patterns import ADDRESS, ascii_only, choose, grab, groups, has, match
from streamer.frames import Read, overlay, values_of

_MESSAGE = pl.col("message")
_TAG = r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+"
_WRITTEN_TAG = match(BODY, rf"^(?:RT_[A-Z]+: )?(?:\S+ ){{0,2}}?{_TAG}(?::| \[)").str.extract(r"([^ ]+)(?::| \[)$")


def tags(lines: pl.DataFrame) -> pl.Expr:
    """The name of each message, such as UI_COMMIT."""
    stated = pl.col("message_id")
    return (pl.coalesce(stated, _WRITTEN_TAG) if lines["message_id"].has_nulls() else stated).alias("event.code")


def tagged(families: str) -> pl.Expr:
    """Whether the message's name begins with one of these alternatives."""
    before = r"(?:\S+: |[\w.-]+ ){0,2}"
    return has(pl.col("message_id"), f"^(?:{families})_") | has(BODY, rf"^{before}(?:{families})_[A-Z\d_]+(?::| \[)")


_FILTER = r"FW: +\S+ +[ADR] "
_FILTER_HIT = Fields(
    groups(
        match(BODY, _FILTER + ".*"),
        rf"^FW: +(?P<interface>\S+) +(?P<action>[ADR]) (?:.*? )??(?P<protocol>[A-Za-z][\w-]*|\d+) +(?:SA +)?"
        rf"(?P<from>{ADDRESS}) +(?:DA +)?(?P<to>{ADDRESS}) +"
        r"(?:(?:sport: *|type )?(?P<from_port>\d+) +(?:dport: *|code )?(?P<to_port>\d+))?(?: ?\((?P<packets>\d+) )?",
    ),
    {
        "interface.name": "interface",
        "event.action": pl.col("action").replace({"A": "accept", "D": "discard", "R": "reject"}),
        "source.ip": "from",
        "source.port": "from_port",
        "source.packets": "packets",
        "destination.ip": "to",
        "destination.port": "to_port",
        "network.transport": transport(pl.col("protocol")),
        "streamer.denied": pl.col("action") != "A",
    },
    STATELESS,
)

_SERVER = rf"ssh-connection[ =]['\"]{ADDRESS} \d+ "
_PARAMETERS = Fields(
    {
        "user.name": phrase("username"),
        "source.ip": word("source-address"),
        "source.port": word("source-port"),
        "destination.ip": pl.coalesce(word("destination-address"), grab(PAIRS, rf"{_SERVER}({ADDRESS})")),
        "destination.port": pl.coalesce(word("destination-port"), grab(PAIRS, rf"{_SERVER}\S+ (\d+)")),
        "interface.name": word("interface-name"),
    }
)
_STRUCTURED = r'^\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\] *'


def _own_message(lines: pl.DataFrame) -> pl.DataFrame:
    # With `structured-data brief`, the parameters are all that there is.
    text = CONTENT.str.replace(ascii_only(rf"^(?:\S+ )??{_TAG}:? "), "")
    messages = values_of(lines, pl.coalesce(text.str.replace(_STRUCTURED, "").replace("", None), text))
    return overlay(read_messages(messages, lines["event.code"]), _PARAMETERS(with_pairs(lines, " " + CONTENT)))


_READERS: dict[str | None, Read] = {"filter": _FILTER_HIT, None: _own_message}
_IS_FILTER_HIT = has(BODY, rf"^(?:\S+ ){{0,3}}{_FILTER}")
_PROCESS = choose((~has(PROGRAM, "^[A-Z_]+$"), PROGRAM)).alias("process.name")


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.with_columns_seq(tags(lines), _PROCESS)
    fields = by_case(lines, values_of(lines, choose((_IS_FILTER_HIT, "filter"))), _READERS)
    return overlay(lines.select_seq("event.code", "process.name"), fields)


_FAMILIES = (
    "UI|RPD|BGP|SNMP|SNMPD|MIB2D|CHASSISD|KMD|IKE|LOGIN|SSHD|PFE|DDOS|LICENSE|L2ALD|L2CPD|DCD|JSRPD|LACPD?|BFDD|LLDPD?"
    "|VRRPD|EVENTD|ESWD|JTASK|TASK|KERN|AUTHD|DOT1XD|ALARMD|COSD|DFWD|JADE|WEB|PING|RTPERF|NSD|PKID|JDHCPD|DH|SYSTEM|EVPN"
)
_DAEMONS = ["rpd", "mgd", "mib2d", "chassisd", "dcd", "kmd", "jddosd", "l2ald", "l2cpd", "craftd", "jsrpd", "eventd"]
_KERNEL = "/kernel"

LINES = LineFormat(
    "junos",
    "router",
    tagged(_FAMILIES) | PROGRAM.is_in([*_DAEMONS, _KERNEL]) | BODY.str.starts_with("[junos@") | _IS_FILTER_HIT,
    _read,
    lambda key: phrase(key, text=BODY),
)
