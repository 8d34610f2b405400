"""Takes the syslog header off a line: RFC 3164 and 5424, with the liberties that senders and relays take."""

import polars as pl

from streamer.formats.dates import STAMP
from streamer.formats.kinds import BODY, CONTENT, IS_OBJECT, TEXT
from streamer.formats.patterns import (
    ascii_only,
    begins,
    choose,
    grab,
    has,
    match,
    only,
    past,
    piece,
    pieces,
    unless,
    without,
)
from streamer.frames import divide, dropped, on_distinct, stack, values_of

_REST, _HEAD = pl.col("rest"), pl.col("head")


_FRAME = match(only(TEXT, begins(TEXT, "0", "<")), r"^(?:\d{1,7} )?<\d{1,3}> ?")  # an octet count and the priority
_SEVERITY = piece(pl.col("frame"), "<", 1).str.strip_chars_end("> ").cast(pl.Int32) % 8
_IS_5424 = has(only(_REST, begins(_REST, "1")), r"^1 (?:\d{4}-\d\d-\d\dT\S+|-) \S+ \S+ \S+ \S+(?: |$)")

_HOST = r"(?:[\w<][\w.:>-]*[\w.>]|\w)"
_LEVEL = r"(?:<?(?:kern|user|daemon|auth|authpriv|syslog|cron|local\d)\.[a-z]+>? +)"  # BusyBox and some relays
_TAG = r"[\w/(][\w./()@-]*(?:\[[\w-]*\]: ?|\[\d+\] |:(?: |$))"
WINDOWS_ACTION = "(?:ALLOW|DROP|OPEN|OPEN-INBOUND|CLOSE|INFO-EVENTS-LOST)"  # follows a time, yet is no host
_HOST_AND_TAG = rf"^(?: +{_LEVEL}?(?:{_HOST} +{_LEVEL}?)?(?:: )?|: )?(?:{_TAG})?"
_HEAD_PARTS = {
    "host": choose(
        (~has(_HEAD, rf"^ +{_LEVEL}(?:{_TAG})?$|^ {WINDOWS_ACTION} $"), grab(_HEAD, rf"^ +{_LEVEL}?({_HOST}) "))
    ),
    "program": grab(_HEAD, r"([^ \[]+?)(?:\[[\w-]*\]:?|:) ?$"),
    "pid": grab(_HEAD, r"\[([\w-]+)\]:? ?$"),
    "before_tag": _HEAD.str.replace(ascii_only(rf"{_TAG}$"), ""),
}

# Junos puts the event itself in the structured data, which therefore stays.
_PARAMETERS = r'^(?:-(?: |$)|(?:\[[^ ="\]]+(?: [^ ="\]]+="(?:[^"\\]|\\.)*")*\])+)?[ \u{feff}]*'
_HEADER_5424 = ("version", "stamp", "host", "program", "pid", "message_id")
_NO_ENVELOPE = {**dict.fromkeys(_HEADER_5424[1:], pl.lit(None, pl.String)), "body": TEXT, "content": TEXT}
_REPEATED = r"^ ?message repeated (\d{1,9}) times: \[ ?"
_IS_FOLDED = has(only(CONTENT, begins(CONTENT, "m") | begins(CONTENT, " ")), _REPEATED)


def open_envelopes(lines: pl.DataFrame) -> pl.DataFrame:
    """Add `stamp`, `host`, `program`, `pid`, `message_id`, `body`, `content` and, if stated, `severity`, `repeats`.

    The lines may change their order.
    """
    objects, lines = divide(lines, values_of(lines, IS_OBJECT))
    parts = [objects.with_columns_seq(**_NO_ENVELOPE)] if objects.height else []
    if lines.height:
        lines = lines.with_columns_seq(frame=_FRAME, rest=TEXT)
        if lines["frame"].null_count() < lines.height:
            lines = lines.with_columns_seq(rest=past(lines["text"], lines["frame"]), severity=_SEVERITY)
        new, old = divide(lines, values_of(lines, _IS_5424))
        opened = stack([opener(part) for opener, part in ((_open_5424, new), (_open_3164, old)) if part.height])
        parts.append(_unfold_repeats(dropped(opened, "frame", "rest")))
    return stack(parts)


def _open_3164(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.with_columns_seq(stamp=match(_REST, f"^{STAMP}"), message_id=pl.lit(None, pl.String))
    lines = lines.with_columns_seq(rest=past(lines["rest"], lines["stamp"]))
    heads, rest = _heads(lines), lines["rest"]
    parts = on_distinct(heads, lambda distinct: distinct.select_seq(**_HEAD_PARTS))
    texts = [past(rest, parts["before_tag"]).alias("body"), past(rest, heads).alias("content")]
    return lines.hstack([*dropped(parts, "before_tag"), *texts])


def _heads(lines: pl.DataFrame) -> pl.Series:
    """One daemon often writes most lines. Nothing follows a tag, so lines that share the first's need no pattern."""
    heads = match(_REST, _HOST_AND_TAG)
    first = values_of(lines.head(1), heads).item()
    if first.endswith(": ") and first[-3:-2].strip():
        others = match(only(_REST, ~_REST.str.starts_with(first)), _HOST_AND_TAG)
        heads = others.fill_null(first)
    return values_of(lines, heads.alias("head"))


def _open_5424(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.with_columns_seq(pieces(_REST, " ", *_HEADER_5424).alias("parts")).unnest("parts")
    length = pl.sum_horizontal(pl.col(_HEADER_5424).str.len_chars()) + len(_HEADER_5424)
    lines = lines.with_columns_seq(unless(pl.col(_HEADER_5424[1:]), "-"), body=_REST.str.slice(length))
    lines = lines.with_columns_seq(parameters=match(choose((~BODY.str.starts_with("[junos@"), BODY)), _PARAMETERS))
    lines = lines.with_columns_seq(body=without(BODY, pl.col("parameters")))
    return dropped(lines.with_columns_seq(content=BODY), "version", "parameters")


def _unfold_repeats(lines: pl.DataFrame) -> pl.DataFrame:
    """rsyslog writes `message repeated 3 times: [ the message]`."""
    if not values_of(lines, _IS_FOLDED).any():
        return lines
    inner = CONTENT.str.replace(ascii_only(_REPEATED), "").str.strip_suffix("]")
    return lines.with_columns_seq(
        repeats=grab(CONTENT, _REPEATED).cast(pl.Int32),
        body=choose((_IS_FOLDED, BODY.str.strip_suffix(CONTENT) + inner), otherwise=BODY),
        content=choose((_IS_FOLDED, inner), otherwise=CONTENT),
    )
