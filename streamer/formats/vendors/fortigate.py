"""Fortinet's FortiGate: traffic, security profiles, VPN and administration."""

import polars as pl

from streamer.formats.connections import GRAVITY, NETWORK, denies, replied, transport
from streamer.formats.fields import Fields, Stage, by_case
from streamer.formats.kinds import BODY, LineFormat
from streamer.formats.pairs import PAIRS, phrase, with_pairs, word
from streamer.formats.patterns import ADDRESS, choose, grab, has, holds, lookup, nanoseconds, unless
from streamer.frames import Read, values_of

_ACTION, _SUBTYPE, _WORDS = pl.col("event.action"), pl.col("subtype"), pl.col("words")
_LEVELS = ("emergency", "alert", "critical", "error", "warning", "notice", "information", "debug")

_CLOCK = word("date") + " " + word("time") + grab(PAIRS, r' tz="?([+-]\d{4})').fill_null("")
_COMMON: Stage = {
    "stamp": word("eventtime"),
    "observer.name": phrase("devname"),
    "event.action": word("action").str.to_lowercase(),
    "user.name": phrase("user"),
    "source.ip": word("srcip"),
    "destination.ip": word("dstip"),
}
_PORTS: Stage = {
    "source.port": word("srcport"),
    "destination.port": word("dstport"),
    "network.transport": transport(word("proto")),
}

_PHASE = pl.col("streamer.phase")
_TRAFFIC = Fields(
    _COMMON,
    _PORTS,
    {
        **NETWORK,
        "event.dataset": pl.lit("fortigate.traffic"),
        "event.duration": nanoseconds(word("duration")),
        "rule.name": word("policyid"),
        "source.bytes": word("sentbyte"),
        "source.packets": word("sentpkt"),
        "source.nat.ip": word("transip"),
        "source.nat.port": word("transport"),
        "destination.bytes": word("rcvdbyte"),
        "destination.packets": word("rcvdpkt"),
        "destination.nat.ip": word("tranip"),
        "destination.nat.port": word("tranport"),
        "streamer.denied": _ACTION == "deny",
        "streamer.phase": choose(
            (_ACTION.is_in(["start", "deny"]), "start"),
            # A long session's statistics, and notes of trouble in a session that is logged again at its end.
            ((word("logid") == "0000000020") | _ACTION.is_in(["dns", "ip-conn"]), "interim"),
            otherwise="end",
        ),
    },
    {"streamer.answered": choose((_PHASE != "start", replied(_ACTION == "server-rst")))},
)

_IS_ALERT = pl.col("threat").is_not_null() | _SUBTYPE.is_in(["ips", "anomaly", "waf"])
_PROFILE = Fields(
    _COMMON,
    {"subtype": word("subtype"), "threat": phrase("attack", "virus"), "message": phrase("msg")},
    {
        "event.dataset": pl.lit("fortigate.utm"),
        "source.port": word("srcport", "src_port"),
        "source.bytes": word("sentbyte"),
        "destination.port": word("dstport", "dst_port"),
        "destination.bytes": word("rcvdbyte"),
        "network.transport": transport(word("proto")),
        "event.code": word("logid"),
        "event.kind": choose((_IS_ALERT, "alert")),
        "event.category": choose((_IS_ALERT, "intrusion_detection"), otherwise="network"),
        "event.severity": choose((_IS_ALERT, lookup(word("severity", "crlevel"), GRAVITY))),
        "rule.id": choose((_IS_ALERT, pl.coalesce(word("attackid", "virusid", "eventid"), "threat", word("logid")))),
        "rule.name": choose((_IS_ALERT, pl.coalesce("threat", "message"))),
        "rule.category": choose((_IS_ALERT, _SUBTYPE)),
        "dns.question.name": word("qname").str.strip_chars("[]"),
        "dns.question.type": word("qtype"),
        "url.domain": word("hostname"),
        "url.original": phrase("url"),
        "file.name": phrase("filename"),
        "streamer.denied": denies(_ACTION),
    },
)

_IS_LOGOUT = has(_WORDS, "logout|logoff") | ((_ACTION == "tunnel-down") & has(_WORDS, "ssl"))
_IS_LOGIN = ~_IS_LOGOUT.fill_null(False) & has(
    _WORDS, "^(?:login|ssl-login|auth(?:entication|-logon)? )|^tunnel-up .*ssl"
)
_IS_CHANGE = holds(PAIRS, " cfgpath=") | has(_WORDS, "configuration (?:changed|is changed|restored)")
_STATE = pl.coalesce(grab(_WORDS, r"\b(up|down)\b"), grab(pl.col("message").str.to_lowercase(), r".*\b(up|down)\b"))
_SUBJECT = pl.coalesce(
    grab(_WORDS, "(bgp|ospf) neighbor"), choose((has(_WORDS, "interface.stat|link monitor|link status"), "link"))
)
_EVENT = Fields(
    _COMMON,
    _PORTS,
    {"message": phrase("msg", "logdesc"), "status": word("status").str.to_lowercase()},
    {"words": pl.concat_str(_ACTION, "status", phrase("logdesc"), separator=" ", ignore_nulls=True).str.to_lowercase()},
    {"login": _IS_LOGIN, "logout": _IS_LOGOUT, "change": _IS_CHANGE, "subject": _SUBJECT},
    {
        "event.dataset": pl.lit("fortigate.event"),
        "event.code": word("logid"),
        "event.reason": unless(phrase("reason"), "N/A", "none"),
        "event.category": choose(
            (pl.col("login") | pl.col("logout"), "authentication"),
            (pl.col("change"), "configuration"),
            otherwise="host",
        ),
        "event.action": choose(
            (pl.col("login"), "login"),
            (pl.col("logout"), "logout"),
            (pl.col("change"), "configuration-change"),
            otherwise=pl.coalesce(pl.col("subject") + "-" + _STATE, _ACTION),
        ),
        "event.outcome": choose(
            (pl.col("login") & has(_WORDS, "fail|denied|lockout"), "failure"), (pl.col("login"), "success")
        ),
        "log.syslog.severity.code": lookup(word("level"), {name: str(code) for code, name in enumerate(_LEVELS)}),
        "user.name": pl.coalesce(unless(phrase("xauthuser"), "N/A"), "user.name"),
        "source.ip": unless(pl.coalesce("source.ip", word("remip", "userip"), grab(phrase("ui"), r"\((.*)\)")), "N/A"),
        "destination.ip": unless(pl.col("destination.ip"), "N/A"),
        "process.command_line": pl.when(holds(PAIRS, " cfgpath=")).then(
            pl.concat_str(_ACTION, *map(phrase, ("cfgpath", "cfgobj", "cfgattr")), separator=" ", ignore_nulls=True)
        ),
        "interface.name": choose((pl.col("subject") == "link", grab(pl.col("message"), r"[Ii]nterface \(?([\w.-]+)"))),
        "peer.address": choose((pl.col("subject") != "link", grab(pl.col("message"), f"({ADDRESS})"))),
    },
)

_READERS: dict[str | None, Read] = {
    "traffic": _TRAFFIC,
    **dict.fromkeys(("utm", "anomaly", "dns", "ips", "virus", "webfilter", "app-ctrl"), _PROFILE),
    None: _EVENT,
}
_WITH_COMMAS = holds(BODY, ",type=") & ~holds(BODY, " type=")
_TYPE = word("type")


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    text = " " + BODY
    if values_of(lines, _WITH_COMMAS).any():
        spaced = text.str.replace_all(r'(=(?:"(?:[^"\\]|\\.)*"|[^",]*)),', "$1 ")
        text = choose((_WITH_COMMAS, spaced), otherwise=text)
    lines = with_pairs(lines, text).select_seq("pairs")
    events = by_case(lines, values_of(lines, _TYPE), _READERS)
    if events["stamp"].has_nulls():  # before FortiOS 5.6
        events = events.with_columns_seq(events["stamp"].fill_null(values_of(lines, _CLOCK)))
    return events


LINES = LineFormat(
    "fortigate",
    "firewall",
    has(BODY, r"^(?:\S+: +)?(?:date|time|logver|timestamp|devname|devid|eventtime|itime|logid|type|idseq|vd)=")
    & has(BODY, r"[ ,](?:subtype|log_?id)="),
    _read,
    lambda key: phrase(key, text=" " + BODY),
    hint="type=",
)
