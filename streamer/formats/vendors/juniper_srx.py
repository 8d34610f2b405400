"""The security logs of Juniper's SRX firewalls, structured or plain."""

import polars as pl

from streamer.formats.connections import GRAVITY, NETWORK, denies, replied, transport
from streamer.formats.fields import Fields, Stage, by_case
from streamer.formats.kinds import BODY, PROGRAM, LineFormat
from streamer.formats.pairs import enclosed, phrase, with_pairs, word
from streamer.formats.patterns import ADDRESS, choose, grab, groups, has, holds, lookup, nanoseconds
from streamer.formats.vendors.junos import tagged, tags
from streamer.frames import Read, values_of

_CODE, _ACTION, _PHASE = pl.col("event.code"), pl.col("event.action"), pl.col("streamer.phase")

_ENDS: Stage = {
    "source.ip": enclosed("source-address"),
    "source.port": enclosed("source-port"),
    "destination.ip": enclosed("destination-address"),
    "destination.port": enclosed("destination-port"),
    "network.transport": transport(enclosed("protocol-id")),
    "user.name": phrase("username"),
}
_SESSION: list[Stage] = [
    {
        **NETWORK,
        "streamer.denied": holds(_CODE, "DENY"),
        "streamer.phase": choose(
            (has(_CODE, "CREATE|DENY"), "start"),
            (holds(_CODE, "FLOW_SESSION_CLOSE"), "end"),  # AppTrack repeats its totals
            otherwise="interim",
        ),
    },
    {"streamer.answered": choose((_PHASE != "start", replied(has(pl.col("event.reason"), "TCP (?:SERVER )?RST"))))},
]
_STRUCTURED_SESSION = Fields(
    _ENDS,
    {
        "rule.name": enclosed("policy-name"),
        "event.reason": phrase("reason"),
        "event.duration": nanoseconds(enclosed("elapsed-time")),
        "source.bytes": enclosed("bytes-from-client"),
        "source.packets": enclosed("packets-from-client"),
        "source.nat.ip": enclosed("nat-source-address"),
        "source.nat.port": enclosed("nat-source-port"),
        "destination.bytes": enclosed("bytes-from-server"),
        "destination.packets": enclosed("packets-from-server"),
        "destination.nat.ip": enclosed("nat-destination-address"),
        "destination.nat.port": enclosed("nat-destination-port"),
    },
    *_SESSION,
)


def _flow(prefix: str) -> str:
    return (
        rf"(?P<{prefix}from>[\da-f.:]+)/(?P<{prefix}from_port>\d+)->(?P<{prefix}to>[\da-f.:]+)/(?P<{prefix}to_port>\d+)"
    )


_PLAIN_ENDS: Stage = {
    "source.ip": "from",
    "source.port": "from_port",
    "destination.ip": "to",
    "destination.port": "to_port",
}
_NAT_RULES = r"(?:0x\w+ )?(?:(?:(?:\w+ rule \S+|N/A N/A) ){2}|\S+ \S+ )"
_TOTALS = r" (?P<sent_packets>\d+)\((?P<sent>\d+)\) (?P<returned_packets>\d+)\((?P<returned>\d+)\) (?P<elapsed>\d+)"
_PLAIN_SESSION = Fields(
    groups(
        BODY,
        rf" {_flow('')} (?:0x\w+ )?(?:[^ >]+ ){{0,3}}?"
        rf"(?:{_flow('nat_')} {_NAT_RULES}|[^ >]+ (?:[^ >]+ ){{0,2}}?)(?P<protocol>\d+)(?:\(\d+\))? (?P<policy>\S+)",
    ),
    groups(BODY, _TOTALS),
    _PLAIN_ENDS,
    {
        "rule.name": "policy",
        "event.reason": grab(BODY, r"closed ([^:]+):"),
        "event.duration": nanoseconds(pl.col("elapsed")),
        "network.transport": transport(pl.col("protocol")),
        "source.bytes": "sent",
        "source.packets": "sent_packets",
        "source.nat.ip": "nat_from",
        "source.nat.port": "nat_from_port",
        "destination.bytes": "returned",
        "destination.packets": "returned_packets",
        "destination.nat.ip": "nat_to",
        "destination.nat.port": "nat_to_port",
    },
    *_SESSION,
)

_IS_ALERT = has(_CODE, "^IDP_.*(?:ATTACK|STATE)|^RT_SCREEN|VIRUS_DETECTED|MALWARE|INFECTED|^SECINTEL_ACTION")
_FINDING: Stage = {
    "event.kind": choose((_IS_ALERT, "alert")),
    "event.category": choose((_IS_ALERT, "intrusion_detection"), otherwise="network"),
    "event.severity": choose((_IS_ALERT, lookup(pl.col("gravity").str.to_lowercase(), GRAVITY))),
    "rule.id": choose((_IS_ALERT, pl.coalesce("threat", _CODE))),
    "rule.name": choose((_IS_ALERT, pl.coalesce("threat", _CODE))),
    "streamer.denied": pl.coalesce(denies(_ACTION), denies(_CODE)),
}
_STRUCTURED_FINDING = Fields(
    _ENDS,
    {
        "source.ip": pl.coalesce("source.ip", word("client-ip", "client-ip-str")),
        "network.transport": pl.coalesce("network.transport", transport(enclosed("protocol-name"))),
        "event.action": enclosed("action").str.to_lowercase(),
        "threat": phrase("attack-name", "malware-info", "name", "feed-name"),
        "gravity": enclosed("threat-severity"),
        "url.domain": word("url", "http-host").replace("N/A", None),
        "file.name": phrase("filename"),
    },
    _FINDING,
)
_PORT = r"(?:[:/(](?P<{}_port>\d+)\)?)?"
_PLAIN_FINDING = Fields(
    groups(
        BODY,
        rf"[ <](?P<from>{ADDRESS}){_PORT.format('from')}(?:->|,? (?:destination:|to) )"
        rf"(?P<to>{ADDRESS}){_PORT.format('to')}",
    ),
    _PLAIN_ENDS,
    {
        "source.ip": pl.coalesce("from", grab(BODY, rf"(?:source:|from) ({ADDRESS})")),
        "destination.ip": pl.coalesce("to", grab(BODY, rf"destination: ({ADDRESS})")),
        "network.transport": transport(grab(BODY, r"for (\w+) protocol", r"RT_SCREEN_(TCP|UDP|ICMP)")),
        "event.action": grab(BODY, r'(?i)action[:=] ?"?([\w-]+)').str.to_lowercase(),
        "threat": grab(BODY, r" name=([^,]+)", r"RT_SCREEN_\w+: ([^!]+!)", r"virus (\S+)"),
        "gravity": grab(BODY, r"threat-severity=(\w+)"),
    },
    _FINDING,
)


def _structured(fields: Fields) -> Read:
    def read(lines: pl.DataFrame) -> pl.DataFrame:
        nameless = not lines["body"].str.contains("[junos@", literal=True).all()  # then a key may follow the bracket
        return fields(with_pairs(lines, BODY.str.replace("[", " ", literal=True) if nameless else BODY))

    return read


# Some releases leave the quotes out.
_QUOTED = pl.when(holds(BODY, '="')).then(BODY).otherwise(BODY.str.replace_all(r"=([^ \]]*)", '="$1"'))
_READERS: dict[str | None, Read] = {
    "structured session": _structured(_STRUCTURED_SESSION),
    "structured": lambda lines: _structured(_STRUCTURED_FINDING)(lines.with_columns_seq(_QUOTED)),
    "session": _PLAIN_SESSION,
    None: _PLAIN_FINDING,
}
_IS_SESSION = has(_CODE, "^(?:RT_FLOW|APPTRACK)_SESSION_")
_IS_STRUCTURED = has(BODY, r'^(?:\S+ ){0,3}\[(?:junos@|[\w-]+=")')
_CASE = choose(
    (_IS_STRUCTURED & _IS_SESSION, "structured session"), (_IS_STRUCTURED, "structured"), (_IS_SESSION, "session")
)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.select_seq(BODY, tags(lines))
    return by_case(lines, values_of(lines, _CASE), _READERS).hstack([lines["event.code"]])


_FAMILIES = "RT_FLOW|RT_SCREEN|APPTRACK|IDP|AAMW|SRX_AAMW|SECINTEL|WEBFILTER|AV|ANTISPAM|CONTENT_FILTERING|APPFW"

LINES = LineFormat(
    "juniper_srx",
    "firewall",
    tagged(_FAMILIES) | PROGRAM.str.starts_with("RT_"),
    _read,
    lambda key: phrase(key, text=BODY),
)
