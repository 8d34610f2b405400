"""The security events of Cisco's Firepower Threat Defense, which are lists of `Key: value`."""

import polars as pl

from streamer.formats.connections import DENIED, SURELY_FROM_SERVER, denies, replied, transport
from streamer.formats.fields import Fields
from streamer.formats.kinds import CONTENT, PROGRAM, LineFormat
from streamer.formats.pairs import PAIRS
from streamer.formats.patterns import after, choose, grab, holds, lookup, nanoseconds, piece, unless

_CODE = pl.col("event.code")
_RECORD_TYPES = {
    "a host address": "A",
    "IP6 Address": "AAAA",
    "text strings": "TXT",
    "a domain name pointer": "PTR",
    "mail exchange": "MX",
    "the canonical name for an alias": "CNAME",
    "an authoritative name server": "NS",
    "marks the start of a zone of authority": "SOA",
    "Server Selection": "SRV",
}
_RESPONSES = {"No error": "NOERROR", "Non-Existent Domain": "NXDOMAIN", "Server Failure": "SERVFAIL"}


def value(key: str, text: pl.Expr = PAIRS) -> pl.Expr:
    return piece(after(text, f" {key}: "), ",")


_PAIRS = {"pairs": " " + pl.col("message")}
_CONNECTION = {
    "source.ip": value("SrcIP"),
    "source.port": value("SrcPort"),
    "destination.ip": value("DstIP"),
    "destination.port": value("DstPort"),
    "network.transport": transport(value("Protocol")),
    "user.name": unless(
        grab(PAIRS, " User(?:Name)?: ([^,]*)"), "No Authentication Required", "Not Found", "Unknown", "Pending User"
    ),
}

SESSION = Fields(
    _PAIRS,
    {
        **_CONNECTION,
        "event.category": pl.lit("network"),
        "event.action": value("AccessControlRuleAction").str.to_lowercase(),
        "event.duration": nanoseconds(value("ConnectionDuration")),
        "rule.name": value("AccessControlRuleName"),
        "source.bytes": value("InitiatorBytes"),
        "source.packets": value("InitiatorPackets"),
        "source.nat.ip": value("NAT_InitiatorIP"),
        "destination.bytes": value("ResponderBytes"),
        "destination.packets": value("ResponderPackets"),
        "destination.nat.ip": value("NAT_ResponderIP"),
        "dns.question.name": value("DNSQuery"),
        "dns.question.type": value("DNSRecordType").replace(_RECORD_TYPES),
        "dns.response_code": lookup(value("DNSResponseType"), _RESPONSES),
        "url.original": value("URL"),
    },
    {"streamer.denied": denies(pl.col("event.action"))},
    {"streamer.phase": choose(((_CODE == "430002") | DENIED, "start"), otherwise="end")},
    {"streamer.answered": choose((pl.col("streamer.phase") == "end", replied()))},
)

_MALWARE = (value("SHA_Disposition") == "Malware").fill_null(False)
_IS_ALERT = (_CODE == "430001") | _MALWARE
FINDING = Fields(
    _PAIRS,
    {
        **_CONNECTION,
        "event.kind": choose((_IS_ALERT, "alert")),
        "event.category": choose((_IS_ALERT, "intrusion_detection"), otherwise="network"),
        "event.action": pl.coalesce(value("InlineResult"), value("FileAction")).str.to_lowercase(),
        "event.severity": choose((_MALWARE, "1"), otherwise=value("Priority")),
        "rule.id": choose((_MALWARE, value("ThreatName")), otherwise=value("SID")),
        "rule.name": choose((_MALWARE, value("ThreatName")), otherwise=grab(PAIRS, r" Message: (.*?)(?:, \w+: |$)")),
        "rule.category": value("Classification"),
        "file.name": value("FileName"),
        "url.original": value("URI"),
    },
    {"streamer.denied": denies(pl.col("event.action")), "streamer.reversed": SURELY_FROM_SERVER},
)


def _read_uncoded(lines: pl.DataFrame) -> pl.DataFrame:
    code = choose((holds(CONTENT, "ConnectType: Start"), "430002"), otherwise="430003")
    return SESSION(lines.select_seq(code.alias("event.code"), message=CONTENT))


# Before version 6.3 a connection's message had no id.
UNCODED = LineFormat(
    "cisco_asa", "firewall", (PROGRAM == "SFIMS") & holds(CONTENT, " DstIP: "), _read_uncoded, hint="SFIMS"
)
