"""The last step for every format: one spelling for each address, and no value that cannot be true."""

import re
import socket
from functools import lru_cache

import polars as pl

from streamer.formats.connections import HAS_PORTS
from streamer.formats.patterns import IPV4
from streamer.frames import dropped, overlay

_PADDED_IPV4 = re.compile(r"(?:::ffff:)?(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})", re.ASCII)
_HOST_NAME = r"^[0-9._-]*[A-Za-z][0-9A-Za-z._-]*$"
_ADDRESSES = ("source.ip", "destination.ip", "host.ip", "source.nat.ip", "destination.nat.ip")
_PORTS = ("source.port", "destination.port", "source.nat.port", "destination.nat.port")
_AMOUNTS = [f"{side}.{unit}" for side in ("source", "destination", "network") for unit in ("bytes", "packets")]
_MOST_REPEATS = 1_000_000


def clean(events: pl.DataFrame) -> pl.DataFrame:
    events = _without_empty_columns(events)
    for name in _ADDRESSES:
        if name in events:
            events = _clean_address(events, name)
    present = tuple(name for name in events.columns if name in _LOOKED_AT)
    return events.with_columns_seq(_corrections(present))


def _without_empty_columns(events: pl.DataFrame) -> pl.DataFrame:
    empty = [name for name, nulls in events.null_count().row(0, named=True).items() if nulls == events.height]
    return dropped(events, *empty)


def _clean_address(events: pl.DataFrame, name: str) -> pl.DataFrame:
    """Make addresses canonical. A host name moves to `domain`, and anything else to `address`."""
    written = events[name]
    rows = (~written.str.contains(IPV4)).arg_true()
    if rows.is_empty():
        return events
    odd = written.gather(rows)
    distinct = odd.unique()
    addresses = odd.replace_strict(distinct, pl.Series([_canonical(text) for text in distinct], dtype=pl.String))
    events = events.with_columns_seq(written.scatter(rows, addresses))
    side = name.removesuffix(".ip")
    if not addresses.has_nulls() or side.endswith("nat"):
        return events
    nothing = pl.repeat(None, events.height, dtype=pl.String, eager=True)
    named = odd.str.contains(_HOST_NAME)
    places = {"host.name": named} if side == "host" else {f"{side}.domain": named, f"{side}.address": ~named}
    moved = {
        place: nothing.clone().scatter(rows.filter(chosen), odd.filter(chosen))
        for place, fits in places.items()
        if (chosen := fits & addresses.is_null() & (odd != "")).any()
    }
    return overlay(events, pl.DataFrame(moved)) if moved else events


def _canonical(text: str) -> str | None:
    text = text.strip("[] ").partition("%")[0]
    if ":" in text:
        try:
            text = socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, text))
        except (OSError, ValueError):
            return None
        if not text.startswith("::ffff:") or "." not in text:
            return text
    dotted = _PADDED_IPV4.fullmatch(text)
    octets = [int(octet) for octet in dotted.groups()] if dotted else [256]
    return ".".join(map(str, octets)) if max(octets) < 256 else None


_LOOKED_AT = {
    *(*_ADDRESSES, *_PORTS, *_AMOUNTS, "event.duration", "network.transport", "dns.question.name", "user.name"),
    *("streamer.repeats", "streamer.denied", "streamer.answered", "streamer.phase"),
}


@lru_cache(maxsize=64)
def _corrections(present: tuple[str, ...]) -> list[pl.Expr]:
    col = pl.col
    valid = {name: col(name) >= 0 for name in (*_AMOUNTS, "event.duration")}
    portless = ~HAS_PORTS.fill_null(True) if "network.transport" in present else None
    for name in _PORTS:
        valid[name] = col(name).is_between(0, 65535) & (True if portless is None else ~portless)
    for side in ("source", "destination"):
        address, port = f"{side}.nat.ip", f"{side}.nat.port"
        translated = ~col(address).is_in(["0.0.0.0", "::"]) if address in present else pl.lit(False)
        if address in present and f"{side}.ip" in present:
            moved = col(address).ne_missing(col(f"{side}.ip"))
            if port in present and f"{side}.port" in present:
                moved |= (col(port) != col(f"{side}.port")) & (col(port) > 0)
            translated &= moved
        valid[address] = translated
        valid[port] &= translated
    valid["user.name"] = ~col("user.name").is_in(["", "N/A", "n/a", "-", "*****"])
    valid["streamer.repeats"] = col("streamer.repeats") > 1
    values = {name: col(name) for name in valid}
    values["streamer.repeats"] = col("streamer.repeats").clip(upper_bound=_MOST_REPEATS)
    corrections = [pl.when(valid[name]).then(values[name]).alias(name) for name in present if name in valid]
    if "dns.question.name" in present:
        corrections.append(col("dns.question.name").str.to_lowercase().str.strip_chars_end("."))
    if "streamer.denied" in present and "streamer.phase" in present:
        refused = col("streamer.denied") & (col("streamer.phase") == "start")
        otherwise = col("streamer.answered") if "streamer.answered" in present else None
        corrections.append(pl.when(refused).then(False).otherwise(otherwise).alias("streamer.answered"))
    return corrections
