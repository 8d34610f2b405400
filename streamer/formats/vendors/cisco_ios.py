"""Cisco IOS, IOS XE, IOS XR and NX-OS."""

import polars as pl

from streamer.formats.connections import ALERT, NETWORK, STATELESS, denies, endpoint, transport
from streamer.formats.fields import Fields, by_case, typed
from streamer.formats.kinds import BODY, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.patterns import ADDRESS, choose, grab, groups, has, holds, match
from streamer.formats.vendors.cisco_header import PREFIX, read_header
from streamer.frames import Read, overlay, values_of

_CODE, _TEXT = pl.col("event.reason"), pl.col("message")

_VIA = r"(?: ?\([^)]*\))?"  # with log-input, the interface and hardware address
_ACCESS_LIST = Fields(
    groups(
        match(_TEXT, r"list .*"),
        rf"^list (?P<list>\S+) (?:\(\d+\) )?(?P<action>[a-z]+) (?:(?P<protocol>[\w-]+) )?(?P<from>[\da-fA-F.:]+)"
        rf"(?: ?\((?P<from_port>\d+)\))?{_VIA}(?: -> (?P<to>[\da-fA-F.:]+)(?:\((?P<to_port>\d+)\))?)?",
    ),
    {
        "rule.name": "list",
        "event.action": "action",
        "source.ip": "from",
        "source.port": "from_port",
        "source.packets": grab(_TEXT, r" (\d+) packets?"),
        "destination.ip": "to",
        "destination.port": "to_port",
        "network.transport": transport(pl.col("protocol")),
        "streamer.denied": pl.col("action").str.starts_with("den"),
    },
    STATELESS,
)


def _labelled(label: str, value: str = r"[^,]+") -> pl.Expr:
    return grab(_TEXT, rf"{label}: ({value})")


_NEXUS_ACCESS_LIST = Fields(
    {
        "rule.name": _labelled("ACL Name"),
        "source.ip": _labelled("(?:Src|Source) IP"),
        "source.port": _labelled("(?:Src|Source) Port"),
        "source.packets": grab(_TEXT, r"Hit-count = (\d+)"),
        "destination.ip": _labelled("(?:Dst|Destination) IP"),
        "destination.port": _labelled("(?:Dst|Destination) Port"),
        "network.transport": transport(grab(_TEXT, r'Protocol: "[^"]*" ?\((\d+)\)')),
        "streamer.denied": denies(_labelled("ACE Action")),
    },
    STATELESS,
)


def _quoted(key: str) -> pl.Expr:
    return grab(_TEXT, f"{key}='([^']*)")


_GROUP_ACCESS_LIST = Fields(
    {
        "rule.name": _quoted("sgacl_name"),
        "source.ip": _quoted("src-ip"),
        "source.port": _quoted("src-port"),
        "destination.ip": _quoted("dest-ip"),
        "destination.port": _quoted("dest-port"),
        "network.transport": transport(_quoted("protocol")),
        "streamer.denied": denies(_quoted("action")),
    },
    STATELESS,
)

# The zone-based firewall's drops and audit trail.
_END = rf"\(?(?P<SIDE>{ADDRESS}):(?P<SIDE_port>\d+)\)?"
_STOPPED = holds(_TEXT, "Stop ")
_ZONE_FIREWALL = Fields(
    groups(_TEXT, rf" {_END.replace('SIDE', 'from')} (?:.*?(?:esponder|=>) )?{_END.replace('SIDE', 'to')}"),
    {
        **NETWORK,
        "source.ip": "from",
        "source.port": "from_port",
        "source.bytes": grab(_TEXT, r"sent (\d+) bytes --"),
        "destination.ip": "to",
        "destination.port": "to_port",
        "destination.bytes": grab(_TEXT, r"esponder \S+ sent (\d+) bytes"),
        "network.transport": grab(_TEXT, r"\b(tcp|udp|icmp) (?:session|pkt)"),
        "streamer.denied": has(_TEXT, "Dropping|were dropped"),
        "streamer.phase": choose((_STOPPED, "end"), otherwise="start"),
    },
)

_SIGNATURE = Fields(
    groups(_TEXT, r"Sig:(?P<id>\d+) Subsig:\d+ Sev:\d+ (?P<name>.*?) \[(?P<from>\S+) -> (?P<to>[^ \]]+)\]"),
    *endpoint("source", pl.col("from")),
    *endpoint("destination", pl.col("to")),
    {**ALERT, "rule.id": "id", "rule.name": "name"},
)

_ZONE_CODE = r"FW-\d-(?:DROP_PKT|PASS_PKT|SESS_AUDIT|LOG_SUMMARY)"  # IOS XE wraps it in a message of its own
_CASE = choose(
    (has(_CODE, "ACCESSLOG|IPACL_LOG|ACL_LOG") & has(_TEXT, r"list \S+ (?:\(\d+\) )?(?:den|permit)"), "list"),
    (_CODE.str.starts_with("ACLLOG-") & holds(_TEXT, " IP: "), "nexus"),
    (has(_CODE, r"^IPS-\d-SIGNATURE"), "signature"),
    (holds(_CODE, "SGACLHIT"), "groups"),
    (has(_CODE, f"^{_ZONE_CODE}") | (_CODE.str.starts_with("IOSXE-") & has(_TEXT, f"%{_ZONE_CODE}")), "zones"),
)
_REPEATS = typed("streamer.repeats", grab(_TEXT, r"\(message repeated (\d+) times?\)$"))


def _own_message(events: pl.DataFrame) -> pl.DataFrame:
    return read_messages(events["message"], events["event.reason"])


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    events = read_header(lines).with_columns_seq(_REPEATS)
    readers: dict[str | None, Read] = {
        "list": _ACCESS_LIST,
        "nexus": _NEXUS_ACCESS_LIST,
        "groups": _GROUP_ACCESS_LIST,
        "signature": _SIGNATURE,
        "zones": _ZONE_FIREWALL,
        None: _own_message,
    }
    return overlay(events, by_case(events, values_of(events, _CASE), readers))


LINES = LineFormat("cisco_ios", "router", has(BODY, PREFIX + r"%[A-Z][\w-]*-[0-7]-[\w-]+ ?:"), _read, hint="%")
