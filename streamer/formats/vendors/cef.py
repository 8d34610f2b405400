"""The Common Event Format, from any vendor."""

import polars as pl

from streamer.formats.connections import DENIED, denies, replied, transport
from streamer.formats.dates import STAMP
from streamer.formats.fields import Fields
from streamer.formats.kinds import CONTENT, LineFormat
from streamer.formats.pairs import PAIRS, word
from streamer.formats.patterns import choose, cut, grab, has, holds, lookup, match, nanoseconds, number, without
from streamer.formats.times import better_stamp
from streamer.frames import dropped, on_distinct, overlay, values_of

_VERSION = rf"^(?:(?:(?:<\d+>)?{STAMP} )?(?:\S+ )?CEF: ?)?[01]\|"  # a relay may leave the sender's header in
_ESCAPED_BAR = "\x1f"
_ACTION, _ABOUT = pl.col("event.action"), pl.col("about")


def _text(key: str, pairs: pl.Expr = PAIRS) -> pl.Expr:
    """A value runs to the next key, and has its own equals signs escaped."""
    to_next_key = pairs.str.extract(rf" {pl.escape_regex(key)}=(?:[^=\\]|\\.)*=?", 0).str.slice(len(key) + 2)
    return to_next_key.str.replace(r"(?:^| )[^ \\]*=$", "").str.replace_all(r"\\([=\\])", "$1").replace("", None)


def _header_field(name: str) -> pl.Expr:
    return pl.col(name).str.replace_all(_ESCAPED_BAR, "|", literal=True)


_THREAT = (
    r"threat|\bips\b|\bids\b|intrusion|virus|malware|malop|attack|signature"
    r"|exploit|anomaly|spyware|vulnerab|appfw|\bwaf"
)
_WORD_SEVERITY = {"low": 2.0, "medium": 5.0, "high": 8.0, "very-high": 10.0}
_SEVERITY = pl.coalesce(number(pl.col("severity")), lookup(pl.col("severity").str.to_lowercase(), _WORD_SEVERITY))
_IS_ALERT, _IS_TRAFFIC = pl.col("is_alert"), has(_ABOUT, r"traffic|connection|session|flow")
_HEADER = Fields(
    cut(pl.col("header"), "|", "version", "vendor", "product", "release", "class", "name", "severity", "nothing"),
    {"about": (pl.col("class") + " " + pl.col("name")).str.to_lowercase()},
    {
        "is_alert": (has(_ABOUT, _THREAT) & ~has(_ABOUT, r"^(?:threat (?:url|file|data)|(?:url|file|data) threat)$"))
        | ((_SEVERITY >= 7) & ~_IS_TRAFFIC & ~has(_ABOUT, "log[io]n|auth")).fill_null(False),
    },
    {
        "event.code": _header_field("class"),
        "event.kind": choose((_IS_ALERT, "alert")),
        "event.severity": choose((_IS_ALERT, 4 - (_SEVERITY.clip(0, 7) + 2) // 3)),
        "event.category": choose(
            (_IS_ALERT, "intrusion_detection"),
            (has(_ABOUT, r"log(?:in|on|out|off)|authenticat|auth[ _-]?(?:fail|succ)"), "authentication"),
            (has(_ABOUT, r"\bconfig"), "configuration"),
        ),
        "event.module": pl.col("vendor").str.to_lowercase(),
        "event.reason": _ABOUT,
        "message": _header_field("name"),
    },
)

_MODULE, _CATEGORY, _REASON = pl.col("event.module"), pl.col("event.category"), pl.col("event.reason")
_FROM_FORTINET = _MODULE == "fortinet"  # which swaps the standard's meanings of in and out
_WRITTEN_TIME = grab(PAIRS, rf" rt=(\d{{10,13}}\b|{STAMP})", rf" (?:end|start)=(\d{{10,13}}\b|{STAMP})")
_EXTENSION = Fields(
    {
        "event.action": _text("act").str.to_lowercase(),
        "observer.name": word("dvchost"),
        "user.name": _text("suser"),
        "source.ip": word("src"),
        "source.port": word("spt"),
        "source.nat.ip": word("sourceTranslatedAddress"),
        "source.nat.port": word("sourceTranslatedPort"),
        "destination.ip": word("dst"),
        "destination.port": word("dpt"),
        "destination.nat.ip": word("destinationTranslatedAddress"),
        "destination.nat.port": word("destinationTranslatedPort"),
        "network.transport": transport(word("proto")),
        "streamer.repeats": word("cnt"),
        "in": word("in"),
        "out": word("out"),
        "own_stamp": pl.coalesce(grab(PAIRS, r"eventtime=(\d+)"), _WRITTEN_TIME),
    },
    {
        "stamp": choose(
            (has(pl.col("own_stamp"), r"^\d+$"), pl.col("own_stamp")), otherwise=better_stamp(pl.col("own_stamp"))
        ),
        "source.bytes": choose((_FROM_FORTINET, pl.col("out")), otherwise=pl.col("in")),
        "destination.bytes": choose((_FROM_FORTINET, pl.col("in")), otherwise=pl.col("out")),
    },
)

# What most lines lack is looked for only in those that have it.
_RARE = r"c6a[23]=|[sd]host=|duser=|request=|msg=|outcome=|tatus=|dtz=|UNIFI|attack|pkt=|Packets|uration=|SignatureId="
_RARE_FIELDS = Fields(
    {
        "source.ip": pl.coalesce("source.ip", word("c6a2", "shost")),
        "destination.ip": pl.coalesce("destination.ip", word("c6a3")),
        "destination.domain": pl.when(has(word("dhost"), "[A-Za-z]")).then(word("dhost")),
        "user.name": pl.coalesce("user.name", _text("duser")),
        "url.original": _text("request"),
        "message": pl.coalesce(_text("msg"), "message"),
        "rule.name": pl.coalesce(_text("UNIFIipsSignature"), grab(PAIRS, r"attack=(\S+)")),
        "rule.id": grab(PAIRS, r"(?:SignatureId|attackid)=(\d+)"),
        "source.packets": grab(PAIRS, r"(?:sentpkt|PacketsSent)=(\d+)"),
        "destination.packets": grab(PAIRS, r"(?:rcvdpkt|PacketsReceived)=(\d+)"),
        "event.duration": nanoseconds(grab(PAIRS, r"[Dd]uration=(\d+)")),
        "event.outcome": grab(PAIRS, r"(?:outcome|[Ss]tatus)=(\S+)"),
        "stamp": choose(
            (holds(PAIRS, " dtz=UTC") & has(pl.col("stamp"), r":\d\d$"), pl.col("stamp") + "Z"),
            otherwise=pl.coalesce(word("UNIFIutcTime"), "stamp"),
        ),
    }
)

_ALERTED, _LOGGING_IN = pl.col("event.kind") == "alert", _CATEGORY == "authentication"
_SAID = pl.concat_str("event.outcome", _ACTION, _REASON, separator=" ", ignore_nulls=True)
_CONNECTED = _CATEGORY.is_null() & pl.col("source.ip").is_not_null() & pl.col("destination.ip").is_not_null()
_ENDING = r"close|\bend\b|teardown|timeout|-rst"
_MEANING = Fields(
    {"said": _SAID.str.to_lowercase(), "connected": _CONNECTED},
    {"streamer.denied": pl.coalesce(denies(_ACTION), denies(_REASON), choose((has(pl.col("said"), _ENDING), False)))},
    {
        "rule.id": choose((_ALERTED, pl.coalesce("rule.id", "event.code"))),
        "rule.name": choose((_ALERTED, pl.coalesce("rule.name", "name"))),
        "event.category": pl.coalesce(_CATEGORY, choose((pl.col("connected"), "network"), otherwise="host")),
        "event.outcome": choose(
            (~_LOGGING_IN.fill_null(False) | has(pl.col("said"), "log(?:out|off)"), None),
            (has(pl.col("said"), "fail|denied|reject|invalid"), "failure"),
            (has(pl.col("said"), "succe|accept"), "success"),
        ),
        "streamer.phase": choose(
            (~pl.col("connected") | has(_REASON, "utm:|threat|decryption"), None),
            (DENIED | has(_REASON, r"\bstart\b"), "start"),
            (has(pl.col("said"), _ENDING) | pl.col("destination.bytes").is_not_null(), "end"),
            otherwise="start",
        ),
    },
    {"streamer.answered": choose((pl.col("streamer.phase") == "end", replied(_ACTION == "server-rst")))},
)

_HEADER_TEXT = match(CONTENT, r"^(?:(?:[^|\\]|\\.)*\|){7}")
_EXTENSION_TEXT = " " + without(CONTENT, _HEADER_TEXT)


def _read(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.select_seq("stamp", CONTENT, header=_HEADER_TEXT)
    pairs = lines.select_seq("stamp", pairs=" " + without(CONTENT, pl.col("header")))
    headers = lines["header"].str.replace_all(r"\|", _ESCAPED_BAR, literal=True)
    events = on_distinct(headers, _HEADER)
    name = events["message"].alias("name")
    events = overlay(events, _EXTENSION(pairs.hstack(events.select_seq("event.module"))))
    if values_of(pairs, has(PAIRS, _RARE)).any():
        events = overlay(events, _RARE_FIELDS(events.hstack(pairs.select_seq(PAIRS))))
    meaning = _MEANING(events.hstack([name]))
    return dropped(events.with_columns_seq(meaning.get_columns()), "event.reason")


LINES = LineFormat(
    "cef",
    "firewall",
    has(CONTENT, _VERSION + r"(?:(?:[^|\\]|\\.)*\|){6}"),
    _read,
    lambda key: _text(key, _EXTENSION_TEXT),
)
