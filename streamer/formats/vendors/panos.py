"""Palo Alto Networks' PAN-OS, in its default comma-separated format."""

import polars as pl

from streamer.formats.connections import DENIED, FROM_SERVER, GRAVITY, NETWORK, denies, replied, transport
from streamer.formats.delimited import positional
from streamer.formats.fields import Fields, Stage, by_case
from streamer.formats.kinds import CONTENT, LineFormat
from streamer.formats.messages import read_messages
from streamer.formats.patterns import choose, grab, has, holds, lookup, match, nanoseconds, piece, unless
from streamer.formats.times import better_stamp
from streamer.frames import Read, overlay, values_of

_HEAD = {"serial": 2, "type": 3, "subtype": 4, "generated": 6}
_SESSION = {
    "src": 7,
    "dst": 8,
    "natsrc": 9,
    "natdst": 10,
    "rule": 11,
    "srcuser": 12,
    "app": 14,
    "repeatcnt": 23,
    "sport": 24,
    "dport": 25,
    "natsport": 26,
    "natdport": 27,
    "proto": 29,
    "action": 30,
}
_SUBTYPE, _STATUS = pl.col("subtype"), pl.col("status")

# Since version 10 a late field has the time with its zone. One inside quotes could be a stranger's.
_EXACT_STAMP = match(CONTENT.str.replace_all('"[^"]*"', ""), r",20\d\d-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)").str.slice(1)


def _log(columns: dict[str, int], *stages: Stage) -> Read:
    common = {
        "stamp": pl.coalesce(_EXACT_STAMP, better_stamp(pl.col("generated"))),
        "event.dataset": "panos." + pl.col("type").str.to_lowercase(),
        **({"observer.name": pl.col("device_name")} if "device_name" in columns else {}),
    }
    return positional(CONTENT, ",", _HEAD | columns, Fields(common, *stages))


_CONNECTION: Stage = {
    **NETWORK,
    "event.action": "action",
    "rule.name": "rule",
    "user.name": pl.when(~pl.col("srcuser").str.starts_with("x-fwd-for")).then("srcuser"),
    "source.ip": "src",
    "source.port": "sport",
    "source.nat.ip": "natsrc",
    "source.nat.port": "natsport",
    "destination.ip": "dst",
    "destination.port": "dport",
    "destination.nat.ip": "natdst",
    "destination.nat.port": "natdport",
    "network.transport": transport(pl.col("proto")),
    "network.protocol": unless(pl.col("app"), "incomplete", "insufficient-data", "not-applicable"),
    "streamer.denied": denies(pl.col("action")),
    "streamer.repeats": "repeatcnt",
    "malformed": choose((pl.col("action").is_null(), "the PAN-OS record ends before its action")),
}

_ENDED = pl.col("streamer.phase") == "end"
_TRAFFIC = _log(
    _SESSION
    | {"sent": 32, "received": 33, "elapsed": 36, "pkts_sent": 44, "pkts_received": 45, "end_reason": 46}
    | {"device_name": 52},
    _CONNECTION,
    {
        "event.reason": unless(pl.col("end_reason"), "n/a"),
        "event.duration": nanoseconds(pl.col("elapsed")),
        "source.bytes": "sent",
        "source.packets": "pkts_sent",
        "destination.bytes": "received",
        "destination.packets": "pkts_received",
        "streamer.phase": choose(((_SUBTYPE == "start") | DENIED, "start"), otherwise="end"),
    },
    {"streamer.answered": choose((_ENDED, replied(pl.col("end_reason") == "tcp-rst-from-server")))},
)

# URL, file and data records say what a profile saw, and WildFire also reports harmless files.
_IS_URL = _SUBTYPE == "url"
_IS_ALERT = ~_SUBTYPE.is_in(["url", "file", "data"]) & ~((_SUBTYPE == "wildfire") & (pl.col("category") == "benign"))
_IS_ALERT = _IS_ALERT.fill_null(True)
_THREAT = _log(
    _SESSION | {"misc": 31, "threat": 32, "category": 33, "severity": 34, "direction": 35, "device_name": 59},
    _CONNECTION,
    {
        "event.kind": choose((_IS_ALERT, "alert")),
        "event.category": choose((_IS_ALERT, "intrusion_detection"), otherwise="network"),
        "event.severity": choose((_IS_ALERT, lookup(pl.col("severity"), GRAVITY))),
        "rule.id": choose((_IS_ALERT, grab(pl.col("threat"), r"(\d+)\)?$"))),
        "rule.name": choose(
            (_IS_ALERT, pl.col("threat").str.replace(r"^(.+)\([0-9]+\)$", "$1")), otherwise=pl.col("rule")
        ),
        "rule.category": choose((_IS_ALERT, _SUBTYPE)),
        "url.original": choose((_IS_URL, pl.col("misc"))),
        "url.domain": choose((_IS_URL, match(pl.col("misc"), r"^[^/:]+"))),
        "file.name": choose((has(_SUBTYPE, "file|virus|wildfire"), pl.col("misc"))),
        "streamer.reversed": (pl.col("direction") == "server-to-client") & FROM_SERVER,
    },
)

_IS_LOGIN = has(pl.col("event"), "-auth$")
_IS_LOGOUT = holds(pl.col("event"), "logout")
_GLOBALPROTECT = _log(
    {"event": 8, "user": 12, "machine": 14, "ipv4": 15, "ipv6": 16, "error": 26, "description": 27, "status": 28},
    {
        "event.code": "event",
        "event.category": choose((_IS_LOGIN | _IS_LOGOUT, "authentication"), otherwise="host"),
        "event.action": choose((_IS_LOGIN, "login"), (_IS_LOGOUT, "logout")),
        "event.outcome": choose((_IS_LOGIN & _STATUS.is_in(["success", "failure"]), _STATUS)),
        "message": pl.coalesce("error", "description", "event"),
        "user.name": "user",
        "source.ip": pl.coalesce(unless(pl.col("ipv4"), "0.0.0.0"), unless(pl.col("ipv6"), "0.0.0.0", "::")),
        "source.domain": "machine",
    },
)

_COMMAND = pl.concat_str("command", pl.col("path").str.strip_chars(), separator=" ", ignore_nulls=True)
_CONFIG = _log(
    {"client": 7, "command": 9, "admin": 10, "path": 13},
    {
        "event.code": "command",
        "event.category": pl.lit("configuration"),
        "event.action": pl.lit("configuration-change"),
        "message": _COMMAND,
        "process.command_line": _COMMAND,
        "user.name": "admin",
        "source.ip": "client",
    },
)

_LEVELS = {"critical": "2", "high": "3", "medium": "4", "low": "5", "informational": "6"}
_SYSTEM = _log(
    {"event": 8, "severity": 13, "description": 14, "device_name": 22},
    {"event.code": "event", "message": "description", "log.syslog.severity.code": lookup(pl.col("severity"), _LEVELS)},
)


def _system(lines: pl.DataFrame) -> pl.DataFrame:
    events = _SYSTEM(lines)
    return overlay(events, read_messages(events["message"], events["event.code"]))


def _of_user(**columns: int) -> Read:
    return _log(columns, {"event.category": pl.lit("host"), "source.ip": "address", "user.name": "user"})


_READERS: dict[str | None, Read] = {
    "TRAFFIC": _TRAFFIC,
    "THREAT": _THREAT,
    "GLOBALPROTECT": _GLOBALPROTECT,
    "CONFIG": _CONFIG,
    "SYSTEM": _system,
    **dict.fromkeys(("USERID", "AUTHENTICATION", "AUTH"), _of_user(address=8, user=9)),
    **dict.fromkeys(("HIPMATCH", "HIP-MATCH"), _of_user(user=7, address=11)),
    "CORRELATION": _of_user(address=7, user=8),
    **dict.fromkeys(("DECRYPTION", "START", "END", "GTP", "SCTP"), _log(_SESSION, _CONNECTION)),
    None: _log({}, {"event.category": pl.lit("host")}),
}
_TYPE = piece(CONTENT, ",", 3)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    return by_case(lines, values_of(lines, _TYPE), _READERS)


LINES = LineFormat("panos", "firewall", has(CONTENT, r"^\d*,\d+[/-]\d+[/-]\d+[ T][^,]+,[^,]*,[A-Z-]+,"), _read)
