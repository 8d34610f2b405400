"""The columnar first step: who an event is about, and its fields as numbers and keys."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from streamer.config import Settings
from streamer.events import PHASES, column
from streamer.features import layout
from streamer.features.addresses import endpoints, networks
from streamer.formats.templates import template
from streamer.frames import dropped, run
from streamer.kernels import Array, strings

_TRANSPORTS = {"tcp": layout.TCP, "udp": layout.UDP, "icmp": layout.ICMP, "ipv6-icmp": layout.ICMP}
# The last two labels, or three under a country's own second level such as co.uk.
_REGISTERED = r"[^.]+\.(?:(?:ac|co|com|edu|go|gov|ne|net|or|org)\.[a-z]{2}|[^.]+)$"

_COMPROMISE = r"(?i)trojan|malware|spyware|botnet|command.and.control|\b(c2|successful)\b"


class Ends(NamedTuple):
    """The two ends of each event. An event with no destination is about its device, which is at home."""

    names: pl.DataFrame  # source, destination
    source: Array
    destination: Array


class Facts(NamedTuple):
    text: pl.DataFrame  # the events, with source, destination, template and domain added
    source: Array
    destination: Array
    stamps: Array
    sensors: Array
    fields: dict[str, Array]  # by their names in an observation; those that the batch lacks are left out


class Columns:
    def __init__(self, settings: Settings) -> None:
        self.home, self.pools = networks(settings.home_net), networks(settings.detection.pools)

    def ends(self, events: pl.DataFrame) -> Ends:
        names = events.select_seq(_names(tuple(events.columns)))
        source, destination = (endpoints(names[end], self.home, self.pools) for end in ("source", "destination"))
        destination["home"] |= names["device"].to_numpy()
        if "destination.nat.ip" in events:
            inside = endpoints(events["destination.nat.ip"], self.home, self.pools)
            translated = inside["home"] & ~(source["home"] & destination["home"])
            destination = np.where(translated, inside, destination)
            chosen = events["destination.nat.ip"].zip_with(pl.Series(translated), names["destination"])
            names = names.with_columns_seq(destination=chosen)
        return Ends(dropped(names, "_height"), source, destination)

    def facts(self, events: pl.DataFrame) -> Facts:
        names, source, destination = self.ends(events)
        text = events.hstack(names)
        if derived := _derived_text(text):
            text = text.with_columns_seq(**derived)
        numbers = run(text.lazy().select_seq(_numbers(tuple(text.columns))))
        fields = {part.name: part.to_numpy() for part in numbers}
        for field, name in _KEYED.items():
            if name in text and text[name].null_count() < text.height:
                fields[field] = strings.keys(text[name])
        sensors = strings.keys(text["streamer.format"])
        if "observer.name" in text:
            sensors += strings.keys(text["observer.name"])
        return Facts(text, source, destination, fields.pop("@timestamp").copy(), sensors, fields)


_SIGNATURES = ("rule.id", "rule.name", "event.code")
_KEYED = {"signature": "signature", "template": "template", "user": "user.name", "query": "query", "domain": "domain"}


def _first(events: pl.DataFrame | tuple[str, ...], *names: str) -> pl.Expr:
    present = [name for name in names if name in events]
    return pl.coalesce(present) if present else column(events, names[0])


@lru_cache(maxsize=64)
def _names(events: tuple[str, ...]) -> list[pl.Expr]:
    remote = _first(events, "destination.ip", "destination.domain")
    device = _first(events, "host.ip", "observer.name", "host.name", "streamer.format")
    return [
        _first(events, "source.ip", "source.domain").alias("source"),
        pl.coalesce(remote, device).alias("destination"),
        remote.is_null().alias("device"),
        pl.col("streamer.line").alias("_height"),
    ]


def _is_alert(events: pl.DataFrame | tuple[str, ...]) -> pl.Expr:
    return column(events, "event.kind").eq_missing("alert")


def _derived_text(events: pl.DataFrame) -> dict[str, pl.Expr]:
    derived: dict[str, pl.Expr] = {}
    if "event.kind" in events and any(name in events for name in _SIGNATURES):
        derived["signature"] = pl.when(_is_alert(events)).then(_first(events, *_SIGNATURES))
    if ("message" in events or "event.code" in events) and events["device"].any():
        own = pl.col("device") & ~_is_alert(events)
        code = column(events, "event.code")
        mined = template(pl.when(own & code.is_null()).then(column(events, "message")))
        derived["template"] = pl.when(own).then(pl.coalesce(code, mined))
    if "dns.question.name" in events:
        name = pl.col("dns.question.name").str.to_lowercase().str.strip_suffix(".")
        derived["query"] = pl.when(~name.str.ends_with(".arpa")).then(name)
        derived["domain"] = derived["query"].str.extract(_REGISTERED, 0)
    return derived


def _signed(condition: pl.Expr) -> pl.Expr:
    return (condition.cast(pl.Int8) * 2 - 1).fill_null(0)


@lru_cache(maxsize=64)
def _numbers(events: tuple[str, ...]) -> list[pl.Expr]:
    """For a batch with these columns."""

    def get(name: str) -> pl.Expr:
        return column(events, name)

    def code(name: str, codes: dict[str, int], other: int) -> pl.Expr:
        chosen = pl.lit(other, pl.Int32)
        for text, value in codes.items():
            chosen = pl.when(get(name) == text).then(value).otherwise(chosen)
        return chosen

    total_sent = pl.coalesce(get("source.bytes"), get("network.bytes") - get("destination.bytes"))
    syslog_priority = get("log.syslog.severity.code").clip(2, 5) - 1
    wanted: dict[str, tuple[tuple[str, ...], pl.Expr]] = {
        "transport": (("network.transport",), code("network.transport", _TRANSPORTS, layout.OTHER)),
        "port": (("destination.port",), get("destination.port").fill_null(0)),
        "client_port": (("source.port",), get("source.port").fill_null(0)),
        "count": (("streamer.repeats",), get("streamer.repeats").fill_null(1)),
        "sent": (("source.bytes", "network.bytes"), total_sent.fill_null(0).clip(0)),
        "received": (("destination.bytes",), get("destination.bytes").fill_null(0).clip(0)),
        "knocks": (
            ("source.packets", "network.packets"),
            _first(events, "source.packets", "network.packets").fill_null(0),
        ),
        "duration": (("event.duration",), (get("event.duration") / 1e9).fill_null(0).clip(0)),
        "phase": (("streamer.phase",), code("streamer.phase", dict(zip(PHASES, (1, 2, 3), strict=True)), 0)),
        "flipped": (("streamer.reversed",), get("streamer.reversed").fill_null(False)),
        "outcome": (
            ("streamer.denied", "streamer.answered"),
            _signed(get("streamer.answered") & ~get("streamer.denied").fill_null(False)),
        ),
        "priority": (
            ("event.severity", "log.syslog.severity.code"),
            pl.when(_is_alert(events)).then(get("event.severity").clip(1, 4)).otherwise(syslog_priority).fill_null(0),
        ),
        "compromise": (("rule.category",), get("rule.category").str.contains(_COMPROMISE).fill_null(False)),
        "login": (
            ("event.outcome",),
            code("event.outcome", {"success": 1, "failure": -1}, 0)
            * get("event.category").eq_missing("authentication"),
        ),
        "resolved": (("dns.response_code",), _signed(get("dns.response_code") != "NXDOMAIN")),
        "label_length": (("domain",), (get("query").str.len_bytes() - get("domain").str.len_bytes()).fill_null(0)),
    }
    present = [value.alias(field) for field, (needs, value) in wanted.items() if any(name in events for name in needs)]
    return [pl.col("@timestamp").to_physical(), *present]
